"""The value of each gene on all rows, and the derivative of the whole by it.

``rows`` holds the target, the weights and some noise, then each input, then the logarithm of each
input's magnitude. ``work`` has the shape (LAYERS, WIDTH, rows).
"""

import math

from mlpie.formula.compiled import functions, nodes
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.vectors import accumulate, dot, fill, multiply, scale
from mlpie.formula.operators import Array
from mlpie.regression.fitting.genes import CATEGORY, FREE, LEVEL, TERM, Genes, is_choice, is_sum

TARGET, WEIGHT, NOISE, INPUTS = range(4)
# A factor's VALUE is its BASE to its exponent, and the base of a function is that of its INNER sum.
# A term's INNER is each row's share of its effect. SLOPE is by a term, or by the terms of a sum.
VALUE, INNER, BASE, SLOPE, COLUMN, LAYERS = range(6)


@kernel
def first_log(rows: Array) -> int:
    return INPUTS + (len(rows) - INPUTS) // 2


@kernel
def raise_to(out: Array, base: Array, exponent: float) -> None:
    """u^p for a whole p, and otherwise |u|^p."""
    rows, size = len(out), abs(exponent)
    if 2 * size % 1 or size > 16:
        for row in range(rows):
            out[row] = abs(base[row]) ** exponent
        return
    if size % 1:
        for row in range(rows):
            out[row] = math.sqrt(abs(base[row]))
            out[row] *= math.copysign(1.0, base[row]) if int(size) % 2 else 1.0
    else:
        fill(out, 1.0)
    for _ in range(int(size)):
        for row in range(rows):
            out[row] *= base[row]
    for row in range(rows if exponent < 0 else 0):
        out[row] = 1 / out[row]


@kernel
def product(out: Array, genes: Genes, term: int, skipped: int, work: Array) -> None:
    """Multiply ``out`` by each factor of the term, but for the one at ``skipped``."""
    i = term + 1
    while i < term + genes[term].span:
        if i != skipped:
            factor = work[VALUE, i]
            for row in range(len(out)):
                out[row] *= factor[row]
        i += genes[i].span


@kernel
def _keep_level(genes: Genes, term: int, work: Array, in_ratio: bool) -> None:
    """After a step of fitting, give the term the level that the step's linear model promised.

    A change of b in a · exp(b · x) or a · x^b calls for a change of a that is far from linear in
    it. Without this, fitting creeps along that curved valley for hundreds of steps.
    """
    gene, drift, i = genes[term], 0.0, term + 1
    while i < term + gene.span:
        if genes[i].op == nodes.EXP and genes[i].moving:
            drift += genes[i].value * (dot(work[INNER, term], work[INNER, i]) - genes[i].error)
        elif genes[i].state == FREE:
            drift += (genes[i].value - genes[i].start) * genes[i].error
        i += genes[i].span
    if gene.start and in_ratio and term == 1 and gene.span == genes[0].span - 1:
        gene.value = gene.start * math.exp(gene.value / gene.start - 1)
    elif drift:
        gene.value = (gene.value + gene.start * drift) * math.exp(-drift)


@kernel
def _base(genes: Genes, i: int, work: Array) -> None:
    op, out = genes[i].op, work[BASE, i]
    if is_choice(op):
        a, b = work[VALUE, i + 1], work[VALUE, i + 1 + genes[i + 1].span]
        sign = 1.0 if op == nodes.MAX else -1.0
        for row in range(len(out)):
            out[row] = a[row] if sign * (a[row] - b[row]) > 0 or math.isnan(a[row]) else b[row]
        return
    inner, term = out if op < 0 else work[INNER, i], i + 1
    fill(inner, 0.0)
    while term < i + genes[i].span:
        accumulate(inner, work[VALUE, term], 1.0)
        term += genes[term].span
    for row in range(len(out) if op >= 0 else 0):
        out[row] = abs(inner[row]) if op == nodes.ABS else functions.value(op, inner[row])


@kernel
def forward(genes: Genes, rows: Array, work: Array, stepped: bool, in_ratio: bool) -> None:
    """Compute the VALUE of each gene.

    If they have just ``stepped``, only what moves is computed again. ``in_ratio`` says that the
    loss measures errors as ratios.
    """
    for i in range(genes[0].span - 1, -1, -1):
        gene, out = genes[i], work[VALUE, i]
        if gene.op == LEVEL or (stepped and not gene.moving):
            continue
        if gene.op == TERM:
            if stepped and gene.state == FREE:
                _keep_level(genes, i, work, in_ratio)
            fill(out, gene.value)
            product(out, genes, i, 0, work)
        elif gene.op == CATEGORY:
            codes = rows[INPUTS + gene.column]
            for row in range(len(out)):
                out[row] = genes[i + 1 + int(codes[row])].value
        elif gene.op == nodes.VAR and 2 * gene.value % 1:
            x, logs = rows[INPUTS + gene.column], rows[first_log(rows) + gene.column]
            at_zero = 0.0 if gene.value > 0 else math.inf
            for row in range(len(out)):
                out[row] = math.exp(gene.value * logs[row]) if x[row] else at_zero
        elif gene.op == nodes.VAR:
            raise_to(out, rows[INPUTS + gene.column], gene.value)
        else:
            _base(genes, i, work)
            raise_to(out, work[BASE, i], gene.value)


@kernel
def backward(genes: Genes, work: Array, everywhere: bool) -> None:
    """After ``forward``, hand the root's SLOPE down to all that moves, or ``everywhere``."""
    for i in range(1, genes[0].span):
        gene, out = genes[i], work[SLOPE, i]
        above = work[SLOPE, gene.parent]
        if not (gene.moving or everywhere):
            continue
        if gene.op == TERM and is_choice(genes[gene.parent].op):
            own, chosen = work[VALUE, i], work[BASE, gene.parent]
            for row in range(len(out)):
                out[row] = above[row] if own[row] == chosen[row] else 0.0
        elif gene.op == TERM:
            scale(out, above, 1.0)
        elif gene.op == CATEGORY or is_sum(gene.op):
            scale(out, above, genes[gene.parent].value)
            product(out, genes, gene.parent, i, work)
            value, base, inner = work[VALUE, i], work[BASE, i], work[INNER, i]
            for row in range(len(out) if gene.value != 1 else 0):
                out[row] *= gene.value * value[row] / (base[row] if base[row] else 1.0)
            if gene.op == nodes.ABS:
                for row in range(len(out)):
                    out[row] *= math.copysign(1.0, inner[row])
            elif gene.op == nodes.EXP:
                multiply(out, out, base)
            elif gene.op >= 0 and not is_choice(gene.op):
                for row in range(len(out)):
                    out[row] = functions.slope(gene.op, out[row], inner[row], base[row])
