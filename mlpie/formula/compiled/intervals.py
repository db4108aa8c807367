"""Interval arithmetic: can a formula blow up anywhere in a box of inputs?"""

import math

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, second
from mlpie.formula.operators import Array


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
            if op in (nodes.DIV, nodes.PDIV, nodes.LOG, nodes.PLOG) and low <= 0 <= high:
                found |= 1 << last
                low, high = -math.inf, math.inf
            elif op <= nodes.MIN:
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
    if op != nodes.MUL:
        low, high = 1 / high, 1 / low
    a, b, c, d = a_low * low, a_low * high, a_high * low, a_high * high
    if math.isnan(a + b + c + d):
        return -math.inf, math.inf
    return min(a, b, c, d), max(a, b, c, d)


@kernel
def _unary(op: int, low: float, high: float) -> tuple[float, float]:
    if op == nodes.CUBE:
        return low * low * low, high * high * high
    if op == nodes.EXP:
        return math.exp(low), math.exp(high)
    if op == nodes.SIN:
        return _cosine(low - math.pi / 2, high - math.pi / 2)
    if op == nodes.COS:
        return _cosine(low, high)
    least, most = max(low, -high, 0.0), max(-low, high)
    if op == nodes.SQUARE:
        return least * least, most * most
    if op == nodes.SQRT:
        return math.sqrt(least), math.sqrt(most)
    if op == nodes.ABS:
        return least, most
    return math.log(least), math.log(most)


@kernel
def _cosine(low: float, high: float) -> tuple[float, float]:
    if not high - low < 2 * math.pi:
        return -1.0, 1.0
    a, b = math.cos(low), math.cos(high)
    trough = low + (math.pi - low) % (2 * math.pi) <= high
    peak = low + -low % (2 * math.pi) <= high
    return -1.0 if trough else min(a, b), 1.0 if peak else max(a, b)
