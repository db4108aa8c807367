"""Make a child: choose a place in the parent and a move, and keep the rest of it in balance."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.balance import absorb, shed_constants
from mlpie.formula.compiled.evaluator import forward, place
from mlpie.formula.compiled.fitting import Workspace
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import MOST_NODES, NODE, Tree, copy, measure, put, splice
from mlpie.formula.compiled.vectors import dot, moments, standardise
from mlpie.formula.operators import Array
from mlpie.regression.methods.memetic import edits, grafts
from mlpie.regression.methods.memetic.pieces import Urns, below, draw, uniform
from mlpie.regression.methods.memetic.rules import Rules, allowed, lacking

# Each move's chance, roughly in hundredths.
MOVES = {
    grafts.TERM: 14,
    grafts.MODULATION: 8,
    grafts.FACTOR: 8,
    grafts.REPLACEMENT: 12,
    edits.PRUNE: 18,
    edits.SWAP: 6,
    edits.WRAP: 8,
    edits.CLAMP: 8,
    edits.JOIN: 12,
    edits.REGROW: 4,
    edits.CROSS: 8,
    edits.SHAKE: 3,
    edits.FREEZE: 3,
}
_PIECE_SIZES = (1, 1, 1, 1, 2, 3, 3, 3, 4, 5, 0, 0)  # 0 takes the pieces from the donor.
_GROWTH = (3, 3, 1, 0)  # The nodes that each kind of graft adds to its piece.


class Room(NamedTuple):
    """Where one thread builds trees. They may outgrow the size limit before they are checked."""

    parent: Tree
    child: Tree
    piece: Tree
    spare: Tree
    plan: Array  # (nodes, 3)


def make_room() -> Room:
    parent, child, piece, spare = np.zeros((4, 3 * MOST_NODES), NODE)
    return Room(parent, child, piece, spare, np.empty((MOST_NODES, 3)))


@kernel
def _match(site: int, room: Room, parent: Workspace, bench: Workspace) -> float:
    """Prepare the child for the piece's level and spread, if its constants can absorb them.

    Return how many times too large the piece still is.
    """
    old = parent.values[place(room.parent, site)]
    new = bench.values[forward(room.piece, bench.values)]
    old_mean, old_deviation = standardise(bench.columns[0], old, bench.weights)
    new_mean, new_deviation = standardise(bench.columns[1], new, bench.weights)
    factor = new_deviation / old_deviation
    if dot(bench.columns[0], bench.columns[1]) < 0:
        factor = -factor
    if absorb(room.child, site, factor, new_mean - factor * old_mean, room.plan):
        return 1.0
    excess = moments(new, bench.weights)[1] / moments(old, bench.weights)[1]
    return -excess if old_mean * new_mean < 0 else excess


@kernel
def vary(
    move: int,
    donor: Tree,
    rules: Rules,
    urns: Urns,
    room: Room,
    parent: Workspace,
    bench: Workspace,
) -> bool:
    """Write a child of ``room.parent``, whose values and slopes are in ``parent``.

    Return False if the move came to nothing.
    """
    stream, tree, piece = urns.stream, room.parent, room.piece
    size = tree[0].span
    site = 0 if move <= grafts.FACTOR and uniform(stream) < 0.15 else below(stream, size)
    copy(room.child, 0, tree, 0)
    if move <= grafts.REPLACEMENT:
        length = _PIECE_SIZES[below(stream, len(_PIECE_SIZES))]
        removed = tree[site].span if move == grafts.REPLACEMENT else 0
        if size - removed + _GROWTH[move] + length > rules.max_size + 2:
            return False
        tries = 16 if length > 2 else 10 if length else 6
        excess = grafts.graft(
            piece, tree, site, move, donor, length, tries, urns, parent, bench, room.spare
        )
    else:
        values = parent.values[place(tree, site)]
        done = edits.edit(piece, tree, site, move, donor, values, urns, parent.x, room.spare)
        excess = 1.0 if done else 0.0
    if not excess or size - tree[site].span + piece[0].span + 2 > MOST_NODES:
        return False
    if move > grafts.REPLACEMENT and site and move != edits.SHAKE and uniform(stream) < 0.7:
        excess = _match(site, room, parent, bench)
    balanced = excess == 1 or absorb(room.child, site, excess, 0.0, room.plan)
    if not balanced and excess and uniform(stream) < 0.6:
        at = put(room.spare, put(room.spare, 0, nodes.MUL, 0.0), nodes.CONST, 1 / excess)
        measure(room.spare, copy(room.spare, at, piece, 0))
        copy(piece, 0, room.spare, 0)
    splice(room.spare, room.child, site, piece, 0)
    copy(room.child, 0, room.spare, 0)
    return True


@kernel
def _member(stream: NDArray[np.uint64], group: NDArray[np.bool_]) -> int:
    """One of the variables in ``group``."""
    chosen = seen = 0
    for column in range(len(group)):
        seen += group[column]
        if group[column] and not below(stream, seen):
            chosen = column
    return chosen


@kernel
def settle(rules: Rules, urns: Urns, room: Room) -> bool:
    """Give the child the columns that it lacks and no needless constant. Is it then allowed?"""
    child, piece = room.child, room.piece
    group = lacking(child, rules.required)
    while group >= 0 and len(urns.binary) and child[0].span + 2 <= rules.max_size:
        site = below(urns.stream, child[0].span)
        at = copy(piece, put(piece, 0, draw(urns.stream, urns.binary), 0.0), child, site)
        measure(piece, put(piece, at, nodes.VAR, 0.0))
        piece[at].column = _member(urns.stream, rules.required[group])
        splice(room.spare, child, site, piece, 0)
        copy(child, 0, room.spare, 0)
        group = lacking(child, rules.required)
    shed_constants(child, room.spare, room.plan)
    return allowed(child, rules, room.plan)
