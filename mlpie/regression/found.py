"""What a search reports of a formula, whichever preset it follows."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.operators import Array
from mlpie.regression.model import Model
from mlpie.search.engine import Readability
from mlpie.stored import State


class Found(NamedTuple):
    model: Model
    r2: float
    score: float  # Like the log of 1 − R² on unseen rows. Lower is better.

    def to_json(self) -> list[Any]:
        return [self.model.to_json(), self.r2, self.score]

    @staticmethod
    def from_json(data: Sequence[Any]) -> "Found":
        return Found(Model.from_json(data[0]), *data[1:])


class Search(Protocol):
    """A preset's way of searching. ``start`` is the number of evaluations spent so far."""

    def advance(self, start: int, evaluations: int, readability: Readability) -> None: ...

    def add(self, formulas: Sequence[Formula]) -> None: ...

    def contenders(self) -> list[Found]:
        """All that it holds on to."""

    def state(self) -> State: ...


def costs_of(formulas: Sequence[Formula], readability: Readability) -> Array:
    """The negative readabilities, so that both objectives are minimised."""
    if not len(formulas):
        return np.empty(0)
    return -np.asarray(readability([(formula,) for formula in formulas]), np.float64)
