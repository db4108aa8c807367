"""Moves that are guided by the residual.

Near its present values, a model changes by ``slope * Δu`` when its subtree u changes by Δu. So one
pass over the rows tells how much a piece g would help at that place, at a small part of the
cost of fitting it. A graft tries a few dozen pieces in this way, and keeps the best.
"""

import math

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.evaluator import forward, place
from mlpie.formula.compiled.fitting import Workspace
from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.compiled.nodes import Tree, copy, measure, put
from mlpie.formula.compiled.vectors import accumulate, dot, moments, multiply, scale
from mlpie.formula.operators import Array
from mlpie.regression.methods.memetic.pieces import Urns, below, grow, uniform

# What u becomes: u + c·g, u·(g + c) or u / (g + c), u·g or u / g, and g.
TERM, MODULATION, FACTOR, REPLACEMENT = range(4)

_REST, _PART, _TARGET, _EFFECT, _INVERSE = range(5)  # Rows of the room for screening.


@kernel
def _orthogonalise(vector: Array, weights: Array, other: Array) -> float:
    """Remove the parts along ``weights`` and ``other``, then normalise. Return the length."""
    accumulate(vector, weights, -dot(vector, weights))
    accumulate(vector, other, -dot(vector, other))
    length = math.sqrt(dot(vector, vector))
    scale(vector, vector, 1 / length if length > 1e-7 else 0.0)
    return length


@kernel
def _prepare(tree: Tree, site: int, form: int, parent: Workspace, room: Array) -> None:
    """Fill the room with what a piece is measured against.

    The prediction is split into the part that scales with u and the rest. Both stay free in the
    regression, unless the form does away with that part.
    """
    weights, rest, part, target = parent.weights, room[_REST], room[_PART], room[_TARGET]
    multiply(room[_EFFECT], parent.slopes[site], weights)
    multiply(part, room[_EFFECT], parent.values[place(tree, site)])
    if form in (MODULATION, FACTOR):
        scale(room[_EFFECT], part, 1.0)
    scale(rest, parent.columns[0], dot(parent.columns[0], parent.y))
    accumulate(rest, part, -1.0)
    _orthogonalise(rest, weights, weights)
    scale(part, part, 1.0 if form <= MODULATION else 0.0)
    _orthogonalise(part, weights, rest)
    scale(target, parent.y, 1.0)
    accumulate(target, rest, -dot(target, rest))
    accumulate(target, part, -dot(target, part))


@summing
def _screen(g: Array, weights: Array, room: Array) -> tuple[float, float]:
    """The drop in loss that a piece with the values g promises, and its coefficient."""
    rest, part, target, effect = room[_REST], room[_PART], room[_TARGET], room[_EFFECT]
    middle = len(g) // 2
    typical = abs(g[0] * effect[0]) + abs(g[middle] * effect[middle])
    unit = 1 / typical if typical else 1.0
    length = on_weights = on_rest = on_part = on_target = 0.0
    for i in range(len(g)):
        z = effect[i] * g[i] * unit
        length += z * z
        on_weights += z * weights[i]
        on_rest += z * rest[i]
        on_part += z * part[i]
        on_target += z * target[i]
    new = length - on_weights * on_weights - on_rest * on_rest - on_part * on_part
    if not new > 1e-9 * length:
        return 0.0, 0.0
    return on_target * on_target / new, on_target / new * unit


@kernel
def graft(
    out: Tree,
    tree: Tree,
    site: int,
    form: int,
    donor: Tree,
    size: int,
    tries: int,
    urns: Urns,
    parent: Workspace,
    bench: Workspace,
    best: Tree,
) -> float:
    """Write what should replace the subtree at ``site``. Return how many times too large it is.

    The result is 0 if no piece helps. Pieces have ``size`` nodes, or come from ``donor`` if that
    is 0. ``parent`` holds the tree's values and slopes; ``bench`` and ``best`` are room.
    """
    stream, room = urns.stream, bench.columns
    _prepare(tree, site, form, parent, room)
    divide = form != REPLACEMENT and uniform(stream) < (0.25 if form == TERM else 0.5)
    most = weight = 0.0
    for _ in range(tries):
        if size:
            grow(out, size, urns, parent.x)
        else:
            copy(out, 0, donor, below(stream, donor[0].span))
        g = bench.values[forward(out, bench.values)]
        if divide and form != MODULATION:
            for i in range(len(g)):
                room[_INVERSE, i] = 1 / g[i]
            g = room[_INVERSE]
        gain, coefficient = _screen(g, parent.weights, room)
        if gain > most:
            most, weight = gain, coefficient
            copy(best, 0, out, 0)
    if not most:
        return 0.0
    join = nodes.DIV if divide else nodes.MUL
    at, excess = 0, 1 / weight
    if form != REPLACEMENT:
        at = copy(out, put(out, 0, nodes.ADD if form == TERM else join, 0.0), tree, site)
    if form == TERM:
        at, excess = put(out, put(out, at, join, 0.0), nodes.CONST, weight), 1.0
    elif form == MODULATION:
        # To first order, 1 + w·(g − mean) is both w·(g − mean + 1/w) and −1/w / (g − mean − 1/w).
        mean, _ = moments(bench.values[forward(best, bench.values)], parent.weights)
        shift = (-1 if divide else 1) / weight - mean
        at = put(out, put(out, at, nodes.ADD, 0.0), nodes.CONST, shift)
        excess = -weight if divide else excess
    measure(out, copy(out, at, best, 0))
    return excess
