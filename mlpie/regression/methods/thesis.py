"""The thesis's search: NSGA-II over trees with random constants and linear scaling."""

import hashlib
import math
from collections.abc import Container, Hashable, Sequence

import numpy as np

from mlpie.formula import Formula
from mlpie.regression.found import Found, costs_of
from mlpie.regression.loss import EXACT
from mlpie.regression.measures import r2
from mlpie.regression.methods.method import Method
from mlpie.regression.model import Model
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import THESIS_DEPTH, sources_of
from mlpie.search.engine import Readability
from mlpie.search.nsga2 import Individual, parents, select_cheapest
from mlpie.search.trees import TreeVariation
from mlpie.stored import State

_ATTEMPTS = 5


class ThesisSearch(Method):
    """A child that is useless or has the outputs of another is made again, a few times."""

    def restore(self, state: State | None) -> None:
        self.rows = rows = self.sample.rows
        settings = self.settings
        self._columns = rows.columns
        self._trees = TreeVariation(
            rows.names, settings.operators, settings.max_depth or THESIS_DEPTH, self._allows
        )
        self._space = SearchSpace(self.settings, sources_of(rows.variables))
        stored = state["population"] if state else []
        self._size = settings.survivors
        self._population = [Individual(Model.from_json(model), *rest) for model, *rest in stored]

    def state(self) -> State:
        return {"population": [[e.genome.to_json(), e.loss, e.key] for e in self._population]}

    def contenders(self) -> list[Found]:
        return [
            Found(each.genome, 1 - each.loss, math.log(max(each.loss, EXACT)))
            for each in self._population
        ]

    def add(self, models: Sequence[Model]) -> None:
        new = [self._evaluate(model.formula, ()) for model in models]
        self._population[:0] = [each for each in new if each]

    def advance(self, start: int, evaluations: int, readability: Readability) -> None:
        end = start + evaluations
        self._select([], readability)
        for first in range(start, end, self._size):
            rng = np.random.default_rng([self.seed, first])
            offspring = []
            known = {each.key for each in self._population}
            for _ in range(min(self._size, end - first)):
                for _ in range(_ATTEMPTS):
                    # The first generation is random, even if typed formulas are there already.
                    if child := self._evaluate(self._child(rng, first < self._size), known):
                        offspring.append(child)
                        known.add(child.key)
                        break
            self._select(offspring, readability)

    def _child(self, rng: np.random.Generator, new: bool) -> Formula:
        if new or not self._population:
            return self._trees.create(rng)
        first, other = parents(rng, self._population, deal="F")
        return self._trees.vary(rng, first.genome.formula, other.genome.formula)

    def _select(self, offspring: list[Individual[Model]], readability: Readability) -> None:
        everyone = self._population + offspring
        costs = costs_of([each.genome.formula for each in everyone], readability)
        self._population = select_cheapest(everyone, costs, self._size)

    def _allows(self, formula: Formula) -> bool:
        return self._space.allows(formula)

    def _evaluate(self, formula: Formula, known: Container[Hashable]) -> Individual[Model] | None:
        """None if it is ruled out, constant or not finite, or its outputs are ``known``."""
        outputs = formula.evaluate(self._columns)
        largest = np.abs(outputs).max()
        if not 0 < largest < math.inf or not np.ptp(outputs / largest) > 1e-10:
            return None
        # In single precision, so that the order of a sum does not matter.
        digits = (outputs / largest).astype(np.float32) + 0
        key = hashlib.blake2b(digits.tobytes(), digest_size=8).hexdigest()
        if key in known or not self._allows(formula):
            return None
        model = Model.fit(formula, self.rows)
        predicted = model.intercept + model.slope * outputs
        return Individual(model, 1 - r2(self.rows.y, predicted, self.rows.weights), key)
