"""The symbols in a controller that do not mean quite what they do at school."""

from typing import NamedTuple

from mlpie.formula import Shown
from mlpie.formula.operators import PROTECTION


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
