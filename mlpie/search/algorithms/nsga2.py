"""NSGA-II on reward against readability."""

from collections.abc import Sequence

import numpy as np

from mlpie.options import Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space, distinct, fittest, offspring_of
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Rng
from mlpie.search.nsga2 import select

STALL_GENERATIONS, STALL_GAIN = 25, 0.1  # A run has stalled if its best gained less in so many.


def ranked(space: Space, members: Sequence[Member], count: int) -> list[Member]:
    """The best by rank and crowding, best first. Of members that act alike, the first counts.

    Under changed physics, the usual reward is a third objective beside the worst and readability:
    the transferability approach (Koos, Mouret and Doncieux, 2013).
    """
    costs = space.cost(members)
    if members and all(member.usual for member in members):
        costs = np.column_stack([costs, [-member.usual[member.stage] for member in members]])
    return select(members, costs, count)


class NSGA2(Algorithm):
    """With restarts, its memory is the present run's "bests" in its last generations, and for each
    run that has "stalled", the genes of its fittest.
    """

    label = "Reward against readability (NSGA-II)"

    population: int = option(64, "How many survive each generation.", MEMBERS)
    offspring: int = option(64, "How many children each generation has.", MEMBERS)
    tournament: int = option(2, "How many compete to be a parent.", Whole(1, 100))
    restarts: int = option(
        0,
        "How often a search that stalls begins afresh. The best of all those runs then go on "
        "together. It helps where a body and a brain settle early on one gait.",
        Whole(0, 100),
    )

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.members:
            if len(stalled := population.memory.get("stalled", [])) > self.restarts:
                return [genes for run in stalled for genes in run]
            return distinct(lambda: space.genome.create(rng), self.population, ())
        parents = ranked(space, population.members, self.population)
        return offspring_of(rng, space.genome, parents, self.offspring, self.tournament)

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        population.members = ranked(space, [*offspring, *population.members], self.population)
        if self.restarts and len(population.memory.get("stalled", [])) <= self.restarts:
            self._end_if_stalled(population)

    def _end_if_stalled(self, population: Population) -> None:
        stalled, bests = (population.memory.get(name, []) for name in ("stalled", "bests"))
        kept = fittest(population.members, max(1, self.population // (self.restarts + 1)))
        bests = [*bests[-STALL_GENERATIONS:], max([kept[0].reward, *bests])]
        if len(bests) > STALL_GENERATIONS and bests[-1] - bests[0] <= STALL_GAIN * abs(bests[0]):
            stalled, bests = [*stalled, [member.genes for member in kept]], []
            population.members = []
        population.memory = {"stalled": stalled, "bests": bests}

    def promising(self, space: Space, tried: Sequence[Member], count: int) -> list[Member]:
        return ranked(space, tried, count)
