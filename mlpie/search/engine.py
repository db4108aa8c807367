"""What the loop needs of a search on a problem, be it a table or a robot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.search.steering import Step
from mlpie.stored import State

# Scores models; higher is more readable. It may be another function at every call of an engine.
Readability = Callable[[Sequence[Shown]], NDArray[np.float64]]


@dataclass(frozen=True)
class Candidate:
    """A model that a search has found."""

    formulas: Shown
    quality: float  # Higher is better: R² on the training rows, or a reward.
    readability: float
    detail: dict[str, Any] = field(default_factory=dict)  # JSON that only the problem reads.

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "formulas": shown_to_json(self.formulas)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Candidate":
        return cls(**{**data, "formulas": shown_from_json(data["formulas"])})


class Engine(Protocol):
    """A search on a problem.

    The same calls give the same results, with any number of threads, and also when the engine
    is rebuilt from its ``state()`` between any two of them. Only ``advance``, ``add``,
    ``steer`` and ``finish`` change it.
    """

    @property
    def evaluations(self) -> int: ...

    @property
    def variables(self) -> Sequence[str]: ...

    @property
    def operators(self) -> Sequence[str]: ...

    def advance(self, evaluations: int, readability: Readability) -> None:
        """Score the survivors' readability anew, then spend exactly this many evaluations."""

    def add(self, formulas: Shown) -> None:
        """Take a person's own model into the search."""

    def steer(self, steps: Sequence[Step]) -> None:
        """Go on under the first settings as these steps change them, and with their models."""

    def finish(self, readability: Readability) -> None:
        """Polish the front once the budget is spent. The search may still go on afterwards."""

    def pool(self, readability: Readability) -> list[Candidate]:
        """Distinct models worth asking about, without dead parts: the front and its rivals."""

    def front(self, readability: Readability) -> list[Candidate]:
        """The models that none beats in both quality and readability, most readable first."""

    def suggest(self, front: Sequence[Candidate]) -> int:
        """The index of the model to show first."""

    def finalists(self, readability: Readability) -> list[Candidate]:
        """After ``finish``: the models within the person's limit, also those off the front."""

    def state(self) -> State:
        """All that is needed to go on, the random state included."""
