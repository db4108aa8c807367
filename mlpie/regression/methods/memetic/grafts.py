"""Variation that is guided by the residuals.

Near its present values, a model changes by ``slope * u`` when a term u joins one of its sums. So
a few passes over the rows tell how much u would help, at a small part of the cost of fitting it.
A graft opens a sum somewhere, and builds the term for it factor by factor, by what helps most.
"""

import math
from typing import NamedTuple

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.vectors import accumulate, dot, multiply, scale
from mlpie.formula.operators import Array
from mlpie.regression.fitting import least_squares
from mlpie.regression.fitting.evaluation import (
    BASE,
    COLUMN,
    INPUTS,
    SLOPE,
    VALUE,
    forward,
    raise_to,
)
from mlpie.regression.fitting.genes import (
    BRACKET,
    CATEGORY,
    FREE,
    GONE,
    LEVEL,
    REDUNDANT,
    TERM,
    Genes,
    add,
    adopt_children,
    arrange,
    attach,
    begin,
    children,
    clone,
    intercept_of,
    is_child,
    is_sum,
    marked,
)
from mlpie.regression.fitting.least_squares import RESIDUAL, SKIPPED, Objective
from mlpie.regression.fitting.writing import Inputs
from mlpie.regression.methods.memetic.chance import (
    A_FACTOR,
    A_SUM,
    A_TERM,
    Samplers,
    Stream,
    below,
    draw,
    pick,
    sign,
    uniform,
)
from mlpie.regression.methods.memetic.shapes import borrow_product, bracket_exponent, enclose, shape

# The new term u joins a sum; replaces a term; turns a term t into t · (1 + u)^p or t · exp(u);
# or turns some factors g^p of a term into (g + u)^p.
ADD, REPLACE, MODULATE, EXPONENTIATE, DEEPEN, GRAFTS = range(6)

_SITE, _REPLACED = 2, 3  # Marks.
# Rows of the layer COLUMN: the new term's effect, that times a factor, the factor, and the best.
_EFFECT, _TRIAL, _FACTOR, _BEST = range(RESIDUAL - 4, RESIDUAL)
_ROUNDS = (1, 1, 1, 2, 2, 3, 4, 7)  # How many variables a term may gain.
_BORROWING = 0.45
_MOST_TRIED = 10
_SHAPES_TRIED = 5


class Site(NamedTuple):
    """What one thread varies genes on. ``other`` is a second ``work``, for pieces."""

    rows: Array
    work: Array
    other: Array
    algebra: Array
    pieces: Genes  # Three scratch arrays of genes.
    stream: Stream


@kernel
def _open(genes: Genes, move: int, stream: Stream) -> bool:
    """Mark the sum that is to get the new term, making one if need be. No value changes."""
    term = pick(stream, genes, A_TERM)
    total = genes[term].parent
    if move == ADD:
        total = 0 if uniform(stream) < 0.5 else pick(stream, genes, A_SUM)
    elif move == REPLACE:
        for i in range(term, term + genes[term].span):
            genes[i].mark = SKIPPED
        if genes[term].state == REDUNDANT and total:
            genes[genes[total].parent].mark = SKIPPED
        genes[term].mark, genes[term].state = _REPLACED, REDUNDANT
    elif move == DEEPEN:
        factor = pick(stream, genes, A_FACTOR)
        if not factor:
            return False
        outer, exponent = genes[factor].parent, genes[factor].value
        if uniform(stream) < 0.6 or genes[factor].state == FREE:
            exponent = bracket_exponent(stream)
        inner, share = enclose(genes, factor, exponent), uniform(stream) * 2 - 0.8
        for i in range(outer + 1, outer + genes[outer].span):
            if is_child(genes, i, outer) and genes[i].op != CATEGORY and uniform(stream) < share:
                genes[i].parent, genes[i].value = inner, genes[i].value / exponent
        total = genes[inner].parent
        genes[inner].state = REDUNDANT
    else:
        if uniform(stream) < 0.3:  # All the terms of a sum, or all but its intercept.
            total = pick(stream, genes, A_SUM)
            left, term = intercept_of(genes, total), add(genes, total, TERM, 1.0, 0)
            adopt_children(genes, add(genes, term, BRACKET, 1.0, 0), total)
            genes[term].parent = total
            if left and uniform(stream) < 0.5:
                genes[left].parent = total
        if move == EXPONENTIATE:
            total = add(genes, term, nodes.EXP, 1.0, 0)
        else:
            total = add(genes, term, BRACKET, 1.0, 0)
            genes[total].value = 1.0 if uniform(stream) < 0.3 else bracket_exponent(stream)
            add(genes, total, TERM, 1.0, 0)
    wanted = move != REPLACE and genes[total].op != nodes.EXP and uniform(stream) < 0.15
    if wanted and not intercept_of(genes, total):
        add(genes, total, TERM, 1e-6, 0)
    genes[total].mark = _SITE
    return True


@kernel
def _screen(z: Array, work: Array, count: int) -> tuple[float, float]:
    """The drop in loss that a term with the effect z promises, and its weight."""
    length = new = dot(z, z)
    for j in range(count):
        new -= dot(z, work[COLUMN, j]) ** 2
    if not new > 1e-9 * length:
        return 0.0, 0.0
    along = dot(z, work[COLUMN, RESIDUAL])
    return along * along / new, along / new


@kernel
def _try(values: Array, work: Array, count: int, most: float) -> float:
    """The greater of ``most`` and the gain with one more factor. The better effect is noted."""
    multiply(work[COLUMN, _TRIAL], work[COLUMN, _EFFECT], values)
    gain = _screen(work[COLUMN, _TRIAL], work, count)[0]
    if gain > most:
        scale(work[COLUMN, _BEST], work[COLUMN, _TRIAL], 1.0)
    return gain if gain > most else most


@kernel
def add_variables(
    piece: Genes, term: int, donor: Genes, borrowing: float, samplers: Samplers, stream: Stream
) -> None:
    """Give a term a few variables, a pure number, or with that chance a donor's product."""
    if uniform(stream) < borrowing:
        borrow_product(piece, term, donor, stream)
        if children(piece, term):
            return
    if len(samplers.products) and uniform(stream) < 0.5:
        exponents, power = samplers.products[below(stream, len(samplers.products))], sign(stream)
        for column in range(len(exponents)):
            if exponents[column]:
                add(piece, term, nodes.VAR, power * exponents[column], column)
        return
    add(piece, term, nodes.VAR, 1.0, draw(stream, samplers.columns))
    while uniform(stream) < 0.3:
        add(piece, term, nodes.VAR, sign(stream), draw(stream, samplers.columns))


@kernel
def _computed(piece: Genes, site: Site) -> bool:
    """Arrange a piece, and compute it in the site's ``other``."""
    done = arrange(piece, site.pieces[2])
    if done:
        forward(piece, site.rows, site.other, False, False)
    return done


@kernel
def _add_shape(
    genes: Genes, term: int, donor: Genes, count: int, samplers: Samplers, site: Site
) -> None:
    """Give the new term the best of a few random functions of a variable or a product."""
    piece, best, stream, most = site.pieces[0], site.pieces[1], site.stream, 0.0
    values = site.other[VALUE, 0]
    for _ in range(_SHAPES_TRIED):
        begin(piece)
        bracket = add(piece, add(piece, 0, TERM, 1.0, 0), BRACKET, 1.0, 0)
        add_variables(piece, add(piece, bracket, TERM, 1.0, 0), donor, _BORROWING, samplers, stream)
        op = draw(stream, samplers.shapes)
        if op == BRACKET and uniform(stream) < 0.4:  # A difference, or its square.
            add_variables(
                piece, add(piece, bracket, TERM, -1.0, 0), donor, _BORROWING, samplers, stream
            )
            piece[bracket].value = 1.0 + below(stream, 2)
        elif _computed(piece, site):
            shape(piece, bracket, op, values, stream)
        if _computed(piece, site):
            gain = _try(values, site.work, count, most)
            if gain > most:
                most = gain
                clone(best, piece)
    if most:
        attach(genes, term, best, 2)
        scale(site.work[COLUMN, _EFFECT], site.work[COLUMN, _BEST], 1.0)


@kernel
def _climb(
    genes: Genes, term: int, count: int, most: float, samplers: Samplers, inputs: Inputs, site: Site
) -> float:
    """Multiply the new term by the power of a variable that helps most. Return the new gain."""
    work, stream, chosen, exponent = site.work, site.stream, -1, 0.0
    columns = len(inputs) - 1
    for place in range(min(columns, _MOST_TRIED)):
        column = place if columns <= _MOST_TRIED else draw(stream, samplers.columns)
        source = inputs[column]
        if source.levels or source.kept or (columns > 2 and uniform(stream) < 0.15):
            continue
        for attempt in range(1 if source.binary else min(len(samplers.steps), 3)):
            step = samplers.steps[attempt if attempt < 2 else below(stream, len(samplers.steps))]
            if (step < 0 and not source.positive) or (step % 1 and source.negative):
                continue
            raise_to(work[COLUMN, _FACTOR], site.rows[INPUTS + column], step)
            gain = _try(work[COLUMN, _FACTOR], work, count, most)
            if gain > most:
                most, chosen, exponent = gain, column, step
    if chosen >= 0:
        add(genes, term, nodes.VAR, exponent, chosen)
        scale(work[COLUMN, _EFFECT], work[COLUMN, _BEST], 1.0)
    return most


@kernel
def _seed(genes: Genes, term: int, source: Genes, model: int, site: Site) -> None:
    """Give the new term the factors of another, or most of them."""
    piece, stream = site.pieces[0], site.stream
    begin(piece)
    attach(piece, 0, source, model)
    piece[1].value, share = 1.0, 1.0 if uniform(stream) < 0.55 else 0.6
    bare = uniform(stream) < 0.25
    for i in range(2, piece[0].span):
        if piece[i].parent == 1 and (is_sum(piece[i].op) if bare else uniform(stream) > share):
            piece[i].op = GONE
    _computed(piece, site)
    effect = site.work[COLUMN, _EFFECT]
    multiply(effect, effect, site.other[VALUE, 0])
    for i in range(2, piece[0].span):
        if piece[i].parent == 1 and piece[i].op != LEVEL:
            attach(genes, term, piece, i)


@kernel
def _tamed(weight: float, centre: float, total: int, slope: Array, work: Array) -> float:
    """The weight, or less, so that the bracket at ``total`` changes sign on no row."""
    effect, base = work[COLUMN, _EFFECT], work[BASE, total]
    worst = 0.0
    for row in range(len(base)):
        if slope[row]:
            worst = min(worst, weight * (effect[row] / slope[row] - centre) / base[row])
    return weight * min(1.0, -0.8 / worst) if worst < 0 else weight


@kernel
def graft(
    genes: Genes,
    move: int,
    donor: Genes,
    rebuilding: bool,
    samplers: Samplers,
    inputs: Inputs,
    objective: Objective,
    site: Site,
) -> bool:
    """Change the genes in place. False if no term helps.

    In ``rebuilding``, the donor is what the genes were before they were stripped.
    """
    stream, work = site.stream, site.work
    if not (_open(genes, move, stream) and arrange(genes, site.pieces[2])):
        return False
    if least_squares.measure(genes, site.rows, work, objective, False) == math.inf:
        return False
    count = least_squares.linearise(genes, site.rows, work, site.algebra, True)
    least_squares.solve(site.algebra, count, 0.0)
    least_squares.orthonormalise(work, site.algebra, count)
    total, replaced = marked(genes, _SITE), marked(genes, _REPLACED)
    slope, residuals = work[SLOPE, max(total, replaced)], work[COLUMN, RESIDUAL]
    effect = work[COLUMN, _EFFECT]
    if replaced > 0:
        multiply(effect, slope, work[VALUE, replaced])
        accumulate(residuals, effect, 1.0)
    for j in range(count):
        accumulate(residuals, work[COLUMN, j], -dot(residuals, work[COLUMN, j]))
    scale(effect, slope, 1.0)

    own, foreign, origin = pick(stream, genes, A_TERM), pick(stream, donor, A_TERM), uniform(stream)
    term = add(genes, total, TERM, 1.0, 0)
    if replaced > 0 and origin < 0.75:
        _seed(genes, term, genes, replaced, site)
    elif origin < 0.15:
        _seed(genes, term, genes, own, site)
    elif origin > 0.88:
        _seed(genes, term, donor, foreign, site)
    elif origin < (0.8 if rebuilding else 0.35) and len(samplers.columns):
        begin(site.pieces[1])
        add_variables(
            site.pieces[1],
            add(site.pieces[1], 0, TERM, 1.0, 0),
            donor,
            _BORROWING,
            samplers,
            stream,
        )
        arrange(site.pieces[1], site.pieces[2])
        _seed(genes, term, site.pieces[1], 1, site)
    if (
        len(samplers.shapes)
        and len(samplers.columns)
        and uniform(stream) < (0.6 if rebuilding and replaced > 0 else 0.3)
    ):
        _add_shape(genes, term, donor, count, samplers, site)
    gain, bare = _screen(effect, work, count)[0], genes[0].span == term + 1
    rounds = _ROUNDS[below(stream, len(_ROUNDS))] if bare or uniform(stream) < 0.65 else 0
    for turn in range(rounds if len(samplers.columns) else 0):
        least = 0.0 if replaced > 0 and not turn and uniform(stream) < 0.3 else gain * 1.0001
        gain = _climb(genes, term, count, least, samplers, inputs, site)
        if gain == least:
            break
    weight = _screen(effect, work, count)[1]

    # Where the sum has an intercept, the screening took the term as centred.
    centred = replaced < 0 and (genes[total].op == nodes.EXP or intercept_of(genes, total) > 0)
    centre = dot(effect, slope) / dot(slope, slope) if centred and genes[0].span > term + 1 else 0.0
    if replaced < 0 and genes[total].op == BRACKET and genes[total].value not in (1.0, 2.0):
        weight = _tamed(weight, centre, total, slope, work)
    genes[term].value = weight
    if centre:
        add(genes, total, TERM, -weight * centre, 0)
    if replaced > 0:
        genes[replaced].op = GONE
    for i in range(genes[0].span):
        genes[i].mark = 0
    return weight != 0
