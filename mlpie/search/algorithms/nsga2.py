"""NSGA-II on reward against readability."""

from collections.abc import Sequence

from mlpie.options import Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space, distinct, offspring_of
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Rng
from mlpie.search.nsga2 import select


def ranked(space: Space, members: Sequence[Member], count: int) -> list[Member]:
    """The best by rank and crowding, best first. Of members that act alike, the first counts."""
    return select(members, space.cost(members), count)


class NSGA2(Algorithm):
    label = "Reward against readability (NSGA-II)"

    population: int = option(64, "How many survive each generation.", MEMBERS)
    offspring: int = option(64, "How many children each generation has.", MEMBERS)
    tournament: int = option(2, "How many compete to be a parent.", Whole(1, 100))

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.members:
            return distinct(lambda: space.genome.create(rng), self.population, ())
        parents = ranked(space, population.members, self.population)
        return offspring_of(rng, space.genome, parents, self.offspring, self.tournament)

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        population.members = ranked(space, [*offspring, *population.members], self.population)

    def promising(self, space: Space, tried: Sequence[Member], count: int) -> list[Member]:
        return ranked(space, tried, count)
