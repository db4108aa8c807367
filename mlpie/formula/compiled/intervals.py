"""Interval arithmetic: bounds on a formula and on its slope, everywhere in a box of inputs.

A box (variables, 2) holds lowest and highest values. Bounds may be too wide, never too narrow,
but for rounding in their last digits.
"""

import math

import numpy as np

from mlpie.formula.compiled import functions, nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, exponent_of, keeps_sign, second
from mlpie.formula.operators import Array

Interval = tuple[float, float]

_PERIODIC = nodes.by_opcode(lambda operator: operator.periodic)
_QUARTER = math.pi / 2
_TINY = 1e-300  # Stands for either side of zero, where a slope may jump.


@kernel
def poles(tree: Tree, box: Array, bounds: Array) -> int:
    """Return the set of the divisors, log arguments and bases of negative powers that may be
    zero in ``box``. The first two columns of ``bounds`` receive each node's lowest and highest.
    """
    found = 0
    for i in range(tree[0].span - 1, -1, -1):
        op = tree[i].op
        if op == nodes.VAR:
            low, high = box[tree[i].column, 0], box[tree[i].column, 1]
        elif op == nodes.CONST:
            low = high = tree[i].value
        else:
            last = i + 1 if op == nodes.POW else second(tree, i)
            low, high = bounds[last, 0], bounds[last, 1]
            if (nodes.POLE[op] or exponent_of(tree, i) < 0) and low <= 0 <= high:
                found |= 1 << last
                low, high = -math.inf, math.inf
            elif last == i + 1:
                low, high = _unary(tree, i, low, high, False)
            else:
                low, high = _binary(op, (bounds[i + 1, 0], bounds[i + 1, 1]), (low, high))
        bounds[i, 0], bounds[i, 1] = _defined((low, high))
    return found


@kernel
def slopes(tree: Tree, column: int, bounds: Array) -> Interval:
    """After ``poles`` found none: bounds on the derivative by the variable in row ``column``.

    The rest of ``bounds`` (nodes, 6) receives each node's, and those on its growth: the slope
    over the value. Growths add in a product, so its other factors cannot blur the slope's sign.
    """
    for i in range(tree[0].span - 1, -1, -1):
        op, own = tree[i].op, bounds[i]
        value = own[0], own[1]
        slope = (1.0, 1.0) if op == nodes.VAR and tree[i].column == column else (0.0, 0.0)
        growth = -math.inf, math.inf
        if nodes.ARITY[op]:
            a, b = bounds[i + 1], bounds[second(tree, i)]
            slope = _slope(tree, i, value, a, b)
            if op in (nodes.MUL, nodes.DIV):
                join = nodes.ADD if op == nodes.MUL else nodes.SUB
                growth = _binary(join, (a[4], a[5]), (b[4], b[5]))
            elif exponent_of(tree, i):
                growth = _times((exponent_of(tree, i), exponent_of(tree, i)), (a[4], a[5]))
        slope, growth = _defined(slope), _defined(growth)
        own[2], own[3] = _common(slope, _times(growth, value))
        own[4], own[5] = _common(growth, _times(slope, _inverse(value)))
    return bounds[0, 2], bounds[0, 3]


@kernel
def _slope(tree: Tree, i: int, value: Interval, a: Array, b: Array) -> Interval:
    """By the chain rule, from the rows of ``bounds`` of node i's arguments."""
    op = tree[i].op
    u, du, v, dv = (a[0], a[1]), (a[2], a[3]), (b[0], b[1]), (b[2], b[3])
    if nodes.ARITY[op] == 1 or op == nodes.POW:
        return _times(_defined(_unary(tree, i, a[0], a[1], True)), du)
    if nodes.SUM[op]:
        return _binary(op, du, dv)
    if op == nodes.MUL:
        return _binary(nodes.ADD, _times(du, v), _times(u, dv))
    if op in (nodes.DIV, nodes.PDIV):
        return _binary(op, _defined(_binary(nodes.SUB, du, _times(value, dv))), v)
    if op in (nodes.MAX, nodes.MIN):
        if u[0] >= v[1] or v[0] >= u[1]:  # The same one is chosen throughout.
            return du if (u[0] >= v[1]) == (op == nodes.MAX) else dv
        return min(du[0], dv[0]), max(du[1], dv[1])
    return -math.inf, math.inf


@kernel
def _defined(a: Interval) -> Interval:
    return -math.inf if math.isnan(a[0]) else a[0], math.inf if math.isnan(a[1]) else a[1]


@kernel
def _common(a: Interval, b: Interval) -> Interval:
    """Both hold, so they overlap; if rounding has parted them, this spans the gap."""
    low, high = max(a[0], b[0]), min(a[1], b[1])
    return min(low, high), max(low, high)


@kernel
def _inverse(a: Interval) -> Interval:
    if a[0] < 0 < a[1]:
        return -math.inf, math.inf
    return 1 / a[1] if a[1] else -math.inf, 1 / a[0] if a[0] else math.inf


@kernel
def _binary(op: int, a: Interval, b: Interval) -> Interval:
    if op == nodes.ADD:
        return a[0] + b[0], a[1] + b[1]
    if op == nodes.SUB:
        return a[0] - b[1], a[1] - b[0]
    if op == nodes.MAX:
        return max(a[0], b[0]), max(a[1], b[1])
    if op == nodes.MIN:
        return min(a[0], b[0]), min(a[1], b[1])
    if op == nodes.MUL:
        return _times(a, b)
    if op in (nodes.DIV, nodes.PDIV):
        return _times(a, _inverse(b))
    return -math.inf, math.inf


@kernel
def _times(a: Interval, b: Interval) -> Interval:
    low, high = math.inf, -math.inf
    for x in a:
        for y in b:
            product = x * y if x and y else 0.0  # An infinite bound is never reached.
            low, high = min(low, product), max(high, product)
    return low, high


@kernel
def _unary(tree: Tree, i: int, low: float, high: float, slope: bool) -> Interval:
    """Bounds on node i, or on its ``slope``, as a function of its first argument.

    The extremes lie at the ends, beside zero or, for a periodic function, at a quarter turn.
    """
    periodic = _PERIODIC[tree[i].op]
    if periodic and not high - low < 4 * _QUARTER:
        low, high = 0.0, 4 * _QUARTER
    if slope and not periodic and low < high:
        low, high = low if low else _TINY, high if high else -_TINY
    least = most = _at(tree, i, high, slope)
    for step in range(5 if periodic else 3):
        if periodic:
            u = (np.ceil(low / _QUARTER) + step - 1) * _QUARTER
        else:
            u = (low, -_TINY * slope, _TINY * slope)[step]
        if not step or low < u < high:
            found = _at(tree, i, max(u, low), slope)
            least, most = min(least, found), max(most, found)
    return least, most


@kernel
def _at(tree: Tree, i: int, u: float, slope: bool) -> float:
    op = tree[i].op
    if nodes.FUNCTION[op]:
        result = functions.value(op, u)
        return functions.slope(op, 1.0, u, result) if slope else result
    p, odd = exponent_of(tree, i), keeps_sign(tree, i)
    if slope:
        return p * math.copysign(abs(u) ** (p - 1), 1.0 if odd else u)
    return math.copysign(abs(u) ** p, u if odd else 1.0)
