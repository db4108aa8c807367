"""The compiled loop: choose a parent, vary it, and fit, prune and judge each child."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import Tree
from mlpie.formula.operators import Array
from mlpie.regression.fitting.form import form_length
from mlpie.regression.fitting.genes import TERM, Genes, add, begin, clone
from mlpie.regression.fitting.judge import (
    LAWLIKE,
    Metrics,
    Scratch,
    Standard,
    judge,
    nat,
)
from mlpie.regression.fitting.least_squares import fit
from mlpie.regression.fitting.writing import Inputs, survey, write
from mlpie.regression.loss import EXACT
from mlpie.regression.methods.memetic.canonical import settle
from mlpie.regression.methods.memetic.chance import A_TERM, Samplers, below, draw, pick, uniform
from mlpie.regression.methods.memetic.edits import REBUILD, SHAKE, add_input, edit
from mlpie.regression.methods.memetic.grafts import ADD, GRAFTS, MODULATE, Site, graft
from mlpie.regression.methods.memetic.pruning import simplification, simplify
from mlpie.regression.methods.memetic.rebuilding import rebuild
from mlpie.regression.methods.memetic.rules import Rules, allowed, keeps_promises, lacking

FAMILY = 32  # Evaluations that go to the descendants of one parent,
SIBLINGS = 6  # of which so many can be kept.

_DRIFT = 0.1  # The chance that a child which is not worth keeping takes over as the parent.
_STEPS, _TOLERANCE = 5, 3e-4  # Of fitting a child's numbers.
_MOST_FITS = 30  # Of one child, as it is pruned.
_SPARE_NODES = 14  # Beyond the size limit, for a child that pruning may bring within it.
_NOISY = 0.1  # Above this loss, no weight is pinned to 1 by the data alone.


class Parents(NamedTuple):
    """Who breeds, and what a child must achieve to be worth keeping.

    A cost is the negative of a readability. A child's is guessed from its parent's, by the
    ``prices`` of the nodes in which they differ: one for each operator, then for each input.
    """

    genes: Genes  # (parents, WIDTH), the fittest first.
    metrics: Metrics
    markups: Array  # What each costs beyond the price of its nodes.
    costs: Array
    prices: Array
    bars: Array  # Rows of (cost, the score to beat from that cost on), by rising cost.


class Nursery(NamedTuple):
    """Where one thread makes children."""

    genes: Genes  # The parent, and a child before a simplification.
    scratch: Scratch
    site: Site
    heads: Array  # (heads, ..., rows): parts of the rows, for a first look at a child.


@kernel
def _price(tree: Tree, prices: Array) -> float:
    total = 0.0
    for i in range(tree[0].span):
        total += prices[tree[i].op + tree[i].column * (tree[i].op == nodes.VAR)]
    return total


@kernel
def _bar(bars: Array, cost: float) -> float:
    bar = math.inf
    for step in range(len(bars)):
        if bars[step, 0] <= cost:
            bar = bars[step, 1]
    return bar


@kernel
def _complete(child: Genes, rules: Rules, inputs: Inputs, scratch: Scratch, site: Site) -> bool:
    """Settle the child, and give it the required columns that it lacks."""
    for _ in range(len(rules.required) + 1):
        if not settle(child, scratch.spares[0], inputs, scratch.units, rules):
            return False
        group, column, seen = lacking(child, rules.required), 0, 0
        if group < 0:
            return True
        for other in range(len(inputs) - 1):
            seen += rules.required[group, other]
            if rules.required[group, other] and not below(site.stream, seen):
                column = other
        term = pick(site.stream, child, A_TERM)
        if uniform(site.stream) < 0.6:
            term = add(child, 0, TERM, 1e-3, 0)
        add_input(child, term, column, inputs)
    return False


@kernel
def _vary(
    child: Genes,
    move: int,
    parent: Genes,
    donor: Genes,
    rules: Rules,
    samplers: Samplers,
    standard: Standard,
    scratch: Scratch,
    site: Site,
) -> bool:
    """Change the child, which is a copy of the parent. False if the move comes to nothing."""
    inputs, objective, rebuilding = standard.inputs, standard.objective, move == REBUILD
    if GRAFTS <= move < REBUILD:
        return edit(child, move, samplers, inputs, site)
    if move >= REBUILD and not rebuild(child, move, parent, samplers, inputs, site):
        return False
    if rebuilding:
        if not settle(child, scratch.spares[0], inputs, scratch.units, rules):
            return False
        fit(child, site.rows, site.work, site.algebra, objective, math.inf, 2, 1e-2)
        move, donor = draw(site.stream, samplers.moves), parent
        move = move if move < GRAFTS else MODULATE
    return move > REBUILD or graft(
        child, move, donor, rebuilding, samplers, inputs, objective, site
    )


@kernel
def _mature(
    child: Genes,
    tree: Tree,
    metrics: Metrics,
    most: float,
    steps: int,
    rules: Rules,
    standard: Standard,
    nursery: Nursery,
) -> int:
    """Fit and judge the child on all rows, and simplify it while that lowers its score.

    Return the number of fits. The score is infinite if the result breaks a rule, or if the first
    loss is above ``most``.
    """
    scratch, objective, earlier = nursery.scratch, standard.objective, nursery.genes[1]
    tolerance, thorough = _TOLERANCE if steps <= _STEPS else 1e-8, steps > _STEPS
    best, fits, failures, changed = math.inf, 0, 0, 0
    while True:
        rows, work = standard.rows, scratch.work
        bar = math.inf if fits else most
        loss = fit(child, rows, work, scratch.algebra, objective, bar, steps, tolerance)
        if not loss <= bar:
            metrics.score = math.inf
            return 1
        judge(metrics, tree, child, loss, standard, scratch)
        fits += 1
        if changed and not (metrics.score < best - 1e-9 and lacking(child, rules.required) < 0):
            clone(child, earlier)
            child[changed].mark, changed, failures = 1, 0, failures + 1
            continue
        if loss == math.inf or failures > (3 if thorough else 0) or fits > _MOST_FITS:
            break
        best = math.inf if metrics.flawed else metrics.score
        evidence = 1 / objective.rows / nat(loss, objective.rows, standard.lengths)
        number = 1 - math.log(min(max(loss, EXACT), 1.0)) / 2
        by_data = loss < (_NOISY if thorough else LAWLIKE)
        lengths, units = standard.lengths, scratch.units
        changed, value = simplification(
            child, units, lengths, evidence, number, by_data, rules.any_sums, rules.operators
        )
        if not changed:
            break
        clone(earlier, child)
        simplify(child, changed, value, work)
        if not settle(child, scratch.spares[0], standard.inputs, units, rules):
            clone(child, earlier)
            break
    for i in range(child[0].span):
        child[i].mark = 0
    usable = metrics.score < math.inf and allowed(tree, rules, 0, scratch.proof.bounds)
    if not usable or metrics.flawed or not keeps_promises(tree, rules, scratch):
        metrics.score = math.inf
    return fits


@kernel
def _family(
    genes: Genes,
    trees: Tree,
    metrics: Metrics,
    budget: int,
    parents: Parents,
    rules: Rules,
    samplers: Samplers,
    standard: Standard,
    nursery: Nursery,
) -> None:
    """Spend ``budget`` evaluations on one parent. A child that beats it takes its place."""
    scratch, inputs, objective = nursery.scratch, standard.inputs, standard.objective
    own, parent, count = nursery.site, nursery.genes[0], len(parents.genes)
    stream, head = own.stream, nursery.heads[below(own.stream, len(nursery.heads))]
    site = Site(head, own.work, own.other, own.algebra, own.pieces, stream)
    begin(parent)
    add(parent, 0, TERM, objective.centre if objective.centre else 1e-3, 0)
    settle(parent, scratch.spares[0], inputs, scratch.units, rules)
    score, loss, cost, markup = math.inf, 1.0, 0.0, 0.0
    if count:
        chosen = below(stream, count)
        if uniform(stream) < 0.5:
            chosen = min(chosen, below(stream, count))
        clone(parent, parents.genes[chosen])
        score, loss = parents.metrics[chosen].score, parents.metrics[chosen].loss
        cost, markup = parents.costs[chosen], parents.markups[chosen]
    slot, adopted, length, ease = 0, True, 0.0, 1.0
    while budget > 0 and slot < len(genes):
        if adopted:
            length, adopted = form_length(parent, inputs, standard.lengths), False
            if len(nursery.heads) > 1:  # How much easier these rows are than all of them.
                first = fit(parent, head, site.work, site.algebra, objective, math.inf, 1, 1e-3)
                ease = (first + EXACT) / (loss + EXACT)
        child, tree, found = genes[slot], trees[slot], metrics[slot]
        clone(child, parent)
        bare = parent[0].span <= 2 and len(samplers.columns) > 0
        move = ADD if bare else draw(stream, samplers.moves)
        budget -= 1 + (move < GRAFTS) + 2 * (move >= REBUILD)
        donor = parents.genes[below(stream, count)] if count else parent
        varied = _vary(child, move, parent, donor, rules, samplers, standard, scratch, site)
        if not (varied and _complete(child, rules, inputs, scratch, site)):
            continue
        if child[0].key == parent[0].key and move != SHAKE:
            continue
        survey(child, inputs, scratch.units)
        if not write(tree, child, scratch.units, rules.operators, scratch.spares):
            continue
        if not allowed(tree, rules, _SPARE_NODES, scratch.proof.bounds):
            continue

        price = markup + _price(tree, parents.prices)
        bar = min(_bar(parents.bars, price), score if price > cost + 1e-9 else math.inf)
        growth = form_length(child, inputs, standard.lengths) - length
        margin = bar - score - growth * nat(loss, objective.rows, standard.lengths)
        most = loss + max(loss, objective.dispersion) * math.expm1(margin) if count else math.inf
        # A child that gains much may come under the bar once it is pruned.
        hope = loss * (1.03 if move >= REBUILD else 0.6 if tree[0].span > rules.max_size else 0.85)
        most = hope if tree[0].span > rules.max_size else max(most * 1.002, hope)
        first = fit(
            child, head, site.work, site.algebra, objective, most * ease, _STEPS, _TOLERANCE
        )
        if not first < most * ease:
            near = first < loss * ease or (child[0].span <= parent[0].span and first < 1)
            if near and uniform(stream) < _DRIFT:
                clone(parent, child)
            continue
        fits = _mature(child, tree, found, most, _STEPS, rules, standard, nursery)
        budget -= fits * (1 + len(nursery.heads) // 3)
        price = markup + _price(tree, parents.prices)
        if found.score < score - 1e-7 and uniform(stream) < 0.7:
            clone(parent, child)
            score, loss, cost, adopted = found.score, found.loss, price, True
        elif not found.score < min(_bar(parents.bars, price), score if price > cost else math.inf):
            found.score = math.inf
        slot += found.score < math.inf


def breed(*arguments: Any) -> None:
    """The entry point to ``_breed``. Numba compiles anew whatever an entry point calls itself."""
    _breed(*arguments)


@kernel
def _breed(
    genes: Genes,
    trees: Tree,
    metrics: Metrics,
    seeds: NDArray[np.uint64],
    evaluations: int,
    parents: Parents,
    rules: Rules,
    samplers: Samplers,
    standard: Standard,
    nursery: Nursery,
) -> None:
    """Fill ``SIBLINGS`` slots for each of the ``seeds``. An empty slot has an infinite score.

    A family depends on its own seed alone, so threads can share the work in any way. With no
    seeds, the genes are given: they are settled, and fitted in up to ``evaluations`` steps,
    or with none only written.
    """
    scratch, inputs = nursery.scratch, standard.inputs
    for slot in range(len(genes)):
        if not evaluations:
            survey(genes[slot], inputs, scratch.units)
            write(trees[slot], genes[slot], scratch.units, rules.operators, scratch.spares)
            continue
        metrics[slot].score = math.inf
        nursery.site.stream[0] = slot
        if not len(seeds) and _complete(genes[slot], rules, inputs, scratch, nursery.site):
            _mature(
                genes[slot],
                trees[slot],
                metrics[slot],
                math.inf,
                evaluations,
                rules,
                standard,
                nursery,
            )
    for place in range(len(seeds)):
        nursery.site.stream[0] = seeds[place]
        a, b = place * SIBLINGS, (place + 1) * SIBLINGS
        budget = min(FAMILY, evaluations - place * FAMILY)
        _family(
            genes[a:b],
            trees[a:b],
            metrics[a:b],
            budget,
            parents,
            rules,
            samplers,
            standard,
            nursery,
        )
