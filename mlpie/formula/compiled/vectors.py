"""Arithmetic on vectors of equal length, without temporary arrays."""

from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.operators import Array


@summing
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing
def magnitude(values: Array) -> float:
    """The mean magnitude. Unlike a sum of squares, it neither overflows nor vanishes."""
    total = 0.0
    for i in range(len(values)):
        total += abs(values[i])
    return total / len(values)


@kernel
def extremes(values: Array) -> tuple[float, float]:
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
    return low, high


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
