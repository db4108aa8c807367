"""Variation that keeps little of the parent but what it has learnt about the variables.

A search for a law soon has a good approximation, from which no small step leads to the law. But
the approximation shows which powers multiply the whole, and which products matter inside it.
"""

import math

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.vectors import dot, magnitude, scale
from mlpie.regression.fitting.evaluation import COLUMN, VALUE, forward
from mlpie.regression.fitting.genes import (
    BRACKET,
    FIXED,
    FREE,
    GONE,
    TERM,
    Genes,
    add,
    arrange,
    attach,
    is_child,
    is_sum,
    marked,
)
from mlpie.regression.fitting.writing import Inputs
from mlpie.regression.methods.memetic.chance import AN_INNER_SUM, Samplers, draw, pick, uniform
from mlpie.regression.methods.memetic.edits import HOIST, RESHAPE
from mlpie.regression.methods.memetic.grafts import Site, add_variables
from mlpie.regression.methods.memetic.shapes import bracket_exponent, shape

_TERM, _SHAPED = 2, 3  # Marks.


@kernel
def _largest_term(genes: Genes, site: Site) -> int:
    """Of the whole sum, and as a rule; its intercept only if there is no other."""
    chosen, most = 1, 0.0
    for i in range(genes[0].span):
        if is_child(genes, i, 0) and genes[i].span > 1:
            size = magnitude(site.work[VALUE, i]) * uniform(site.stream) ** 2
            chosen, most = (i, size) if size > most else (chosen, most)
    return chosen


@kernel
def _strip(genes: Genes, term: int, move: int, inputs: Inputs, site: Site) -> None:
    """Leave the term little but its variables, with whole exponents or as a power law."""
    stream, count = site.stream, genes[0].span
    alone, freed = uniform(stream) < 0.75, uniform(stream) < (0.6 if move == RESHAPE else 0.35)
    for i in range(1, count):
        gene = genes[i]
        inner = gene.parent == term and is_sum(gene.op) and uniform(stream) < 0.75
        if inner or (gene.parent == 0 and i != term and alone):
            gene.op = GONE
        elif gene.op == nodes.VAR:
            if gene.parent == term:
                gene.value, gene.state = np.rint(2 * gene.value) / 2, FIXED
            if freed and inputs[gene.column].positive:
                genes[add(genes, term, nodes.VAR, 1e-3, gene.column)].state = FREE


@kernel
def rebuild(
    genes: Genes, move: int, parent: Genes, samplers: Samplers, inputs: Inputs, site: Site
) -> bool:
    """Strip the genes, which are a copy of ``parent``. False if the move does not apply.

    RESHAPE then multiplies them by a new function, and HOIST by an inner part of the parent.
    """
    stream, work = site.stream, site.work
    inner = pick(stream, parent, AN_INNER_SUM)
    if not len(samplers.columns) or (move == HOIST and not inner):
        return False
    forward(genes, site.rows, work, False, False)
    term, before = _largest_term(genes, site), work[COLUMN, 0]
    scale(before, work[VALUE, 0], 1.0)
    _strip(genes, term, move, inputs, site)
    genes[term].mark = _TERM
    if move == HOIST:
        factor = genes[attach(genes, term, parent, inner)]
        if factor.op == BRACKET:
            factor.value = bracket_exponent(stream)
            factor.state = FREE if uniform(stream) < 0.3 else FIXED
    elif move == RESHAPE:
        bracket = add(genes, term, BRACKET, 1.0, 0)
        genes[bracket].mark = _SHAPED
        add_variables(genes, add(genes, bracket, TERM, 1.0, 0), parent, 0.8, samplers, stream)
    for last in range(move != RESHAPE, 2):
        if not arrange(genes, site.pieces[2]):
            return False
        forward(genes, site.rows, work, False, False)
        if not last:
            bracket = marked(genes, _SHAPED)
            genes[bracket].mark = 0
            shape(genes, bracket, draw(stream, samplers.shapes), work[VALUE, bracket], stream)
    term = marked(genes, _TERM)
    after = work[VALUE, term]
    if genes[term].span == genes[0].span - 1:
        genes[term].value *= math.copysign(magnitude(before) / magnitude(after), dot(before, after))
    genes[term].mark = 0
    return True
