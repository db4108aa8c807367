"""A genetic algorithm: tournaments choose the parents, and the fittest survive."""

from collections.abc import Sequence

from mlpie.options import OptionError, Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space, distinct, fittest, offspring_of
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Rng


class Genetic(Algorithm):
    label = "Genetic algorithm"

    population: int = option(64, "How many survive each generation.", MEMBERS)
    offspring: int = option(64, "How many children each generation has.", MEMBERS)
    elite: int = option(0, "How many parents survive, however good the children.", Whole(0, 9999))
    tournament: int = option(3, "How many compete to be a parent.", Whole(1, 100))

    def check(self) -> None:
        if self.elite >= self.population:
            raise OptionError("elite", f"must be below the population, {self.population}.")

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.members:
            return distinct(lambda: space.genome.create(rng), self.population, ())
        return offspring_of(rng, space.genome, population.members, self.offspring, self.tournament)

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        elite, others = population.members[: self.elite], population.members[self.elite :]
        # A child wins a tie, so that genes can drift where the reward is level.
        rest = fittest([*offspring, *others], self.population - len(elite))
        population.members = fittest(rest + elite, self.population)
