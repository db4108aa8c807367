"""What a formula's form takes to state, and how far it is from what an analyst would write."""

from typing import NamedTuple

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.regression.fitting.genes import (
    BRACKET,
    CATEGORY,
    FREE,
    LEVEL,
    PINNED,
    TERM,
    Genes,
    children,
    is_choice,
    is_sum,
)
from mlpie.regression.fitting.writing import Inputs

PERIODIC = nodes.by_opcode(lambda operator: operator.periodic)

_AS_LOG = 0.22  # In a sum, so small a power is a logarithm in disguise.


class Lengths(NamedTuple):
    """What it takes to state each part of a formula, in nats. ``lengths.py`` has the values."""

    number: float  # A fitted one, beside what its precision takes.
    level: float  # A category's number.
    dimensional: float  # More for a weight that needs a unit, where units are declared.
    term: float
    variable: float
    repeat: float  # More for a variable that an earlier term of the whole has used,
    interaction: float  # and for one that is not the first in its term of the whole.
    in_product: float  # The share of that, and of its exponent, if the whole is one product.
    power: float  # A square. Other exponents take multiples of this.
    inner: float  # More for an exponent inside a bracket or a function,
    outer: float  # and for one on it, but for the square or the reciprocal of a bracket.
    bracket: float
    saturation: float  # In place of that and its exponent, in x / (x + c) and a logistic curve.
    function: float
    periodic: float
    nesting: float  # For each bracket or function around another.
    pole: float
    sign: float  # If the target keeps its sign, and the formula loses it beyond the rows.
    # The parts of ``oddness``:
    curve: float  # A square, a root or a reciprocal. Other exponents take twice as much.
    pair: float  # A second column in a part. Each further one takes as much more.
    reuse: float  # A column, for each earlier part that has it.
    spread: float  # Each term of a plain bracket beyond two. A second bracket takes twice that.
    shape: float  # A bracket or a function, but for a saturation,
    unusual: float  # and more unless it is a logarithm, a parabola, a hinge or a decay.
    buried: float  # An exponent, a category or a further column inside one,
    nested: float  # and another bracket or function.
    tangle: float  # The oddness at which that of one part counts double.
    odd_law: float  # The share of it all that a law pays.
    # For a rule of thumb only:
    most_rows: float  # It is judged as on at most so many rows, as more would buy any ornament.
    overshoot: float  # The weight of predictions beyond the target's range, beside the errors.
    leverage: float  # For a row that sets a number all by itself.
    wave: float  # The share of its loss that it pays for a sine or a cosine.


@kernel
def _is_product(genes: Genes) -> bool:
    return genes[1].span == genes[0].span - 1


@kernel
def _saturates(genes: Genes, i: int) -> bool:
    """Whether bracket i is the divisor of x / (x + c), or of the logistic 1 / (exp(u) + c)."""
    gene, inner = genes[i], i + 2 + (genes[i + 1].span == 1)
    if gene.op != BRACKET or gene.value != -1 or gene.span < 4:
        return False
    if genes[inner].span != gene.span - 3:
        return False
    constant = i + 1 if inner == i + 3 else i + gene.span - 1
    found = genes[inner].op == nodes.EXP
    for j in range(gene.parent + 1, gene.parent + genes[gene.parent].span):
        same = genes[j].key == genes[inner].key and genes[j].value == genes[inner].value
        found |= same and genes[j].parent == gene.parent
    return found and genes[constant].value * genes[inner - 1].value > 0


@kernel
def exponent_length(exponent: float, lengths: Lengths) -> float:
    """For a whole number or a simple fraction."""
    size = abs(exponent)
    parts = 0.0 if size == 1 else 1.0 if size == 2 else 1.25 if size == 0.5 else 0.7 * size
    if size % 1 and size != 0.5:
        parts += 1.5 if 2 * size % 1 == 0 else 3.0
    return lengths.power * (parts + 0.5 * (exponent < 0))


@kernel
def gene_length(genes: Genes, i: int, lengths: Lengths) -> float:
    gene = genes[i]
    length = lengths.number * (gene.state == FREE)
    if gene.op == LEVEL:
        return lengths.level
    if gene.op == TERM:
        # a + b · log(x) is the usual way to write b · log(c · x).
        inside = gene.state == FREE and genes[gene.parent].op == nodes.LOG
        return length + lengths.term * ((gene.span > 1) + inside + (gene.state == PINNED) / 2)
    if gene.state == FREE:
        raised = lengths.power * (2 + 0.7 * abs(gene.value))
    else:
        raised = exponent_length(gene.value, lengths)
    length += raised
    if not is_sum(gene.op):
        first, term = i, i
        for j in range(i - 1, 0, -1):
            first = j if genes[j].op == gene.op and genes[j].column == gene.column else first
        while genes[term].parent:
            term = genes[term].parent
        if term < first < i:  # As in x / (x + 2).
            return length + lengths.term
        odd = gene.depth > 2 and gene.value != 1 and gene.value != 2
        length += lengths.variable + lengths.repeat * (first < i) + lengths.inner * odd
        joined = lengths.interaction
        for j in range(i - 1, term, -1):
            if genes[j].op in (nodes.VAR, CATEGORY):
                spared = (joined + raised * (genes[j].op == nodes.VAR)) * _is_product(genes)
                return length + joined - (1 - lengths.in_product) * spared
        return length
    if gene.op == BRACKET and children(genes, i) < 2:
        return length
    if gene.state != FREE and _saturates(genes, i):
        return lengths.saturation + lengths.nesting * (gene.depth // 2 - 1)
    plain = gene.value == 1 or (gene.op == BRACKET and (gene.value == -1 or gene.value == 2))
    length += lengths.outer * (not plain)
    length += lengths.nesting * (gene.depth // 2 - 1)
    if gene.op == BRACKET:
        return length + lengths.bracket
    if PERIODIC[gene.op]:
        return length + lengths.periodic
    return length + lengths.function * (1.0 if gene.op == nodes.LOG else 1.4)


@kernel
def inflation(genes: Genes, inputs: Inputs) -> float:
    """By how much a form's length counts more, as dependent rows say less about its inputs."""
    total, used = 0.0, 0
    for i in range(1, genes[0].span):
        if genes[i].op in (nodes.VAR, CATEGORY):
            total, used = total + inputs[genes[i].column].inflation, used + 1
    return total / used if used else 1.0


@kernel
def form_length(genes: Genes, inputs: Inputs, lengths: Lengths) -> float:
    """In nats, without its ``oddness``."""
    length, raised = 0.0, inflation(genes, inputs)
    for i in range(1, genes[0].span):
        length += gene_length(genes, i, lengths) * raised
        # Leaving one row out charges a nat for a number, where its whole group should be left out.
        length += (raised - 1) * (genes[i].state == FREE)
    return length


@kernel
def _odd_shape(genes: Genes, i: int, lengths: Lengths) -> float:
    gene, terms, minus, echoes = genes[i], 0, 0, 0
    for j in range(i + 1, i + gene.span):
        terms += genes[j].parent == i
        minus += genes[j].parent == i and genes[j].value < 0
        for k in range(gene.parent + 1, gene.parent + genes[gene.parent].span):
            beside = genes[k].parent == gene.parent and genes[k].op == nodes.VAR
            if beside and genes[k].key == genes[j].key:  # As in x · log(x).
                echoes = max(echoes, 1 + (genes[k].value != 1))
    if _saturates(genes, i):
        return 0.0
    times = 1.0 * (gene.value != 1)
    if gene.op == BRACKET:
        # A difference that divides has a pole somewhere.
        times = 0.0 if gene.value == 2 else 2.0 if gene.value < 0 < minus < terms else times
        echoes -= echoes > 0 and gene.value == 1  # x · (x + c) is a parabola.
    elif gene.op == nodes.LOG:
        times += terms > 1 or genes[i + 1].state == FREE
    elif gene.op == nodes.EXP:
        times, echoes = times + 0.5 * (minus < terms), echoes // 2  # A decay is safe.
    elif not is_choice(gene.op):
        times += 0.5 + PERIODIC[gene.op]
    return lengths.shape + lengths.unusual * (times + (echoes > 0))


@kernel
def oddness(genes: Genes, lengths: Lengths) -> float:
    """In nats. It is 0 for a sum of weighted columns and categories.

    A reader explains a formula part by part: each term of a sum or, if the whole is one product,
    each factor and each term of its plain brackets and exponentials. So what is odd counts the
    more, the more of it there is in one part.
    """
    product, total, part, numbers = _is_product(genes), 0.0, 0.0, 0
    brackets = 0  # Plain ones, in this term of the whole.
    term = start = 1  # Where the whole's term begins, and the part.
    shut = end = 0  # The outermost shape that a gene is inside.
    for i in range(1, genes[0].span):
        gene, inside = genes[i], i < end
        term, brackets = (i, 0) if gene.depth == 1 else (term, brackets)
        if gene.depth == 1 or (product and not inside and gene.depth < 4):
            total, part, start = total + part * (1 + part / lengths.tangle), 0.0, i
        if gene.op == nodes.VAR or gene.op == CATEGORY:
            others = buried = 0
            for j in range(1, i):
                used, same = genes[j].op in (nodes.VAR, CATEGORY), genes[j].column == gene.column
                total += lengths.reuse * (used and same and j < (term if inside else start))
                part += lengths.buried * (same and genes[j].op == gene.op == CATEGORY and j > term)
                others += used and not same and j > start
                buried += used and not same and inside and j > shut
            curved = gene.value != 1
            part += lengths.pair * others
            if inside:
                part += lengths.buried * (curved + (buried > 0) + (gene.op == CATEGORY))
            elif curved and genes[genes[gene.parent].parent].op == nodes.EXP:
                part += lengths.buried
            elif curved:
                share = lengths.in_product if product and numbers else 1.0
                usual = abs(gene.value) == 0.5 or gene.value in (-1.0, 2.0)
                part += lengths.curve * share * (2 - usual)
                part += lengths.unusual * (abs(gene.value) < _AS_LOG and not product)
            numbers += gene.op == nodes.VAR
        elif is_sum(gene.op) and (gene.op != BRACKET or children(genes, i) > 1):
            above = genes[gene.parent].parent
            part += _odd_shape(genes, i, lengths)
            if inside and not _saturates(genes, above):
                part += lengths.nested
            plain = gene.op == BRACKET or (product and gene.op == nodes.EXP)
            if not (inside or (plain and gene.depth == 2 and gene.value == 1)):
                shut, end = i, i + gene.span
            elif not inside and gene.op == BRACKET:
                # Each of its terms interacts with all that it is multiplied by.
                total += lengths.spread * (max(children(genes, i) - 2, 0) + 2 * brackets)
                brackets += 1
    return total + part * (1 + part / lengths.tangle)
