"""Turn each choice of a rule into formulas with holes.

A rule that stands for a whole formula is a hole, so it acts as if it were in brackets. Any other
rule is a *piece*, such as a sign or a digit, and is spelled out in every way. Each formula that a
grammar can make is so known to be well formed before a search begins.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.search.grammar.bnf import CONST, Alternative, Item, Rules

MAX_PATTERNS = 5000
MAX_SPELLED = 200_000  # Characters in all of them.
MAX_STEPS = 100  # Rules in one of them.
HOLE = "hole"  # A leaf whose name is a rule, and whose value is its place among the holes.

_NUMERAL = re.compile(r"-?[\d.\s]*")
_SIGNS = "+*/^×·÷<>,"
_REPEATS = " A rule that repeats must be a whole formula, as in <a> ::= <a> + <b> | <b>."

Step = tuple[int, int] | str  # A choice and the number of choices, or a hole's rule.
Script = tuple[Step, ...]


class Pattern(NamedTuple):
    formula: Formula
    script: Script  # How it is derived, from left to right.


def holes_of(script: Script) -> list[str]:
    return [step for step in script if isinstance(step, str)]


def patterns_of(
    rules: Rules, starts: Sequence[str], names: Collection[str], noun: str
) -> dict[str, list[Pattern]]:
    """The patterns of ``starts`` and of the rules that they need. Raises InputError."""
    speller = _Expander(rules, names, noun)
    patterns: dict[str, list[Pattern]] = {}
    wanted = list(starts)
    for name in wanted:  # The list grows as it is read.
        if name in rules and name not in patterns:
            patterns[name] = list(speller.patterns(name))
            wanted += {hole: None for each in patterns[name] for hole in holes_of(each.script)}
    return patterns


class _Expander:
    def __init__(self, rules: Rules, names: Collection[str], noun: str) -> None:
        self.rules, self.names, self.noun = rules, names, noun
        self.count = self.characters = 0
        partial: set[str] = set()
        while found := {
            name
            for name in rules.keys() - partial
            if any(self._is_partial(choice, partial) for choice in rules[name])
        }:
            partial |= found
        self.pieces = self._finite(partial, rules.keys() - partial | {"<var>", "<const>"})
        digits = {
            name
            for name, choices in rules.items()
            if all(i.is_rule or _NUMERAL.fullmatch(i.text) for c in choices for i in c.items)
        }
        self.numerals = self._finite(digits, set())

    def patterns(self, name: str) -> Iterator[Pattern]:
        choices = self.rules[name]
        for index, choice in enumerate(choices):
            spellings = self._spellings(choice, self.pieces)
            try:
                formulas = [self._formula(choice, *each) for each in spellings]
            except InputError:  # It may use numbers as digits, as an index or as a power.
                spellings = self._spellings(choice, self.pieces | self.numerals)
                formulas = [self._formula(choice, *each) for each in spellings]
            self.count += len(spellings)
            self.characters += sum(len(text) for text, _ in spellings)
            for formula, (_, script) in zip(formulas, spellings, strict=True):
                yield Pattern(formula, ((index, len(choices)), *script))

    def _is_partial(self, choice: Alternative, partial: set[str]) -> bool:
        """Whether it is no formula by itself: it is open at an end, or is a function's name."""
        if len(choice.items) == 1 and choice.rules:
            return choice.rules[0] in partial
        text = "".join("0" if item.is_rule else item.text for item in choice.items).strip()
        if text in (*OPERATORS, "ln"):
            return text not in self.names
        return not text or text[0] in _SIGNS + ")" or text[-1] in _SIGNS + "(-−"

    def _finite(self, names: set[str], given: set[str]) -> set[str]:
        """Those that use only ``given`` rules and each other, and never themselves."""
        uses = {name: {rule for c in self.rules[name] for rule in c.rules} for name in names}
        finite: set[str] = set()
        while found := {name for name in names - finite if uses[name] <= finite | given}:
            finite |= found
        return finite

    def _spellings(self, choice: Alternative, spelled: set[str]) -> list[tuple[str, Script]]:
        done: list[tuple[str, Script]] = []
        stack: list[tuple[str, Script, tuple[Item, ...]]] = [("", (), choice.items)]
        characters = self.characters
        while stack:
            text, script, items = stack.pop()
            if len(script) > MAX_STEPS:
                raise choice.fault(f"A choice may use at most {MAX_STEPS} rules.")
            if self.count + len(done) >= MAX_PATTERNS or characters + len(text) > MAX_SPELLED:
                raise choice.fault(
                    f"With signs and digits spelled out, a grammar may have {MAX_PATTERNS:,} "
                    f"choices and {MAX_SPELLED:,} characters. <const> stands for any number."
                )
            if not items:
                done.append((text, script))
                characters += len(text)
                continue
            (word, is_rule), rest = items[0], items[1:]
            if not is_rule:
                stack.append((text + word, script, rest))
            elif word in spelled:
                ways = list(enumerate(self.rules[word]))[::-1]
                stack += [(text, (*script, (k, len(ways))), way.items + rest) for k, way in ways]
            else:
                stack.append((f"{text} `{word}{len(holes_of(script))}` ", (*script, word), rest))
        return done

    def _formula(self, choice: Alternative, text: str, script: Script) -> Formula:
        holes = {
            f"{rule}{place}": Formula(HOLE, name=rule, value=place)
            for place, rule in enumerate(holes_of(script))
        }
        numbers = [name for name, hole in holes.items() if hole.name == CONST]
        mentioned = [name for name in self.names if name in text or "`" in name]
        with suppress(InputError):
            return _with_holes(Formula.parse(text, [*mentioned, *holes], numbers), holes)
        try:  # Again with every name, which is slow, so that the message can suggest one.
            return _with_holes(
                Formula.parse(text, [*self.names, *holes], numbers, self.noun), holes
            )
        except InputError as error:
            cause = re.sub(r" at character \d+|(?<=>)\d+", "", str(error))
        if re.search("Expected an operator .* found '<(?!var>|const>).+>'", cause):
            cause += _REPEATS
        elif re.fullmatch(r"There is no \w+ '\w\d?' to use\.", cause):
            cause += " For a number to fit, write <const>."
        if len(script) > len(holes):
            spelled = " ".join(re.sub(r"`(<.+?>)\d+`", r"\1", text).split())
            cause = f"It can become “{spelled[:60]}”. {cause}"
        raise choice.fault(cause)


def _with_holes(node: Formula, holes: dict[str, Formula]) -> Formula:
    if node.op == "var":
        return holes.get(node.name, node)
    return node.with_args([_with_holes(arg, holes) for arg in node.args])
