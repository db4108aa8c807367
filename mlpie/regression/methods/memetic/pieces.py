"""Random numbers, and small random trees whose constants suit the data's units."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, put
from mlpie.formula.operators import Array

Stream = NDArray[np.uint64]  # One number: the state of SplitMix64.


class Urns(NamedTuple):
    """What to draw from. An entry is repeated in proportion to its chance."""

    stream: Stream
    binary: NDArray[np.int64]
    unary: NDArray[np.int64]
    columns: NDArray[np.int64]


@kernel
def uniform(stream: Stream) -> float:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((z ^ z >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


@kernel
def below(stream: Stream, count: int) -> int:
    return int(uniform(stream) * count)


@kernel
def draw(stream: Stream, urn: NDArray[np.int64]) -> int:
    return urn[below(stream, len(urn))]


@kernel
def stretch(stream: Stream) -> float:
    """A factor around 1, mostly between a fifth and five."""
    return math.exp(3 * (uniform(stream) - uniform(stream)))


@kernel
def partner(stream: Stream, op: int, values: Array) -> float:
    """A constant c that makes ``op(values, c)`` worth trying."""
    one, other = values[below(stream, len(values))], values[below(stream, len(values))]
    if op in (nodes.MAX, nodes.MIN):
        return 0.9 * one + 0.1 * other
    typical = abs(one) + abs(other) if one or other else 2.0
    sign = -1.0 if uniform(stream) < 0.5 else 1.0
    if op == nodes.MUL:
        return sign * stretch(stream) * 2 / typical
    if op == nodes.DIV:
        return sign * stretch(stream) * typical / 2
    if uniform(stream) < 0.4:
        return stretch(stream) * typical / (2 if op == nodes.ADD else -2)
    origin = one + (other - one) * (0.5 if uniform(stream) < 0.5 else 3 * stretch(stream))
    return -origin if op == nodes.ADD else origin


@kernel
def grow(out: Tree, size: int, urns: Urns, x: Array) -> None:
    """Write a random tree of ``size`` nodes, or of the next size that the operators can make."""
    stream = urns.stream
    odd = len(urns.unary) == 0
    size |= odd
    out[0].span = size
    for i in range(size):
        span = out[i].span
        if span == 1:
            put(out, i, nodes.VAR, 0.0)
            out[i].column = draw(stream, urns.columns)
        elif odd or (span > 2 and len(urns.binary) and uniform(stream) < 0.85):
            put(out, i, draw(stream, urns.binary), 0.0)
            left = 1 + (2 * below(stream, span // 2) if odd else below(stream, span - 2))
            out[i + 1].span, out[i + 1 + left].span = left, span - 1 - left
        else:
            put(out, i, draw(stream, urns.unary), 0.0)
            out[i + 1].span = span - 1
    for i in range(size):
        op = out[i].op
        chance = 0.8 if not nodes.ARITHMETIC[op] else 0.5 if i else 0.15
        if nodes.ARITY[op] == 2 and out[i].span == 3 and uniform(stream) < chance:
            value = partner(stream, op, x[out[i + 1].column])
            if op == nodes.DIV:
                out[i + 2] = out[i + 1]
            put(out, i + 1 + (op != nodes.DIV), nodes.CONST, value)
