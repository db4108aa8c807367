"""Find the simplification of a fitted formula that its standard errors say will pay best."""

import math

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.vectors import magnitude
from mlpie.formula.operators import Array
from mlpie.regression.fitting.evaluation import VALUE
from mlpie.regression.fitting.form import Lengths, exponent_length, gene_length
from mlpie.regression.fitting.genes import (
    BRACKET,
    FIXED,
    FREE,
    GONE,
    LEVEL,
    PINNED,
    REDUNDANT,
    TERM,
    Genes,
    children,
    is_child,
    is_choice,
)
from mlpie.regression.fitting.writing import DIMENSION, MULTIPLE, SCALE

_DENOMINATORS = (1, 2, 3, 4)
_PINNED_WITHIN = 0.02  # The standard error at which the data can pin a weight to 1,
_AGREED_WITHIN = 0.3  # and at which they can where the units agree.


@kernel
def _part_length(genes: Genes, i: int, lengths: Lengths, number: float) -> float:
    length = 0.0
    for j in range(i, i + genes[i].span):
        length += gene_length(genes, j, lengths) + number * (genes[j].state == FREE)
    return length


@kernel
def _is_adrift(genes: Genes, term: int) -> bool:
    """Whether the term's weight in the table's units hangs on an exponent or a logarithm."""
    total = genes[term].parent
    for i in range(total + 1, total + genes[total].span):
        if genes[i].state == FREE and genes[i].op not in (TERM, LEVEL):
            return True
        if genes[i].op == nodes.LOG and genes[term].span == 1:
            return True
    return False


@kernel
def simplification(
    genes: Genes,
    units: Array,
    lengths: Lengths,
    evidence: float,
    number: float,
    by_data: bool,
    any_sums: bool,
    operators: int,
) -> tuple[int, float]:
    """The gene to change and its new value, or gene 0. Marked genes are passed over.

    A weight goes to 0, or to ±1 in the table's units: if the units agree, with ``any_sums``, or
    ``by_data`` that pin it there. An exponent goes to a whole number or a simple fraction. Each
    squared standard error of change costs ``evidence`` nats, and a number less saves ``number``.
    """
    chosen, target, most = 0, 0.0, 0.0
    for i in range(1, genes[0].span):
        gene = genes[i]
        if gene.state != FREE or gene.op == LEVEL or gene.mark:
            continue
        for option in range(2 if gene.op == TERM else 1 + len(_DENOMINATORS)):
            saved = gene_length(genes, i, lengths) + number
            if not option:
                value, saved = 0.0, _part_length(genes, i, lengths, number)
                last = children(genes, gene.parent) == 1 and not gene.parent
                if gene.op == TERM and (last or is_choice(genes[gene.parent].op)):
                    continue
            elif gene.op == TERM:
                value = math.copysign(1 / units[i, SCALE], gene.value)
                saved = lengths.number + number - lengths.term / 2
                agree = abs(units[i, DIMENSION]) + abs(units[i, MULTIPLE]) < 1e-9
                # An intercept or a phase of 1 is no plainer than any other.
                bracketed = gene.parent > 0 and genes[gene.parent].op == BRACKET
                agree &= (gene.span > 1 or bracketed) and gene.error < _AGREED_WITHIN * abs(value)
                pinned = by_data and gene.error < _PINNED_WITHIN * abs(value)
                if not (agree or any_sums or pinned) or _is_adrift(genes, i):
                    continue
                saved += lengths.dimensional * (not agree)
            else:
                parts = _DENOMINATORS[option - 1]
                value = round(gene.value * parts) / parts
                plain = abs(value) in (0.5, 1.0, 2.0, 3.0, 4.0)
                if not value or not (plain or operators >> nodes.POW & 1):
                    continue
                saved = lengths.number + number + lengths.power * (2 + 0.7 * abs(gene.value))
                saved -= exponent_length(value, lengths)
            profit = saved - evidence * ((gene.value - value) / gene.error) ** 2
            if profit > most:
                chosen, target, most = i, value, profit
    return chosen, target


@kernel
def simplify(genes: Genes, i: int, value: float, work: Array) -> None:
    """Make the change that ``simplification`` found. ``work`` holds the genes' values.

    If a weight in a bracket is uncertain since its term dwarfs the one that has none, that goes.
    """
    for j in range(genes[0].span if not value and genes[i].op == TERM else 0):
        if is_child(genes, j, genes[i].parent) and genes[j].state == REDUNDANT and genes[i].parent:
            i = j if magnitude(work[VALUE, j]) < 0.5 * magnitude(work[VALUE, i]) else i
    if not value:
        genes[i].op = GONE
    genes[i].value, genes[i].state = value, PINNED if genes[i].op == TERM else FIXED
