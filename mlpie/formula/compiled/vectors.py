"""Arithmetic on vectors of equal length, without temporary arrays."""

import math

from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.operators import Array


@summing
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing
def moments(values: Array, weights: Array) -> tuple[float, float]:
    """The mean and the mean magnitude. The squares of ``weights`` sum to one."""
    mean = magnitude = 0.0
    for i in range(len(values)):
        share = weights[i] * weights[i] * values[i]
        mean += share
        magnitude += abs(share)
    return mean, magnitude


@summing
def centre(out: Array, values: Array, weights: Array, mean: float, factor: float) -> float:
    """Write ``factor * weights * (values - mean)``, and return its squared length."""
    total = 0.0
    for i in range(len(out)):
        out[i] = (values[i] - mean) * weights[i]
    for i in range(len(out)):
        out[i] *= factor
        total += out[i] * out[i]
    return total


@kernel
def standardise(out: Array, values: Array, weights: Array) -> tuple[float, float]:
    """Write the weighted values with mean 0 and length 1. Return their mean and deviation.

    The deviation is 0 if the values are not finite, or vary only in their last digits. No square
    of a raw value is taken, as it could overflow.
    """
    mean, magnitude = moments(values, weights)
    length = math.sqrt(centre(out, values, weights, mean, 1 / magnitude))
    if not 1e-10 < length < math.inf:
        return mean, 0.0
    scale(out, out, 1 / length)
    return mean, length * magnitude


@kernel
def fill(out: Array, value: float) -> None:
    for i in range(len(out)):
        out[i] = value


@kernel
def scale(out: Array, values: Array, factor: float) -> None:
    for i in range(len(out)):
        out[i] = values[i] * factor


@kernel
def multiply(out: Array, a: Array, b: Array) -> None:
    for i in range(len(out)):
        out[i] = a[i] * b[i]


@kernel
def accumulate(out: Array, values: Array, factor: float) -> None:
    for i in range(len(out)):
        out[i] += values[i] * factor
