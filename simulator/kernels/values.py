"""Arithmetic that reads the same for one number and for a vector of lanes.

These are plain Python: they run while a kernel is being compiled, and build its expressions.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import taichi as ti
from taichi.lang import impl

Value = Any  # a Taichi expression
Function = TypeVar("Function", bound=Callable[..., Any])

# arctan(x) / x on [0, 1], in powers of x² from the highest (Abramowitz and Stegun, 4.4.49).
ARCTANGENT = [0.0028662257, -0.0161657367, 0.0429096138, -0.07528964, 0.1065626393]
ARCTANGENT += [-0.1420889944, 0.1999355085, -0.3333314528, 1.0]


def inline(function: Function) -> Function:
    """Make a Taichi function of one with ordinary type hints, which Taichi would reject."""
    function.__annotations__ = {}
    return ti.func(function)


def let(value: Value) -> Value:
    """Compute an expression here, once, as an assignment to a new name does in a kernel."""
    return impl.expr_init(value)


def element(array: Value, *index: Value) -> Value:
    """`array[index]`, for code outside Taichi functions. It can be read and assigned."""
    return impl.subscript(None, array, *index)


class Handle:
    """A Python object that Taichi functions can name and pass on. A new name does not copy it."""

    _data_oriented = True


class Vec(Handle):
    """A vector in the plane.

    One that comes from a table holds the values that it had then, and assigning to it writes to
    the table: so give such a vector a local name only to read it.
    """

    def __init__(self, x: Value, y: Value, *, stored: bool = False) -> None:
        self.x, self.y = let(x), let(y)
        self._home = (x, y) if stored else (self.x, self.y)

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y)

    def __sub__(self, other: Vec) -> Vec:
        return Vec(self.x - other.x, self.y - other.y)

    def __mul__(self, factor: Value) -> Vec:
        factor = factor if isinstance(factor, int | float) else let(factor)
        return Vec(self.x * factor, self.y * factor)

    def dot(self, other: Vec) -> Value:
        return let(self.x * other.x + self.y * other.y)

    def cross(self, other: Vec) -> Value:
        return let(self.x * other.y - self.y * other.x)

    def length(self) -> Value:
        return let(ti.sqrt(self.dot(self)))

    def plus(self, amount: float) -> Vec:
        """The vector with `amount` added to both coordinates."""
        return Vec(self.x + amount, self.y + amount)

    def _assign(self, other: Vec | float) -> None:
        """Taichi calls this for `=`."""
        x, y = (other.x, other.y) if isinstance(other, Vec) else (other, other)
        self._home[0]._assign(x)
        self._home[1]._assign(y)

    def _augassign(self, other: Vec, sign: str) -> None:
        """Taichi calls this for `+=` and `-=`. Unlike Taichi's own, it is not atomic."""
        self._assign({"Add": operator.add, "Sub": operator.sub}[sign](self, other))


def least(*values: Value) -> Value:
    """The minimum, as one instruction; `ti.min` spends more on values that are not numbers."""
    return reduce(lambda a, b: let(ti.select(a < b, a, b)), map(let, values))


def greatest(*values: Value) -> Value:
    return reduce(lambda a, b: let(ti.select(a > b, a, b)), map(let, values))


def clamp(value: Value, low: Value, high: Value) -> Value:
    """The nearest value within the bounds, or `low` for one that is not a number."""
    return least(greatest(value, low), high)


def tanh(value: Value) -> Value:
    """Lambert's continued fraction, within 1e-4 of tanh; `ti.tanh` takes no vector of lanes."""
    x = clamp(value, -4.97, 4.97)
    square = let(x * x)
    above = x * (135135.0 + square * (17325.0 + square * (378.0 + square)))
    return let(above / (135135.0 + square * (62370.0 + square * (3150.0 + square * 28.0))))


def angle_of(x: Value, y: Value) -> Value:
    """The angle of a vector with y ≥ 0, within 3e-7; `ti.atan2` takes no vector of lanes."""
    across = greatest(x, 0.0 - x)
    ratio = let(least(across, y) / greatest(across, y))
    square = let(ratio * ratio)
    angle = let(ratio * reduce(lambda total, term: total * square + term, ARCTANGENT))
    angle = let(ti.select(y > across, math.pi / 2 - angle, angle))
    return let(ti.select(x < 0.0, math.pi - angle, angle))


def any_lane(condition: Value) -> Value:
    return let(_union(ti.select(condition, 1, 0)) != 0)


def lane_bits(condition: Value) -> Value:
    """A whole number whose bit k says whether the condition holds in lane k."""
    condition = let(condition)
    if not condition.is_tensor():
        return let(ti.select(condition, 1, 0))
    bits = ti.Vector([1 << lane for lane in range(condition.get_shape()[0])])
    return _union(ti.select(condition, bits, 0))


def _union(bits: Value) -> Value:
    """The bitwise or of all lanes. Taichi misreads single lanes of a vector of conditions."""
    bits = let(bits)
    if not bits.is_tensor():
        return bits
    return let(reduce(operator.or_, (element(bits, lane) for lane in range(bits.get_shape()[0]))))


def take_lowest_bit(bits: Value) -> Value:
    """Clear the lowest set bit of a variable, and return its place."""
    place = let(ti.math.popcnt(~bits & (bits - 1)))
    bits._assign(bits & (bits - 1))
    return place
