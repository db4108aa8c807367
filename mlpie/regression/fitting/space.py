"""A sample's inputs as compiled code reads them, and formulas to genes and back."""

import hashlib
import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import OPERATORS, Formula
from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.nodes import NAMES, Tree
from mlpie.formula.operators import PLAIN, Array
from mlpie.regression.data import Data
from mlpie.regression.dependence import design_effect
from mlpie.regression.fitting.evaluation import INPUTS, NOISE, TARGET, WEIGHT
from mlpie.regression.fitting.genes import BRACKET, CATEGORY, FIXED, FREE, GENE, LEVEL, TERM, Genes
from mlpie.regression.fitting.judge import Standard
from mlpie.regression.fitting.least_squares import Objective
from mlpie.regression.fitting.lengths import lengths_for
from mlpie.regression.fitting.sample import Sample
from mlpie.regression.fitting.writing import INPUT, Inputs
from mlpie.regression.loss import LOSSES, Loss
from mlpie.regression.measures import mean, spread
from mlpie.regression.model import numbers_of
from mlpie.regression.nearby import NEARBY_ROWS, nearby_rows
from mlpie.regression.unit import Unit

_COUNTED = 2000  # Rows in which to count distinct values.
_BITS = 30  # Of the variation in a normalised column.
_TAIL = 0.12  # The share of its upper decades by which a target may go on.
_SURE = 8.0  # Log-odds beyond this count as overshooting.


class Encoded(NamedTuple):
    """A formula as genes. Each of its ``numbers_of`` is a gene's value times a factor."""

    genes: Genes
    places: list[int]
    factors: list[float]


def input_of(leaf: Formula) -> Formula:
    """A variable is its own input. A category's gives each row the place of its number."""
    codes = {value: code for code, value in enumerate(leaf.pooled)}
    return leaf.with_values([codes[level.value] for level in leaf.levels]) if codes else leaf


class InputSpace:
    """``leaves`` are inputs as from ``input_of``, or terms that stand as one.

    If ``normalised``, each column is divided by a typical value and loses its last digits. A
    search then sees the very same numbers, whatever the units of the table.
    """

    def __init__(self, sample: Sample, leaves: Sequence[Formula], normalised: bool) -> None:
        self.sample, self.data, self.leaves = sample, sample.rows, tuple(leaves)
        self.normalised = normalised
        self.places = {leaf: place for place, leaf in reversed([*enumerate(leaves)])}
        variables = {variable.name: variable for variable in self.data.variables}
        self.sources = [
            {each for name in leaf.variables for each in (name, variables[name].column)}
            for leaf in leaves
        ]
        self.inputs: Inputs = np.zeros(len(leaves) + 1, INPUT)
        self.x = np.empty((len(leaves), self.data.rows))
        drawn, columns = sample.drawn.columns, self.data.columns
        for place, leaf in enumerate(leaves):
            values, source = leaf.evaluate(columns), self.inputs[place]
            unit = variables[leaf.name].unit if leaf.op == "var" else None
            binary = bool(np.all((values == 0) | (values == 1)))
            scaled = normalised and not (binary or leaf.levels)
            source["scale"] = _typical(leaf.evaluate(drawn)) if scaled else 1.0
            source["levels"], source["binary"] = len(leaf.pooled), binary
            source["positive"], source["negative"] = values.min() > 0, values.min() < 0
            source["low"], source["high"] = sample.ranges.get(
                leaf.name, (values.min(), values.max())
            )
            source["least"], source["most"] = _imaginable(source["low"], source["high"])
            source["distinct"] = len(np.unique(values[:_COUNTED]))
            _describe(source, Unit("") if binary else unit, str(leaf))
            self.x[place] = _coarse(values / source["scale"]) if scaled else values
            effect = min(sample.errors.design_effect, design_effect(self.data, self.x[place]))
            source["inflation"], source["weight"] = effect, math.nan
        target, numeric = self.inputs[-1], sample.errors.loss.has_dispersion
        target["scale"] = _typical(sample.drawn.y) if normalised and numeric else 1.0
        _describe(target, self.data.target_unit if numeric else None, "")
        self.y = _coarse(self.data.y / target["scale"]) if normalised else self.data.y

    @cached_property
    def standard(self) -> Standard:
        """Formulas are written with any operator."""
        data, loss, y = self.data, self.sample.errors.loss, self.y
        scale = loss.scale
        if loss.name != "relative" and loss.has_dispersion and self.normalised:
            scale = float(np.float32(scale / self.inputs[-1]["scale"]))
        loss, scaled = (
            Loss(loss.name, scale),
            Data((), data.x, y, data.weights, outcome=data.outcome),
        )
        centre = loss.centre(scaled)
        null = loss.deviance(scaled, centre) or 1.0
        observed = float(data.rows)
        if not loss.has_dispersion and data.weights is not None and not np.any(data.weights % 1):
            observed = float(data.weights.sum())
        dispersion = 0.0 if loss.has_dispersion else 1 / null
        objective = Objective(
            list(LOSSES).index(loss.name), scale, null, centre, dispersion, observed
        )

        low, high, unit = float(y.min()), float(y.max()), spread(y) or 1.0
        if not loss.has_dispersion:
            low, high, unit = -_SURE, math.log1p(high) if high > 1 else _SURE, 2.0
        shown = _with_extremes(self.x)
        near = nearby_rows(self.x[:, shown])
        whole = (self.inputs["levels"] > 0)[:-1] | self.inputs["binary"][:-1]
        near[whole] = self.x[whole][:, shown[np.arange(NEARBY_ROWS) % len(shown)]]
        if loss.name == "relative":  # A power law rightly goes on growing with a long tail.
            least, most = self.x.min(axis=1, keepdims=True), self.x.max(axis=1, keepdims=True)
            near = np.clip(near, least - np.abs(least) / 2, most + np.abs(most) / 2)
            growth = 1.1 * (np.abs(y).max() / np.median(np.abs(y))) ** _TAIL
            low, high = min(growth * low, 0.0), max(growth * high, 0.0)
        rows = _table(self.x)
        shares = np.ones(data.rows) if data.weights is None else data.weights / data.weights.max()
        rows[TARGET], rows[WEIGHT] = y, np.sqrt(shares / shares.sum())
        rows[NOISE] = np.random.default_rng(0).choice([-1.0, 1.0], data.rows)
        lengths = lengths_for(data, observed)
        arbitrary = self.inputs[-1]["affine"] or not loss.has_dispersion
        sign = 0.0 if arbitrary else float(y.min() > 0) - float(y.max() < 0)
        beyond = _table(near), low, high, unit, sign
        return Standard(objective, lengths, self.inputs, rows, *beyond, operators=-1)

    def encode(self, formula: Formula, free: Collection[int]) -> Encoded:
        """The formula in its own form. ``free`` are places in its ``numbers_of``."""
        encoder = _Encoder(self.places, free)
        encoder.sum(formula, 0, 1.0)
        genes = np.zeros(len(encoder.genes), GENE)
        for name, column in zip(_FIELDS, zip(*encoder.genes, strict=True), strict=True):
            genes[name] = column
        genes["span"][0] = len(genes)
        return Encoded(genes, encoder.places, encoder.factors)

    def decode(self, tree: Tree) -> tuple[Formula, tuple[float, ...]]:
        """The formula that ``write`` wrote, and those of its numbers that are not fitted."""
        used, leaves = tree[: tree["span"][0]].copy(), list(self.leaves)
        for place in np.flatnonzero((used["op"] == nodes.VAR) & (used["value"] > 0)):
            leaf, first = leaves[used["column"][place]], int(used["value"][place])
            used["column"][place] = len(leaves)
            leaves.append(
                leaf.with_values([tree["value"][first + int(v)] for _, v, _ in leaf.levels])
            )
        fixed = used["value"][(used["op"] == nodes.CONST) & (used["column"] > 0)]
        kept = [x for leaf in self.leaves if leaf.args for x in numbers_of(leaf)]
        return nodes.decode(used, leaves), tuple(dict.fromkeys(fixed.tolist() + kept))


_FIELDS = ("op", "parent", "value", "state", "column")


class _Encoder:
    """Each of ``genes`` holds the ``_FIELDS``."""

    def __init__(self, inputs: dict[Formula, int], free: Collection[int]) -> None:
        self.inputs, self.free = inputs, free
        self.genes: list[list[float]] = [[BRACKET, 0, 1.0, FIXED, 0]]
        self.places: list[int] = []
        self.factors: list[float] = []

    def add(self, op: int, parent: int, value: float, column: int = 0) -> int:
        self.genes.append([op, parent, value, FIXED, column])
        return len(self.genes) - 1

    def number(self, gene: int, value: float) -> None:
        """Multiply the gene's value by the formula's next number."""
        self.genes[gene][3] = FREE if len(self.places) in self.free else FIXED
        self.places.append(gene)
        self.factors.append(1 / self.genes[gene][2])
        self.genes[gene][2] *= value

    def sum(self, node: Formula, parent: int, sign: float) -> None:
        if node.op in ("add", "sub") and node not in self.inputs:
            self.sum(node.args[0], parent, sign)
            self.sum(node.args[1], parent, sign if node.op == "add" else -sign)
        else:
            self.factor(node, self.add(TERM, parent, sign), 1.0)

    def factor(self, node: Formula, term: int, exponent: float) -> None:
        op = PLAIN.get(node.op, node.op)
        if node.levels and exponent == 1:
            table = self.add(CATEGORY, term, 1.0, self.inputs[input_of(node)])
            for code, value in enumerate(node.pooled):
                self.number(self.add(LEVEL, table, 1.0, code), value)
        elif node in self.inputs and not node.levels:
            self.add(nodes.VAR, term, exponent, self.inputs[node])
        elif op == "const" and exponent == 1 and term not in self.places:
            self.number(term, node.value)
        elif op in ("mul", "div"):
            self.factor(node.args[0], term, exponent)
            self.factor(node.args[1], term, exponent if op == "mul" else -exponent)
        elif not node.args or OPERATORS[op].family == "sum":
            self.sum(node, self.add(BRACKET, term, exponent), 1.0)
        elif OPERATORS[op].family == "power" and op != "abs":
            base, exponent = node.args[0], exponent * (OPERATORS[op].exponent or 1.0)
            if base.op == "var" and base in self.inputs:
                gene = self.add(nodes.VAR, term, exponent, self.inputs[base])
            else:
                self.sum(base, gene := self.add(BRACKET, term, exponent), 1.0)
            if op == "pow":
                self.number(gene, node.args[1].value)
        elif len(node.args) == 2:
            gene = self.add(NAMES.index(op), term, exponent)
            for arg in node.args:
                self.factor(arg, self.add(TERM, gene, 1.0), 1.0)
        else:
            self.sum(node.args[0], self.add(NAMES.index(op), term, exponent), 1.0)


def _with_extremes(x: Array) -> NDArray[np.intp]:
    """At most ``NEARBY_ROWS`` places of rows, with those that hold a column's extremes."""
    ends = np.r_[x.argmin(axis=1), x.argmax(axis=1)][: NEARBY_ROWS // 4]
    places = dict.fromkeys([*ends.tolist(), *range(min(x.shape[1], NEARBY_ROWS))])
    return np.sort([*places][:NEARBY_ROWS])


def _imaginable(low: float, high: float) -> tuple[float, float]:
    """A positive range may go on towards zero, for as many decades again."""
    return low / min(high / low, 1e6) if low > 0 else low, high


def _typical(values: Array) -> float:
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 1.0


def _coarse(values: Array) -> Array:
    """Rounded to ``_BITS`` binary digits, and more if the first digits are the same in all rows."""
    shared = round(math.log2(max(abs(mean(values)) / (spread(values) or math.inf), 1.0)))
    fractions, exponents = np.frexp(values)
    return np.ldexp(np.rint(np.ldexp(fractions, _BITS + shared)), exponents - _BITS - shared)


def _describe(source: Inputs, unit: Unit | None, name: str) -> None:
    """An input with no unit has a dimension of its own. Each dimension is a random number."""
    unit = unit or Unit("", ((f"of {name}", 1.0),))
    for base, exponent in unit.dimensions:
        digest = hashlib.blake2b(base.encode(), digest_size=6).digest()
        source["dimension"] += exponent * (1 + int.from_bytes(digest, "big") / 2**48)
    source["multiple"], source["affine"] = math.log(unit.scale), unit.affine


def _table(x: Array) -> Array:
    """The ``rows`` of ``evaluation``, with only the inputs filled in."""
    rows = np.zeros((INPUTS + 2 * len(x), x.shape[1]))
    rows[INPUTS : INPUTS + len(x)] = x
    np.log(np.abs(x), out=rows[INPUTS + len(x) :], where=x != 0)
    return rows
