"""A controller as a weighted sum of terms for each output. All of it is JSON."""

from collections.abc import Collection
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.formulas import terms_of
from mlpie.formula import Formula, Shown
from mlpie.search.genomes.base import Ports

Array = NDArray[np.float64]
# Each term is the number of an output, the formulas to multiply, and a weight. With no formula,
# it is that output's constant.
Sums = list[list[Any]]

RIDGE = 0.01  # Keeps a refit from leaning on two readings that merely happen to move together.
LEAST_SPREAD = 0.05  # Of a term's mean: with less, three digits could not cancel that mean.


def formulas_of(sums: Sums, outputs: int) -> list[Any]:
    """As JSON. Each term shows its weight, a positive one leads, and the constant comes last."""
    formulas = []
    for output in range(outputs):
        own = [(factors, weight) for k, factors, weight in sums if k == output and weight]
        own.sort(key=lambda term: (not term[0], term[1] < 0))
        formula: Any = None
        for factors, weight in own:
            shown = weight if formula is None else abs(weight)
            term = reduce(lambda product, factor: ["mul", product, factor], factors, shown)
            formula = term if formula is None else ["add" if weight > 0 else "sub", formula, term]
        formulas.append(formula or 0.0)
    return formulas


def size_of(sums: Sums, outputs: int) -> int:
    return sum(Formula.from_json(each).size for each in formulas_of(sums, outputs))


def sums_of(formulas: Shown) -> Sums:
    """Any formulas as sums. A constant inside a function stays a part of its factor."""
    found: dict[tuple[int, tuple[Formula, ...]], float] = {}
    for output, formula in enumerate(formulas):
        for term in terms_of(formula):
            factors = [each for _, each in term.parts("mul")]
            key = output, tuple(each for each in factors if each.op != "const")
            weight = np.prod([each.value for each in factors if each.op == "const"])
            found[key] = found.get(key, 0.0) + float(weight)
    return [[k, [each.to_json() for each in factors], w] for (k, factors), w in found.items()]


class Basis:
    """Weights in units of each term's spread over some observations, around the terms' means.

    A step of 1 then matters alike along every axis. Only a sum with a constant can be centred.
    """

    def __init__(self, sums: Sums, ports: Ports, rows: Array) -> None:
        columns = dict(zip(ports.inputs, rows.T, strict=True))
        values = np.ones((len(sums), len(rows)))
        for place, (_, factors, _) in enumerate(sums):
            for factor in factors:
                values[place] *= Formula.from_json(factor).evaluate(columns)
        self.terms = [term for *term, _ in sums]
        self.values = np.nan_to_num(values, posinf=0, neginf=0).clip(-1e100, 1e100)
        self.outputs = np.array([output for output, _ in self.terms])
        constant = np.array([not factors for _, factors in self.terms])
        centred = np.isin(self.outputs, self.outputs[constant]) & ~constant
        self.means = self.values.mean(axis=1) * centred
        spreads = np.sqrt(np.square(self.values - self.means[:, None]).mean(axis=1))
        spreads = np.maximum(spreads, LEAST_SPREAD * np.abs(self.means))
        self.spreads = np.where(spreads > 1e-12, spreads, 1.0)
        # What the means of the other terms add to each constant.
        self._shifts = (constant[:, None] & (self.outputs[:, None] == self.outputs)) * self.means

    def normalised(self, sums: Sums) -> Array:
        weights = np.array([weight for *_, weight in sums])
        return weights * self.spreads + self._shifts @ weights

    def sums(self, normalised: Array) -> Sums:
        """With the normalisation folded into the weights."""
        weights = normalised / self.spreads
        weights = weights - self._shifts @ weights
        return [[*term, w] for term, w in zip(self.terms, weights.tolist(), strict=True)]

    def without(self, sums: Sums, places: Collection[int]) -> Sums:
        """A sum's constant takes over the mean of each term that goes."""
        kept = np.array([k not in places for k in range(len(sums))])
        weights = np.array([weight for *_, weight in sums])
        weights = weights + self._shifts @ (weights * ~kept)
        return [[*self.terms[k], float(weights[k])] for k in np.flatnonzero(kept)]

    def rounded(self, sums: Sums, digits: int) -> Sums:
        """A sum's constant makes up for the mean of what rounding changed, and is rounded last."""

        def rounding(weights: Array) -> Array:
            return np.array([float(f"{weight:.{digits}g}") for weight in weights])

        exact = np.array([weight for *_, weight in sums])
        weights = rounding(exact + self._shifts @ (exact - rounding(exact)))
        return [[*term, w] for term, w in zip(self.terms, weights.tolist(), strict=True)]

    def shrunk(self, sums: Sums, outputs: int, size: int) -> Sums:
        """Within ``size`` nodes, by least squares: the terms that others can stand in for go.

        An observation counts less where the output is far from 0, since tanh hides an error there.
        """
        weights, kept = np.array([weight for *_, weight in sums]), list(range(len(sums)))
        siblings = self.outputs[:, None] == self.outputs
        heed = 1 / np.hypot(1, (siblings * weights) @ self.values)
        scaled = self.values / self.spreads[:, None] * heed / np.linalg.norm(heed, axis=1).mean()
        inverse = np.linalg.inv(scaled @ scaled.T * siblings + RIDGE * np.eye(len(sums)))
        weights = weights * self.spreads
        while size_of(sums, outputs) > size:  # Optimal brain surgeon: Hassibi and Stork, 1993.
            kept.remove(gone := min(kept, key=lambda k: weights[k] ** 2 / inverse[k, k]))
            column = inverse[:, gone] / inverse[gone, gone]
            weights, inverse = (
                weights - weights[gone] * column,
                inverse - np.outer(column, inverse[gone]),
            )
            sums = [[*self.terms[k], float(weights[k] / self.spreads[k])] for k in kept]
        return sums
