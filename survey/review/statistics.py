"""Intervals and tests in which the unit is the person, since one person's answers go together.

Each person's answers are first reduced to their mean, so everyone counts once. People who met the
same baseline search go together too: given their ``seeds``, the variance is cluster-robust and
each seed brings one degree of freedom. Every interval is at 95% and agrees with its two-sided p.

An export holds a copy of this file, so it needs nothing but NumPy and SciPy.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
FEWEST_FOR_A_TREND = 10


@dataclass(frozen=True)
class IntervalEstimate:
    """With too few people for an interval, ``low``, ``high`` and ``p`` are None."""

    value: float
    people: int
    low: float | None = None
    high: float | None = None
    p: float | None = None


class _Scatter:
    """How figures lie around their mean, in clusters of people. Without seeds, each is alone."""

    def __init__(self, values: np.ndarray, seeds: ArrayLike | None) -> None:
        people = len(values)
        index = np.arange(people) if seeds is None else np.unique(seeds, return_inverse=True)[1]
        self.clustered = 1 < len(np.unique(index)) < people
        index = index if self.clustered else np.arange(people)
        self.sizes = np.bincount(index)
        self.squares = np.bincount(index, values - values.mean()) ** 2  # Of each cluster's sum.

    @property
    def unbiased(self) -> float:
        """The variance of the sum of all the figures, with Bell and McCaffrey's correction."""
        return float(np.sum(self.squares / (1 - self.sizes / self.sizes.sum())))


class Shares:
    """For each of one or more people, a mean of answers that each score from 0 to 1."""

    def __init__(self, values: ArrayLike, seeds: ArrayLike | None = None) -> None:
        self.values = np.asarray(values, dtype=np.float64)
        self.people = len(self.values)
        self.mean = float(self.values.mean())
        scatter, widest = _Scatter(self.values, seeds), self.mean * (1 - self.mean)
        self.freedom = len(scatter.sizes) - scatter.clustered
        most = float(scatter.sizes @ scatter.sizes)
        seen = scatter.unbiased if scatter.clustered else float(scatter.squares.sum())
        # A few people may happen to agree. One more, who varies as much as anyone can, keeps
        # the variance from vanishing.
        dispersion = min(most, seen / widest + 1) if widest else most
        self.effective = self.people**2 / dispersion  # So many coin flips would tell as much.

    def estimate(self) -> IntervalEstimate:
        """Wilson's score interval on the effective sample size, and the test against one half."""
        if self.people < 2:
            return IntervalEstimate(self.mean, self.people)
        pull = _critical(self.freedom) ** 2 / self.effective
        centre = (self.mean + pull / 2) / (1 + pull)
        reach = (pull * self.mean * (1 - self.mean) + pull**2 / 4) ** 0.5 / (1 + pull)
        p = _p((2 * self.mean - 1) * self.effective**0.5, self.freedom)
        return IntervalEstimate(
            self.mean, self.people, max(centre - reach, 0), min(centre + reach, 1), p
        )

    @property
    def variance(self) -> float:
        """Of the mean. As in Agresti and Caffo's interval, a flip of each kind is added."""
        centre = (self.mean * self.effective + 1) / (self.effective + 2)
        return centre * (1 - centre) / self.effective


def difference(first: Shares, second: Shares) -> IntervalEstimate:
    """Welch's comparison of two groups that have nobody in common: first minus second."""
    gap, people = first.mean - second.mean, first.people + second.people
    if min(first.people, second.people) < 2:
        return IntervalEstimate(gap, people)
    variance = first.variance + second.variance
    freedom = variance**2 / sum(group.variance**2 / group.freedom for group in (first, second))
    reach = _critical(freedom) * variance**0.5
    low, high = max(gap - reach, -1), min(gap + reach, 1)
    return IntervalEstimate(gap, people, low, high, _p(gap / variance**0.5, freedom))


def mean_of(
    values: ArrayLike, within: tuple[float, float] = (-1, 1), seeds: ArrayLike | None = None
) -> IntervalEstimate:
    """Student's interval and test against 0, for a finely graded figure from each person."""
    each = np.asarray(values, dtype=np.float64)
    mean, people, scatter = float(each.mean()), len(each), _Scatter(each, seeds)
    if scatter.squares.max() < 1e-24:
        return IntervalEstimate(mean, people)
    error, freedom = scatter.unbiased**0.5 / people, len(scatter.sizes) - 1
    reach = _critical(freedom) * error
    low, high = max(mean - reach, within[0]), min(mean + reach, within[1])
    return IntervalEstimate(mean, people, low, high, _p(mean / error, freedom))


def trend(x: ArrayLike, y: ArrayLike) -> IntervalEstimate | None:
    """The least-squares slope over people, with the HC3 standard error.

    None with few people, where the slope would rest on one of them, or where y does not vary.
    """
    across, up = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
    people = len(across)
    if people < FEWEST_FOR_A_TREND or not np.ptp(across):
        return None
    across, up = across - across.mean(), up - up.mean()
    weights = across / (across @ across)
    slope = float(weights @ up)
    leverage = 1 / people + weights * across
    if leverage.max() > 1 - 1e-9:
        return None
    parts = weights * (up - slope * across) / (1 - leverage)
    error = float(np.linalg.norm(parts))
    if error < 1e-12:
        return None
    reach = _critical(people - 2) * error
    return IntervalEstimate(
        slope, people, slope - reach, slope + reach, _p(slope / error, people - 2)
    )


def holm(values: Sequence[float]) -> list[float]:
    """Holm's correction of several p values, in the order given."""
    order = np.argsort(values)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.sort(values) * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1).tolist()


def _critical(freedom: float) -> float:
    """Of Student's t. scipy.stats would cost the web process three times the memory."""
    return float(stdtrit(freedom, 1 - ALPHA / 2))


def _p(t: float, freedom: float) -> float:
    return float(2 * stdtr(freedom, -abs(t)))
