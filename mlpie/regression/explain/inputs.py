"""The user's columns behind a model's variables, with their ranges and typical values."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import Array
from mlpie.regression.data import Data, Variable
from mlpie.regression.explain.wording import digits_for, number, rounded, with_unit

USUAL = (0.1, 0.9)  # The quantiles between which a column's usual range lies.
FEW_VALUES = 12  # A column with no more values than this is judged at these alone.


@dataclass(frozen=True, eq=False)
class Input:
    """One column. ``values`` holds, for each row, its number, its days since the variable's
    origin, or the place of its category in ``levels``.
    """

    variables: tuple[Variable, ...]
    values: Array
    levels: tuple[str, ...] = ()

    @staticmethod
    def of(variables: Sequence[Variable], data: Data) -> Input:
        first, columns = variables[0], data.columns
        if first.level is None:
            return Input((first,), columns[first.name])
        variables = sorted(variables, key=lambda v: (*first.levels, v.level).index(v.level))
        levels = [str(variable.level) for variable in variables]
        places = np.full(data.rows, float(len(levels)))
        for place, variable in enumerate(variables):
            places[columns[variable.name] == 1] = place
        if len(variables) == 1:  # A yes/no column, whose "no" has no indicator.
            no = next((level for level in first.levels if level != first.level), "no")
            return Input((first,), 1 - places, (no, *levels))
        return Input(tuple(variables), places, tuple(levels))

    @property
    def column(self) -> str:
        return self.variables[0].column

    @property
    def kind(self) -> Literal["number", "date", "category"]:
        return "category" if self.levels else "date" if self.variables[0].origin else "number"

    @property
    def label(self) -> str:
        """The column's name without its unit."""
        return self.variables[0].label if self.kind == "number" else self.column

    @property
    def unit(self) -> str:
        unit = self.variables[0].unit
        return unit.symbol if unit and unit.symbol != "1" and self.kind == "number" else ""

    @cached_property
    def seen(self) -> Array:
        """The distinct values, in order."""
        return np.unique(self.values)

    @cached_property
    def usual(self) -> tuple[float, float]:
        """The middle 80% of the rows, or all of them if those are alike or the rows are few."""
        low, high = np.quantile(self.values, USUAL, method="nearest")
        if low == high or len(self.values) <= FEW_VALUES:
            low, high = self.seen[[0, -1]]
        return self._round(low, high - low), self._round(high, high - low)

    @property
    def is_trimmed(self) -> bool:
        """Whether its usual range leaves some rows out."""
        ends = self.plain(self.seen[0]), self.plain(self.seen[-1])
        return not self.levels and ends != self.usual

    @property
    def range_words(self) -> str:
        low, high = (rounded(value, 6) for value in self.seen[[0, -1]])
        return f"{self.words(low, unit=False)} to {self.words(high)}"

    @cached_property
    def typical(self) -> float:
        """The median, or the most common category."""
        if self.levels:
            return float(np.bincount(self.values.astype(np.intp)).argmax())
        return self.plain(float(np.quantile(self.values, 0.5, method="nearest")))

    def plain(self, value: float) -> float:
        """The nearest value that is short to write."""
        return self._round(value, self.usual[1] - self.usual[0])

    def _round(self, value: float, span: float) -> float:
        if self.kind != "number":
            return float(math.floor(value) if span > 2 else value)
        if len(self.seen) <= FEW_VALUES:
            return rounded(value, digits_for(value, span / 200))
        return rounded(value, digits_for(value, span / 20, least=2))

    def grid(self, low: float, high: float, points: int) -> Array:
        """Values from ``low`` to ``high``, evenly spread and also dense where the rows are."""
        inside = self.seen[(low < self.seen) & (self.seen < high)]
        if len(self.seen) > FEW_VALUES:
            inside = np.r_[inside[:: len(inside) // points + 1], np.linspace(low, high, points)]
        return np.unique(np.r_[low, inside, high])

    def encode(self, values: ArrayLike) -> dict[str, Array]:
        """The values of the column's variables, by name."""
        values = np.asarray(values, np.float64)
        if len(self.variables) == 1:
            return {self.variables[0].name: values}
        return {v.name: 1.0 * (values == place) for place, v in enumerate(self.variables)}

    def day(self, value: float) -> date:
        return date.fromisoformat(str(self.variables[0].origin)) + timedelta(math.floor(value))

    def words(self, value: float, unit: bool = True) -> str:
        if self.levels:
            return self.levels[int(value)]
        if self.kind == "date":
            minutes = round(value % 1 * 1440) % 1440
            return f"{self.day(value)}" + f" {minutes // 60:02}:{minutes % 60:02}" * bool(minutes)
        return with_unit(number(value, 10), self.unit if unit else "")


def inputs_of(data: Data, names: Collection[str] | None = None) -> list[Input]:
    """The columns of ``data``; with ``names``, those that have a variable of such a name."""
    by_column: dict[str, list[Variable]] = {}
    for variable in data.variables:
        by_column.setdefault(variable.column, []).append(variable)
    return [
        Input.of(variables, data)
        for variables in by_column.values()
        if names is None or any(variable.name in names for variable in variables)
    ]
