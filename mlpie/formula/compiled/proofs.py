"""Prove that a formula, or its slope, stays within limits everywhere in a box of inputs.

Where interval arithmetic is too coarse to tell, the box is halved, and each half is tried.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from mlpie.formula import Formula, var
from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.intervals import poles, slopes
from mlpie.formula.compiled.jit import compiled, kernel
from mlpie.formula.compiled.nodes import MOST_NODES, Tree, encode
from mlpie.formula.operators import Array

VALUE = -1  # In place of a column: the limits are on the formula itself.
_MOST_HALVINGS = 40
_THOROUGH = 20_000  # Boxes to try for a formula that is given.


class ProofScratch(NamedTuple):
    """Where one thread works on a proof."""

    bounds: Array  # (nodes, 6)
    boxes: Array  # (halvings + 2, variables, 2): those still to prove, and one to try things in.


def make_proof_scratch(variables: int) -> ProofScratch:
    return ProofScratch(np.empty((MOST_NODES, 6)), np.empty((_MOST_HALVINGS + 2, variables, 2)))


@kernel
def proves(
    tree: Tree, box: Array, column: int, low: float, high: float, tries: int, scratch: ProofScratch
) -> bool:
    """Whether the slope by the variable in row ``column`` is from ``low`` to ``high`` all over
    ``box``, where the tree has no pole. False if so many ``tries`` at boxes cannot show it.
    """
    boxes, bounds = scratch.boxes, scratch.bounds
    trial = boxes[-1]
    _copy(tree, boxes[0], box)
    top = 0
    for _ in range(tries):
        part = boxes[top]
        if not _excess(tree, part, column, low, high, bounds):
            top -= 1
            if top < 0:
                return True
            continue
        for i in range(tree[0].span):
            if tree[i].op == nodes.VAR:
                row = tree[i].column
                trial[row, 0] = trial[row, 1] = _middle(part[row, 0], part[row, 1])
        if top + 1 == _MOST_HALVINGS or _excess(tree, trial, column, low, high, bounds):
            return False
        row = _to_halve(tree, part, box, column, low, high, scratch)
        _copy(tree, boxes[top + 1], part)
        part[row, 1] = boxes[top + 1, row, 0] = _middle(part[row, 0], part[row, 1])
        top += 1
    return False


@kernel
def _excess(tree: Tree, box: Array, column: int, low: float, high: float, bounds: Array) -> float:
    """By how much the bounds on one box reach past the limits."""
    if poles(tree, box, bounds):
        return math.inf
    least, most = (bounds[0, 0], bounds[0, 1]) if column == VALUE else slopes(tree, column, bounds)
    return (low - least if least < low else 0.0) + (most - high if most > high else 0.0)


@kernel
def _to_halve(
    tree: Tree, part: Array, box: Array, column: int, low: float, high: float, scratch: ProofScratch
) -> int:
    """The variable whose halves leave the least excess; of equals, the one least halved so far."""
    trial, best, least, seen = scratch.boxes[-1], 0, (math.inf, math.inf), 0
    for i in range(tree[0].span):
        row = tree[i].column
        if tree[i].op != nodes.VAR or seen >> i & 1 or part[row, 0] == part[row, 1]:
            continue
        for later in range(i, tree[0].span):
            seen |= (tree[later].column == row) << later
        excess = 0.0
        for side in range(2):
            _copy(tree, trial, part)
            trial[row, side] = _middle(part[row, 0], part[row, 1])
            excess += _excess(tree, trial, column, low, high, scratch.bounds)
        share = (part[row, 1] - part[row, 0]) / (box[row, 1] - box[row, 0])
        if (excess, -share) < least:
            best, least = row, (excess, -share)
    return best


@kernel
def _middle(low: float, high: float) -> float:
    """In ratio for a positive range, over whose decades formulas change alike."""
    return min(max(math.sqrt(low) * math.sqrt(high), low), high) if low > 0 else low / 2 + high / 2


@kernel
def _copy(tree: Tree, out: Array, box: Array) -> None:
    for i in range(tree[0].span):
        row = tree[i].column
        out[row, 0], out[row, 1] = box[row, 0], box[row, 1]


def stays_within(
    formula: Formula,
    ranges: Mapping[str, tuple[float, float]],
    low: float = -math.inf,
    high: float = math.inf,
    slope_by: str | None = None,
) -> bool:
    """Whether the formula, or its slope by one variable, can be proved to keep these limits.

    ``ranges`` holds each variable's lowest and highest value. A category's table gives its own.
    """
    if formula.size > MOST_NODES:
        return False
    leaves = list(dict.fromkeys(node for node in formula.walk() if node.name))
    tree = encode(formula, dict.fromkeys(formula.names, 0))
    tree["column"][: formula.size] = [leaves.index(n) if n.name else 0 for n in formula.walk()]
    spans = [(min(n.pooled), max(n.pooled)) if n.levels else ranges[n.name] for n in leaves]
    leaves.append(var(slope_by or ""))  # The slope by a variable that it lacks is 0.
    box = np.array([*spans, (0, 0)], np.float64)
    column = VALUE if slope_by is None else leaves.index(leaves[-1])
    scratch = make_proof_scratch(len(box))
    return compiled(proves)(tree, box, column, float(low), float(high), _THOROUGH, scratch)
