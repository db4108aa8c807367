"""Read a formula from text. Nothing typed is ever executed."""

import math
import re
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

from mlpie.errors import InputError
from mlpie.formula.node import Level, Node
from mlpie.formula.operators import OPERATORS, PLAIN_OPERATORS, RAISED, having

_leaf = Node.from_json  # A name becomes a variable, and a number a constant.

MAX_DEPTH = 64
MAX_CHARACTERS = 20_000

_BARE_NAME = r"[^\W\d]\w*|\[[^\[\]`]* = [^\[\]`]*\]"
_WORDY = r"[^\W\d]\w*(?:[ .]\w+)+"
_CATEGORY = r"\[[^\[\]`]*=[^\[\]`]*\]"
_SUPERSCRIPTS = {"²": "square", "³": "cube"}
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_SIGNS = {"−": "-", "×": "*", "·": "*", "÷": "/", "**": "^"}
_ARITHMETIC = having(lambda operator: operator.sign)
_INFIX = {OPERATORS[op].sign: OPERATORS[op] for op in _ARITHMETIC}
_LEVELS = ("sum", "product")  # Loosest first.
_WRITTEN = {OPERATORS[op].written: op for op in PLAIN_OPERATORS}
_FUNCTIONS = ", ".join(op for op in PLAIN_OPERATORS if op not in (*_ARITHMETIC, *RAISED, "pow"))
_POWERS = {  # These need no "pow", so controllers and any set of operators can have them.
    0.5: ["sqrt"],
    1: [],
    2: ["square"],
    3: ["cube"],
    4: ["square", "square"],
    6: ["cube", "square"],
}


def parse(
    text: str, variables: Collection[str] | None, numbers: Collection[str], noun: str
) -> Node:
    """Return the tree of ``text``. Raises InputError with the place and the cause."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"A formula may have at most {MAX_CHARACTERS:,} characters.")
    if variables and all(unicodedata.is_normalized("NFC", name) for name in variables):
        text = unicodedata.normalize("NFC", text)  # As a table's names are: ü is one character.
    parser = _FormulaParser(text, variables, numbers, noun)
    try:
        formula = parser.infix()
        if parser.kind != "end":
            raise parser.expected("an operator such as + or *")
    except InputError:
        _check_quotes(text, variables or ())
        raise
    return formula


def quote(name: str) -> str:
    """A variable's name as the parser reads it back."""
    return name if re.fullmatch(_BARE_NAME, name) else "`" + name.replace("`", "``") + "`"


def _check_quotes(text: str, variables: Collection[str]) -> None:
    """A name with signs in it is taken apart, and the parser's own message would be of a piece."""
    bare = re.sub(r"`(?:[^`]|``)*`", " ", text)
    for name in sorted((name for name in variables if name in bare), key=len, reverse=True):
        is_whole = re.search(rf"(?<![\w.]){re.escape(name)}(?![\w.])", bare)
        if is_whole and not re.fullmatch(f"{_WORDY}|{_BARE_NAME}|{_NUMBER}", name):
            raise InputError(f"Write this name in backticks: {quote(name)}.") from None


def _token_pattern(variables: Collection[str]) -> re.Pattern[str]:
    # A known name of several words needs no quotes.
    wordy = [name for name in variables if re.fullmatch(_WORDY, name)]
    known = "".join(rf"{re.escape(name)}\b|" for name in sorted(wordy, key=len, reverse=True))
    return re.compile(
        rf"\s*(?:(?P<number>{_NUMBER})|(?P<name>{known}{_BARE_NAME}|{_CATEGORY})"
        r"|`(?P<quoted>(?:[^`]|``)*)`|(?P<sign>\*\*|\S)|(?P<end>\Z))"
    )


class _FormulaParser:
    """Recursive descent with one token of look-ahead: ``kind``, ``token`` and ``place``."""

    def __init__(
        self, text: str, variables: Collection[str] | None, numbers: Collection[str], noun: str
    ) -> None:
        self.variables, self.numbers, self.noun = variables, numbers, noun
        self.tokens = _token_pattern(variables or ()).finditer(text)
        self.nesting = 0
        self.advance()

    def advance(self) -> None:
        match = next(self.tokens)
        self.kind = str(match.lastgroup)
        self.token = match[self.kind]
        self.place = match.start(self.kind) + 1

    @property
    def sign(self) -> str:
        return _SIGNS.get(self.token, self.token) if self.kind == "sign" else ""

    def accept(self, sign: str) -> bool:
        found = self.sign == sign
        if found:
            self.advance()
        return found

    def require(self, sign: str) -> None:
        if not self.accept(sign):
            raise self.expected(f"“{sign}”")

    def expected(self, what: str) -> InputError:
        if self.kind == "end":
            return InputError(f"The formula ends where {what} should follow.")
        return InputError(f"Expected {what} at character {self.place}, but found {self.token!r}.")

    def infix(self, level: int = 0) -> Node:
        if level == len(_LEVELS):
            return self.signed()
        left = self.infix(level + 1)
        while (operator := _INFIX.get(self.sign)) and operator.family == _LEVELS[level]:
            self.advance()
            left = _node(operator.name, left, self.infix(level + 1))
        return left

    def signed(self) -> Node:
        self.nesting += 1
        # log(abs(u)) and (-2) each nest twice for one level of the tree.
        _check_depth((self.nesting - 3) // 2)
        if self.accept("-"):
            inner = self.signed()
            formula = _leaf(-inner.value) if inner.op == "const" else _node("mul", _leaf(-1), inner)
        elif self.accept("+"):
            formula = self.signed()
        else:
            formula = self.power()
        self.nesting -= 1
        return formula

    def power(self) -> Node:
        base = self.atom()
        if self.kind == "name" and self.token in _SUPERSCRIPTS:
            base = _node(_SUPERSCRIPTS[self.token], base)
            self.advance()
        if not self.accept("^"):
            return base
        exponent = self.signed()
        if exponent.op == "var" and exponent.name in self.numbers:
            return _node("pow", base, exponent)
        if exponent.variables or not math.isfinite(value := float(exponent.evaluate({}))):
            raise InputError(
                "A power must be a number, such as 1.7 or (3/2). Write x^y as exp(y * log(x))."
            )
        if abs(value) not in _POWERS:
            barred = base.op == "abs" and not value.is_integer()  # The bars belong to the power.
            return _node("pow", base.args[0] if barred else base, _leaf(value))
        if base.op == "abs" and abs(value) == 0.5:
            base = base.args[0]
        for op in _POWERS[abs(value)]:
            base = _node(op, base)
        return base if value > 0 else _node("div", _leaf(1), base)

    def atom(self) -> Node:
        kind, token = self.kind, self.token
        if self.accept("("):
            inner = self.infix()
            if self.accept("<"):
                inner = _node("less", inner, self.infix())
            elif self.accept(">"):
                inner = _node("less", self.infix(), inner)
            self.require(")")
            return inner
        if kind not in ("number", "name", "quoted"):
            raise self.expected("a number, a name or “(”")
        self.advance()
        if kind == "number":
            if math.isinf(float(token)):
                raise InputError(f"The number {token[:30]} is too large.")
            return _leaf(float(token))
        if kind == "name" and self.accept("("):
            return self.call(token)
        if self.accept("{"):
            return self.category(token.replace("``", "`"))
        if self.sign == "=":
            raise InputError("Write only what stands to the right of “=”.")
        return self.variable(token.replace("``", "`"))

    def category(self, name: str) -> Node:
        """The rest of ``fuel{diesel: 1.2, petrol: 0}``."""
        levels: dict[str, Level] = {}
        while not levels or self.accept(","):
            if self.kind not in ("number", "name", "quoted"):
                raise self.expected("a level's name")
            label = self.token.replace("``", "`")
            self.advance()
            self.require(":")
            indicator, number = self.variable(f"[{name} = {label}]").name, self.signed()
            if number.op != "const" or indicator in levels:
                raise InputError(f"Give the level {label!r} of {name!r} one number.")
            levels[indicator] = Level(label, number.value, indicator)
        self.require("}")
        for known in self.variables or ():
            if known.startswith(f"[{name} = ") and known not in levels:
                raise InputError(f"Give every level of {name!r} a number: {known} has none.")
        return Node("category", name=name, levels=tuple(levels.values()))

    def call(self, name: str) -> Node:
        op = _WRITTEN.get(name, name)
        if op not in OPERATORS or op == "pow":
            raise InputError(f"There is no function {name!r}. Use ^ or one of {_FUNCTIONS}.")
        args = [self.infix()]
        while self.accept(","):
            args.append(self.infix())
        self.require(")")
        if len(args) != (arity := OPERATORS[op].arity):
            raise InputError(f"{name} takes {('one argument', 'two arguments')[arity - 1]}.")
        if OPERATORS[op].bars and args[0].op == "abs":  # The bars belong to the operator.
            return _node(op, *args[0].args)
        return _node(op, *args)

    def variable(self, name: str) -> Node:
        if self.variables is None or name in self.variables:
            return _leaf(name)
        if name in ("pi", "π"):
            return _leaf(math.pi)
        if name[-1:] in _SUPERSCRIPTS and name[:-1] in self.variables:
            return _node(_SUPERSCRIPTS[name[-1]], _leaf(name[:-1]))
        alike = [known for known in self.variables if _loosely(known) == _loosely(name)]
        if name.startswith("[") and len(alike) == 1:
            return _leaf(alike[0])
        by_lower = {known.lower(): known for known in self.variables}
        close = [known for known in by_lower if known.startswith(f"[{name.lower()} = ")]
        close = close or get_close_matches(name.lower(), by_lower, n=1)
        hint = f" Did you mean {quote(by_lower[close[0]])}?" if close else ""
        raise InputError(f"There is no {self.noun} {name!r} to use.{hint}")


def _loosely(category: str) -> str:
    return "".join(category.split()).casefold()


def _node(op: str, *args: Node) -> Node:
    node = Node(op, args)
    _check_depth(node.depth)
    return node


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"A formula may be at most {MAX_DEPTH} levels deep.")
