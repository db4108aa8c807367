"""The thesis's search (8.4.1): NSGA-II over trees with random constants and linear scaling."""

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.compiled.fitting import EXACT
from mlpie.regression.data import Data
from mlpie.regression.found import Found, costs_of
from mlpie.regression.model import Model, r2
from mlpie.regression.settings import THESIS_DEPTH, SearchSettings
from mlpie.search.engine import Readability, State
from mlpie.search.nsga2 import NSGA2, Individual
from mlpie.search.trees import TreeVariation


class ThesisSearch:
    """A child with the same outputs as another still counts as an evaluation."""

    def __init__(
        self, rows: Data, settings: SearchSettings, seed: int, state: State | None
    ) -> None:
        self.rows = rows
        self.settings = settings
        self.seed = seed
        self._columns = rows.columns
        self._trees = TreeVariation(
            rows.names, settings.operators, settings.max_depth or THESIS_DEPTH, self._allows
        )
        self._sources = {variable.name: variable.column for variable in rows.variables}
        stored = state["population"] if state else []
        self._nsga2 = NSGA2(
            settings.population,
            lambda rng: Model(self._trees.create(rng)),
            lambda rng, a, b: Model(self._trees.vary(rng, a.formula, b.formula)),
            [Individual(Model.from_json(model), loss, key) for model, loss, key in stored],
        )

    def state(self) -> State:
        population = self._nsga2.population
        return {"population": [[each.genome.to_json(), each.loss, each.key] for each in population]}

    def contenders(self) -> list[Found]:
        return [
            Found(each.genome, 1 - each.loss, math.log(max(each.loss, EXACT)))
            for each in self._nsga2.population
        ]

    def add(self, formulas: Sequence[Formula]) -> None:
        new = [self._evaluate(formula) for formula in formulas]
        self._nsga2.population[:0] = [each for each in new if math.isfinite(each.loss)]

    def advance(self, start: int, evaluations: int, readability: Readability) -> None:
        def cost(models: list[Model]) -> np.ndarray:
            return costs_of([model.formula for model in models], readability)

        nsga2, end = self._nsga2, start + evaluations
        nsga2.tell([], cost)
        for first in range(start, end, nsga2.size):
            rng = np.random.default_rng([self.seed, first])
            # The first generation is random, even if typed formulas are there already.
            make = nsga2.create if first < nsga2.size else nsga2.ask
            children = [make(rng).formula for _ in range(min(nsga2.size, end - first))]
            nsga2.tell([self._evaluate(child) for child in children if self._allows(child)], cost)

    def _allows(self, formula: Formula) -> bool:
        try:
            self.settings.check(formula, self._sources)
        except InputError:
            return False
        return True

    def _evaluate(self, formula: Formula) -> Individual[Model]:
        outputs = formula.evaluate(self._columns)
        if not np.isfinite(outputs).all() or not np.ptp(outputs) > 1e-10 * np.abs(outputs).max():
            return Individual(Model(formula), math.inf, "")
        model = Model.fit(formula, self.rows)
        predicted = model.intercept + model.slope * outputs
        # To a millionth of the largest, so that the order of a sum does not matter.
        digits = np.rint(outputs / np.abs(outputs).max() * 1e6).astype(np.int32)
        key = hashlib.blake2b(digits.tobytes(), digest_size=8).hexdigest()
        return Individual(model, 1 - r2(self.rows.y, predicted, self.rows.weights), key)
