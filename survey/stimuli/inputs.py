"""The round values that a task gives to a formula's inputs."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula import Formula
from mlpie.formula.operators import Array

Grids = Mapping[str, Sequence[float]]  # For each variable, the values that it may take, rising.
Point = dict[str, Any]  # For each name a number, an array of numbers, or a category's level.


def round_step(size: float) -> float:
    """The greatest of 1, 2 and 5 times a power of ten that is at most ``size``."""
    power = 10.0 ** math.floor(math.log10(size))
    return max((each * power for each in (2, 5) if each * power <= size), default=power)


def grid(low: float, high: float, whole: bool = False) -> list[float]:
    """Some ten round values from ``low`` to ``high``."""
    if not high > low:
        return [float(f"{low:.3g}")]
    step = max(round_step((high - low) / 6), 1.0 * whole)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [float(f"{count * step:.12g}") for count in counts]


def grid_of(column: ArrayLike) -> list[float]:
    """Round values within the middle 90% of a column. No row of a table is ever shown."""
    values = np.asarray(column, dtype=np.float64)
    low, high = np.percentile(values, [5, 95], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    return grid(float(low), float(high), whole=bool(np.all(values == np.round(values))))


def written(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:z.10g}".replace("-", "−")


class TaskInputs:
    """A formula's numbers and categories, by the names that a reader sees."""

    def __init__(self, formula: Formula, grids: Grids) -> None:
        self.formula, self.grids = formula, grids
        self.levels = {leaf.name: leaf.levels for leaf in formula.categories}
        self.numbers = [name for name in formula.names if name not in self.levels]

    def values(self, name: str) -> Sequence[float | str]:
        """A category's levels rise by their numbers."""
        if name in self.levels:
            return [level.label for level in sorted(self.levels[name], key=lambda each: each.value)]
        return self.grids[name]

    def draw(self, rng: random.Random) -> Point:
        return {name: rng.choice(self.values(name)) for name in self.formula.names}

    def result(self, point: Point) -> Array:
        columns = {name: point[name] for name in self.numbers}
        for name, levels in self.levels.items():
            columns |= {level.indicator: 1.0 * (level.label == point[name]) for level in levels}
        return self.formula.evaluate(columns)

    def along(self, point: Point, name: str, values: Sequence[Any] | Array) -> Array:
        """The results as one input takes those values."""
        if name in self.levels:
            return np.array([self.result(point | {name: value}) for value in values])
        return np.broadcast_to(self.result(point | {name: np.asarray(values)}), len(values))
