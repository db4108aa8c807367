"""NSGA-II (algorithm 2.3 of the thesis), on reward against readability."""

from collections.abc import Sequence

from mlpie.options import Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space, bred, distinct
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Rng


def ranked(space: Space, members: Sequence[Member], count: int) -> list[Member]:
    """The best by rank and crowding, best first. Of members that act alike, the first counts."""
    from mlpie.search.nsga2 import survive  # It loads pymoo, which reading a spec must not.

    first: dict[str, Member] = {}
    for member in members:
        first.setdefault(member.key, member)
    rivals = list(first.values())
    chosen = survive([-member.reward for member in rivals], space.cost(rivals), count)
    return [rivals[index] for index in chosen.indices]


class Pareto(Algorithm):
    label = "Reward against readability (NSGA-II)"

    population: int = option(64, "How many survive each generation.", MEMBERS)
    offspring: int = option(64, "How many children each generation has.", MEMBERS)
    tournament: int = option(2, "How many compete to be a parent.", Whole(1, 100))

    @property
    def brood(self) -> int:
        return self.offspring

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.members:
            return distinct(lambda: space.genome.create(rng), self.population, ())
        parents = ranked(space, population.members, self.population)
        return bred(rng, space.genome, parents, self.offspring, self.tournament)

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        population.members = ranked(space, [*offspring, *population.members], self.population)

    def promising(self, space: Space, tried: Sequence[Member], count: int) -> list[Member]:
        return ranked(space, tried, count)
