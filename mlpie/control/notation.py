"""The symbols in a controller that do not mean quite what they do at school."""

import math
from typing import NamedTuple

from mlpie.formula import Shown
from mlpie.formula.operators import PROTECTION
from mlpie.search.genomes.base import Clock
from mlpie.search.genomes.rhythms import frequency


class Note(NamedTuple):
    typeset: str  # How a page shows the symbol.
    typed: str
    meaning: str


NOTES = {
    "pdiv": Note(
        "(a/b)*", "pdiv(a, b)", f"a / b, with b kept at least {PROTECTION:g} away from zero"
    ),
    "plog": Note("ln*", "plog(a)", f"the natural logarithm of |a| + {PROTECTION:g}"),
    "less": Note("(a < b)", "(a < b)", "1 if a is less than b, and else 0"),
}


def notes(formulas: Shown) -> list[Note]:
    used = {node.op for formula in formulas for node in formula.walk()}
    return [note for op, note in NOTES.items() if op in used]


def beats(formulas: Shown, clock: Clock | None) -> list[Note]:
    """How fast each rhythm is."""
    nodes = dict.fromkeys(node for formula in formulas for node in formula.walk())
    rates = {str(node): frequency(node, clock) / math.tau for node in nodes} if clock else {}
    return [
        Note(text, text, f"swings from −1 to 1 and back {rate:.2g} times a second")
        for text, rate in rates.items()
        if rate
    ]
