"""Interval arithmetic: can a formula blow up anywhere in a box of inputs?"""

import math

import numpy as np

from mlpie.formula.compiled import functions, nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, second
from mlpie.formula.operators import Array

_PERIODIC = nodes.by_opcode(lambda operator: operator.periodic)
_QUARTER = math.pi / 2


@kernel
def poles(tree: Tree, box: Array, bounds: Array) -> int:
    """Return the set of the divisors and log arguments that may be zero in ``box``.

    ``box`` (variables, 2) holds lowest and highest values, and ``bounds`` (nodes, 2) receives
    each node's. They may be too wide, never too narrow.
    """
    found = 0
    for i in range(tree[0].span - 1, -1, -1):
        op = tree[i].op
        if op == nodes.VAR:
            low, high = box[tree[i].column, 0], box[tree[i].column, 1]
        elif op == nodes.CONST:
            low = high = tree[i].value
        else:
            last = second(tree, i)
            low, high = bounds[last, 0], bounds[last, 1]
            if nodes.POLE[op] and low <= 0 <= high:
                found |= 1 << last
                low, high = -math.inf, math.inf
            elif nodes.ARITY[op] == 2:
                low, high = _binary(op, bounds[i + 1, 0], bounds[i + 1, 1], low, high)
            else:
                low, high = _unary(op, low, high)
        bounds[i, 0] = -math.inf if math.isnan(low) else low
        bounds[i, 1] = math.inf if math.isnan(high) else high
    return found


@kernel
def _binary(op: int, a_low: float, a_high: float, low: float, high: float) -> tuple[float, float]:
    if op == nodes.ADD:
        return a_low + low, a_high + high
    if op == nodes.SUB:
        return a_low - high, a_high - low
    if op == nodes.MAX:
        return max(a_low, low), max(a_high, high)
    if op == nodes.MIN:
        return min(a_low, low), min(a_high, high)
    if op in (nodes.DIV, nodes.PDIV):
        low, high = 1 / high, 1 / low
    a, b, c, d = a_low * low, a_low * high, a_high * low, a_high * high
    if math.isnan(a + b + c + d):
        return -math.inf, math.inf
    return min(a, b, c, d), max(a, b, c, d)


@kernel
def _unary(op: int, low: float, high: float) -> tuple[float, float]:
    """The extremes lie at the ends, at zero, or for a periodic function at a quarter turn."""
    if _PERIODIC[op] and not high - low < 4 * _QUARTER:
        low, high = 0.0, 4 * _QUARTER
    least = most = _at(op, high)
    turn = np.ceil(low / _QUARTER) if _PERIODIC[op] else 0.0
    for step in range(5 if _PERIODIC[op] else 2):
        found = _at(op, min(max((turn + step - 1) * _QUARTER, low), high) if step else low)
        least, most = min(least, found), max(most, found)
    return least, most


@kernel
def _at(op: int, u: float) -> float:
    if nodes.FUNCTION[op]:
        return functions.value(op, u)
    return math.copysign(abs(u) ** nodes.EXPONENT[op], u if nodes.ODD[op] else 1.0)
