"""A chart as plain data. The result page draws it with Plotly, and ``figures`` with Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula.operators import Array

MOST_DOTS = 500
BINS, LEAST_IN_BIN = 10, 15

# The rows; the formula; the formula at separate levels; a reference line; the outline of a band.
Mark = Literal["dots", "line", "levels", "guide", "band"]


@dataclass(frozen=True)
class Series:
    """Finite points. Series with a ``name`` have a colour each, and a legend."""

    mark: Mark
    x: list[float]
    y: list[float]
    name: str = ""

    @staticmethod
    def of(mark: Mark, x: ArrayLike, y: ArrayLike, name: str = "") -> "Series":
        points = np.array([x, y], np.float64)
        across, up = points[:, np.isfinite(points).all(axis=0)].tolist()
        return Series(mark, across, up, name)

    @staticmethod
    def band(x: ArrayLike, low: ArrayLike, high: ArrayLike) -> "Series":
        return Series.of("band", np.r_[x, np.flip(x)], np.r_[low, np.flip(high)])


@dataclass(frozen=True)
class Axis:
    """``ticks`` name the places 0, 1, 2, ... On a "date" axis a value is days since 1970."""

    title: str
    scale: Literal["linear", "log", "date", "percent"] = "linear"
    ticks: Sequence[str] = ()

    @staticmethod
    def fitting(title: str, values: ArrayLike) -> "Axis":
        """Logarithmic if a linear axis would press most of ``values`` into its corner."""
        finite = np.asarray(values)[np.isfinite(values)]
        if not finite.size:
            return Axis(title)
        low, middle, high = np.quantile(finite, [0, 0.5, 1])
        skewed = low > 0 and high > 100 * low and high > 20 * middle
        return Axis(title, "log" if skewed else "linear")


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    caption: str = ""

    @property
    def description(self) -> str:
        """For those who cannot see it."""
        return f"A chart of {self.y.title} against {self.x.title}"


def binned(key: Array, columns: Sequence[Array], apart: bool = False) -> list[Array]:
    """The means of ``columns`` in about equally full bins of ``key``, or at each of its values."""
    edges = np.unique(key)
    if not apart and len(key):
        count = int(np.clip(len(key) // LEAST_IN_BIN, 2, BINS))
        edges = np.quantile(key, np.arange(count) / count)
    bins = np.unique(np.searchsorted(edges, key, side="right"), return_inverse=True)[1]
    return [np.bincount(bins, values) / np.bincount(bins) for values in columns]
