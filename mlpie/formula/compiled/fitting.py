"""Fit the constants of f in ``a + b * f`` by least squares.

Each step regresses the target on f and on f's derivatives by its constants, all together. That is
Gauss-Newton with a and b projected out, and one step is exact for constants that enter linearly.
Steps that fail are damped as in Levenberg-Marquardt.
"""

import math
from typing import NamedTuple

import numpy as np

from mlpie.formula.compiled.evaluator import backward, forward
from mlpie.formula.compiled.jit import kernel
from mlpie.formula.compiled.nodes import CONST, MOST_NODES, Tree, constants_of
from mlpie.formula.compiled.vectors import accumulate, centre, dot, moments, scale, standardise
from mlpie.formula.operators import Array

EXACT = 1e-13  # A loss below this is rounding noise.
_MOST_COLUMNS = MOST_NODES // 2 + 2
_DEPENDENT = 1e-11  # A column is dropped if the earlier ones explain all but this share of it.
_GRAM, _FACTOR, _VECTORS = range(3)
_TARGET, _STEP, _START = range(3)


class Workspace(NamedTuple):
    """Rows to fit, and room for one thread to work on them.

    The squares of ``weights`` sum to one. ``y`` is multiplied by them, and has mean 0 and length
    1, so that a loss is 1 − R². ``columns`` holds f, standardised, and then its derivatives.
    """

    x: Array  # (variables, rows)
    y: Array  # (rows,)
    weights: Array  # (rows,)
    values: Array  # (nodes + variables, rows), as ``forward`` takes them
    slopes: Array  # (nodes, rows)
    columns: Array  # (columns, rows)
    algebra: Array  # (3, columns, columns)


def make_workspace(x: Array, y: Array, weights: Array) -> Workspace:
    """The arguments are as in ``Workspace``. The room is touched only as far as it is used."""
    rows = len(y)
    values = np.empty((MOST_NODES + len(x), rows))
    values[MOST_NODES:] = x
    return Workspace(
        values[MOST_NODES:],
        y,
        weights,
        values,
        np.empty((MOST_NODES, rows)),
        np.empty((_MOST_COLUMNS, rows)),
        np.empty((3, _MOST_COLUMNS, _MOST_COLUMNS)),
    )


@kernel
def project(tree: Tree, work: Workspace) -> tuple[float, float, float]:
    """Evaluate f into column 0. Return its correlation with y, its mean and its deviation.

    The correlation is NaN if f is constant or not finite.
    """
    outputs = work.values[forward(tree, work.values)]
    mean, deviation = standardise(work.columns[0], outputs, work.weights)
    return dot(work.columns[0], work.y) if deviation else math.nan, mean, deviation


@kernel
def linearise(tree: Tree, work: Workspace, deviation: float, wanted: int) -> int:
    """After ``project``, fill a column for each constant, and return the number of columns.

    Each is the derivative of column 0 by a relative change of its constant, so that the units
    of the data do not matter. ``slopes`` is filled for the nodes ``wanted``.
    """
    backward(tree, work.values, work.slopes, 1 / deviation, wanted)
    count = 1
    for i in range(tree[0].span):
        if tree[i].op == CONST:
            mean, _ = moments(work.slopes[i], work.weights)
            unit = tree[i].value if tree[i].value else 1.0
            length = centre(work.columns[count], work.slopes[i], work.weights, mean, unit)
            if not 1e-20 * (mean * unit) ** 2 < length < math.inf:  # It moves only the intercept.
                for row in range(len(work.y)):
                    work.columns[count, row] = 0.0
            count += 1
    for j in range(count):
        work.algebra[_VECTORS, _TARGET, j] = dot(work.columns[j], work.y)
        for k in range(j + 1):
            work.algebra[_GRAM, j, k] = dot(work.columns[j], work.columns[k])
    return count


@kernel
def _solve(algebra: Array, count: int, damping: float) -> float:
    """Regress y on the columns by Cholesky's method. Return the loss that this predicts."""
    gram, factor = algebra[_GRAM], algebra[_FACTOR]
    target, step = algebra[_VECTORS, _TARGET], algebra[_VECTORS, _STEP]
    loss = 1.0
    for j in range(count):
        pivot = gram[j, j] * (1 + damping if j else 1.0)
        along = target[j]
        for k in range(j):
            entry = gram[j, k]
            for m in range(k):
                entry -= factor[j, m] * factor[k, m]
            factor[j, k] = entry * factor[k, k]
            pivot -= factor[j, k] * factor[j, k]
            along -= factor[j, k] * step[k]
        # The diagonal holds reciprocals, and zero for a column that is dropped.
        factor[j, j] = 1 / math.sqrt(pivot) if pivot > _DEPENDENT * gram[j, j] else 0.0
        step[j] = along * factor[j, j]
        loss -= step[j] * step[j]
    for j in range(count - 1, -1, -1):
        for k in range(j + 1, count):
            step[j] -= factor[k, j] * step[k]
        step[j] *= factor[j, j]
    return loss


@kernel
def _move(tree: Tree, algebra: Array, share: float) -> None:
    """Set the constants to their start plus ``share`` of the step."""
    start, step = algebra[_VECTORS, _START], algebra[_VECTORS, _STEP]
    j = 0
    for i in range(tree[0].span):
        if tree[i].op == CONST:
            j += 1
            change = share * step[j] / step[0] if share else 0.0
            tree[i].value = start[j] + change * (start[j] if start[j] else 1.0)


@kernel
def fit(tree: Tree, work: Workspace, bar: float, steps: int, tolerance: float) -> float:
    """Improve the constants in place, and return the loss; NaN if f is constant or not finite.

    It stops after ``steps``, once a step promises less than the share ``tolerance`` of the loss,
    or as soon as the loss cannot be expected to come below ``bar``.
    """
    correlation, _, deviation = project(tree, work)
    loss = 1 - correlation * correlation
    constants = constants_of(tree)
    damping = 0.0
    for _ in range(steps if constants and deviation else 0):
        count = linearise(tree, work, deviation, constants)
        promise = _solve(work.algebra, count, 0.0)
        if not promise < min(bar, loss * (1 - tolerance) - 0.01 * EXACT):
            break
        j = 0
        for i in range(tree[0].span):
            if tree[i].op == CONST:
                j += 1
                work.algebra[_VECTORS, _START, j] = tree[i].value
        before = loss
        for attempt in range(4):
            if damping:
                _solve(work.algebra, count, damping)
            _move(tree, work.algebra, 0.6**attempt)
            correlation, _, deviation = project(tree, work)
            if 1 - correlation * correlation < loss:
                loss = 1 - correlation * correlation
                damping *= 0.03
                break
            damping = max(30 * damping, 1e-4)
        if loss == before:
            _move(tree, work.algebra, 0.0)
            break
        if (before - loss) * 8 < loss - bar:
            break
    return loss


@kernel
def leverages(out: Array, work: Workspace, count: int) -> None:
    """After ``linearise``, write how much each row pulls its own prediction, from 0 to 1.

    The columns become orthonormal.
    """
    _solve(work.algebra, count, 0.0)
    factor = work.algebra[_FACTOR]
    for row in range(len(out)):
        out[row] = work.weights[row] * work.weights[row]
    for j in range(count):
        column = work.columns[j]
        for k in range(j):
            accumulate(column, work.columns[k], -factor[j, k])
        scale(column, column, factor[j, j])
        for row in range(len(out)):
            out[row] += column[row] * column[row]
