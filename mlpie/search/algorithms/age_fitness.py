"""Age-fitness Pareto search, as Kriegman, Cheney and Bongard (2018) use it."""

import hashlib
import json
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from mlpie.options import option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Rng
from mlpie.search.nsga2 import survive


class AgeFitness(Algorithm):
    """A lineage competes only with those no older than itself, which gives newcomers time.

    Its memory is the members' "ages", and by digest those of the children that are "expected".
    """

    label = "Reward against age (AFPO)"

    population: int = option(31, "How many survive; each has a child, and one is new.", MEMBERS)

    @property
    def offspring(self) -> int:
        return self.population + 1

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.members:
            return [space.genome.create(rng) for _ in range(self.offspring)]
        aged = zip(population.members, population.memory["ages"], strict=True)
        children = [
            (space.genome.vary(rng, parent.genes, parent.genes), age + 1)
            for parent, age in islice(cycle(aged), self.population)
        ]
        population.memory["expected"] = {_digest(genes): age for genes, age in children}
        return [*(genes for genes, _ in children), space.genome.create(rng)]

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        """Whole fronts survive, and of the last one the fittest."""
        expected = population.memory.get("expected", {})
        rivals = [*offspring, *population.members]
        ages = [expected.get(_digest(child.genes), 0) for child in offspring]
        ages += [age + 1 for age in population.memory.get("ages", [])]
        losses = np.array([-member.reward for member in rivals])
        indices, ranks = survive(losses, ages, len(rivals))
        chosen = indices[np.lexsort((losses[indices], ranks))][: self.population]
        population.members = [rivals[index] for index in chosen]
        population.memory = {"ages": [ages[index] for index in chosen]}


def _digest(genes: Genes) -> str:
    return hashlib.blake2b(json.dumps(genes, sort_keys=True).encode(), digest_size=8).hexdigest()
