"""Blind variation: dropping a part, changing an exponent or a function, and regrouping."""

import math

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.vectors import accumulate, dot, fill, magnitude, scale
from mlpie.regression.fitting.evaluation import BASE, COLUMN, INNER, INPUTS, VALUE, forward
from mlpie.regression.fitting.genes import (
    BRACKET,
    CATEGORY,
    FIXED,
    FREE,
    GONE,
    LEVEL,
    PINNED,
    TERM,
    Genes,
    add,
    adopt_children,
    arrange,
    attach,
    children,
    intercept_of,
    is_child,
    is_choice,
    marked,
)
from mlpie.regression.fitting.writing import Inputs
from mlpie.regression.methods.memetic.canonical import multiply_through
from mlpie.regression.methods.memetic.chance import (
    A_FACTOR,
    A_SUM,
    A_TERM,
    AN_INNER_SUM,
    Samplers,
    Stream,
    below,
    draw,
    pick,
    sign,
    stretch,
    uniform,
)
from mlpie.regression.methods.memetic.grafts import GRAFTS, Site
from mlpie.regression.methods.memetic.shapes import bracket_exponent, enclose, shape

DROP_TERM, DROP_FACTOR, STEP, RELAX, ROUND, WRAP, SWAP, RENAME = range(GRAFTS, GRAFTS + 8)
LEVELS, COLLECT, EXPAND, THROUGH, PIN, SHAKE = range(GRAFTS + 8, GRAFTS + 14)
REBUILD, RESHAPE, HOIST = range(GRAFTS + 14, GRAFTS + 17)  # See ``rebuilding``.

_CHANGED = 2  # The mark of the term that is to keep its size.


@kernel
def add_input(genes: Genes, term: int, column: int, inputs: Inputs) -> None:
    """Multiply a term by a variable, or by a category whose levels are all 1."""
    levels = inputs[column].levels
    factor = add(genes, term, CATEGORY if levels else nodes.VAR, 1.0, column)
    for level in range(levels):
        add(genes, factor, LEVEL, 1.0, level)


@kernel
def _relax(genes: Genes, term: int, samplers: Samplers, inputs: Inputs, stream: Stream) -> None:
    """Make the term a power law, in its own variables and perhaps a few more."""
    for i in range(term + 1, term + genes[term].span):
        if genes[i].parent == term and genes[i].op == nodes.VAR:
            genes[i].state = genes[i].state if inputs[genes[i].column].negative else FREE
    for _ in range(below(stream, 7) if len(samplers.columns) else 0):
        column = draw(stream, samplers.columns)
        if inputs[column].positive:
            genes[add(genes, term, nodes.VAR, 1e-3, column)].state = FREE


@kernel
def _collect(genes: Genes, one: int, stream: Stream) -> int:
    """Write a · x · y + b · x · z as x · (a · y + b · z). Return the term of z, or 0."""
    total, other, seen = genes[one].parent, 0, 0
    for i in range(genes[0].span):
        if i != one and is_child(genes, i, total) and genes[i].span > 1:
            seen += 1
            other = other if below(stream, seen) else i
    if not other or is_choice(genes[total].op):
        return 0
    outer, count = add(genes, total, TERM, 1.0, 0), genes[0].span
    bracket = add(genes, outer, BRACKET, 1.0, 0)
    genes[one].parent = genes[other].parent = bracket
    for i in range(count):
        for j in range(count if is_child(genes, i, one) else 0):
            if is_child(genes, j, other) and genes[j].key == genes[i].key:
                if genes[i].op != nodes.VAR:
                    genes[i].parent, genes[j].op = outer, GONE
                elif genes[i].value * genes[j].value > 0:
                    shared = min(abs(genes[i].value), abs(genes[j].value))
                    shared = math.copysign(shared, genes[i].value)
                    add(genes, outer, nodes.VAR, shared, genes[i].column)
                    genes[i].value, genes[j].value = (
                        genes[i].value - shared,
                        genes[j].value - shared,
                    )
                break
    return other


@kernel
def _expand(genes: Genes, bracket: int) -> bool:
    """Write x · (y + z) as x · y + x · z."""
    outer = genes[bracket].parent
    if genes[bracket].op != BRACKET or genes[bracket].value != 1:
        return False
    for term in range(bracket + 1, bracket + genes[bracket].span):
        if genes[term].parent == bracket:
            genes[term].parent = genes[outer].parent
            genes[term].value *= genes[outer].value
            for i in range(outer + 1, outer + genes[outer].span):
                if genes[i].parent == outer and i != bracket:
                    attach(genes, term, genes, i)
    genes[outer].op = GONE
    return not is_choice(genes[genes[outer].parent].op)


@kernel
def _regroup(genes: Genes, move: int, samplers: Samplers, inputs: Inputs, stream: Stream) -> bool:
    """The moves after which no term needs a new weight."""
    term, total = pick(stream, genes, A_TERM), pick(stream, genes, AN_INNER_SUM)
    if move == DROP_TERM:
        genes[term].op = GONE
    elif move == RELAX:
        _relax(genes, term, samplers, inputs, stream)
    elif move == LEVELS:
        if uniform(stream) < 0.5:
            total = pick(stream, genes, A_SUM) if uniform(stream) < 0.4 else 0
            term = add(genes, total, TERM, 1e-3, 0)
        add_input(genes, term, draw(stream, samplers.categories), inputs)
    elif move == COLLECT:
        return _collect(genes, term, stream) > 0
    elif move == PIN:  # ``settle`` sets the weight to ±1 where that is allowed.
        term = _collect(genes, term, stream) if uniform(stream) < 0.4 else term
        genes[term].state = FREE if genes[term].state == PINNED else PINNED
        return term > 0
    elif move == SHAKE:
        for i in range(genes[0].span):
            if genes[i].state == FREE and genes[i].depth > 1 and uniform(stream) < 0.6:
                genes[i].value *= stretch(stream) * (-1 if uniform(stream) < 0.15 else 1)
        return total > 0
    elif move == EXPAND:
        return total > 0 and _expand(genes, total)
    else:
        factor = total + 1 + below(stream, genes[total].span - 1)
        if not total or genes[total].op != BRACKET or genes[factor].op != nodes.VAR:
            return False
        multiply_through(genes, total, genes[factor].column, -genes[factor].value)
    return True


@kernel
def _change(genes: Genes, i: int, move: int, samplers: Samplers, site: Site) -> bool:
    """Change factor i, whose values are in the site's ``work``."""
    gene, stream, work = genes[i], site.stream, site.work
    if move == DROP_FACTOR:
        gene.op = GONE
    elif move == STEP and uniform(stream) < 0.3:
        gene.state = FREE
    elif move == STEP:
        step = samplers.steps[below(stream, len(samplers.steps))] * sign(stream)
        if gene.op == BRACKET and uniform(stream) < 0.6:
            step = bracket_exponent(stream) - gene.value
        gene.value, gene.state = round(2 * (gene.value + step)) / 2, FIXED
    elif move == ROUND:
        parts, rounded = 1 + below(stream, 2), False
        top = gene.parent if uniform(stream) < 0.5 else 0
        for j in range(top + 1, top + genes[top].span):
            if genes[j].state == FREE and genes[j].op not in (TERM, LEVEL):
                genes[j].value, genes[j].state = round(parts * genes[j].value) / parts, FIXED
                rounded = True
        return rounded
    elif move == RENAME:
        if gene.op != nodes.VAR:
            return False
        gene.column = draw(stream, samplers.columns)
    elif move == WRAP:
        values = work[VALUE, i]
        if uniform(stream) < 0.5:  # It goes inside the exponent.
            values = site.rows[INPUTS + gene.column] if gene.op == nodes.VAR else work[BASE, i]
            inner = enclose(genes, i, gene.value)
        else:
            inner = enclose(genes, i, 1.0)
        shape(genes, genes[inner].parent, draw(stream, samplers.shapes), values, stream)
    else:
        op, intercept = draw(stream, samplers.shapes), intercept_of(genes, i)
        if gene.op == nodes.VAR or op == gene.op:
            return False
        if intercept and uniform(stream) < 0.6 and children(genes, i) > 1:
            genes[intercept].op = GONE
        if uniform(stream) < 0.4 and not is_choice(op):
            gene.op, gene.value = op, bracket_exponent(stream) if op == BRACKET else gene.value
            return True
        # Its terms become one, which gets a shape afresh.
        values = work[COLUMN, 1]
        fill(values, 0.0)
        for term in range(i + 1, i + gene.span):
            if is_child(genes, term, i):
                accumulate(values, work[VALUE, term], 1.0)
        inner = add(genes, i, TERM, 1.0, 0)
        adopt_children(genes, add(genes, inner, BRACKET, 1.0, 0), i)
        genes[inner].parent, gene.value = i, 1.0
        shape(genes, i, op, values, stream)
    return True


@kernel
def _drop_small_term(genes: Genes, site: Site) -> bool:
    """Of a few terms, the one that is the smallest part of its sum goes."""
    forward(genes, site.rows, site.work, False, False)
    chosen, least = 0, math.inf
    for _ in range(5):
        term = pick(site.stream, genes, A_TERM)
        total = genes[term].parent
        layer = BASE if genes[total].op == BRACKET or is_choice(genes[total].op) else INNER
        share = magnitude(site.work[VALUE, term]) / magnitude(site.work[layer, total])
        if share < least:
            chosen, least = term, share
    genes[chosen].op = GONE if chosen else BRACKET
    return chosen > 0


@kernel
def edit(genes: Genes, move: int, samplers: Samplers, inputs: Inputs, site: Site) -> bool:
    """Change the genes in place. False if the move does not apply."""
    if move == DROP_TERM and uniform(site.stream) < 0.6:
        return _drop_small_term(genes, site)
    if move in (DROP_TERM, RELAX) or move >= LEVELS:
        return _regroup(genes, move, samplers, inputs, site.stream)
    factor, work = pick(site.stream, genes, AN_INNER_SUM if move == SWAP else A_FACTOR), site.work
    if move == DROP_FACTOR:
        factor = 1 + below(site.stream, genes[0].span - 1)
        factor = genes[factor].parent if genes[factor].op == LEVEL else factor
    if not factor or genes[factor].op == TERM:
        return False
    forward(genes, site.rows, work, False, False)
    before = work[COLUMN, 0]
    scale(before, work[VALUE, genes[factor].parent], 1.0)
    genes[genes[factor].parent].mark = _CHANGED
    if not (_change(genes, factor, move, samplers, site) and arrange(genes, site.pieces[2])):
        return False
    term = marked(genes, _CHANGED)
    forward(genes, site.rows, work, False, False)
    after = work[VALUE, term]
    genes[term].value *= math.copysign(magnitude(before) / magnitude(after), dot(before, after))
    genes[term].mark = 0
    return True
