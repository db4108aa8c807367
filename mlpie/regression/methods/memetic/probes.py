"""Where rows that the search has not seen may lie, so that a formula can be tried out there."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mlpie.formula.compiled.nodes import MOST_NODES
from mlpie.formula.operators import Array

NEARBY_ROWS = 640
_JITTER = 0.4  # In normal scores: little for a typical value, much for an extreme one.
_REACH = 2.0  # How far beyond the extreme values, in normal scores, a row can be moved.


class Probes(NamedTuple):
    box: Array  # (variables, 2): the lowest and the highest value to expect.
    nearby: Array  # Rows near the real ones, with room as ``forward`` takes it. One thread's own.
    low: float  # The range of the standardised target.
    high: float
    noise: Array  # A number near 1 or -1 for each real row, to take fingerprints with.


def box_of(x: Array) -> Array:
    """Each variable's range (variables, 2), with a margin for the rows to come.

    The margin is the gap between the most extreme value and the third most extreme. It never
    takes a variable to zero or beyond if no row does.
    """
    box = np.empty((len(x), 2))
    third = min(2, x.shape[1] - 1)
    for bounds, values in zip(box, x, strict=True):
        places = [0, third, len(values) - 1 - third, len(values) - 1]
        low, above, under, high = np.partition(values, places)[places].tolist()
        bounds[0] = max(low + (low - above), low / 2) if low >= 0 else low + (low - above)
        bounds[1] = min(high + (high - under), high / 2) if high <= 0 else high + (high - under)
    return box


def nearby_rows(x: Array) -> Array:
    """``NEARBY_ROWS`` copies of rows of ``x`` (variables, rows), each value moved a little."""
    rows = x.shape[1]
    scores = ndtri((np.arange(rows) + 0.5) / rows)
    knots = np.r_[scores[0] - _REACH, scores, scores[-1] + _REACH]
    inner = min(4, rows - 1)
    reach = _REACH / (scores[inner] - scores[0]) if inner else 0.0
    order = np.argsort(x, axis=1, kind="stable")
    moved = scores[np.argsort(order, axis=1)[:, np.arange(NEARBY_ROWS) % rows]]
    moved += _JITTER * np.random.default_rng(0).standard_normal(moved.shape)
    with np.errstate(all="ignore"):
        for place, values in enumerate(np.take_along_axis(x, order, axis=1)):
            low = _beyond(values[0], values[inner], reach)
            high = -_beyond(-values[-1], -values[-1 - inner], reach)
            moved[place] = np.interp(moved[place], knots, np.concatenate([[low], values, [high]]))
    return moved


def make_probes(x: Array, target: Array, box: Array) -> Probes:
    """``x`` (variables, rows) is a sample of the rows, and ``target`` all of the target."""
    nearby = np.empty((MOST_NODES + len(x), NEARBY_ROWS))
    nearby[MOST_NODES:] = nearby_rows(x)
    rng = np.random.default_rng(0)
    noise = rng.choice([-1.0, 1.0], len(target)) * rng.uniform(0.9, 1.1, len(target))
    return Probes(box, nearby, float(target.min()), float(target.max()), noise)


def _beyond(lowest: float, inner: float, reach: float) -> float:
    """Continue a column's lower tail, in ratios if it is positive, so that it keeps its sign."""
    if lowest > 0:
        return lowest * (lowest / inner) ** reach
    return lowest + reach * (lowest - inner) if lowest else 0.0
