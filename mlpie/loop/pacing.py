"""How a run's budget of evaluations is released, and the events that release it."""

from dataclasses import dataclass
from typing import Literal

from mlpie.errors import InputError
from mlpie.formula import Shown

Outcome = Literal["left", "right", "tie"]

PAIRS_AHEAD = 2  # Pair k is chosen when answer k − 2 is known, so that a click need not wait.
SHOWN_DIGITS = 3  # Significant digits of the constants in a pair.


@dataclass(frozen=True)
class Pacing:
    """All in evaluations.

    ``head_start`` is spent before the first pair and ``per_answer`` after each new answer, until
    only ``reserve`` is left of ``budget``. The rest is spent when the person finishes, at most
    ``per_slice`` in one slice. With None, a slice is one round of an engine that has rounds.
    """

    budget: int
    head_start: int
    per_answer: int
    reserve: int
    per_slice: int | None

    def __post_init__(self) -> None:
        per_slice = 1 if self.per_slice is None else self.per_slice
        if min(self.head_start, per_slice) < 1 or min(self.per_answer, self.reserve) < 0:
            raise InputError("The head start and a slice need at least one evaluation each.")
        if self.head_start + self.reserve > self.budget:
            raise InputError("The budget must cover the head start and the reserve.")


@dataclass(frozen=True)
class Event:
    """One entry of a run's log.

    ======  ===========================================================================
    answer  The ``outcome`` of pair number ``pair``, counted from 1.
    undo    Retracts the answer to ``pair``. No search is rewound.
    finish  The person is done: the rest of the budget is released.
    extend  Adds ``evaluations`` to the budget.
    reopen  Adds ``evaluations`` to the budget, and the person goes on answering.
    add     Takes the person's own ``formulas`` into the search.
    ======  ===========================================================================
    """

    kind: str
    pair: int = 0
    outcome: Outcome = "tie"
    evaluations: int = 0
    formulas: Shown = ()
