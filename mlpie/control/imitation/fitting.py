"""Formulas whose tanh is close to given outputs: sums of small terms, chosen one at a time.

The loss is the one whose slope is tanh(z) − y. Unlike the squared error it is convex, and it
still has a slope where a teacher's outputs are saturated, as most of them are. An output without
bounds has no tanh, and its loss is the squared error.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.formulas import tidied
from mlpie.control.tuning.sums import formulas_of
from mlpie.formula import Formula, Shown, const, var
from mlpie.formula.tree import joined
from mlpie.search.genomes.base import Ports

Array = NDArray[np.float64]

PAIRED = 12  # So many of the most promising inputs are tried in terms of two.
JOINT = 3  # The nodes that join a term to a sum: plus, times and its weight.
SURE = 0.999  # Targets stay within this, so that weights stay finite.
RIDGE, NEWTON_STEPS = 1e-6, 12
LEAST_GAIN = 1e-6  # In the mean loss.


class _Link(NamedTuple):
    """From a formula's value to an output."""

    squashed: bool

    def value(self, z: Array) -> Array:
        return np.tanh(z) if self.squashed else z

    def slope(self, output: Array) -> Array:
        return 1 - output**2 if self.squashed else np.ones_like(output)

    def integral(self, z: Array) -> Array:
        return np.logaddexp(z, -z) if self.squashed else z**2 / 2


def error(
    formulas: Shown, ports: Ports, inputs: Array, outputs: Array, unbounded: Collection[str] = ()
) -> float:
    """The mean over outputs of the mean squared error."""
    columns = dict(zip(ports.inputs, inputs.T, strict=True))
    values = [
        np.nan_to_num(_Link(name not in unbounded).value(formula.evaluate(columns)))
        for name, formula in zip(ports.outputs, formulas, strict=True)
    ]
    return float(np.mean([np.mean((v - y) ** 2) for v, y in zip(values, outputs.T, strict=True)]))


def fit(
    ports: Ports,
    inputs: Array,
    outputs: Array,
    size: int,
    unbounded: Collection[str] = (),
    weighted: bool = False,
) -> list[Shown]:
    """Ever larger and closer sets of formulas, of at most ``size`` nodes in all.

    Each adds a term to the output where it gains most for its nodes. If they must be ``weighted``,
    readings meet in a sum only through their weights.
    """
    columns = dict(zip(ports.inputs, np.ascontiguousarray(inputs.T, float), strict=True))
    sums = [
        _Sum(columns, target.astype(float), _Link(name not in unbounded), weighted)
        for name, target in zip(ports.outputs, outputs.T, strict=True)
    ]
    found = [tuple(each.formula for each in sums)]
    while True:
        room = size - sum(each.formula.size for each in sums)
        offers = [(offer, each) for each in sums if (offer := each.offer(room))]
        if not offers:
            return list(dict.fromkeys(found))
        (_, term), chosen = max(offers, key=lambda pair: pair[0][0])
        chosen.add(term)
        found.append(tuple(each.formula for each in sums))


class _Sum:
    """One output's formula: a constant and weighted terms."""

    def __init__(
        self, columns: dict[str, Array], target: Array, link: _Link, weighted: bool
    ) -> None:
        self.columns, self.link, self.weighted = columns, link, weighted
        self.target = target.clip(-SURE, SURE) if link.squashed else target
        self.terms: list[Formula] = []
        self.basis = np.ones((1, len(target)))
        self._refit()

    def offer(self, room: int) -> tuple[float, Formula] | None:
        """The term that fits into ``room`` and gains most for its nodes, with that ratio."""
        return next((each for each in self._offers if each[1].size + JOINT <= room), None)

    def add(self, term: Formula) -> None:
        self.terms.append(term)
        self.basis = np.vstack([self.basis, term.evaluate(self.columns)])
        self._refit()

    def _refit(self) -> None:
        self.weights = _newton(self.basis, self.target, self.link)
        offset, *weights = map(const, [round(self.weights[0], 3), *self.weights[1:]])
        products = [Formula("mul", pair) for pair in zip(weights, self.terms, strict=True)]
        whole = joined("add", [*products, offset])
        tidy = self._as_weighted(offset, weights) if self.weighted else tidied(whole)
        self.formula = tidy if tidy.size <= whole.size else whole.rounded(3)

        singles = list(map(var, self.columns))
        order = np.argsort(-self._gains(singles), kind="stable")[:PAIRED]
        terms = [*singles, *self._compounds([singles[k] for k in sorted(order)])]
        gains = zip(self._gains(terms).tolist(), terms, strict=True)
        offers = [(gain / (each.size + JOINT), each) for gain, each in gains if gain > LEAST_GAIN]
        self._offers = sorted(offers, key=lambda offer: -offer[0])

    def _as_weighted(self, offset: Formula, weights: list[Formula]) -> Formula:
        factors = [*([term.to_json()] for term in self.terms), []]
        sums = [
            [0, each, w.rounded(3).value]
            for each, w in zip(factors, [*weights, offset], strict=True)
        ]
        return Formula.from_json(formulas_of(sums, 1)[0])

    def _compounds(self, promising: list[Formula]) -> Iterator[Formula]:
        """An input that is in use gains nothing alone, but it may with another."""
        used = [var(name) for term in self.terms for name in term.variables]
        inputs = list(dict.fromkeys(used + promising))[: 2 * PAIRED]
        unary = ("abs", "square", *(("cube",) if self.weighted else ("sin", "cos")))
        binary = ("mul",) if self.weighted else ("add", "sub", "mul", "max", "min")
        for each in inputs:
            yield from (Formula(op, (each,)) for op in unary)
        for pair in combinations(inputs, 2):
            yield from (Formula(op, pair) for op in binary)

    def _gains(self, terms: list[Formula]) -> Array:
        """How far one Newton step with each term would lower the mean loss."""
        values = np.array([term.evaluate(self.columns) for term in terms])
        fitted = self.link.value(self.weights @ self.basis)
        curvature = self.link.slope(fitted) + RIDGE
        weighted = self.basis * curvature
        shared = values @ weighted.T
        inverse = np.linalg.pinv(weighted @ self.basis.T, hermitian=True)
        whole = np.square(values) @ curvature
        new = whole - ((shared @ inverse) * shared).sum(axis=1)
        slopes = (values - shared @ inverse @ self.basis) @ (self.target - fitted)
        gains = slopes**2 / np.maximum(new, 1e-300) / (2 * len(fitted))
        return np.where(new > 1e-9 * whole, gains, 0)


def _newton(basis: Array, target: Array, link: _Link) -> Array:
    """The weights of least loss. A step that does not lower it is halved."""
    ridge = RIDGE * np.square(basis - basis.mean(axis=1, keepdims=True)).sum(axis=1)

    def loss(weights: Array) -> float:
        z = weights @ basis
        return float((link.integral(z) - target * z).sum() + ridge @ weights**2 / 2)

    weights = np.zeros(len(basis))
    for _ in range(NEWTON_STEPS):
        fitted = link.value(weights @ basis)
        hessian = (basis * link.slope(fitted)) @ basis.T + np.diag(ridge)
        step = np.linalg.lstsq(hessian, basis @ (target - fitted) - ridge * weights)[0]
        before = loss(weights)
        trials = (weights + step / 2**k for k in range(8))
        better = next((each for each in trials if loss(each) < before), None)
        if better is None:
            break
        weights = better
    return weights
