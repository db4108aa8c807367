"""NSGA-II over the formulas of a grammar. Each child's free numbers are fitted."""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from mlpie.formula import Formula
from mlpie.regression.found import Found, costs_of
from mlpie.regression.methods.grammar.forms import FormFitter
from mlpie.regression.methods.method import Method
from mlpie.regression.model import Model
from mlpie.regression.polish import proved
from mlpie.regression.promises import limits_of
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import sources_of
from mlpie.search.engine import Readability
from mlpie.search.genomes.base import Rng, pick
from mlpie.search.genomes.derivations import Variation
from mlpie.search.nsga2 import Individual, parents, select_cheapest, staircase
from mlpie.stored import State

GENERATION = 128
STEPS = 12  # Of fitting a child's numbers.
FIRST_SPARE = 12  # The nodes beyond the least that a new formula may have.
NEWCOMERS = 0.05  # The share of children that have no parent.
SECOND_EDIT = 0.3
_ATTEMPTS = 8


class GrammarSearch(Method):
    """The archive keeps the best formula of each size, in case the person's taste changes."""

    def restore(self, state: State | None) -> None:
        rows = self.sample.rows
        self._space = SearchSpace(self.settings, sources_of(rows.variables))
        self._language = language = self._space.language()
        self._rule = language.starts[0]
        self._variation = Variation(language, self._number)
        self._fitter = FormFitter(self.sample, language)
        self._scales = [float(np.median(np.abs(values))) or 1.0 for values in rows.x]
        stored = state or {"population": [], "archive": []}
        self._limits = limits_of(self.settings, rows)
        self.archive, population = (
            self._usable(map(Found.from_json, stored[name])) for name in ("archive", "population")
        )
        self._population = [*map(_individual, population)]

    def state(self) -> State:
        return {
            "population": [each.genome.to_json() for each in self._population],
            "archive": [found.to_json() for found in self.archive],
        }

    def contenders(self) -> list[Found]:
        """Without a slope, a short formula can do worse than the mean. It is then a last resort."""
        everyone = dict.fromkeys([*self.archive, *(each.genome for each in self._population)])
        return [found for found in everyone if found.quality > 0] or list(everyone)

    def add(self, models: Sequence[Model]) -> None:
        self._population[:0] = map(_individual, self._evaluate([m.formula for m in models]))

    def advance(self, start: int, evaluations: int, readability: Readability) -> None:
        end = start + evaluations
        self._select([], readability)
        for first in range(start, end, GENERATION):
            rng = np.random.default_rng([self.seed, first])
            # The first generation is random, even if typed formulas are there already.
            chance = 1.0 if first < GENERATION else NEWCOMERS
            children = (self._child(rng, chance) for _ in range(min(GENERATION, end - first)))
            found = self._evaluate([child for child in dict.fromkeys(children) if child])
            self._select(found, readability)

    def _select(self, offspring: list[Found], readability: Readability) -> None:
        everyone = [*self._population, *map(_individual, offspring)]
        costs = costs_of([each.genome.model.formula for each in everyone], readability)
        self._population = select_cheapest(everyone, costs, self.settings.survivors)

    def _child(self, rng: Rng, newcomers: float) -> Formula | None:
        for _ in range(_ATTEMPTS):
            new = rng.random() < newcomers or not self._population
            formula = self._create(rng) if new else self._vary(rng)
            if self._space.allows(formula):
                return formula
        return None

    def _create(self, rng: Rng) -> Formula:
        least = self._language.shortest[self._rule].size
        spare = FIRST_SPARE + 4 * len(self.settings.required)
        most = min(least + int(rng.random() * (spare + 1)), self.settings.max_size)
        return self._variation.grown(rng, self._rule, most)

    def _vary(self, rng: Rng) -> Formula:
        child, donor = (p.genome.model.formula for p in parents(rng, self._population, deal="F"))
        for _ in range(1 + (rng.random() < SECOND_EDIT)):
            child = self._variation.varied(rng, self._rule, child, donor, self.settings.max_size)
        return child

    def _number(self, rng: Rng) -> float:
        """Near 1, or near a column's typical value or its reciprocal. Fitting starts from there."""
        scale = pick(rng, self._scales) ** pick(rng, (0, 1, -1))
        return pick(rng, (1, 1, -1)) * scale * math.exp(rng.normal())

    def _usable(self, models: Iterable[Found]) -> list[Found]:
        """Formulas that break a promise would crowd out those that keep it."""
        finite = (each for each in models if each.score < math.inf)
        return [each for each in finite if proved(each.model, self._limits, self.sample.ranges)]

    def _evaluate(self, formulas: Sequence[Formula]) -> list[Found]:
        found = self._usable(self._fitter.fit(formulas, STEPS))
        everyone = self.archive + found
        sizes = [each.model.formula.size for each in everyone]
        self.archive = [everyone[k] for k in staircase([e.score for e in everyone], sizes, 1e-6)]
        return found


def _individual(found: Found) -> Individual[Found]:
    """Formulas that fit equally well are taken for one, whatever their spelling."""
    key: Hashable = f"{1 - found.quality:.4g}"
    return Individual(found, found.score, key)
