"""The compiled loop: choose a parent, breed a few children from it, fit them and judge them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.balance import arrange
from mlpie.formula.compiled.evaluator import backward
from mlpie.formula.compiled.fitting import EXACT, Workspace, fit, project
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, copy
from mlpie.formula.operators import Array
from mlpie.regression.methods.memetic.judge import Facts, judge
from mlpie.regression.methods.memetic.pieces import Urns, below, draw, grow, uniform
from mlpie.regression.methods.memetic.probes import Probes
from mlpie.regression.methods.memetic.rules import Rules
from mlpie.regression.methods.memetic.variation import Room, settle, vary

BROOD = 8
_ATTEMPTS = 12  # To make a child that the rules allow.
_DRIFT = 0.15  # The chance that a child which is no larger takes over as the brood's parent.
_STEPS, _TOLERANCE = 6, 2e-4  # Of fitting a child's constants.
_SIGNS = 1 << nodes.ADD | 1 << nodes.SUB


class Rows(NamedTuple):
    """One thread's benches. ``head`` has the first rows of ``whole``, for a first look."""

    whole: Workspace
    head: Workspace
    parent: Workspace  # The rows of ``head`` again.
    probes: Probes


class Stock(NamedTuple):
    """Who breeds, and what a child must achieve to be worth keeping.

    A cost is the negative of a readability. A child's is guessed from its parent's, by the
    ``prices`` of the nodes in which they differ: one for each operator, then for each variable.
    """

    trees: Tree  # (parents, nodes), the fittest first.
    facts: Facts  # (parents,)
    costs: Array  # (parents,)
    prices: Array
    bars: Array  # Rows of (cost, the score to beat from that cost on), by rising cost.
    moves: NDArray[np.int64]  # An urn.


@kernel
def _price(tree: Tree, prices: Array) -> float:
    total = 0.0
    for i in range(tree[0].span):
        total += prices[tree[i].op + tree[i].column]
    return total


@kernel
def _bar(bars: Array, cost: float) -> float:
    bar = math.inf
    for step in range(len(bars)):
        if bars[step, 0] <= cost:
            bar = bars[step, 1]
    return bar


@kernel
def _adopt(tree: Tree, room: Room, bench: Workspace) -> float:
    """Make ``tree`` the parent, and return its loss."""
    copy(room.parent, 0, tree, 0)
    correlation, _, deviation = project(room.parent, bench)
    backward(room.parent, bench.values, bench.slopes, correlation / deviation, -1)
    return 1 - correlation * correlation


@kernel
def _propose(stock: Stock, rules: Rules, urns: Urns, room: Room, rows: Rows) -> bool:
    """Write a child: of ``room.parent``, or a random one if there are no parents yet."""
    stream = urns.stream
    for _ in range(_ATTEMPTS):
        if len(stock.trees):
            donor = stock.trees[below(stream, len(stock.trees))]
            if uniform(stream) < 0.15:
                donor = room.parent
            move = draw(stream, stock.moves)
            if not vary(move, donor, rules, urns, room, rows.parent, rows.head):
                continue
        else:
            grow(room.child, 1 + below(stream, 5), urns, rows.head.x)
        if settle(rules, urns, room):
            return True
    return False


def breed(
    trees: Tree,
    facts: Facts,
    seeds: NDArray[np.uint64],
    given: int,
    steps: int,
    stock: Stock,
    rules: Rules,
    urns: Urns,
    room: Room,
    rows: Rows,
) -> None:
    """Fill ``trees`` and ``facts`` with children. One not worth keeping has an infinite score.

    Each ``BROOD`` of them depends on its own entry of ``seeds`` alone, so threads can share the
    work in any way. The first ``given`` trees are not bred, but fitted in up to ``steps`` steps.
    """
    stream, child = urns.stream, room.child
    parents, count = len(stock.trees), len(rows.whole.y)
    parent, markup, ease = 0, 0.0, 1.0
    for slot in range(len(trees)):
        found = facts[slot]
        found.score = math.inf
        if slot % BROOD == 0:
            stream[0] = seeds[slot // BROOD]
            if parents:
                parent = below(stream, parents)
                if uniform(stream) < 0.5:
                    parent = min(parent, below(stream, parents))
                loss = _adopt(stock.trees[parent], room, rows.parent)
                # How much easier the first rows are than all of them.
                ease = (loss + EXACT) / (stock.facts[parent].loss + EXACT)
                markup = stock.costs[parent] - _price(room.parent, stock.prices)

        bar = math.inf
        if slot < given:
            copy(child, 0, trees[slot], 0)
            fit(child, rows.whole, bar, steps, 1e-7)
        elif _propose(stock, rules, urns, room, rows):
            if parents:
                cost = markup + _price(child, stock.prices)
                bar = _bar(stock.bars, cost)
                if cost > stock.costs[parent] + 1e-9:
                    bar = min(bar, stock.facts[parent].score)
            most = math.exp(bar - child[0].span / count)  # No higher loss can score so well.
            loss = fit(child, rows.head, most * ease, _STEPS, _TOLERANCE)
            smaller = parents > 0 and child[0].span <= room.parent[0].span
            if smaller and loss < 1 and uniform(stream) < _DRIFT:
                _adopt(child, room, rows.parent)
            if len(rows.head.y) < count and (loss < most * ease or not parents):
                loss = fit(child, rows.whole, most, _STEPS // 2, _TOLERANCE)
            elif len(rows.head.y) < count:
                continue
            if not loss < most:
                continue
            arrange(child, room.spare, rules.operators & _SIGNS == _SIGNS)
        else:
            continue
        judge(found, child, rows.whole, rows.probes, room.plan)
        if slot < given or (found.score < bar and not found.dead):
            copy(trees[slot], 0, child, 0)
        else:
            found.score = math.inf
