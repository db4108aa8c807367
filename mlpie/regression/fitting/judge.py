"""How well a fitted formula may be expected to do on rows that it has not seen.

Its score is a description length (Rissanen, 1978), in units of half the number of rows: what it
takes to state the leave-one-out residuals, the fitted numbers and the formula's form. A constant
scores about 0, and lower is better.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.intervals import poles
from mlpie.formula.compiled.jit import kernel, summing
from mlpie.formula.compiled.nodes import Tree
from mlpie.formula.compiled.proofs import VALUE as ITSELF
from mlpie.formula.compiled.proofs import ProofScratch, make_proof_scratch, proves
from mlpie.formula.compiled.vectors import dot, extremes, fill, magnitude
from mlpie.formula.operators import Array
from mlpie.regression.fitting import least_squares
from mlpie.regression.fitting.evaluation import (
    BASE,
    COLUMN,
    INNER,
    INPUTS,
    LAYERS,
    NOISE,
    SLOPE,
    VALUE,
    forward,
)
from mlpie.regression.fitting.form import PERIODIC, Lengths, form_length, inflation, oddness
from mlpie.regression.fitting.genes import (
    BRACKET,
    CATEGORY,
    FREE,
    GENE,
    LEVEL,
    TERM,
    WIDTH,
    Genes,
    children,
    is_choice,
)
from mlpie.regression.fitting.least_squares import ALGEBRA, FACTOR, RESIDUAL, Objective
from mlpie.regression.fitting.writing import DIMENSION, UNITS, Inputs, survey, write
from mlpie.regression.loss import EXACT

SKETCH = 16
LAWLIKE = 0.005  # A loss below this is taken for that of a law, and not of a rule of thumb.

_HANDFUL, _FEW = 5, 0.04  # Each side of a max or min serves at least so many rows, and this share.
_HIGHEST_POWER = 13
_EACH_TURN = 5  # Values for each turn of a sine. Through fewer, it would only pick out levels.
_STEEP = 8.0  # A range of an exponential's argument that begins to count against it.
_NEAR_POLE = 0.003  # A sum that divides is as good as zero at this share of its usual size.
_PROOF_BOXES = 24

Metrics = Any  # One record of METRICS, or an array of them.
METRICS = np.dtype(
    [
        ("score", "f8"),
        ("loss", "f8"),
        ("length", "f8"),  # The part of the score that describes the form.
        ("oddness", "f8"),  # As in ``form``.
        ("numbers", "i2"),  # How many are fitted.
        ("pole", "?"),  # Whether it may have a pole within the ranges of the inputs.
        ("flawed", "?"),  # Whether some part is idle, serves few rows, or needs bars around it.
        ("sketch", "f4", (SKETCH,)),  # Close for models with nearly the same residuals.
    ],
    align=True,
)


class Standard(NamedTuple):
    """All that a formula is judged by."""

    objective: Objective
    lengths: Lengths
    inputs: Inputs
    rows: Array
    nearby: Array  # Rows near the real ones.
    low: float  # The values that a formula may take there, and the unit of going beyond.
    high: float
    spread: float
    sign: float  # That of the target, if no row has another; else 0.
    operators: int  # The set that it is written with.


class Scratch(NamedTuple):
    """Where one thread fits and judges. It is touched only as far as it is used."""

    work: Array
    nearby: Array
    algebra: Array
    units: Array
    spares: Genes
    box: Array
    proof: ProofScratch


def make_work(rows: Array) -> Array:
    return np.empty((LAYERS, WIDTH, rows.shape[-1]))


def make_scratch(standard: Standard) -> Scratch:
    return Scratch(
        make_work(standard.rows),
        make_work(standard.nearby),
        np.empty((ALGEBRA, WIDTH, WIDTH)),
        np.empty((WIDTH, UNITS)),
        np.zeros((2, WIDTH), GENE),
        np.empty((len(standard.inputs), 2)),
        make_proof_scratch(len(standard.inputs)),
    )


@kernel
def nat(loss: float, rows: float, lengths: Lengths) -> float:
    """What one nat adds to the score of a formula with this loss."""
    return 2 / rows + 2 * min(loss / (10 * LAWLIKE), 1.0) / lengths.most_rows


@kernel
def _misfit(loss: float, dispersion: float) -> float:
    """Twice the negative log-likelihood for each row, up to a constant."""
    if loss < dispersion:
        return math.log(dispersion) + loss / dispersion - 1
    return math.log(max(loss, EXACT))


@summing
def _left_out(residuals: Array, leverages: Array) -> float:
    """By how much the loss grows if each row is predicted by a fit without it (Allen's PRESS).

    A row that sets a number by itself has no residual to tell by, so it counts as average.
    """
    total, squared = dot(residuals, residuals), 0.0
    for row in range(len(residuals)):
        pull = leverages[row]
        error = residuals[row] * residuals[row] + pull * pull * total / len(residuals)
        squared += error / max(1 - pull, 0.1) ** 2
    return squared / total if total > 0 else 1.0


@summing
def _concentration(leverages: Array, usual: float) -> float:
    """How far the numbers rest on a few extreme rows. A new row may be more extreme still."""
    total = 0.0
    for leverage in leverages:
        total += max(leverage - usual, 0.0) ** 2
    return total


@summing
def _overshoot(outputs: Array, low: float, high: float, spread: float) -> float:
    """The mean square by which predictions lie outside the range from ``low`` to ``high``."""
    total = 0.0
    for value in outputs:
        total += ((abs(value - low) + abs(value - high) - (high - low)) / (2 * spread)) ** 2
    return total / len(outputs)


@kernel
def _is_flawed(genes: Genes, i: int, rows: Array, scratch: Scratch) -> bool:
    gene, work = genes[i], scratch.work
    if gene.op == LEVEL or gene.op == CATEGORY:
        return False
    if gene.place >= 0 and not scratch.algebra[FACTOR, gene.place, gene.place]:
        return True
    if gene.op == TERM:
        served, own, chosen = 0, work[VALUE, i], work[BASE, gene.parent]
        if not is_choice(genes[gene.parent].op):
            return False
        for row in range(len(own)):
            served += own[row] == chosen[row]
        return min(served, len(own) - served) < max(_HANDFUL, _FEW * len(own))
    if gene.op == nodes.LOG and extremes(work[INNER, i])[0] < 0:
        return True
    if gene.op == nodes.VAR and not gene.value % 1:
        return abs(gene.value) > _HIGHEST_POWER
    low, high = extremes(rows[INPUTS + gene.column] if gene.op == nodes.VAR else work[BASE, i])
    idle = high - low <= 1e-10 * abs(high) and gene.column < len(rows)
    return idle or (low < 0 and gene.value % 1 != 0) or abs(gene.value) > _HIGHEST_POWER


@kernel
def _distinct(genes: Genes, i: int, inputs: Inputs) -> int:
    """The most values that any variable below gene i has."""
    most = 0
    for j in range(i, i + genes[i].span):
        most = max(most, inputs[genes[j].column].distinct if genes[j].op == nodes.VAR else 0)
    return most


@kernel
def _fill_box(box: Array, tree: Tree, inputs: Inputs, wide: bool) -> None:
    """Write the range of each input of the tree. A category's is that of its values."""
    for i in range(tree[0].span):
        source, bounds = inputs[tree[i].column], box[tree[i].column]
        bounds[0] = math.inf if source.levels else source.least if wide else source.low
        bounds[1] = -math.inf if source.levels else source.most if wide else source.high
    for i in range(tree[0].span):
        bounds = box[tree[i].column]
        for level in range(inputs[tree[i].column].levels if tree[i].op == nodes.VAR else 0):
            value = tree[int(tree[i].value) + level].value
            bounds[0], bounds[1] = min(bounds[0], value), max(bounds[1], value)


@kernel
def judge(
    metrics: Metrics, tree: Tree, genes: Genes, loss: float, standard: Standard, scratch: Scratch
) -> None:
    """After ``fit`` on the standard's rows, write the metrics, the tree and the standard errors.

    The score is infinite if the formula is not finite, or has half as many numbers as rows.
    """
    objective, lengths, work = standard.objective, standard.lengths, scratch.work
    metrics.score, metrics.loss = math.inf, loss
    metrics.flawed = metrics.pole = False
    survey(genes, standard.inputs, scratch.units)
    if not (write(tree, genes, scratch.units, standard.operators, scratch.spares) and loss < 1e300):
        return
    count = least_squares.linearise(genes, standard.rows, work, scratch.algebra, False)
    least_squares.solve(scratch.algebra, count, 0.0)
    numbers, rows = 0, objective.rows
    for j in range(count):
        numbers += scratch.algebra[FACTOR, j, j] > 0
    noise = max(loss * rows / max(rows - numbers, 1), objective.dispersion, EXACT)
    least_squares.note_errors(genes, scratch.algebra, count, noise / rows)

    length, waves, nearly_pole = form_length(genes, standard.inputs, lengths), 0, False
    for i in range(1, genes[0].span):
        metrics.flawed |= _is_flawed(genes, i, standard.rows, scratch)
        if genes[i].op == TERM and genes[i].state == FREE:
            length += lengths.dimensional * (abs(scratch.units[i, DIMENSION]) > 1e-9)
        elif genes[i].op == nodes.EXP:
            low, high = extremes(work[INNER, i])
            length += lengths.function * math.log1p((high - low) / _STEEP)
        elif genes[i].op == nodes.LOG or (genes[i].op == BRACKET and genes[i].value < 0):
            values = work[INNER if genes[i].op == nodes.LOG else BASE, i]
            low, high = extremes(values)
            near = min(abs(low), abs(high)) < _NEAR_POLE * magnitude(values)
            nearly_pole |= near and children(genes, i) > 1 and loss > LAWLIKE
        elif genes[i].op >= 0 and PERIODIC[genes[i].op]:
            low, high = extremes(work[INNER, i])
            turns, waves = (high - low) / (2 * math.pi), waves + 1
            length += math.log1p(2 * turns)  # The more turns, the more chances to fit.
            metrics.flawed |= _distinct(genes, i, standard.inputs) < _EACH_TURN * max(turns, 2.0)
    if standard.sign:
        _fill_box(scratch.box, tree, standard.inputs, True)
        poles(tree, scratch.box, scratch.proof.bounds)
        whole = scratch.proof.bounds[0]
        length += lengths.sign * (whole[0] < 0 if standard.sign > 0 else whole[1] > 0)
    _fill_box(scratch.box, tree, standard.inputs, False)
    if poles(tree, scratch.box, scratch.proof.bounds):
        boxes, proof = _PROOF_BOXES, scratch.proof
        metrics.pole = not proves(tree, scratch.box, ITSELF, -math.inf, math.inf, boxes, proof)
    metrics.pole |= nearly_pole
    metrics.oddness, metrics.numbers = oddness(genes, lengths), numbers
    share = min(lengths.odd_law + loss / (10 * LAWLIKE), 1.0)
    length += metrics.oddness * share * inflation(genes, standard.inputs)
    metrics.length = (length + lengths.pole * metrics.pole) * nat(loss, rows, lengths)

    residuals, leverages = work[COLUMN, RESIDUAL], work[SLOPE, 0]
    size, unit = len(residuals), 1 / math.sqrt(dot(residuals, residuals)) if loss > EXACT else 0.0
    for bucket in range(SKETCH):
        a, b = bucket * size // SKETCH, (bucket + 1) * size // SKETCH
        metrics.sketch[bucket] = unit * dot(residuals[a:b], standard.rows[NOISE, a:b])
    if numbers > 1 and rows < 2 * numbers + 1:
        return
    least_squares.orthonormalise(work, scratch.algebra, count)
    fill(leverages, 0.0)
    for j in range(count):
        column = work[COLUMN, j]
        for row in range(size):
            leverages[row] += column[row] * column[row] * min(size / rows, 1.0)
    expected = loss * _left_out(residuals, leverages)
    if loss > LAWLIKE:
        forward(genes, standard.nearby, scratch.nearby, False, False)
        outputs = scratch.nearby[VALUE, 0]
        excess = lengths.overshoot * _overshoot(
            outputs, standard.low, standard.high, standard.spread
        )
        excess = excess if excess < expected else expected
        excess += expected * (0.1 * metrics.pole + lengths.wave * waves)
        resting = lengths.leverage * _concentration(leverages, 3 * numbers / rows)
        excess += expected * math.expm1(2 * resting / rows)
        expected += excess * min(loss / (10 * LAWLIKE), 1.0)
    gain = _misfit(expected, objective.dispersion) - _misfit(1.0, objective.dispersion)
    metrics.score = gain * (1 - numbers / rows * (gain < 0)) + metrics.length
