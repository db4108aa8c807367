"""Generations, survival, restarts and the archive of the default search."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula.compiled import nodes
from mlpie.formula.operators import Array
from mlpie.regression.fitting.lengths import burden
from mlpie.regression.found import Found, costs_of
from mlpie.regression.loss import EXACT
from mlpie.regression.methods.memetic import prices
from mlpie.regression.methods.memetic.breeder import Breeder
from mlpie.regression.methods.memetic.members import Members
from mlpie.regression.methods.memetic.offspring import FAMILY, Parents
from mlpie.regression.methods.memetic.starts import starting_formulas
from mlpie.regression.methods.method import Method
from mlpie.regression.model import Model
from mlpie.regression.suggestion import CHOICE
from mlpie.search.engine import Readability
from mlpie.search.nsga2 import staircase, survive
from mlpie.search.readability import by_size
from mlpie.stored import State

EPOCH = 40_960  # Evaluations between two restarts.
MERGE = 3  # Every so many epochs, one starts from the archive and not from nothing.

_GENERATION = 1024  # Evaluations. An epoch's first generations have fewer, to get going.
_NEAR = 0.2  # Residuals this close, for a length of 1, are those of much the same model.
_CLOSE = 0.05  # A loss that makes it worth looking for a law.
_MOST_ELITES = 80
_MOST_PROBED = 60


class MemeticSearch(Method):
    """NSGA-II over sound formulas, each fitted and pruned as it is made.

    The population starts afresh now and then, as it soon settles on one family of formulas. The
    archive keeps the best of all time: the front under the present taste, and the best of each
    size in case that taste changes; and both again among the models that have no pole.
    """

    def restore(self, state: State | None) -> None:
        self.breeder = Breeder(self.sample, self.settings, self.threads)
        self.population, self.archive = (
            self.breeder.refit(Members.from_state(state[name]), 0) if state else Members.blank(0)
            for name in ("population", "archive")
        )

    def state(self) -> State:
        return {"population": self.population.state(), "archive": self.archive.state()}

    def contenders(self) -> list[Found]:
        everyone = self.breeder.found(self.archive) + self.breeder.found(self.population)
        return list({found.score: found for found in everyone}.values())  # They share many.

    def starts(self) -> list[Model]:
        return [found.model for found in self.breeder.found(self._started())]

    def add(self, models: Sequence[Model]) -> None:
        new = self._wanted(self.breeder.refit(self.breeder.members_of(models)).usable)
        self.population = new + self.population
        self.archive += new

    def rescore(self) -> None:
        self.population = self.breeder.refit(self.population).usable
        self.archive = self.breeder.refit(self.archive).usable

    def finalists(self, contenders: Sequence[Found]) -> list[Found]:
        everyone = self.archive + self.population
        scores, first = np.unique(everyone.scores, return_index=True)
        chosen = everyone[first[np.isin(scores, [found.score for found in contenders])]]
        before, after = self.breeder.found(chosen), self.breeder.found(self._refitted(chosen))
        return before + after

    def advance(self, start: int, evaluations: int, readability: Readability) -> None:
        self._rate(self.population, readability)
        self._rate(self.archive, readability)
        probes = self._probes(readability)
        end, offspring = start + evaluations, Members.blank(0)
        if not start:
            offspring = self._kept(self._started(), readability)
        while start < end:
            epoch, age = divmod(start, EPOCH)
            if epoch and not age:
                self.population = Members.blank(0)
                offspring = self.archive if epoch % MERGE == MERGE - 1 else self.population
            count = min(end - start, EPOCH - age, _GENERATION, 512 + age // 8 // FAMILY * FAMILY)
            bars = self._select(offspring)
            offspring = self._kept(self._breed(start, count, bars, probes), readability)
            start += count
        self._select(offspring)

    def _wanted(self, members: Members) -> Members:
        """Those without a term that the person has removed."""
        if not self.settings.removed:
            return members
        has = self.settings.has_removed_term
        return members[
            np.flatnonzero([not has(f.model.formula) for f in self.breeder.found(members)])
        ]

    def _refitted(self, members: Members) -> Members:
        return self.breeder.refit(members[np.arange(len(members))]).usable

    def _started(self) -> Members:
        formulas = starting_formulas(
            self.breeder.space, self.settings.operators, self.settings.required
        )
        members = self.breeder.members_of([*map(Model, formulas)], normalised=True)
        return self.breeder.refit(members, 5).usable

    def _rate(self, members: Members, readability: Readability) -> None:
        if readability is by_size:
            members.costs[:] = members.sizes
        else:
            formulas = [found.model.formula for found in self.breeder.found(members)]
            members.costs[:] = costs_of(formulas, readability)

    def _probes(self, readability: Readability) -> tuple[Array, Array] | None:
        """The counts of nodes and the costs of some tiny formulas."""
        if readability is by_size:
            return None
        leaves = self.breeder.space.leaves
        formulas, counts = prices.probes(self.settings.operators, leaves[:_MOST_PROBED])
        unprobed = (0, 0), (0, max(len(leaves) - _MOST_PROBED, 0))
        return np.pad(counts, unprobed), costs_of(formulas, readability)

    def _select(self, offspring: Members) -> Array:
        """Choose the survivors. Return the bars that their last front sets for children."""
        everyone, size = self.population + offspring, self.settings.survivors
        efforts = everyone.efforts
        order = np.lexsort((efforts, everyone.scores))
        sketches, costs = everyone.metrics["sketch"][order], efforts[order]
        lengths, losses = np.square(sketches).sum(axis=1), everyone.metrics["loss"][order]
        distances = lengths[:, None] + lengths - 2 * (sketches @ sketches.T)
        distances += np.square(np.log(losses[:, None] + EXACT) - np.log(losses + EXACT)) / 4
        # Of models with nearly the same outputs, one that is neither better nor cheaper goes.
        copies = np.tril((distances < _NEAR**2) & (costs <= costs[:, None]), -1).any(axis=1)
        order = order[~copies]
        chosen, ranks = survive(everyone.scores[order], efforts[order], size)
        self.population = everyone[order[chosen]]
        if len(chosen) < size:
            return np.empty((0, 2))
        last = order[chosen[ranks == ranks[-1]]]
        steps = last[staircase(everyone.scores[last], efforts[last])]
        return np.column_stack([efforts[steps], everyone.scores[steps]])

    def _kept(self, offspring: Members, readability: Readability) -> Members:
        """Rate the offspring, and let the archive take its pick."""
        offspring = self._wanted(offspring)
        self._rate(offspring, readability)
        everyone = self.archive + offspring
        best = []
        for scores in everyone.scores, np.where(everyone.metrics["pole"], np.inf, everyone.scores):
            front = staircase(scores, everyone.costs, 1e-6)
            if len(front) > _MOST_ELITES:
                front = front[survive(scores[front], everyone.costs[front], _MOST_ELITES).indices]
            strict = scores + burden(everyone.metrics, everyone.sizes, self.breeder.rows)
            best += [front, staircase(scores, everyone.sizes, 1e-6)]
            best += [staircase(strict, each, 1e-6) for each in (everyone.costs, everyone.sizes)]
        if len(best[1]) < CHOICE:  # So that a front of few models can go on.
            misfits = everyone.scores - everyone.metrics["length"]
            best.append(staircase(misfits, everyone.sizes, 1e-6)[:CHOICE])
        self.archive = everyone[np.unique(np.concatenate(best))]
        return offspring

    def _breed(
        self, start: int, count: int, bars: Array, probes: tuple[Array, Array] | None
    ) -> Members:
        breeder, members = self.breeder, self.population
        counts = members.counts(len(breeder.space.leaves))
        guess = prices.Prices(np.ones(counts.shape[1]), 0.0)  # Exact for plain size.
        if probes is not None:
            guess = prices.estimate(np.vstack([counts, probes[0]]), np.r_[members.costs, probes[1]])
        bars[:, 0] += 0.5 * guess.error  # A child gets the benefit of the doubt.
        efforts = members.efforts
        markups = efforts - counts @ guess.each
        parents = Parents(members.genes, members.metrics, markups, efforts, guess.each, bars)
        lawlike = bool(np.any(self.archive.metrics["loss"] < _CLOSE))
        samplers = breeder.samplers(guess, counts[:, nodes.VAR :].sum(axis=0), lawlike)
        return breeder.breed(count, np.random.default_rng([self.seed, start]), parents, samplers)
