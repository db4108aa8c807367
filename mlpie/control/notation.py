"""The symbols in a controller that do not mean quite what they do at school."""

import math
from typing import NamedTuple

from mlpie.formula import Formula, Shown
from mlpie.formula.operators import PROTECTION
from mlpie.search.genomes.base import Clock
from mlpie.search.genomes.formulas import tidied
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
    found = (_beat(node, clock) for each in formulas if clock for node in tidied(each).walk())
    return list(dict.fromkeys(filter(None, found)))


def _beat(wave: Formula, clock: Clock) -> Note | None:
    if not (radians := abs(frequency(wave, clock))):
        return None
    seen = abs(math.remainder(radians, 2 * clock.fastest))
    meaning = f"a beat of {seen / math.tau:.2g} times a second"
    if radians > clock.fastest:
        meaning = f"too fast for {1 / clock.tick:.3g} decisions a second, so it acts as {meaning}"
    if len(set(wave.variables)) > 1:
        meaning += ", which the readings beside it shift, and can speed up or slow down"
    return Note(f"{radians:g} ⋅ {clock.inputs[0]}", f"{radians:g} * {clock.inputs[0]}", meaning)
