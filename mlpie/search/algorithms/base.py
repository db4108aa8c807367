"""What every algorithm provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.options import Part, Whole
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.genomes.base import Genes, Genome, Rng
from mlpie.search.nsga2 import parents

MEMBERS = Whole(2, 10_000)
ATTEMPTS = 100

Cost = Callable[[Sequence[Member]], NDArray[np.float64]]


class Region(NamedTuple):
    """Where a descriptor's measures lie: in the unit cube, or where their sum is at most 1."""

    dimensions: int = 2
    simplex: bool = False


@dataclass(frozen=True)
class Space:
    """What an algorithm knows of a problem."""

    genome: Genome
    cost: Cost  # Lower is more readable. It changes with a person's taste, so it is never stored.
    regions: Mapping[str, Region] = field(default_factory=dict)


class Algorithm(Part, ABC):
    """It holds only options. All its state is in the ``Population`` that ``tell`` changes."""

    @property
    @abstractmethod
    def offspring(self) -> int:
        """How many genes ``ask`` gives in each generation after the first."""

    @property
    def descriptors(self) -> tuple[str, ...]:
        """The measures that it needs of each member."""
        return ()

    def check_genome(self, genome: Genome) -> None:
        """Raise OptionError if it cannot search these genes."""

    @abstractmethod
    def ask(self, rng: Rng, space: Space, population: Population) -> list[Genes]:
        """The genes of a generation, which are new ones if the population is empty."""

    @abstractmethod
    def tell(self, space: Space, population: Population, offspring: Sequence[Member]) -> None:
        """Take in evaluated genes. They need not be all that were asked for, nor only those."""

    def promising(self, space: Space, tried: Sequence[Member], count: int) -> list[Member]:
        """Those of a generation that deserve a full evaluation, after a brief one."""
        return fittest(tried, count)


def fittest(members: Sequence[Member], count: int) -> list[Member]:
    """The best first. Of equals, the earlier wins."""
    return sorted(members, key=lambda member: -member.reward)[:count]


def distinct(make: Callable[[], Genes], count: int, known: Sequence[Member]) -> list[Genes]:
    """Genes that repeat neither each other nor a parent's, if ATTEMPTS can find such."""
    seen, made = {repr(parent.genes) for parent in known}, []
    for _ in range(count):
        for _ in range(ATTEMPTS):
            genes = make()
            if (text := repr(genes)) not in seen:
                break
        seen.add(text)
        made.append(genes)
    return made


def offspring_of(
    rng: Rng, genome: Genome, ranked: Sequence[Member], count: int, size: int
) -> list[Genes]:
    """Children of the winners of tournaments of ``size``, among members sorted best first."""

    def child() -> Genes:
        first, other = parents(rng, ranked, size)
        return genome.vary(rng, first.genes, other.genes)

    return distinct(child, count, ranked)
