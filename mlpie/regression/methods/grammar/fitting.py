"""Least squares on only the free numbers of formulas, with neither an intercept nor a slope."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Formula
from mlpie.formula.compiled.evaluator import backward, forward
from mlpie.formula.compiled.fitting import EXACT, Workspace, make_workspace
from mlpie.formula.compiled.jit import compiled
from mlpie.formula.compiled.nodes import Tree
from mlpie.formula.compiled.vectors import accumulate, dot, multiply
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.measures import spread

_RIDGE = 1e-12  # The least damping, which holds still the numbers that have no effect.
_TOLERANCE = 1e-5  # Fitting ends when a step gains less than this share of the loss.
_MOST_DAMPING = 1e4

Places = Sequence[Sequence[int]]  # For each tree, in the order of ``Formula.walk``.


def plain_bench(rows: Data) -> Workspace:
    """Its ``y`` is weighted but not centred, and a sum of squared residuals is 1 − R²."""
    shares = np.ones(rows.rows) if rows.weights is None else rows.weights / rows.weights.max()
    weights = np.sqrt(shares / shares.sum()) / (spread(rows.y, rows.weights) or 1.0)
    return make_workspace(rows.x, rows.y * weights, weights)


def linear_places(formula: Formula, free: Sequence[int], place: int = 0) -> list[int]:
    """Of the places of ``free`` numbers, some in which the formula is linear, all at once."""
    if not formula.args:
        return [place] * (place in free)
    first, last = formula.args[0], formula.args[-1]
    if formula.op not in ("add", "sub", "mul", "div"):
        return []
    left = linear_places(first, free, place + 1)
    right = linear_places(last, free, place + 1 + first.size) if formula.op != "div" else []
    return max(left, right, key=len) if formula.op == "mul" else left + right


@np.errstate(all="ignore")
def fit(trees: Tree, free: Places, linear: Places, bench: Workspace, steps: int) -> Array:
    """Levenberg-Marquardt on all the trees at once, in place. Returns each one's 1 − R².

    ``free`` lists the places of each tree's numbers that may move. Those that are also ``linear``
    are solved for after every move (variable projection). Without that, a law such as
    a · exp(b / x) creeps along a curved valley for hundreds of steps.
    """
    count, most = len(trees), max(map(len, free), default=0)
    places, is_linear = np.full((count, most), -1, np.int64), np.zeros((count, most), bool)
    for k, own in enumerate(free):
        places[k, : len(own)] = own
        is_linear[k, : len(own)] = [place in linear[k] for place in own]
        trees["value"][k, list(linear[k])] = 0.0  # Any other start can be 1e300 times too large.
    only_linear = (is_linear == (places >= 0)).all(axis=1)
    losses, damping = np.full(count, np.inf), np.full(count, _RIDGE)
    grams, pulls = np.zeros((count, most, most)), np.zeros((count, most))
    moves, active = np.zeros((count, most)), np.arange(count)
    units = np.ones((count, most))
    state = (trees, losses, grams, pulls, units)
    for step in range(steps + 1):
        before, saved = losses[active], [array[active] for array in state]
        losses[active] = np.inf
        compiled(_try)(trees, places, moves, active, bench, losses, grams, pulls, units)
        mixed = active[(is_linear.any(axis=1) & ~only_linear & (losses < np.inf))[active]]
        if len(mixed):
            mask = is_linear[mixed]
            block = np.where(mask[:, :, None] & mask[:, None, :], grams[mixed], 0.0)
            moves[mixed] = _solved(block, pulls[mixed], np.full(len(mixed), _RIDGE)) * units[mixed]
            compiled(_try)(trees, places, moves, mixed, bench, losses, grams, pulls, units)
        after = losses[active]
        better = after < before
        for array, old in zip(state, saved, strict=True):
            array[active[~better]] = old[~better]
        eased, raised = damping[active] / 10, np.maximum(damping[active] * 30, 1e-4)
        damping[active] = np.where(better, np.maximum(eased, _RIDGE), raised)
        going = np.where(better, after < before * (1 - _TOLERANCE), raised < _MOST_DAMPING)
        active = active[going & (losses[active] > EXACT**2) & (losses[active] < np.inf)]
        if step == steps or not (most and len(active)):
            break
        moves[active] = _solved(grams[active], pulls[active], damping[active]) * units[active]
    return losses


def _solved(grams: Array, pulls: Array, damping: Array) -> Array:
    """Each number is measured by its own effect, so that the units of the data do not matter."""
    units = np.nan_to_num(1 / np.sqrt(np.einsum("kii->ki", grams)), posinf=0.0)
    scaled = np.nan_to_num(grams * units[:, :, None] * units[:, None, :], posinf=0.0, neginf=0.0)
    diagonal = np.arange(grams.shape[1])
    scaled[:, diagonal, diagonal] = 1 + damping[:, None]
    return np.linalg.solve(scaled, np.nan_to_num(pulls * units)[..., None])[..., 0] * units


def _try(
    trees: Tree,
    places: NDArray[np.int64],
    moves: Array,
    active: NDArray[np.int64],
    bench: Workspace,
    losses: Array,
    grams: Array,
    pulls: Array,
    units: Array,
) -> None:
    """Move each active tree's numbers. If it gains, write its normal equations; if not, undo.

    The equations count each number in ``units``, in which no square overflows or vanishes.
    """
    start, residuals = bench.algebra[0, 0], bench.columns[0]
    for k in active:
        tree, count, wanted = trees[k], 0, 0
        for place in places[k]:
            if place >= 0:
                start[count] = tree[place].value
                tree[place].value += moves[k, count]
                wanted |= 1 << place
                count += 1
        multiply(residuals, bench.values[forward(tree, bench.values)], bench.weights)
        accumulate(residuals, bench.y, -1.0)
        loss = dot(residuals, residuals)
        if not loss < losses[k]:
            for j in range(count):
                tree[places[k, j]].value = start[j]
            continue
        losses[k] = loss
        backward(tree, bench.values, bench.slopes, 1.0, wanted)
        for j in range(count):
            column = bench.columns[j + 1]
            multiply(column, bench.slopes[places[k, j]], bench.weights)
            largest = 0.0
            for value in column:
                largest = max(largest, abs(value))
            units[k, j] = unit = 1 / largest if 1e-305 < largest < 1e305 else 1.0
            for row in range(len(column)):
                column[row] *= unit
            pulls[k, j] = -dot(column, residuals)
            for i in range(j + 1):
                grams[k, i, j] = grams[k, j, i] = dot(column, bench.columns[i + 1])
