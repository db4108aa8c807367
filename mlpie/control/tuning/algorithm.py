"""The search for weighted sums, as an algorithm of the engine."""

from collections.abc import Callable, Sequence

from mlpie.control.tasks.base import Purpose
from mlpie.control.tuning.search import TuningSearch
from mlpie.control.tuning.state import TuningState
from mlpie.control.tuning.sums import Sums, formulas_of, sums_of
from mlpie.formula import Shown
from mlpie.options import OptionError, Whole, option
from mlpie.search.algorithms.base import Algorithm, Space
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Genome, Joined, Rng
from mlpie.search.genomes.forest import Forest

MOST_MEMBERS = 64


class Tuning(Algorithm):
    """Its genes are finished formulas, and it says itself how each generation is to be tried.

    The population's members are the latest that it put forward for the front.
    """

    label = "Weighted sums, tuned by CMA-ES"

    samples: int = option(10, "The least number of samples in a generation.", Whole(4, 1000))

    @property
    def offspring(self) -> int:
        return self.samples

    def check_genome(self, genome: Genome) -> None:
        assert isinstance(genome, Joined)
        [(_, brain), *body] = genome.genomes
        if body or not isinstance(brain, Forest) or not {"add", "mul"} <= set(brain.operators):
            raise OptionError(
                "kind",
                "weighted sums need a body that does not evolve, and a brain of formula trees with "
                "the operators add and mul.",
            )
        if brain.constants:
            raise OptionError(
                "kind", "weighted sums need free constants, and the brain has a list."
            )

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        search = self._search(space, population)
        search.now.seed, race = int(rng.integers(2**63)), search.race
        population.memory = vars(search.now)
        return [_genes(search, race.candidates[runner]) for runner in race.runners]

    def asked_for(self, space: Space, population: Population) -> tuple[Purpose, int]:
        """What the genes of the last ``ask`` are tried for, and the episodes of a practice."""
        search = self._search(space, population)
        return search.now.purpose, search.race.heats[search.race.heat]

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        """``offspring`` are exactly those that were asked for, in their order."""
        search = self._search(space, population)
        search.take(list(offspring))
        population.memory = vars(search.now)
        population.members = [*population.members, *search.accepted][-MOST_MEMBERS:]

    def start_from(self, population: Population, formulas: Shown) -> None:
        """Have the next cycle tune and prune these."""
        starts = [*population.memory.get("starts", []), sums_of(formulas)]
        population.memory = population.memory | {"starts": starts}

    def unfinished(
        self, space: Space, population: Population, judge: Callable[[list[Genes]], list[Member]]
    ) -> list[Member]:
        """The controller that is being tuned, if any: cut to the size limit, rounded and judged."""
        search = self._search(space, population)
        if not (sums := search.best_within_size()):
            return []
        members = judge([_genes(search, each) for each in search.roundings(sums, 2, 3)])
        return [members[search.rounder(members)]]

    def _search(self, space: Space, population: Population) -> TuningSearch:
        assert isinstance(space.genome, Joined)
        [(_, brain)] = space.genome.genomes
        assert isinstance(brain, Forest)
        return TuningSearch(brain, self.samples, TuningState(**population.memory))


def _genes(search: TuningSearch, sums: Sums) -> Genes:
    return {"formulas": formulas_of(sums, search.outputs)}
