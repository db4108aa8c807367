"""Fit and judge formulas without changing their form."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Formula
from mlpie.formula.compiled.jit import compiled, kernel
from mlpie.formula.compiled.nodes import NODE, Tree
from mlpie.formula.operators import Array
from mlpie.regression.fitting.evaluation import WEIGHT
from mlpie.regression.fitting.genes import GENE, WIDTH, Genes, arrange_into
from mlpie.regression.fitting.judge import METRICS, Metrics, Scratch, Standard, judge, make_scratch
from mlpie.regression.fitting.least_squares import fit
from mlpie.regression.fitting.lengths import burden
from mlpie.regression.fitting.sample import Sample
from mlpie.regression.fitting.space import InputSpace, input_of
from mlpie.regression.fitting.writing import TREE_WIDTH
from mlpie.regression.found import Found
from mlpie.regression.model import Model, numbers_of, with_numbers

THOROUGH = 200  # Steps of fitting, at the most.
_FEW_INPUTS = 64  # So many stay at hand between calls.


class Fit(NamedTuple):
    """``errors`` and ``reach`` follow ``numbers_of`` the formula, and are NaN for a fixed number.

    A number's ``reach`` is its standard error if all the others were known.
    """

    found: Found
    errors: Array
    reach: Array


def free_places(model: Model) -> list[int]:
    """Which of the ``numbers_of`` the model's formula are fitted."""
    return [k for k, number in enumerate(numbers_of(model.formula)) if number not in model.fixed]


class Fitter:
    """It fits to the rows of a sample, by the sample's loss."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._space: InputSpace | None = None

    def refit(self, models: Sequence[Model], steps: int = THOROUGH) -> list[Fit]:
        """Fit the numbers of whole models, but for those that are ``fixed``."""
        wholes = [self.sample.model(model.whole, tuple(model.fixed)) for model in models]
        return self.fit(wholes, [*map(free_places, wholes)], steps)

    def fit(
        self,
        models: Sequence[Model],
        free: Sequence[Collection[int]],
        steps: int = THOROUGH,
        ignored: NDArray[np.bool_] | None = None,
    ) -> list[Fit]:
        """Fit the ``free`` places of each formula's ``numbers_of``, without the ``ignored`` rows.

        With no steps, the formulas are only judged. One that is not finite scores infinity.
        """
        if not models:
            return []
        space = self._space_for([model.formula for model in models])
        standard = space.standard
        if ignored is not None:
            standard = standard._replace(rows=standard.rows.copy())
            standard.rows[WEIGHT, ignored] = 0.0
        encoded = [space.encode(m.formula, own) for m, own in zip(models, free, strict=True)]
        genes = np.zeros((len(models), WIDTH), GENE)
        for slot, each in zip(genes, encoded, strict=True):
            slot[: len(each.genes)] = each.genes[:WIDTH]
        metrics, tree = np.zeros(len(models), METRICS), np.zeros(TREE_WIDTH, NODE)
        arranged = np.zeros(WIDTH, GENE)
        compiled(_entry)(genes, metrics, steps, arranged, tree, standard, self._scratch)
        fits = []
        for model, own, slot, each, judged in zip(
            models, free, genes, encoded, metrics, strict=True
        ):
            if judged["loss"] == math.inf:
                fits.append(Fit(Found(model, -math.inf, math.inf, 0.0), *np.empty((2, 0))))
                continue
            fitted, factors = slot[each.places], np.array(each.factors)
            is_free = np.isin(np.arange(len(fitted)), list(own))
            numbers = np.where(is_free, fitted["value"] * factors, numbers_of(model.formula))
            model = replace(model, formula=with_numbers(model.formula, iter(numbers.tolist())))
            factors = np.where(is_free, np.abs(factors), math.nan)
            noise = max(judged["loss"], standard.objective.dispersion) / standard.objective.rows
            errors, reach = fitted["error"] * factors, fitted["unit"] * factors * math.sqrt(noise)
            fits.append(Fit(found_of(model, judged, standard.objective.rows), errors, reach))
        return fits

    def _space_for(self, formulas: Sequence[Formula]) -> InputSpace:
        leaves = {input_of(node): 0 for formula in formulas for node in formula.walk() if node.name}
        known = self._space.places if self._space else {}
        if self._space is None or not leaves.keys() <= known.keys():
            every = [*(known if len(known) < _FEW_INPUTS else ()), *leaves]
            self._space = InputSpace(self.sample, list(dict.fromkeys(every)), normalised=False)
            self._scratch = make_scratch(self._space.standard)
        return self._space


def found_of(model: Model, metrics: Metrics, rows: float) -> Found:
    score, loss, length, pole = metrics[["score", "loss", "length", "pole"]].tolist()
    borne = float(burden(metrics, model.formula.size, rows))
    return Found(model, 1 - loss, score, length, pole, float(metrics["oddness"]), borne)


def _entry(*arguments: Any) -> None:
    """Numba compiles anew whatever an entry point calls itself, so this calls one kernel."""
    _fit_each(*arguments)


@kernel
def _fit_each(
    genes: Genes,
    metrics: Metrics,
    steps: int,
    arranged: Genes,
    tree: Tree,
    standard: Standard,
    scratch: Scratch,
) -> None:
    """Each gene keeps its place, and gets its fitted value."""
    rows, objective = standard.rows, standard.objective
    for slot in range(len(genes)):
        given, count = genes[slot], genes[slot, 0].span
        metrics[slot].loss = math.inf
        if not arrange_into(arranged, given):
            continue
        loss = fit(arranged, rows, scratch.work, scratch.algebra, objective, math.inf, steps, 1e-11)
        judge(metrics[slot], tree, arranged, loss, standard, scratch)
        for i in range(count):
            given[i] = arranged[given[i].place]
