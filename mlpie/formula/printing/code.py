"""Print a formula on one line: as text, Python, NumPy, SymPy or a spreadsheet formula.

Brackets keep the tree exactly, so each form computes in the same order as the tree.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from mlpie.formula.node import Node, as_fraction
from mlpie.formula.operators import OPERATORS, PROTECTION, RAISED
from mlpie.formula.parser import quote
from mlpie.formula.printing.names import identifiers

SUM, PRODUCT, POWER, ATOM = range(4)  # How tightly a printed piece holds together.


@dataclass(frozen=True)
class Dialect:
    power: str
    function: Callable[[str], str]  # From an operator's name to the function's.
    sign: str | None  # A template for -1 below zero and 1 otherwise; None keeps pdiv and plog.
    less: str = "(1 * ({} < {}))"  # A template for 1 if the first is below the second, and else 0.
    ratio: str = "({}/{})"  # A template for an exponent that is a fraction.


TEXT = Dialect("^", str, None, "({} < {})")
PYTHON = Dialect("**", str, "(1 - 2 * ({} < 0))")
NUMPY = Dialect("**", lambda op: f"np.{OPERATORS[op].numpy or op}", "np.where({} < 0, -1, 1)")
SYMPY = Dialect(
    "**",
    lambda op: f"sympy.{OPERATORS[op].sympy or op}",
    "sympy.sign(2 * sympy.sign({}) + 1)",
    "sympy.Piecewise((1, {} < {}), (0, True))",
    "sympy.Rational({}, {})",
)
SPREADSHEET = Dialect("^", lambda op: (OPERATORS[op].written or op).upper(), "IF({} < 0, -1, 1)")


def number(value: float) -> str:
    """The shortest text that reads back as exactly ``value``."""
    return repr(value).removesuffix(".0")


def to_text(formula: Node) -> str:
    return _print(formula, TEXT, {name: quote(name) for name in formula.variables})[0]


def to_code(formula: Node, dialect: Dialect, symbols: Mapping[str, str] | None = None) -> str:
    """Print ``formula``. ``symbols`` gives each variable's code, which must need no brackets.

    By default that is ``identifiers(formula.variables)``. A category is spelt out.
    """
    symbols = identifiers(formula.variables) if symbols is None else symbols
    return _print(formula.spelt_out(), dialect, symbols)[0]


def _print(node: Node, dialect: Dialect, symbols: Mapping[str, str]) -> tuple[str, int]:
    if node.op == "var":
        return symbols[node.name], ATOM
    if node.op == "const":
        return number(node.value), PRODUCT if node.value < 0 else ATOM
    if node.levels:
        rows = ", ".join(f"{quote(label)}: {number(value)}" for label, value, _ in node.levels)
        return f"{quote(node.name)}{{{rows}}}", ATOM
    operator = OPERATORS[node.op]
    args = [_print(arg, dialect, symbols) for arg in node.args]
    texts = [text for text, _ in args]

    def call(op: str, *arguments: str) -> str:
        return f"{dialect.function(op)}({', '.join(arguments)})"

    if sign := operator.sign:
        level = SUM if operator.family == "sum" else PRODUCT
        right = f"({texts[1]})" if texts[1].startswith("-") else _bracket(args[1], level + 1)
        return f"{_bracket(args[0], level)} {sign} {right}", level
    if node.op in RAISED:
        return f"{_bracket(args[0], ATOM)}{dialect.power}{RAISED[node.op]}", POWER
    # The parser takes the innermost bars for the operator's own.
    barred = node.barred or (node.args[0].op == "abs" and node.marked().barred)
    if node.op == "pow":
        base = call("abs", texts[0]) if barred else _bracket(args[0], ATOM)
        ratio = as_fraction(node.args[1].value)
        exponent = (
            dialect.ratio.format(*ratio.as_integer_ratio()) if ratio else _bracket(args[1], ATOM)
        )
        return f"{base}{dialect.power}{exponent}", POWER
    if barred:
        return call(node.op, call("abs", *texts)), ATOM
    if node.op == "less":
        return dialect.less.format(*texts), ATOM
    if node.op == "plog" and dialect.sign:
        return call("log", f"{call('abs', *texts)} + {PROTECTION}"), ATOM
    if node.op == "pdiv" and dialect.sign:
        floor = call("max", call("abs", texts[1]), str(PROTECTION))
        return f"{dialect.sign.format(texts[1])} * {_bracket(args[0], POWER)} / {floor}", PRODUCT
    return call(node.op, *texts), ATOM


def _bracket(piece: tuple[str, int], least: int) -> str:
    text, level = piece
    return text if level >= least else f"({text})"
