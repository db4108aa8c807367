"""A formula as a sum of weighted products of powers, in an array of genes.

Gene 0 is the whole sum. A sum's children are *terms*, whose ``value`` is their weight. A term's
children are *factors*, whose ``value`` is their exponent. A factor is a variable, a category with
a gene for each level, a bracket around another sum, or an operator applied to such a sum; max and
min choose between their two terms. As every term has a weight, and a weight can have any unit,
such a formula is sound whatever the units of its variables.

To change a formula, ``add`` genes, give them another ``parent`` or mark them ``GONE``. Then
``arrange`` restores the prefix order, in which ``span`` counts the genes of a subtree.
"""

from typing import Any

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel

Genes = Any  # An array of GENE. Compiled code reads the fields as attributes.
GENE = np.dtype(
    [
        ("op", "i8"),  # One of the kinds below, nodes.VAR, or an operator of ``nodes``.
        ("parent", "i8"),  # Narrower fields would make numba compile each callee again.
        ("span", "i2"),
        ("place", "i2"),  # For the routine at work: a new place, or a column of the Jacobian.
        ("state", "i1"),
        ("mark", "i1"),  # Lets a caller find the gene again after ``arrange``.
        ("depth", "i1"),
        ("moving", "?"),  # Whether it, or a gene below it, is fitted.
        ("column", "i8"),  # The input, or a level's code.
        ("key", "i8"),  # Equal for subtrees that differ only in ``value`` and fitted numbers.
        ("value", "f8"),
        ("start", "f8"),  # The value before the present step of fitting.
        ("unit", "f8"),  # The change of value that moves the residuals by a length of 1.
        ("error", "f8"),  # The standard error of a fitted value; while fitting, a factor's centre.
    ],
    align=True,
)
WIDTH = 128

TERM, BRACKET, CATEGORY, LEVEL, GONE = range(-1, -6, -1)
# A value is fitted, given, or ±1 because another number makes up for it, or because the data say
# that it is ±1 in the table's own units.
FREE, FIXED, REDUNDANT, PINNED = range(4)

_MASK = 2**31 - 1


@kernel
def add(genes: Genes, parent: int, op: int, value: float, column: int) -> int:
    """Append a gene and return its place. Weights and levels start free, and exponents fixed."""
    i = min(genes[0].span, WIDTH - 1)  # A full array makes ``arrange`` fail.
    genes[0].span = i + 1
    gene = genes[i]
    gene.op, gene.parent, gene.value, gene.column = op, parent, value, column
    gene.state, gene.mark, gene.span = FREE if op in (TERM, LEVEL) else FIXED, 0, 1
    return i


@kernel
def begin(genes: Genes) -> None:
    """Make it an empty sum."""
    genes[0].span = 0
    add(genes, 0, BRACKET, 1.0, 0)


@kernel
def clone(out: Genes, genes: Genes) -> None:
    for i in range(genes[0].span):
        out[i] = genes[i]


@kernel
def attach(genes: Genes, parent: int, donor: Genes, i: int) -> int:
    """Append a copy of the donor's subtree at i, which must be arranged. Return its place."""
    first = genes[0].span
    if first + donor[i].span >= WIDTH:
        while genes[0].span < WIDTH:
            add(genes, 0, GONE, 0.0, 0)
        return WIDTH - 1
    for offset in range(donor[i].span):
        genes[first + offset] = donor[i + offset]
        genes[first + offset].parent += first - i
        genes[first + offset].mark = 0
    genes[0].span += donor[i].span
    genes[first].parent = parent
    return first


@kernel
def is_child(genes: Genes, i: int, parent: int) -> bool:
    return i > 0 and genes[i].parent == parent and genes[i].op != GONE


@kernel
def children(genes: Genes, parent: int) -> int:
    count = 0
    for i in range(genes[0].span):
        count += is_child(genes, i, parent)
    return count


@kernel
def child(genes: Genes, parent: int, op: int) -> int:
    """The first child with this ``op``, or 0."""
    for i in range(genes[0].span):
        if genes[i].op == op and is_child(genes, i, parent):
            return i
    return 0


@kernel
def marked(genes: Genes, mark: int) -> int:
    """The first gene with this mark, or -1."""
    for i in range(genes[0].span):
        if genes[i].mark == mark:
            return i
    return -1


@kernel
def is_sum(op: int) -> bool:
    """Whether a gene of this kind has terms."""
    return op == BRACKET or 0 <= op < nodes.VAR


@kernel
def is_choice(op: int) -> bool:
    return op in (nodes.MAX, nodes.MIN)


@kernel
def is_alone(genes: Genes, i: int) -> bool:
    """Whether factor i is all that its term holds, and has no exponent."""
    plain = genes[i].value == 1 and genes[i].state != FREE
    return plain and children(genes, genes[i].parent) == 1


@kernel
def intercept_of(genes: Genes, total: int) -> int:
    """The term of a sum that is a constant or, failing that, a lone category; else 0."""
    found = 0
    for i in range(genes[0].span):
        if is_child(genes, i, total):
            factors = children(genes, i)
            if not factors:
                return i
            if factors == 1 and not found and child(genes, i, CATEGORY):
                found = i
    return found


@kernel
def shift(genes: Genes, term: int, amount: float) -> None:
    """Add to a term that ``intercept_of`` gave."""
    table = child(genes, term, CATEGORY)
    if not table:
        genes[term].value += amount
    for i in range(genes[0].span if table else 0):
        if is_child(genes, i, table):
            genes[i].value += amount / genes[term].value


@kernel
def multiply_children(genes: Genes, parent: int, factor: float) -> None:
    for i in range(genes[0].span):
        if is_child(genes, i, parent):
            genes[i].value *= factor


@kernel
def adopt_children(genes: Genes, new: int, old: int) -> None:
    for i in range(genes[0].span):
        if i != new and is_child(genes, i, old):
            genes[i].parent = new


@kernel
def _mixed(key: int, number: float) -> int:
    key = (key * 48271 + int(number * 4096 % 1e9) + 12345) & _MASK
    return (key ^ key >> 13) * 69621 & _MASK


@kernel
def _rank(genes: Genes, i: int) -> int:
    """Siblings are read in this order: plus before minus, above the line before below it."""
    gene = genes[i]
    if gene.op == LEVEL:
        return gene.column
    group = 2 * (gene.value < 0) + 1
    if gene.op == TERM and gene.span == 1:
        group = 4 if gene.value < 0 else 2 if gene.parent else 0
    length = 0 if gene.op == CATEGORY else gene.span
    return ((group << 8 | length) << 20 | gene.column) << 31 | gene.key


@kernel
def arrange(genes: Genes, spare: Genes) -> bool:
    """Put the genes that are left into prefix order. False if there were too many."""
    done = arrange_into(spare, genes)
    if done:
        clone(genes, spare)
    return done


@kernel
def arrange_into(out: Genes, genes: Genes) -> bool:
    """As ``arrange``, but each of the ``genes`` stays where it is, and notes its new ``place``."""
    count, deepest = genes[0].span, 0
    if count >= WIDTH:
        return False
    for i in range(count):
        gene, above, depth = genes[i], i, 0
        while above and genes[above].op != GONE:
            above, depth = genes[above].parent, depth + 1
        gene.depth, gene.span, gene.key = -1 if above else depth, 1, 0
        gene.moving = gene.state == FREE
        if gene.op == TERM or is_sum(gene.op):
            gene.column = 2**20 - 1  # It becomes the first input that is used below.
        deepest = max(deepest, gene.depth)
    for depth in range(deepest, 0, -1):
        for i in range(count):
            gene, parent = genes[i], genes[genes[i].parent]
            if gene.depth == depth:
                gene.key = _mixed(_mixed(gene.key & _MASK, gene.op), gene.column)
                parent.key += _mixed(gene.key, 0.123 if gene.state == FREE else gene.value)
                parent.span += gene.span
                parent.moving |= gene.moving
                if gene.op != LEVEL:
                    parent.column = min(parent.column, gene.column)
    genes[0].place = 0
    out[0] = genes[0]
    for depth in range(1, deepest + 1):
        for i in range(count):
            if genes[i].depth == depth:
                parent, rank = genes[i].parent, _rank(genes, i)
                place = genes[parent].place + 1
                for j in range(1, count):
                    if genes[j].parent == parent and genes[j].depth == depth and j != i:
                        other = _rank(genes, j)
                        place += genes[j].span * (other < rank or (other == rank and j < i))
                genes[i].place = place
                out[place] = genes[i]
                out[place].parent = genes[parent].place
    return True
