"""How well a fitted tree may be expected to do on rows that it has not seen."""

import math
from typing import Any

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.evaluator import place
from mlpie.formula.compiled.fitting import EXACT, Bench, leverages, linearise, project
from mlpie.formula.compiled.intervals import poles
from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.compiled.nodes import Tree
from mlpie.formula.compiled.vectors import accumulate, dot, scale
from mlpie.formula.operators import Array

SKETCH = 16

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
def _has_dead_part(tree: Tree, bench: Bench, noise: Array, prints: Array) -> bool:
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
def _left_out(residuals: Array, leverage: Array, doubt: float) -> tuple[float, float]:
    """The loss if each row were predicted by a fit without it (Allen's PRESS).

    A row that sets a constant by itself has no residual to tell by, so it counts ``doubt``.
    """
    total = absolute = 0.0
    for i in range(len(residuals)):
        pull = leverage[i]
        term = (residuals[i] * residuals[i] + pull * pull * doubt) / max(1 - pull, 0.1) ** 2
        total += term
        absolute += math.sqrt(term)
    return total, absolute * absolute / len(residuals) * 1.57


@kernel
def _range(bench: Bench) -> float:
    low = high = 0.0
    for i in range(len(bench.y)):
        low, high = min(low, bench.y[i] / bench.weights[i]), max(high, bench.y[i] / bench.weights[i])
    return high - low


@kernel
def judge(
    facts: Facts, tree: Tree, bench: Bench, box: Array, noise: Array, room: Array, knobs: Array
) -> None:
    """Fill in the ``facts``. The score is infinite if the tree is constant or not finite.

    ``noise`` has a random number for each row. ``room`` has the shape (nodes, 3).
    """
    correlation, mean, deviation = project(tree, bench)
    facts.score = math.inf
    if not deviation:
        return
    facts.slope = correlation / deviation
    facts.intercept = -facts.slope * mean
    count = linearise(tree, bench, deviation, -1)
    facts.dead = _has_dead_part(tree, bench, noise, room)

    risky = poles(tree, box, room)
    facts.pole = risky != 0 or not room[0, 1] - room[0, 0] < math.inf
    penalty = knobs[0] * facts.pole
    if not facts.pole and knobs[7]:
        penalty += knobs[7] * math.log(max(1.0, (room[0, 1] - room[0, 0]) * abs(facts.slope) / (knobs[20] * _range(bench))))
    for i in range(tree[0].span):
        if risky >> i & 1 and _changes_sign(bench.values[place(tree, i)]):
            penalty += knobs[1]

    rows = len(bench.y)
    residuals, leverage = bench.slopes[0], bench.slopes[1]
    scale(residuals, bench.y, 1.0)
    accumulate(residuals, bench.columns[0], -correlation)
    facts.loss = dot(residuals, residuals)
    leverages(leverage, bench, count)
    expected, robust = _left_out(residuals, leverage, knobs[2] * facts.loss / rows)
    nonlinear = 0
    for i in range(tree[0].span):
        op = tree[i].op
        if op < nodes.CONST and op > nodes.SUB:
            nonlinear += not (op == nodes.MUL and tree[i + 1].op == nodes.CONST)
    penalty += (knobs[3] * tree[0].span + knobs[5] * nonlinear) / rows
    if facts.loss < EXACT:
        expected = robust = EXACT
    if rows >= 2 * count + 2 or count == 1:
        facts.score = (1 - knobs[4]) * math.log(expected) + knobs[4] * math.log(robust) + penalty

    unit = 1 / math.sqrt(facts.loss) if facts.loss > EXACT else 0.0
    for bucket in range(SKETCH):
        low, high = bucket * rows // SKETCH, (bucket + 1) * rows // SKETCH
        facts.sketch[bucket] = unit * dot(residuals[low:high], noise[low:high])
