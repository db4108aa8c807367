"""How a model's prediction moves with each column, while the others stay at a typical case."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.formula.operators import Array
from mlpie.regression.explain.fit import ModelOnRows
from mlpie.regression.explain.inputs import Input, inputs_of

SHUFFLES = 20_000  # The predictions from which a column's importance is judged.
GRID = 100

Case = Mapping[Input, ArrayLike]


class Effects:
    """``inputs`` are the columns that the model uses, the most important first.

    ``importance`` is each one's share of the mean change in the prediction when that column is
    shuffled among the rows. Predictions have the shape (outputs, cases).
    """

    def __init__(self, fit: ModelOnRows) -> None:
        self.fit = fit
        inputs = inputs_of(fit.sample, fit.variables)
        finite = fit.fitted[np.isfinite(fit.fitted)]
        low, high = float(finite.min()), float(finite.max())
        self._plausible = (low - (high - low), high + (high - low))
        moves = {each: self._mean_change(each, inputs) for each in inputs}
        self.inputs = sorted(inputs, key=lambda each: -moves[each])
        total = sum(moves.values()) or 1.0
        self.importance = {each: moves[each] / total for each in self.inputs}

    def _mean_change(self, shuffled: Input, inputs: list[Input]) -> float:
        rows, others = np.random.default_rng(0).integers(self.fit.sample.rows, size=(2, SHUFFLES))
        case = {each: each.values[others if each is shuffled else rows] for each in inputs}
        # A shuffled row may land on a pole, and one such row must not decide the order.
        moved = np.clip(self.fit.predict(_encoded(case)), *self._plausible)
        return float(np.nan_to_num(np.abs(moved - self.fit.fitted[:, rows])).mean())

    @cached_property
    def typical(self) -> dict[Input, float]:
        """Each column's typical value or, where the formula is wild for these together, the
        values of the row with the median prediction.
        """
        case = {each: each.typical for each in self.inputs}
        if self.plausible(self.fit.predict(_encoded(case))).all():
            return case
        row = np.argsort(self.fit.fitted[0])[self.fit.sample.rows // 2]
        return {each: float(each.values[row]) for each in self.inputs}

    def plausible(self, predicted: Array) -> NDArray[np.bool_]:
        """For each case, whether its prediction is anywhere near those for real rows."""
        low, high = self._plausible
        return np.all((low <= predicted) & (predicted <= high), axis=0)

    def columns(self, changes: Case) -> dict[str, Array]:
        """The variables' values for the typical case with these ``changes``."""
        return _encoded({**self.typical, **changes})

    def predict(self, changes: Case) -> Array:
        return self.fit.predict(self.columns(changes))

    def stretch(self, varied: Input, low: float, high: float) -> Array:
        """A grid from ``low`` to ``high``, cut short where it would run into a pole."""
        grid = varied.grid(low, high, GRID)
        wild = np.flatnonzero(~self.plausible(self.predict({varied: grid})))
        middle = np.abs(grid - self.typical[varied]).argmin()
        start = max(wild[wild < middle], default=-1) + 1
        return grid[start : min(wild[wild >= middle], default=len(grid))]

    def usual(self, varied: Input) -> Array:
        """A grid over the column's usual range, whose two ends are short to write."""
        if varied.levels:
            return varied.seen[np.isfinite(self.predict({varied: varied.seen})).all(axis=0)]
        grid = self.stretch(varied, *varied.usual)
        if len(grid) < 2:
            return np.array([self.typical[varied]])
        low, high = varied.plain(grid[0]), varied.plain(grid[-1])
        if (grid[0], grid[-1]) == varied.usual or not low < high:
            return grid
        tidy = varied.grid(low, high, GRID)
        return tidy if self.plausible(self.predict({varied: tidy})).all() else grid


def _encoded(case: Case) -> dict[str, Array]:
    return {
        name: np.atleast_1d(values)
        for each, given in case.items()
        for name, values in each.encode(given).items()
    }
