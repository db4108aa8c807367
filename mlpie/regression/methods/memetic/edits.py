"""Blind moves: pruning, swapping an operator, wrapping a subtree, mutation and crossover."""

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, copy, measure, put, second
from mlpie.formula.operators import Array
from mlpie.regression.methods.memetic.pieces import (
    Urns,
    below,
    draw,
    grow,
    partner,
    stretch,
    uniform,
)

PRUNE, SWAP, WRAP, CLAMP, JOIN, REGROW, CROSS, SHAKE, FREEZE = range(4, 13)


@kernel
def edit(
    out: Tree,
    tree: Tree,
    site: int,
    move: int,
    donor: Tree,
    values: Array,
    urns: Urns,
    x: Array,
    spare: Tree,
) -> bool:
    """Write what should replace the subtree at ``site``, whose ``values`` are given.

    Return False if the move does not apply there.
    """
    stream, op, span = urns.stream, tree[site].op, tree[site].span
    if move == PRUNE and span > 1:
        kept = site + 1 if uniform(stream) < 0.5 else second(tree, site)
        copy(out, 0, tree, kept if uniform(stream) < 0.8 else site + 1 + below(stream, span - 1))
    elif move == SWAP and span > 1:
        copy(out, 0, tree, site)
        out[0].op = draw(stream, urns.binary if nodes.ARITY[op] == 2 else urns.unary)
        if nodes.ARITY[op] == 2 and uniform(stream) < 0.3:
            copy(out, copy(out, 1, tree, second(tree, site)), tree, site + 1)
    elif move == WRAP and op != nodes.CONST and len(urns.unary):
        outer = draw(stream, urns.unary)
        at = put(out, 0, outer, 0.0)
        if uniform(stream) < 0.5:
            inner = nodes.MUL if nodes.FUNCTION[outer] and not nodes.POLE[outer] else nodes.ADD
            at = put(out, put(out, at, inner, 0.0), nodes.CONST, partner(stream, inner, values))
        measure(out, copy(out, at, tree, site))
    elif move == CLAMP and op != nodes.CONST and len(urns.binary):
        outer = draw(stream, urns.binary)
        at = put(out, put(out, 0, outer, 0.0), nodes.CONST, partner(stream, outer, values))
        measure(out, copy(out, at, tree, site))
    elif move == JOIN and len(urns.binary):
        _join(out, tree, site, donor, values, urns, x, spare)
    elif move == REGROW:
        grow(out, 1 + below(stream, min(span + 3, 7)), urns, x)
    elif move == CROSS:
        copy(out, 0, donor, below(stream, donor[0].span))
    elif move == SHAKE and span > 1:
        shaken = False
        for i in range(copy(out, 0, tree, site)):
            if out[i].op == nodes.CONST and uniform(stream) < 0.6:
                out[i].value *= stretch(stream) * (-1 if uniform(stream) < 0.15 else 1)
                shaken = True
        return shaken
    elif move == FREEZE and op != nodes.CONST and site:
        measure(out, put(out, 0, nodes.CONST, partner(stream, nodes.MAX, values)))
    else:
        return False
    return True


@kernel
def _join(
    out: Tree, tree: Tree, site: int, donor: Tree, values: Array, urns: Urns, x: Array, piece: Tree
) -> None:
    """Write the subtree combined with another piece by any operator, on either side."""
    stream = urns.stream
    if uniform(stream) < 0.25:
        copy(piece, 0, donor, below(stream, donor[0].span))
    else:
        grow(piece, 1 if uniform(stream) < 0.7 else 2 + below(stream, 3), urns, x)
    op = draw(stream, urns.binary)
    at = put(out, 0, op, 0.0)
    leads = uniform(stream) < 0.7
    if leads:
        at = copy(out, at, tree, site)
    if not nodes.ARITHMETIC[op] and piece[0].op == nodes.VAR and uniform(stream) < 0.7:
        # A maximum of two things in different units needs a rate of exchange.
        row = below(stream, len(values))
        at = put(out, at, nodes.MUL, 0.0)
        at = put(out, at, nodes.CONST, values[row] / x[piece[0].column, row])
    at = copy(out, at, piece, 0)
    measure(out, at if leads else copy(out, at, tree, site))
