"""Write genes as the tree that a person reads, in the table's own units.

Genes may be fitted to inputs that are divided by a ``scale``. Only the weights then differ.
"""

import math
from typing import Any

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import MOST_NODES, Tree, put
from mlpie.formula.operators import Array
from mlpie.regression.fitting.genes import (
    BRACKET,
    CATEGORY,
    FREE,
    LEVEL,
    REDUNDANT,
    TERM,
    WIDTH,
    Genes,
    add,
    arrange,
    child,
    children,
    clone,
    intercept_of,
    is_child,
    is_choice,
    is_sum,
    multiply_children,
    shift,
)

Inputs = Any  # An array of INPUT: one for each input, and then one for the target.
INPUT = np.dtype(
    [
        ("scale", "f8"),
        ("dimension", "f8"),  # Adds up as dimensions multiply, and is 0 for a pure number.
        ("multiple", "f8"),  # The logarithm of its unit in SI units.
        ("inflation", "f8"),  # How many rows are worth one independent row, as to its effect.
        ("low", "f8"),  # The range to expect, in the table's units.
        ("high", "f8"),
        ("least", "f8"),  # A far wider range, as far as the input can be imagined to go.
        ("most", "f8"),
        ("distinct", "i8"),  # How many values it has.
        ("weight", "f8"),  # Of a kept term: its weight if that is fixed, and otherwise NaN.
        ("levels", "i2"),  # Of a category.
        ("positive", "?"),
        ("negative", "?"),  # Whether it is below zero on some row.
        ("binary", "?"),
        ("affine", "?"),  # Whether its zero is a convention, as in °C or a date.
        ("kept", "?"),  # Whether it is a term that every model has.
    ],
    align=True,
)
TREE_WIDTH = MOST_NODES + 1 + WIDTH  # The nodes, and then the values of categories' levels.

# For a sum, the scale and unit of its terms. For a term, what turns its weight into the table's
# units, and the unit of that weight.
SCALE, DIMENSION, MULTIPLE, UNITS = range(4)


@kernel
def survey(genes: Genes, inputs: Inputs, units: Array) -> None:
    """Fill ``units`` (WIDTH, UNITS) for the sums and terms of arranged genes."""
    count = genes[0].span
    for i in range(count):
        units[i, SCALE], units[i, DIMENSION], units[i, MULTIPLE] = 1.0, 0.0, 0.0
    for i in range(count - 1, -1, -1):
        gene, own, above = genes[i], units[i], units[genes[i].parent]
        if gene.op == nodes.VAR or not i:
            source = inputs[gene.column if i else len(inputs) - 1]
            own[SCALE], own[DIMENSION] = source.scale, source.dimension
            own[MULTIPLE] = source.multiple
        if gene.op == TERM:
            if gene.state == REDUNDANT and not child(genes, i, CATEGORY):
                for part in range(UNITS):
                    above[part] = own[part]
        elif i and not (gene.op >= 0 and nodes.FUNCTION[gene.op]):
            above[SCALE] *= own[SCALE] ** gene.value if gene.op != LEVEL else 1.0
            above[DIMENSION] += own[DIMENSION] * gene.value
            above[MULTIPLE] += own[MULTIPLE] * gene.value
    for i in range(count):
        if genes[i].op == TERM:
            own, above = units[i], units[genes[i].parent]
            own[SCALE] = above[SCALE] / own[SCALE]
            own[DIMENSION] = above[DIMENSION] - own[DIMENSION]
            own[MULTIPLE] = above[MULTIPLE] - own[MULTIPLE]


@kernel
def _convert(out: Genes, genes: Genes, units: Array) -> None:
    """Copy the genes with their weights in the table's units, and √x · √y as √(x · y)."""
    clone(out, genes)
    count = genes[0].span
    for i in range(count):
        if genes[i].op == nodes.LOG and units[i, SCALE] != 1:
            term = genes[genes[i].parent]
            shift(out, intercept_of(genes, term.parent), -term.value * math.log(units[i, SCALE]))
    for i in range(count):
        if genes[i].op != TERM:
            continue
        weight, table = out[i].value * units[i, SCALE], child(genes, i, CATEGORY)
        if table:
            multiply_children(out, table, weight)
        one = genes[i].state != FREE and abs(abs(weight) - 1) < 1e-9
        out[i].value = 1.0 if table else math.copysign(1.0, weight) if one else weight
        roots, sign = 0, -1.0
        for j in range(i + 1, i + genes[i].span):
            if is_child(genes, j, i) and abs(genes[j].value) == 0.5:
                roots, sign = roots + 1, max(sign, 2 * genes[j].value)
        if roots > 1:
            inner = add(out, add(out, i, BRACKET, sign / 2, 0), TERM, 1.0, 0)
            for j in range(i + 1, i + genes[i].span):
                if is_child(genes, j, i) and abs(genes[j].value) == 0.5:
                    out[j].parent, out[j].value = inner, 2 * sign * genes[j].value


@kernel
def _raising(genes: Genes, i: int, operators: int) -> int:
    """The operator that writes factor i's exponent; MUL to repeat a variable; -1 for none."""
    size = abs(genes[i].value)
    if size == 1:
        return -1
    op = nodes.SQUARE if size == 2 else nodes.CUBE if size == 3 else nodes.POW
    op = nodes.SQRT if size == 0.5 else op
    if operators >> op & 1:
        return op
    repeats = genes[i].op == nodes.VAR and size in (2.0, 3.0, 4.0)
    return nodes.MUL if repeats and not operators >> nodes.POW & 1 else nodes.POW


@kernel
def _put_number(tree: Tree, at: int, value: float, state: int) -> int:
    """A constant's ``column`` is 1 unless it is fitted."""
    put(tree, at, nodes.CONST, value)
    tree[at].column = state != FREE
    return at + 1


@kernel
def _divisors(genes: Genes, term: int) -> int:
    count = 0
    for i in range(term + 1, term + genes[term].span):
        count += genes[i].parent == term and genes[i].value < 0
    return count


@kernel
def _put_term(tree: Tree, at: int, genes: Genes, i: int) -> int:
    gene, below = genes[i], _divisors(genes, i)
    signed = i == gene.parent + 1 or is_choice(genes[gene.parent].op)
    weight, above = gene.value if signed else abs(gene.value), children(genes, i) - below
    shown = weight != 1 or not above
    if below:
        at = put(tree, at, nodes.DIV, 0.0)
    for _ in range(above + shown - 1):
        at = put(tree, at, nodes.MUL, 0.0)
    return _put_number(tree, at, weight, gene.state) if shown else at


@kernel
def _put_factor(tree: Tree, at: int, genes: Genes, i: int, operators: int) -> int:
    gene, raising = genes[i], _raising(genes, i, operators)
    first = gene.value < 0
    for j in range(gene.parent + 1, i):
        first &= genes[j].parent != gene.parent or genes[j].value >= 0
    repeats = int(abs(gene.value)) if raising == nodes.MUL else 1
    for _ in range((_divisors(genes, gene.parent) - 1 if first else 0) + repeats - 1):
        at = put(tree, at, nodes.MUL, 0.0)
    if raising >= 0 and repeats == 1:
        at = put(tree, at, raising, 0.0)
    if not is_sum(gene.op):
        for _ in range(repeats):
            at = put(tree, at, nodes.VAR, MOST_NODES + 1.0 + i if gene.op == CATEGORY else 0.0)
            tree[at - 1].column = gene.column
        return at
    if gene.op != BRACKET:
        at = put(tree, at, gene.op, 0.0)
    for j in range(i + gene.span - 1, i + 1, -1):
        if genes[j].parent == i and not is_choice(gene.op):
            at = put(tree, at, nodes.SUB if genes[j].value < 0 else nodes.ADD, 0.0)
    return at


@kernel
def write(tree: Tree, genes: Genes, units: Array, operators: int, spares: Genes) -> bool:
    """After ``survey``, write the tree with the set ``operators``. False if it is too large.

    A category is a variable whose ``value`` is the place in ``tree`` of its levels' values.
    ``spares`` are two scratch arrays of genes.
    """
    real, at = spares[0], 0
    _convert(real, genes, units)
    if not arrange(real, spares[1]):
        return False
    for i in range(real[0].span):
        gene = real[i]
        if gene.op == LEVEL:
            continue
        if gene.op == TERM:
            at = _put_term(tree, at, real, i)
        else:
            at = _put_factor(tree, at, real, i, operators)
        j = i if gene.span == 1 or gene.op == CATEGORY else 0
        while j and j + real[j].span == i + gene.span:  # An exponent follows its base.
            if real[j].op != TERM and _raising(real, j, operators) == nodes.POW:
                at = _put_number(tree, at, abs(real[j].value), real[j].state)
            j = real[j].parent
        if at > MOST_NODES:
            return False
    for i in range(real[0].span):
        if real[i].op == LEVEL:
            put(tree, MOST_NODES + i, nodes.CONST, real[i].value)
    nodes.measure(tree, at)
    return at > 0
