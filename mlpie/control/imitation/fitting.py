"""Formulas whose tanh is close to given outputs: sums of small terms, chosen one at a time.

A term goes again once later ones have made it needless (FoBa: Zhang, 2008).

The loss is the one whose slope is tanh(z) − y. Unlike the squared error it is convex, and it
still has a slope where a teacher's outputs are saturated, as most of them are. An output without
bounds has no tanh, and its loss is the squared error.
"""

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.tuning.sums import formulas_of
from mlpie.formula import Formula, Shown, const, var
from mlpie.formula.tree import joined
from mlpie.search.genomes.base import Ports
from mlpie.search.genomes.formulas import tidied

Array = NDArray[np.float64]

PAIRED = 12  # So many of the most promising inputs are tried in terms of two.
JOINT = 3  # The nodes that join a term to a sum: plus, times and its weight.
SURE = 0.999  # Targets stay within this, so that weights stay finite.
RIDGE, NEWTON_STEPS = 1e-6, 12
LEAST_GAIN = 1e-5  # Of the loss that a perfect fit would save.
ONE = const(1)


class Shapes(NamedTuple):
    """The terms that a sum may have beside single readings."""

    unary: tuple[str, ...]
    binary: tuple[str, ...]
    weighted: bool  # Every term shows its weight, and a constant must earn its place like them.


ANY = Shapes(("abs", "square", "sin", "cos"), ("add", "sub", "mul", "max", "min"), False)
# In these, readings meet in a sum only through their weights.
READINGS, PRODUCTS = Shapes((), (), True), Shapes(("abs", "square", "cube"), ("mul",), True)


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
    shapes: Shapes = ANY,
) -> list[Shown]:
    """Ever larger and closer sets of formulas, of at most ``size`` nodes in all.

    Each adds a term to the output where it gains most for its nodes.
    """
    columns = dict(zip(ports.inputs, np.ascontiguousarray(inputs.T, float), strict=True))
    sums = [
        _Sum(columns, target.astype(float), _Link(name not in unbounded), shapes)
        for name, target in zip(ports.outputs, outputs.T, strict=True)
    ]
    found = [tuple(each.formula for each in sums)]
    for _ in range(size):  # Far more than its terms, of which some go again.
        room = size - sum(each.formula.size for each in sums)
        offers = [(offer, each) for each in sums if (offer := each.offer(room))]
        if not offers:
            break
        (_, term), chosen = max(offers, key=lambda pair: pair[0][0])
        chosen.add(term)
        latest = tuple(each.formula for each in sums)
        found = [*(each for each in found if _size(each) < _size(latest)), latest]
    return found


def _size(formulas: Shown) -> int:
    return sum(formula.size for formula in formulas)


class _Sum:
    """One output's formula. Its constant is the weight of the term ONE."""

    def __init__(
        self, columns: dict[str, Array], target: Array, link: _Link, shapes: Shapes
    ) -> None:
        self.columns, self.link, self.shapes = columns, link, shapes
        self.target = target.clip(-SURE, SURE) if link.squashed else target
        self._least_gain = LEAST_GAIN * np.square(self.target).mean() / 2
        self._refit([] if shapes.weighted else [ONE])
        self._settle()

    def offer(self, room: int) -> tuple[float, Formula] | None:
        """The term that fits into ``room`` and gains most for its nodes, with that ratio."""
        return next((each for each in self._offers if self._nodes(each[1]) <= room), None)

    def add(self, term: Formula) -> None:
        before = self.loss
        self._refit([*self.terms, term])
        enough = (before + self.loss) / 2
        while self.shapes.weighted and len(terms := self.terms) > 1:
            weakest = np.argmin(self.weights**2 / np.diag(self._inverse()).clip(1e-300))
            self._refit([each for place, each in enumerate(terms) if place != weakest])
            if self.loss >= enough:
                self._refit(terms)
                break
        self._settle()

    def _nodes(self, term: Formula) -> int:
        return 2 if term == ONE else term.size + JOINT

    def _values(self, terms: list[Formula]) -> Array:
        values = [np.broadcast_to(each.evaluate(self.columns), len(self.target)) for each in terms]
        return np.array(values, float).reshape(len(terms), len(self.target))

    def _refit(self, terms: list[Formula]) -> None:
        self.terms, self.basis = terms, self._values(terms)
        self.weights = _newton(self.basis, self.target, self.link)
        z = self.weights @ self.basis
        self.loss = float(np.mean(self.link.integral(z) - self.target * z))
        self.fitted = self.link.value(z)
        self.curvature = self.link.slope(self.fitted) + RIDGE

    def _inverse(self) -> Array:
        """Of the Hessian. It is scaled first, since readings may differ by many powers of ten."""
        hessian = (self.basis * self.curvature) @ self.basis.T
        scales = np.sqrt(np.outer(np.diag(hessian), np.diag(hessian))).clip(1e-300)
        return np.linalg.pinv(hessian / scales, hermitian=True) / scales

    def _settle(self) -> None:
        """Write the formula of these terms, and rank those that it could take next."""
        self.formula = self._as_weighted() if self.shapes.weighted else self._as_tidied()
        singles = list(map(var, self.columns))
        order = np.argsort(-self._gains(singles), kind="stable")[:PAIRED]
        terms = [ONE, *singles, *self._compounds([singles[k] for k in sorted(order)])]
        gains = zip(self._gains(terms).tolist(), terms, strict=True)
        offers = [(gain / self._nodes(it), it) for gain, it in gains if gain > self._least_gain]
        self._offers = sorted(offers, key=lambda offer: -offer[0])

    def _as_tidied(self) -> Formula:
        offset, *weights = map(const, [round(self.weights[0], 3), *self.weights[1:]])
        products = [Formula("mul", pair) for pair in zip(weights, self.terms[1:], strict=True)]
        tidy = tidied(whole := joined("add", [*products, offset]))
        return tidy if tidy.size <= whole.size else whole.rounded(3)

    def _as_weighted(self) -> Formula:
        sums = [
            [0, [each.to_json() for _, each in term.parts("mul") if each != ONE], weight]
            for term, weight in zip(self.terms, self.weights.tolist(), strict=True)
        ]
        return Formula.from_json(formulas_of(sums, 1)[0]).rounded(3)

    def _compounds(self, promising: list[Formula]) -> Iterator[Formula]:
        """An input that is in use gains nothing alone, but it may with another."""
        used = [var(name) for term in self.terms for name in term.variables]
        inputs = list(dict.fromkeys(used + promising))[: 2 * PAIRED]
        for each in inputs:
            yield from (Formula(op, (each,)) for op in self.shapes.unary)
        for pair in combinations(inputs, 2):
            yield from (Formula(op, pair) for op in self.shapes.binary)

    def _gains(self, terms: list[Formula]) -> Array:
        """How far one Newton step with each term would lower the mean loss."""
        values, inverse = self._values(terms), self._inverse()
        shared = values @ (self.basis * self.curvature).T
        whole = np.square(values) @ self.curvature
        new = whole - ((shared @ inverse) * shared).sum(axis=1)
        slopes = (values - shared @ inverse @ self.basis) @ (self.target - self.fitted)
        gains = slopes**2 / np.maximum(new, 1e-300) / (2 * len(self.target))
        return np.where(new > 1e-9 * whole, gains, 0)


def _newton(basis: Array, target: Array, link: _Link) -> Array:
    """The weights of least loss. A step that does not lower it is halved."""
    scales = np.sqrt(np.square(basis).mean(axis=1)).clip(1e-300)
    basis = basis / scales[:, None]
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
    return weights / scales
