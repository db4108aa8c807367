"""CVT MAP-Elites with one archive or several: each cell keeps its best member."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from mlpie.options import Flag, OptionError, Real, Whole, option
from mlpie.search.algorithms.base import MEMBERS, Algorithm, Region, Space
from mlpie.search.algorithms.population import Archive, Member, Population
from mlpie.search.genomes.base import Genes, Rng, pick

SAMPLES_PER_CELL = 20
LLOYD_STEPS = 10
FRONTIER_CELLS = 24  # Of each archive.


class Elites(Algorithm):
    """A problem declares ``archives`` and ``sample_from`` as options, with its own descriptors."""

    label = "Quality-diversity (MAP-Elites)"

    archives: tuple[str, ...] = ()
    sample_from: tuple[str, ...] = ()
    joined: bool = option(False, "Keep one archive over all the descriptors together.", Flag())
    cells: int = option(1024, "The cells of each archive.", Whole(2, 4096))
    offspring: int = option(64, "How many children each generation has.", MEMBERS)
    frontier: float = option(
        0.0, "The share of parents that come from the cells that were reached last.", Real()
    )

    def check(self) -> None:
        if self.joined and self.sample_from:
            raise OptionError("sample_from", "must be empty, as joined keeps only one archive.")
        if not set(self.sample_from) <= set(self.archives):
            raise OptionError("sample_from", f"must be among {', '.join(self.archives)}.")

    @property
    def descriptors(self) -> tuple[str, ...]:
        return self.archives

    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        if not population.archives:
            return [space.genome.create(rng) for _ in range(self.offspring)]
        sources = {name: population.archives[name] for name in self.sample_from}
        archives = sources or population.archives
        parents = Population(archives=archives).everyone()
        latest = [
            m for each in archives.values() for m in [*each.elites.values()][-FRONTIER_CELLS:]
        ]
        pioneers = round(self.frontier * self.offspring)
        return [
            space.genome.vary(rng, pick(rng, firsts).genes, pick(rng, parents).genes)
            for firsts in [latest] * pioneers + [parents] * (self.offspring - pioneers)
        ]

    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        if not population.archives:
            for names in [self.archives] if self.joined else [(each,) for each in self.archives]:
                cells = centroids(tuple(space.regions[name] for name in names), self.cells)
                population.archives["+".join(names)] = Archive(list(names), cells)
        for archive in population.archives.values():
            for member in offspring:
                archive.add(member)


@cache
def centroids(regions: tuple[Region, ...], cells: int) -> NDArray[np.float64]:
    """The same for every seed, so that the archives of different runs can be compared."""
    from scipy.stats.qmc import Halton  # It takes half a second, which every start would pay.

    # pyribs wraps k-means too, but importing it loads torch and numba.
    widths = [region.dimensions for region in regions]
    samples = Halton(sum(widths), seed=0).random(SAMPLES_PER_CELL * cells)
    for region, part in zip(regions, np.split(samples, np.cumsum(widths)[:-1], 1), strict=True):
        if region.simplex:  # The gaps between sorted uniform numbers are uniform on the simplex.
            part[:] = np.diff(np.sort(part), prepend=0)
    return kmeans2(samples, samples[:cells].copy(), LLOYD_STEPS, minit="matrix")[0]
