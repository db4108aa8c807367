"""How well a fitted tree may be expected to do on rows that it has not seen."""

import math
from typing import Any

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.evaluator import forward, place
from mlpie.formula.compiled.fitting import EXACT, Workspace, leverages, linearise, project
from mlpie.formula.compiled.intervals import poles
from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.compiled.nodes import Tree
from mlpie.formula.compiled.vectors import accumulate, dot, scale
from mlpie.formula.operators import Array
from mlpie.regression.methods.memetic.probes import Probes

SKETCH = 16

# The first two are added to the log of the loss. All were chosen on held-out rows of real tables.
_POSSIBLE_POLE = 0.1  # Interval arithmetic cannot rule one out.
_CERTAIN_POLE = 0.3  # A divisor or a log's argument has both signs among the rows.
_OVERSHOOT = 3.0  # The weight of predictions beyond the target's range, beside the errors.
_FEW_ROWS = 150  # Over the number of rows: the weight of absolute errors, a half at most.
_NONLINEAR = 4  # The freedom of an operator other than a sum or a constant weight.

Facts = Any  # One record of FACTS, or an array of them.
FACTS = np.dtype(
    [
        ("score", "f8"),  # The log of the expected loss, with penalties. Lower is better.
        ("loss", "f8"),  # 1 − R² on the searched rows.
        ("intercept", "f8"),  # Of the standardised target.
        ("slope", "f8"),
        ("pole", "?"),  # Whether it may have a pole within the ranges of the variables.
        ("dead", "?"),  # Whether some part of it has no effect.
        ("sketch", "f4", (SKETCH,)),  # Close for models with nearly the same residuals.
    ],
    align=True,
)


@summing
def _summary(values: Array, noise: Array) -> tuple[float, float, float]:
    """A fingerprint of the values, their total magnitude, and their distance from the first."""
    fingerprint = magnitude = change = 0.0
    for i in range(len(values)):
        fingerprint += values[i] * noise[i]
        magnitude += abs(values[i])
        change += abs(values[i] - values[0])
    return fingerprint, magnitude, change


@kernel
def _same(a: float, b: float) -> bool:
    return abs(a - b) <= 1e-11 * abs(a)


@kernel
def _has_dead_part(tree: Tree, bench: Workspace, noise: Array, prints: Array) -> bool:
    """Whether a node is not finite, is constant, has no effect, or is undone by another."""
    size = tree[0].span
    for i in range(size):
        values = bench.values[place(tree, i)]
        prints[i, 0], magnitude, change = _summary(values, noise)
        prints[i, 1] = dot(bench.slopes[i], noise)
        if not prints[i, 1] or not (change > 1e-10 * magnitude or tree[i].op == nodes.CONST):
            return True
    for i in range(size):
        for j in range(i + 1, size):
            inside = j < i + tree[i].span
            if _same(prints[i, 0], prints[j, 0]) and (inside or _same(prints[i, 1], -prints[j, 1])):
                return True
    return False


@summing
def _changes_sign(values: Array) -> bool:
    positive = 0
    for i in range(len(values)):
        positive += values[i] > 0
    return 0 < positive < len(values)


@summing
def _left_out(residuals: Array, leverage: Array, loss: float) -> tuple[float, float]:
    """The loss if each row were predicted by a fit without it (Allen's PRESS).

    The second figure estimates the same from absolute errors, which a few rows cannot sway.
    A row that sets a constant by itself has no residual to tell by, so it counts as average.
    """
    rows = len(residuals)
    squared = absolute = 0.0
    for i in range(rows):
        pull = leverage[i]
        error = math.sqrt(residuals[i] ** 2 + pull * pull * loss / rows) / max(1 - pull, 0.1)
        squared += error * error
        absolute += error
    return squared, absolute * absolute / rows * math.pi / 2


@summing
def _overshoot(outputs: Array, intercept: float, slope: float, low: float, high: float) -> float:
    """The mean square by which predictions lie outside the range from ``low`` to ``high``."""
    total = 0.0
    for i in range(len(outputs)):
        prediction = intercept + slope * outputs[i]
        total += (abs(prediction - low) + abs(prediction - high) - (high - low)) ** 2 / 4
    return total / len(outputs)


@kernel
def _freedom(tree: Tree) -> int:
    """Roughly the log-likelihood that a search can gain from noise with a tree of this make."""
    freedom = 0
    for i in range(tree[0].span):
        op = tree[i].op
        weight = op == nodes.MUL and tree[i + 1].op == nodes.CONST
        freedom += 1 if weight or nodes.SUM[op] or not nodes.ARITY[op] else _NONLINEAR
    return freedom


@kernel
def judge(facts: Facts, tree: Tree, bench: Workspace, probes: Probes, room: Array) -> None:
    """Fill in the ``facts``. The score is infinite if the tree is constant or not finite, or has
    nearly as many constants as there are rows. ``room`` has the shape (nodes, 3).

    Every penalty multiplies the loss by a bounded factor, so that none can hide an exact law.
    """
    correlation, mean, deviation = project(tree, bench)
    facts.score = math.inf
    if not deviation:
        return
    facts.slope = correlation / deviation
    facts.intercept = -facts.slope * mean
    count = linearise(tree, bench, deviation, -1)
    facts.dead = _has_dead_part(tree, bench, probes.noise, room)

    rows = len(bench.y)
    risky = poles(tree, probes.box, room)
    facts.pole = risky != 0 or not room[0, 1] - room[0, 0] < math.inf
    penalty = _POSSIBLE_POLE * facts.pole + _freedom(tree) / rows
    for i in range(tree[0].span):
        if risky >> i & 1 and _changes_sign(bench.values[place(tree, i)]):
            penalty += _CERTAIN_POLE

    residuals, leverage = bench.slopes[0], bench.slopes[1]
    scale(residuals, bench.y, 1.0)
    accumulate(residuals, bench.columns[0], -correlation)
    facts.loss = dot(residuals, residuals)
    unit = 1 / math.sqrt(facts.loss) if facts.loss > EXACT else 0.0
    for bucket in range(SKETCH):
        low, high = bucket * rows // SKETCH, (bucket + 1) * rows // SKETCH
        facts.sketch[bucket] = unit * dot(residuals[low:high], probes.noise[low:high])
    if count > 1 and rows < 2 * count + 2:
        return
    if facts.loss < EXACT:
        facts.score = math.log(EXACT) + penalty
        return

    leverages(leverage, bench, count)
    expected, robust = _left_out(residuals, leverage, facts.loss)
    outputs = probes.nearby[forward(tree, probes.nearby)]
    excess = _OVERSHOOT * _overshoot(outputs, facts.intercept, facts.slope, probes.low, probes.high)
    penalty += math.log1p(excess / expected if excess < expected else 1.0)
    caution = min(0.5, _FEW_ROWS / rows)
    facts.score = (1 - caution) * math.log(expected) + caution * math.log(robust) + penalty
