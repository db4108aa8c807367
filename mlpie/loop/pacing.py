"""How a run's budget of evaluations is released, and the events that release it."""

from dataclasses import dataclass
from typing import Literal

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.options import REQUIRED, OrNone, Part, Whole, option
from mlpie.search.steering import Step

Verdict = Literal["left", "right", "tie"]

PAIRS_AHEAD = 2  # Pair k is chosen when answer k − 2 is known, so that a click need not wait.
MOST = 10**12  # Evaluations.


class Pacing(Part, kw_only=False):
    """When a run may spend its budget, all in evaluations."""

    budget: int = option(REQUIRED, "All that the run may spend.", Whole(1, MOST))
    head_start: int = option(REQUIRED, "Spent before the first pair.", Whole(1, MOST))
    per_answer: int = option(REQUIRED, "Spent after each new answer.", Whole(0, MOST))
    reserve: int = option(REQUIRED, "Kept until the person finishes.", Whole(0, MOST))
    per_slice: int | None = option(
        REQUIRED,
        "The most in one slice with nobody waiting. With None, one round of the engine.",
        OrNone(Whole(1, MOST)),
    )
    mock_answers: int = option(
        0, "With nobody asked, the slices are those of a run with so many answers.", Whole(0, MOST)
    )

    def check(self) -> None:
        if self.head_start + self.reserve > self.budget:
            raise InputError("The budget must cover the head start and the reserve.")

    def mock_share(self, slices: int, spent: int) -> int:
        """What the next slice spends in step with the ``mock_answers``, or 0 once they are over."""
        if not self.mock_answers or slices > self.mock_answers:
            return 0
        released = min(self.head_start + slices * self.per_answer, self.budget - self.reserve)
        return max(released - spent, 0)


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
    steer   Takes a ``step``, and adds ``evaluations`` to be spent on it at once.
    revert  Undoes a ``step``, likewise. No search is rewound.
    ======  ===========================================================================
    """

    kind: str
    pair: int = 0
    outcome: Verdict = "tie"
    evaluations: int = 0
    formulas: Shown = ()
    step: Step | None = None
