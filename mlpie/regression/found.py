"""What a method reports of a model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.operators import Array
from mlpie.regression.model import Model
from mlpie.search.engine import Readability


class Found(NamedTuple):
    """``score``, ``length``, ``pole`` and ``oddness`` are as in ``fitting.judge``.

    With no ``length`` the model was not judged, and its score is the logarithm of its loss.
    """

    model: Model
    quality: float  # The share of the deviance that it explains; for absolute errors, R².
    score: float
    length: float | None = None
    pole: bool = False
    oddness: float = 0.0
    burden: float = 0.0  # What a suggestion adds to its score, for all there is to explain.

    def to_json(self) -> list[Any]:
        return [self.model.to_json(), *self[1:]]

    @staticmethod
    def from_json(data: Sequence[Any]) -> "Found":
        return Found(Model.from_json(data[0]), *data[1:])


def costs_of(formulas: Sequence[Formula], readability: Readability) -> Array:
    """The negative readabilities, so that both objectives are minimised."""
    if not len(formulas):
        return np.empty(0)
    return -np.asarray(readability([(formula,) for formula in formulas]), np.float64)
