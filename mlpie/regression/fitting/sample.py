"""The rows that a search sees, and how their errors count."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Formula
from mlpie.regression.data import Data
from mlpie.regression.loss import Loss
from mlpie.regression.model import Model
from mlpie.regression.nearby import ranges_of

REFIT_ROWS = 40_000  # Of a longer table, the numbers are finally fitted to so many.


@dataclass(frozen=True)
class Errors:
    """How errors count: by a loss, on all the training rows but the ``outliers``.

    ``design_effect`` says how many rows are worth one independent row.
    """

    loss: Loss
    outliers: tuple[int, ...] = ()
    design_effect: float = 1.0

    def to_json(self) -> list[Any]:
        return [self.loss.name, self.loss.scale, list(self.outliers), self.design_effect]

    @staticmethod
    def from_json(data: list[Any]) -> Errors:
        return Errors(Loss(*data[:2]), tuple(data[2]), data[3])


@dataclass(frozen=True)
class Sample:
    """``drawn`` are some training rows in random order, and ``places`` says which.

    ``ranges`` gives each variable's lowest and highest value to expect, in all the table.
    """

    drawn: Data
    places: NDArray[np.intp]
    ranges: Mapping[str, tuple[float, float]]
    errors: Errors

    @staticmethod
    def for_refit(data: Data, errors: Errors) -> Sample:
        """Rows to fit a given formula to: all of them, or REFIT_ROWS that are always the same."""
        places = np.random.default_rng(0).permutation(data.rows)[:REFIT_ROWS]
        return Sample(data.take(places), places, ranges_of(data), errors)

    @cached_property
    def rows(self) -> Data:
        """Those that count."""
        counted = ~np.isin(self.places, self.errors.outliers)
        return self.drawn if counted.all() else self.drawn.take(np.flatnonzero(counted))

    def under(self, errors: Errors) -> Sample:
        return replace(self, errors=errors)

    def model(self, formula: Formula, fixed: tuple[float, ...] = ()) -> Model:
        """A whole model that was fitted to these rows."""
        errors = self.errors
        return Model(formula, 0.0, 1.0, fixed, errors.loss, errors.outliers, self.drawn.outcome)
