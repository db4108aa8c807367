"""Means, spreads and the plain measures of accuracy.

Sums of squares are taken over values divided by their largest, so that columns near 1e±300
neither overflow nor vanish.
"""

import math

import numpy as np

from mlpie.formula.operators import Array


def unit_of(values: Array) -> float:
    """A power of two near the largest magnitude. Dividing by it loses no digits."""
    return math.ldexp(1.0, math.frexp(float(np.abs(values).max()))[1] - 1)


def mean(values: Array, weights: Array | None = None) -> float:
    unit = unit_of(values)
    shares = None if weights is None else weights / unit_of(weights)
    with np.errstate(all="ignore"):
        return float(np.average(values / unit, weights=shares)) * unit


def _root_mean_square(values: Array, weights: Array | None) -> float:
    unit = unit_of(values)
    with np.errstate(all="ignore"):
        return math.sqrt(mean(np.square(values / unit), weights)) * unit


def spread(values: Array, weights: Array | None = None) -> float:
    """The standard deviation, which is exactly 0 for equal values."""
    shifted = values - values[0]
    return _root_mean_square(shifted - mean(shifted, weights), weights)


def rmse(y: Array, predicted: Array, weights: Array | None = None) -> float:
    return _root_mean_square(y - predicted, weights)


def mae(y: Array, predicted: Array, weights: Array | None = None) -> float:
    return mean(np.abs(y - predicted), weights)


def r2(y: Array, predicted: Array, weights: Array | None = None) -> float:
    """As in scikit-learn, a constant ``y`` scores 1 if it is predicted exactly, and else 0."""
    error, deviation = rmse(y, predicted, weights), spread(y, weights)
    if deviation == 0:
        return float(error == 0)
    return 1 - (error / deviation) * (error / deviation)
