"""Fit the free numbers of genes: Gauss-Newton on the loss's weighted residuals.

One step is exact for numbers that enter linearly under least squares. Steps that fail are damped
as in Levenberg-Marquardt. A loss is a share of the deviance of the best constant.
"""

import math
from typing import NamedTuple

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.compiled.vectors import accumulate, dot, fill, magnitude, multiply, scale
from mlpie.formula.operators import Array
from mlpie.regression.fitting.evaluation import (
    BASE,
    COLUMN,
    INNER,
    INPUTS,
    SLOPE,
    TARGET,
    VALUE,
    WEIGHT,
    backward,
    first_log,
    forward,
    product,
)
from mlpie.regression.fitting.genes import FREE, LEVEL, TERM, WIDTH, Genes
from mlpie.regression.loss import EXACT, LOSSES, absolute, bernoulli, poisson, relative, robust

RESIDUAL = WIDTH - 1  # Of the layer COLUMN, whose first rows hold the Jacobian.
SKIPPED = 1  # The mark of a gene that gets no column.
GRAM, FACTOR, VECTORS, ALGEBRA = range(4)  # The layers of ``algebra`` (ALGEBRA, WIDTH, WIDTH).

_PULL, _STEP, _SPARE = range(3)
_MANY_STEPS = 40
_DEPENDENT = 1e-11  # A column is dropped if the earlier ones explain all but this share of it.
_ABSOLUTE, _RELATIVE, _ROBUST, _BERNOULLI, _POISSON = range(len(LOSSES))
for _function in LOSSES.values():
    summing(_function)


class Objective(NamedTuple):
    """A ``Loss`` on some rows, as compiled code reads it."""

    code: int  # Its place in ``LOSSES``.
    scale: float
    null: float  # The mean deviance of the best constant,
    centre: float  # which is this.
    dispersion: float  # The least loss that noise leaves, where the likelihood says so; else 0.
    rows: float  # How many were observed.


@summing
def _weigh(f: Array, rows: Array, roots: Array, residuals: Array, objective: Objective) -> float:
    y, weights, code, size = rows[TARGET], rows[WEIGHT], objective.code, objective.scale
    total, unit = 0.0, 1 / math.sqrt(objective.null)
    for row in range(len(f) if code == _ABSOLUTE else 0):  # A loop of its own is vectorised.
        _, root, residual = absolute(y[row], f[row], size)
        roots[row], residuals[row] = root * weights[row] * unit, residual * weights[row] * unit
        total += residuals[row] * residuals[row]
    for row in range(0 if code == _ABSOLUTE else len(f)):
        if code == _RELATIVE:
            deviance, root, residual = relative(y[row], f[row], size)
        elif code == _ROBUST:
            deviance, root, residual = robust(y[row], f[row], size)
        elif code == _BERNOULLI:
            deviance, root, residual = bernoulli(y[row], f[row], size)
        else:
            deviance, root, residual = poisson(y[row], f[row], size)
        weight = weights[row] * unit
        roots[row], residuals[row] = root * weight, residual * weight
        total += deviance * weight * weight
    return total


@kernel
def measure(genes: Genes, rows: Array, work: Array, objective: Objective, stepped: bool) -> float:
    """Compute the genes and their residuals. Return the loss, which may be infinite."""
    forward(genes, rows, work, stepped, objective.code == _RELATIVE)
    loss = _weigh(work[VALUE, 0], rows, work[SLOPE, 0], work[COLUMN, RESIDUAL], objective)
    return loss if loss < math.inf else math.inf


@kernel
def _normalise(column: Array) -> float:
    """Give it a length of 1, or else make it zero. Return what it was multiplied by."""
    factor, length = 1.0, math.sqrt(dot(column, column))
    if not 1e-140 < length < 1e140:
        factor = 1 / magnitude(column)
        scale(column, column, factor)
        length = math.sqrt(dot(column, column))
    if not 0 < length < math.inf:
        fill(column, 0.0)
        return 0.0
    scale(column, column, 1 / length)
    return factor / length


@kernel
def _column(out: Array, genes: Genes, i: int, rows: Array, work: Array) -> None:
    """Write the derivative of the weighted formula by the value of gene i."""
    gene, parent = genes[i], genes[i].parent
    if gene.op == TERM:
        scale(out, work[SLOPE, i], 1.0)
        product(out, genes, i, 0, work)
    elif gene.op == LEVEL:
        codes, slope = rows[INPUTS + genes[parent].column], work[SLOPE, parent]
        for row in range(len(out)):
            out[row] = slope[row] if codes[row] == gene.column else 0.0
    else:
        logs = rows[first_log(rows) + gene.column] if gene.op == nodes.VAR else out
        base, slope, value = work[BASE, i], work[SLOPE, parent], work[VALUE, parent]
        for row in range(0 if gene.op == nodes.VAR else len(out)):
            out[row] = math.log(abs(base[row])) if base[row] else 0.0
        gene.error = dot(work[INNER, parent], logs)
        for row in range(len(out)):
            out[row] = logs[row] * slope[row] * value[row]


@kernel
def linearise(genes: Genes, rows: Array, work: Array, algebra: Array, everywhere: bool) -> int:
    """After ``measure``, fill the Jacobian and the normal equations. Return how many columns."""
    backward(genes, work, everywhere)
    count, shared = 0, 0
    for i in range(genes[0].span):
        gene = genes[i]
        gene.start, gene.place = gene.value, -1
        curved = gene.op == nodes.EXP and gene.moving
        if (curved or (gene.state == FREE and gene.op not in (TERM, LEVEL))) and i:
            shares = work[INNER, gene.parent]
            if shared != gene.parent:
                shared = gene.parent
                multiply(shares, work[SLOPE, shared], work[VALUE, shared])
                _normalise(shares)
                multiply(shares, shares, shares)
            if curved:
                gene.error = dot(shares, work[INNER, i])
        if gene.state == FREE and gene.mark != SKIPPED:
            column = work[COLUMN, count]
            _column(column, genes, i, rows, work)
            gene.unit, gene.place = _normalise(column), count
            algebra[VECTORS, _PULL, count] = dot(column, work[COLUMN, RESIDUAL])
            for other in range(count + 1):
                algebra[GRAM, count, other] = dot(column, work[COLUMN, other])
            count += 1
    return count


@kernel
def solve(algebra: Array, count: int, damping: float) -> float:
    """Regress the residuals on the columns by Cholesky's method. Return the gain it promises."""
    gram, factor = algebra[GRAM], algebra[FACTOR]
    pull, step = algebra[VECTORS, _PULL], algebra[VECTORS, _STEP]
    gain = 0.0
    for j in range(count):
        pivot, along = gram[j, j] * (1 + damping), pull[j]
        for k in range(j):
            entry = gram[j, k]
            for m in range(k):
                entry -= factor[j, m] * factor[k, m]
            factor[j, k] = entry * factor[k, k]
            pivot -= factor[j, k] * factor[j, k]
            along -= factor[j, k] * step[k]
        # The diagonal holds reciprocals, and zero for a column that is dropped.
        factor[j, j] = 1 / math.sqrt(pivot) if pivot > _DEPENDENT else 0.0
        step[j] = along * factor[j, j]
        gain += step[j] * step[j]
    for j in range(count - 1, -1, -1):
        for k in range(j + 1, count):
            step[j] -= factor[k, j] * step[k]
        step[j] *= factor[j, j]
    return gain


@kernel
def _move(genes: Genes, algebra: Array, share: float) -> None:
    """Set the free numbers to their start plus ``share`` of the step."""
    for i in range(genes[0].span):
        gene = genes[i]
        if gene.place >= 0:
            change = share * algebra[VECTORS, _STEP, gene.place] * gene.unit
            gene.value = gene.start + (change if share else 0.0)


@kernel
def fit(
    genes: Genes,
    rows: Array,
    work: Array,
    algebra: Array,
    objective: Objective,
    bar: float,
    steps: int,
    tolerance: float,
) -> float:
    """Improve the free numbers in place, and return the loss. They are then measured.

    It stops after ``steps`` that gained little, once a step promises less than the share
    ``tolerance`` of the loss, or as soon as the loss cannot be expected to come below ``bar``.
    """
    loss, left = measure(genes, rows, work, objective, False), steps
    damping = 0.01 * (steps > _MANY_STEPS)  # A bold first step can leap over a pole.
    while left > 0 and loss < math.inf and genes[0].moving:
        count = linearise(genes, rows, work, algebra, False)
        gain, before = solve(algebra, count, 0.0), loss
        hopeless = loss - gain * (1.0 if objective.code == _ABSOLUTE else 1.5) > bar
        if hopeless or not gain > tolerance * loss + 1e-14 * EXACT:
            break
        for attempt in range(4 if steps < 10 else 9):
            if damping:
                solve(algebra, count, damping)
            _move(genes, algebra, 0.6**attempt)
            trial = measure(genes, rows, work, objective, True)
            if trial < loss:
                loss, damping = trial, damping * 0.03
                break
            damping = max(30 * damping, 1e-5)
        if loss == before:
            _move(genes, algebra, 0.0)
            return measure(genes, rows, work, objective, False)
        left -= loss > 0.5 * before
        if (before - loss) * 8 < loss - bar:
            break
    return loss


@kernel
def orthonormalise(work: Array, algebra: Array, count: int) -> None:
    """After ``solve`` with no damping, make the columns orthonormal, or zero if dependent."""
    factor = algebra[FACTOR]
    for j in range(count):
        column = work[COLUMN, j]
        for k in range(j):
            accumulate(column, work[COLUMN, k], -factor[j, k])
        scale(column, column, factor[j, j])


@kernel
def note_errors(genes: Genes, algebra: Array, count: int, variance: float) -> None:
    """After ``solve`` with no damping, give each free number its standard error."""
    factor, inverse = algebra[FACTOR], algebra[VECTORS, _SPARE]
    for i in range(genes[0].span):
        first, total = genes[i].place, 0.0
        for j in range(first, count if first >= 0 else 0):
            inverse[j] = j == first
            for k in range(first, j):
                inverse[j] -= factor[j, k] * inverse[k]
            inverse[j] *= factor[j, j]
            total += inverse[j] * inverse[j]
        genes[i].error = math.sqrt(total * variance) * genes[i].unit if total else math.inf
