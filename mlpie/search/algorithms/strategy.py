"""An evolution strategy: children are the mean of the best, plus Gaussian noise."""

from collections.abc import Sequence

from mlpie.options import OptionError, Real, Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space, fittest
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Genome, Rng


class Strategy(Algorithm):
    label = "Evolution strategy"

    population: int = option(33, "The children of a generation, and the best parent.", MEMBERS)
    elite: int = option(8, "How many of the best are averaged.", Whole(1, 10_000))
    sigma: float = option(0.35, "The standard deviation around their mean.", Real(0, 100))

    def check(self) -> None:
        if self.elite > self.population:
            raise OptionError("elite", f"must be at most the population, {self.population}.")

    def check_genome(self, genome: Genome) -> None:
        if not genome.averages:
            raise OptionError(
                "kind",
                "an evolution strategy averages genes, so all that evolves must be real numbers, "
                "such as a network or phases on a fixed body.",
            )

    @property
    def offspring(self) -> int:
        return self.population - 1

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.members:
            return [space.genome.create(rng) for _ in range(self.population)]
        parents = [member.genes for member in population.members[: self.elite]]
        return space.genome.around(rng, parents, self.sigma, self.offspring)

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        population.members = fittest([*population.members[:1], *offspring], self.population)
