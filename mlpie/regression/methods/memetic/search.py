"""Generations, survival, restarts and the archive of the default search."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.compiled import nodes
from mlpie.formula.operators import Array
from mlpie.regression.found import Found, costs_of
from mlpie.regression.methods.memetic import prices
from mlpie.regression.methods.memetic.breeder import Breeder
from mlpie.regression.methods.memetic.brood import BROOD, Stock
from mlpie.regression.methods.memetic.members import Members
from mlpie.regression.methods.memetic.variation import MOVES
from mlpie.regression.settings import POPULATIONS, SearchSettings
from mlpie.search.engine import Readability
from mlpie.search.nsga2 import staircase, survive
from mlpie.search.readability import by_size
from mlpie.stored import State

EPOCH = 40_000  # Evaluations between two restarts.
MERGE = 3  # Every so many epochs, one starts from the archive and not from nothing.

_GENERATION = 512  # Children. An epoch's first generations have fewer, to get going.
_NEAR = 0.2  # Residuals this close, for a length of 1, are those of much the same model.
_MOST_ELITES = 80
_MOST_PROBED = 60


class MemeticSearch:
    """The population starts afresh now and then, as it soon settles on one family of formulas.

    The archive keeps the best of all time: the front under the present taste, and the best of
    each size in case that taste changes.
    """

    def __init__(
        self, breeder: Breeder, settings: SearchSettings, seed: int, state: State | None
    ) -> None:
        self.breeder = breeder
        self.settings = settings
        self.seed = seed
        self.size = settings.population or POPULATIONS["default"]
        self.population, self.archive = (
            Members.from_state(state[name], breeder.width) if state else Members.none(breeder.width)
            for name in ("population", "archive")
        )

    def state(self) -> State:
        return {"population": self.population.state(), "archive": self.archive.state()}

    def contenders(self) -> list[Found]:
        everyone = self.archive + self.population
        # The archive shares many members with the population.
        distinct = everyone[np.sort(np.unique(everyone.scores, return_index=True)[1])]
        return self.breeder.found(self._formulas(distinct), distinct.facts)

    def add(self, formulas: Sequence[Formula]) -> None:
        new = Members.of(*self.breeder.fit(formulas))
        new = new[np.flatnonzero(np.isfinite(new.scores) & ~new.facts["dead"])]
        self.population = new + self.population
        self.archive += new

    def advance(self, start: int, evaluations: int, readability: Readability) -> None:
        self._rate(self.population, readability)
        self._rate(self.archive, readability)
        probes = self._probes(readability)
        end = start + evaluations
        offspring = Members.none(self.breeder.width)
        while start < end:
            epoch, age = divmod(start, EPOCH)
            if epoch and not age:
                self.population = Members.none(self.breeder.width)
                offspring = self.archive if epoch % MERGE == MERGE - 1 else self.population
            count = min(end - start, EPOCH - age, _GENERATION, 128 + age // 16 // BROOD * BROOD)
            bars = self._select(offspring)
            offspring = self._breed(start, count, bars, probes)
            self._rate(offspring, readability)
            self._keep_best(offspring)
            start += count
        self._select(offspring)

    def _formulas(self, members: Members) -> list[Formula]:
        for place, formula in enumerate(members.formulas):
            if formula is None:
                members.formulas[place] = self.breeder.formula(members.trees[place])
        return members.formulas.tolist()

    def _rate(self, members: Members, readability: Readability) -> None:
        plain = readability is by_size
        members.costs[:] = (
            members.sizes if plain else costs_of(self._formulas(members), readability)
        )

    def _probes(self, readability: Readability) -> Members | None:
        if readability is by_size:
            return None
        formulas = prices.probes(self.settings.operators, self.breeder.leaves[:_MOST_PROBED])
        fitting = [formula for formula in formulas if formula.size <= self.breeder.width]
        probes = Members.of(*self.breeder.fit(fitting, steps=0))
        probes.costs[:] = costs_of(fitting, readability)
        return probes

    def _select(self, offspring: Members) -> Array:
        """Choose the survivors. Return the bars that their last front sets for children."""
        everyone = self.population + offspring
        order = np.lexsort((everyone.costs, everyone.scores))
        sketches, costs = everyone.facts["sketch"][order], everyone.costs[order]
        lengths = np.square(sketches).sum(axis=1)
        distances = lengths[:, None] + lengths - 2 * (sketches @ sketches.T)
        # Of models with nearly the same outputs, one that is neither better nor cheaper goes.
        copies = np.tril((distances < _NEAR**2) & (costs <= costs[:, None]), -1).any(axis=1)
        order = order[~copies]
        chosen, ranks = survive(everyone.scores[order], everyone.costs[order], self.size)
        self.population = everyone[order[chosen]]
        if len(chosen) < self.size:
            return np.empty((0, 2))
        last = order[chosen[ranks == ranks[-1]]]
        steps = last[staircase(everyone.scores[last], everyone.costs[last])]
        return np.column_stack([everyone.costs[steps], everyone.scores[steps]])

    def _keep_best(self, offspring: Members) -> None:
        everyone = self.archive + offspring
        front = staircase(everyone.scores, everyone.costs, 1e-6)
        if len(front) > _MOST_ELITES:
            front = front[survive(everyone.scores[front], everyone.costs[front], _MOST_ELITES)[0]]
        self.archive = everyone[np.union1d(front, staircase(everyone.scores, everyone.sizes, 1e-6))]

    def _breed(self, start: int, count: int, bars: Array, probes: Members | None) -> Members:
        breeder, parents = self.breeder, self.population
        variables = len(breeder.leaves)
        counts = parents.counts(variables)
        guess = prices.Prices(np.ones(counts.shape[1]), 0.0)  # Exact for plain size.
        if probes is not None:
            rows = np.vstack([counts, probes.counts(variables)])
            guess = prices.estimate(rows, np.r_[parents.costs, probes.costs])
        bars[:, 0] += 0.5 * guess.error  # A child gets the benefit of the doubt.
        urns = prices.urns(self.settings.operators, guess, counts[:, nodes.VAR :].sum(axis=0))
        moves = np.repeat(list(MOVES), list(MOVES.values()))
        stock = Stock(parents.trees, parents.facts, parents.costs, guess.each, bars, moves)

        trees = np.zeros((count, breeder.width), nodes.NODE)
        # The very first children are the variables by themselves.
        singles = np.arange(start, variables if not self.settings.required else 0)[:count]
        first = trees[: len(singles), 0]
        first["op"], first["span"], first["column"] = nodes.VAR, 1, singles
        rng = np.random.default_rng([self.seed, start])
        seeds = rng.integers(2**64, size=-(-count // BROOD), dtype=np.uint64)
        facts = breeder.breed(trees, len(singles), seeds, stock, urns)
        kept = np.flatnonzero(facts["score"] < np.inf)
        return Members.of(trees.take(kept, axis=0), facts.take(kept))
