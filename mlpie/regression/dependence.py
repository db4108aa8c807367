"""Rows of one group, or of nearby times, say less than as many independent rows would."""

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.data import Data

Rows = NDArray[np.intp]


def folds(data: Data, count: int = 5, seed: int = 0) -> list[tuple[Rows, Rows]]:
    """(rows to fit, rows to score) for each fold of a cross-validation.

    No group is on both sides, and in time only the future of the fitted rows is scored, so the
    first half is never scored. Otherwise each fold has its share of every class.
    """
    if data.times is not None:
        moments, places = np.unique(data.times, return_inverse=True)
        starts = np.unique(np.linspace(max(len(moments) // 2, 1), len(moments), count + 1) // 1)
        fold = np.searchsorted(starts, places, side="right")
        later = range(1, len(starts))
        return [(np.flatnonzero(fold < k), np.flatnonzero(fold == k)) for k in later]
    rng = np.random.default_rng(seed)
    if data.groups is not None:
        groups, places = np.unique(data.groups, return_inverse=True)
        fold = rng.permutation(len(groups))[places] % count
    else:
        order = rng.permutation(data.rows)
        if data.outcome.classes:
            order = order[np.argsort(data.y[order], kind="stable")]
        fold = np.argsort(order) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def design_effect(data: Data, residuals: Array) -> float:
    """How many rows are worth one independent row (Kish, 1965). It is at least 1.

    It is the variance of the residuals' mean over what independent rows would give: from the sums
    of groups, or in time from the correlation of each moment with the next.
    """
    labels = data.groups if data.times is None else data.times
    if labels is None or not np.isfinite(residuals).all() or not np.ptp(residuals):
        return 1.0
    scaled = residuals / np.abs(residuals).max()
    centred = scaled - scaled.mean()
    sums = np.bincount(np.unique(labels, return_inverse=True)[1], centred)
    effect = float(sums @ sums / (centred @ centred))
    if data.times is not None and effect:
        correlation = max(float(sums[1:] @ sums[:-1] / (sums @ sums)), 0.0)
        effect *= (1 + correlation) / (1 - correlation)
    return float(np.clip(effect, 1, max(data.rows / 2, 1)))
