"""Compare searches that were each repeated over seeds."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

History = Sequence[Mapping[str, Any]]  # Rows by rising "evaluations".

ALPHA = 0.05


class Curve(NamedTuple):
    evaluations: list[int]
    lower: list[float]  # The first quartile.
    median: list[float]
    upper: list[float]


class Difference(NamedTuple):
    first: str
    second: str
    u: float
    p: float  # Two-sided.
    adjusted: float  # Times the number of pairs (Bonferroni), and at most 1.
    superiority: float  # The chance that a run of the first beats one of the second; ties halved.

    @property
    def significant(self) -> bool:
        return self.adjusted < ALPHA


def values_at(history: History, evaluations: Sequence[int], column: str = "best") -> list[float]:
    """The value that stood after each number of evaluations, none of them before the first row."""
    rows = np.searchsorted([row["evaluations"] for row in history], evaluations, side="right")
    return [float(history[row - 1][column]) for row in rows]


def quartile_curve(histories: Sequence[History], column: str = "best", points: int = 100) -> Curve:
    """Only over the stretch that all the runs cover, so that each point counts every seed."""
    if not histories or not all(histories):
        return Curve([], [], [], [])
    first = max(history[0]["evaluations"] for history in histories)
    last = min(history[-1]["evaluations"] for history in histories)
    spots = np.unique(
        np.linspace(first, last, points * (first <= last)).round().astype(int)
    ).tolist()
    values = np.array([values_at(history, spots, column) for history in histories])
    return Curve(spots, *np.percentile(values, [25, 50, 75], axis=0).reshape(3, -1).tolist())


def at_equal_budget(groups: Mapping[str, Sequence[History]]) -> tuple[int, dict[str, list[float]]]:
    """The most evaluations that every run has reached, and each run's best reward by then.

    A run that had no result yet by then is left out, and so is a group without runs.
    """
    ends = [history[-1]["evaluations"] for runs in groups.values() for history in runs if history]
    budget = min(ends, default=0)
    rewards = {
        name: [
            values_at(run, [budget])[0] for run in runs if run and run[0]["evaluations"] <= budget
        ]
        for name, runs in groups.items()
    }
    return budget, {name: values for name, values in rewards.items() if values}


def mann_whitney(samples: Mapping[str, Sequence[float]]) -> list[Difference]:
    """Test every pair of samples."""
    from scipy.stats import mannwhitneyu  # It takes half a second, which every start would pay.

    pairs = list(combinations(samples, 2))
    differences = []
    for first, second in pairs:
        a, b = samples[first], samples[second]
        # SciPy gives no p where every value is the same.
        u, p = mannwhitneyu(a, b) if len({*a, *b}) > 1 else (len(a) * len(b) / 2, 1.0)
        adjusted, superiority = min(float(p) * len(pairs), 1.0), float(u) / (len(a) * len(b))
        differences.append(Difference(first, second, float(u), float(p), adjusted, superiority))
    return differences
