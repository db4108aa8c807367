"""The compiled loop: choose a parent, breed a few children from it, fit them and judge them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.balance import arrange
from mlpie.formula.compiled.evaluator import backward
from mlpie.formula.compiled.fitting import EXACT, Bench, fit, project
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree, copy
from mlpie.formula.operators import Array
from mlpie.regression.memetic.judge import Facts, judge
from mlpie.regression.memetic.pieces import Urns, below, draw, grow, uniform
from mlpie.regression.memetic.rules import Rules
from mlpie.regression.memetic.variation import Room, settle, vary

BROOD = 8
_ATTEMPTS = 12
_SIGNS = 1 << nodes.ADD | 1 << nodes.SUB


class Rows(NamedTuple):
    """One thread's benches. ``head`` has the first rows of ``whole``, for a first look."""

    whole: Bench
    head: Bench
    parent: Bench  # The rows of ``head`` again.
    box: Array  # (variables, 2): the lowest and the highest value to expect.
    noise: Array  # A random number for each row of ``whole``.


class Stock(NamedTuple):
    """Who breeds, and what a child must achieve to be worth keeping.

    A cost is the negative of a readability. A child's is guessed from its parent's, by the
    ``prices`` of the nodes in which they differ: one for each operator, then for each variable.
    """

    trees: Tree  # (parents + further donors, nodes)
    facts: Facts  # (parents,), the fittest first.
    costs: Array  # (parents,)
    prices: Array
    bars: Array  # Rows of (cost, the score to beat from that cost on), by rising cost.
    moves: NDArray[np.int64]  # An urn.
    knobs: Array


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
def _adopt(tree: Tree, i: int, room: Room, bench: Bench) -> float:
    """Make ``tree`` the parent, and return its loss."""
    copy(room.parent, 0, tree, i)
    correlation, _, deviation = project(room.parent, bench)
    backward(room.parent, bench.values, bench.slopes, correlation / deviation, -1)
    return 1 - correlation * correlation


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
    work in any way. The first ``given`` trees are not bred but fitted thoroughly as they are.
    """
    stream, child, knobs = urns.stream, room.child, stock.knobs
    parents, count = len(stock.facts), len(rows.whole.y)
    racing = len(rows.head.y) < count
    parent, ease, markup = 0, 1.0, 0.0
    for slot in range(len(trees)):
        found = facts[slot]
        found.score = math.inf
        if slot % BROOD == 0:
            stream[0] = seeds[slot // BROOD]
            if parents:
                parent = below(stream, parents)
                if uniform(stream) < knobs[10]:
                    parent = min(parent, below(stream, parents))
                loss = _adopt(stock.trees[parent], 0, room, rows.parent)
                ease = (loss + EXACT) / (stock.facts[parent].loss + EXACT)
                markup = stock.costs[parent] - _price(room.parent, stock.prices)

        bar, loss = math.inf, 0.0
        if slot < given:
            copy(child, 0, trees[slot], 0)
        else:
            ready = False
            for _ in range(_ATTEMPTS):
                donor = stock.trees[below(stream, len(stock.trees))] if parents else room.spare
                if parents:
                    donor = room.parent if uniform(stream) < 0.15 else donor
                    move = draw(stream, stock.moves)
                    ready = vary(move, donor, rules, urns, room, rows.parent, rows.head, knobs)
                else:
                    grow(child, 1 + below(stream, 5), urns, rows.head.x)
                ready = (ready or not parents) and settle(rules, urns, room)
                if ready:
                    break
            if not ready:
                continue
            if parents:
                cost = markup + _price(child, stock.prices)
                bar = _bar(stock.bars, cost)
                if cost > stock.costs[parent] + knobs[19]:
                    bar = min(bar, stock.facts[parent].score + knobs[11])
        most = math.exp(bar - knobs[3] * child[0].span / count) * knobs[18]
        if slot >= given:
            most_here = most * ease if racing else most
            loss = fit(child, rows.head, most_here, int(knobs[12]), 2e-4)
            if loss < 1 and parents and uniform(stream) < knobs[13]:
                if child[0].span <= room.parent[0].span + knobs[14]:
                    _adopt(child, 0, room, rows.parent)
            if not loss < most_here and (parents or not racing):
                continue
        if slot < given:
            fit(child, rows.whole, most, steps, 1e-7)
        elif racing and not fit(child, rows.whole, most, 3, 2e-4) < most:
            continue
        if slot >= given:
            arrange(child, room.spare, rules.operators & _SIGNS == _SIGNS)
        judge(found, child, rows.whole, rows.box, rows.noise, room.plan, knobs)
        if slot >= given and (found.dead or not found.score < bar):
            found.score = math.inf
        else:
            copy(trees[slot], 0, child, 0)
