"""Where rows that the search has not seen may lie, so that a formula can be tried out there."""

import numpy as np
from scipy.special import ndtri

from mlpie.formula.operators import Array
from mlpie.regression.data import Data

NEARBY_ROWS = 400
_JITTER = 0.4  # In normal scores: little for a typical value, much for an extreme one.
_REACH = 2.0  # How far beyond the extreme values, in normal scores, a row can be moved.


def box_of(data: Data) -> Array:
    """Each variable's range (variables, 2) in the whole table, with a margin for rows to come.

    The margin is the gap between the most extreme value and the third most extreme. It never
    takes a variable to zero or beyond if no row does.
    """
    box = np.empty((len(data.x), 2))
    third = min(2, data.rows - 1)
    for bounds, values, variable in zip(box, data.x, data.variables, strict=True):
        places = [0, third, len(values) - 1 - third, len(values) - 1]
        low, above, under, high = np.partition(values, places)[places].tolist()
        bounds[0] = max(low + (low - above), low / 2) if low >= 0 else low + (low - above)
        bounds[1] = min(high + (high - under), high / 2) if high <= 0 else high + (high - under)
        ends = (0, 1) if variable.level is not None else (*bounds, *variable.span)
        bounds[:] = min(ends), max(ends)
    return box


def ranges_of(data: Data) -> dict[str, tuple[float, float]]:
    """``box_of``, by the variables' names."""
    return dict(zip(data.names, map(tuple, box_of(data).tolist()), strict=True))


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


def _beyond(lowest: float, inner: float, reach: float) -> float:
    """Continue a column's lower tail, in ratios if it is positive, so that it keeps its sign."""
    if lowest > 0:
        return lowest * (lowest / inner) ** reach
    return lowest + reach * (lowest - inner) if lowest else 0.0
