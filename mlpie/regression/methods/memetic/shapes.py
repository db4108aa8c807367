"""Give a sum a shape: an operator or an exponent, with numbers that suit the sum's values."""

import math

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.vectors import extremes
from mlpie.formula.operators import Array
from mlpie.regression.fitting.form import PERIODIC
from mlpie.regression.fitting.genes import (
    BRACKET,
    FIXED,
    GONE,
    TERM,
    Genes,
    add,
    attach,
    is_child,
    is_choice,
    multiply_children,
)
from mlpie.regression.methods.memetic.chance import (
    A_TERM,
    Stream,
    below,
    pick,
    sign,
    stretch,
    uniform,
)

_BRACKET_EXPONENTS = (1.0, 1.0, 2.0, 2.0, -1.0, -1.0, -1.0, 0.5, -0.5, -2.0)


@kernel
def bracket_exponent(stream: Stream) -> float:
    return _BRACKET_EXPONENTS[below(stream, len(_BRACKET_EXPONENTS))]


@kernel
def enclose(genes: Genes, factor: int, exponent: float) -> int:
    """Put a factor into a bracket with that exponent, which changes no value. Return the term."""
    term = add(genes, add(genes, genes[factor].parent, BRACKET, exponent, 0), TERM, 1.0, 0)
    genes[factor].parent = term
    genes[factor].value /= exponent
    return term


@kernel
def _saturate(genes: Genes, i: int, stream: Stream) -> None:
    """Turn exp(u) into exp(u) − 1, or into 1 / (exp(u) ± 1)."""
    genes[i].value = -1.0 if uniform(stream) < 0.7 else 1.0
    bracket = genes[enclose(genes, i, genes[i].value)].parent
    add(genes, bracket, TERM, sign(stream) if genes[bracket].value < 0 else -1.0, 0)


@kernel
def borrow_product(genes: Genes, term: int, source: Genes, stream: Stream) -> None:
    """Give a term a power of what ``source`` seems to depend on as one quantity.

    That is one of its inner terms, or the ratio of two terms of a sum, with rounded exponents.
    """
    one = pick(stream, source, A_TERM)
    for _ in range(3):
        one = one if source[one].parent and source[one].span > 1 else pick(stream, source, A_TERM)
    other, outer = one, source[one].parent
    for i in range(source[0].span if not outer or uniform(stream) < 0.5 else 0):
        other = i if i != one and is_child(source, i, outer) and uniform(stream) < 0.7 else other
    first, whole = genes[0].span, uniform(stream) < 0.5
    for i in range(1, source[0].span):
        side = (source[i].parent == one) - (source[i].parent == other != one)
        if side and (source[i].op == nodes.VAR or (whole and source[i].op == BRACKET)):
            j = attach(genes, term, source, i)
            genes[j].value, genes[j].state = side * source[i].value, FIXED
            for k in range(first, j if source[i].op == nodes.VAR else 0):
                if is_child(genes, k, term) and genes[k].key == genes[j].key:
                    genes[k].value, genes[j].op = genes[k].value + genes[j].value, GONE
    largest = 0.0
    for i in range(first, genes[0].span):
        largest = max(largest, abs(genes[i].value) if is_child(genes, i, term) else 0.0)
    power = sign(stream) * (1 + (uniform(stream) < 0.4)) / largest
    for i in range(first, genes[0].span):
        if is_child(genes, i, term):
            genes[i].value = np.rint(genes[i].value * power)
            genes[i].op = genes[i].op if genes[i].value else GONE


@kernel
def shape(genes: Genes, i: int, op: int, values: Array, stream: Stream) -> None:
    """Turn bracket i, which has one term with these ``values``, into ``op``."""
    one, other = values[below(stream, len(values))], values[below(stream, len(values))]
    low, high = extremes(values)
    reach = abs(one - other) / 2 + (high - low) / 8
    genes[i].op, genes[i].state = op, FIXED
    offset = 0.0
    if op == BRACKET:
        genes[i].value = bracket_exponent(stream)
        if genes[i].value >= 1 and uniform(stream) < 0.7:
            offset = -(one + other) / 2
        elif uniform(stream) < 0.75:
            offset = reach * stretch(stream) - min(low, 0.0)
        else:
            multiply_children(genes, i, -1.0)
            offset = high + reach * stretch(stream)
    elif is_choice(op):
        offset = 0.9 * one + 0.1 * other
    elif op == nodes.LOG:
        if low <= 0 or uniform(stream) < 0.15:
            offset = reach * stretch(stream) / 2 - min(low, 0.0)
    elif op == nodes.ABS:
        offset = -(one + other) / 2
    else:
        rate = sign(stream) * stretch(stream) / (2 * reach)
        if PERIODIC[op]:
            turns = 5.0 if uniform(stream) < 0.3 else 1.8
            rate = math.exp(turns * uniform(stream)) * 1.8 / (high - low)
        multiply_children(genes, i, rate)
        if op == nodes.EXP and uniform(stream) < 0.45:
            multiply_children(genes, i, -1.0 if rate < 0 and uniform(stream) < 0.5 else 1.0)
            _saturate(genes, i, stream)
        elif PERIODIC[op] and uniform(stream) < 0.3:
            add(genes, genes[enclose(genes, i, 1.0)].parent, TERM, sign(stream), 0)
        elif op == nodes.EXP or uniform(stream) < 0.3:
            offset = -rate * one
    if offset or is_choice(op):
        add(genes, i, TERM, offset, 0)
