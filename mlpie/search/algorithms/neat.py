"""NEAT's selection (Stanley and Miikkulainen, 2002): species that share their fitness."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlpie.options import Real, Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Space, fittest
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Rng, pick

ADJUSTMENT = 1.1  # Of the threshold in each generation, towards the wanted number of species.
LEAST_THRESHOLD = 1e-3

Species = dict[str, Any]


class Neat(Algorithm):
    """Its memory is the "threshold" and the "species". Each of those has the places of its
    "members", best first, its "best" reward ever, and the generations that it has been "stale".
    """

    label = "Species (NEAT)"

    offspring: int = option(64, "How many children each generation has.", MEMBERS)
    species: int = option(6, "The number of species to aim for.", Whole(1, 1000))
    threshold: float = option(0.5, "The first distance that parts species.", Real(0.001, 100))
    survival: float = option(0.25, "The share of a species that may be parents.", Real(0.01, 1))
    patience: int = option(15, "Generations that a species may go without a gain.", Whole(1, 1000))

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        members = population.members
        if not members:
            return [space.genome.create(rng) for _ in range(self.offspring)]
        groups = [each["members"] for each in population.memory["species"]]
        rewards = np.array([member.reward for member in members])
        # Each member's fitness is divided by its species' size, and summed over that species.
        shared = np.array([rewards[group].mean() - rewards.min() for group in groups]) + 1e-9
        counts = np.diff(np.rint(shared.cumsum() / shared.sum() * self.offspring), prepend=0)
        children = []
        for group, count in zip(groups, counts.astype(int), strict=True):
            parents = group[: int(np.ceil(self.survival * len(group)))]
            for _ in range(count):
                fitter, other = sorted([pick(rng, parents), pick(rng, parents)])
                children.append(space.genome.vary(rng, members[fitter].genes, members[other].genes))
        return children

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        """Each species' best lives on and stands for it. A child joins the nearest, if near."""
        threshold = population.memory.get("threshold", self.threshold)
        species: list[Species] = [
            each | {"members": [population.members[each["members"][0]]]}
            for each in population.memory.get("species", [])
        ]
        for child in offspring:
            gaps = [
                space.genome.distance(child.genes, each["members"][0].genes) for each in species
            ]
            if gaps and min(gaps) < threshold:
                species[gaps.index(min(gaps))]["members"].append(child)
            else:
                species.append({"members": [child], "best": None, "stale": 0})
        for each in species:
            best = max(member.reward for member in each["members"])
            each |= {"best": best, "stale": each["stale"] + 1 if best == each["best"] else 0}

        threshold *= ADJUSTMENT ** float(np.sign(len(species) - self.species))
        leader, *others = sorted(species, key=lambda each: -each["best"])
        alive = [leader, *(each for each in others if each["stale"] < self.patience)]
        alive = alive[: self.offspring]  # More could not each have a child.
        everyone = [member for each in alive for member in each["members"]]
        population.members = fittest(everyone, len(everyone))
        place = {member: index for index, member in enumerate(population.members)}
        population.memory = {
            "threshold": max(threshold, LEAST_THRESHOLD),
            "species": [
                each | {"members": sorted(place[member] for member in each["members"])}
                for each in alive
            ],
        }
