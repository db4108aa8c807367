"""What every genome provides."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mlpie.options import Part

Genes = Any  # A JSON value.
Rng = np.random.Generator


class Genome(Part, ABC):
    @abstractmethod
    def create(self, rng: Rng) -> Genes: ...

    @abstractmethod
    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        """A child of ``first``. A genome without crossover ignores ``other``."""

    def distance(self, first: Genes, other: Genes) -> float:
        """How unlike two genes are, to sort them into species. Without one, all are one species."""
        return 0.0

    @property
    def averages(self) -> bool:
        """Whether genes have a mean, so that ``around`` works."""
        return False

    def around(self, rng: Rng, parents: Sequence[Genes], sigma: float, count: int) -> list[Genes]:
        """Children that are the parents' mean plus Gaussian noise."""
        raise TypeError(f"The genes of {type(self).__name__} have no mean.")


class Clock(NamedTuple):
    """How a function can tell the time."""

    inputs: tuple[str, ...]  # The first counts the seconds, and the others may repeat it.
    tick: float  # The seconds between two calls.
    cycles: tuple[float, float]  # The least and most seconds in which what it drives can swing.

    @property
    def fastest(self) -> float:
        """In radians a second. The calls see any faster sine as a slower one."""
        return math.pi / self.tick


@dataclass(frozen=True)
class Ports:
    """The names of a function's inputs and outputs, as a problem fixes them."""

    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    grid: tuple[int, ...] = ()  # The shape of the body that it drives, if that is a grid.
    copied: bool = False  # Whether a copy of it runs in each cell of that grid.
    steps: int = 500  # The length of an episode.
    period: int = 1  # The steps between two calls.
    raw: tuple[str, ...] = ()  # The outputs that are a formula's own value, and not its tanh.
    clock: Clock | None = None


class FunctionGenome(Genome):
    """Its genes stand for a function. It is ready for use once ``on`` has given it ports."""

    ports: Ports = Ports()

    structure_axes: ClassVar[tuple[str, str]]

    def on(self, ports: Ports) -> Self:
        """The genome for these inputs and outputs. Raises OptionError if it cannot serve them."""
        return replace(self, ports=ports)

    @abstractmethod
    def structure(self, genes: Genes) -> tuple[float, float]:
        """Two shares that describe how the function is built. Their sum is at most 1."""


class Joined(Genome):
    """Several genomes side by side; its genes are a dict. A child differs from its first parent
    in all of them if ``together``, and else in one.
    """

    genomes: tuple[tuple[str, Genome], ...]
    together: bool = True

    def create(self, rng: Rng) -> Genes:
        return {name: genome.create(rng) for name, genome in self.genomes}

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        varied = self.genomes if self.together else [pick(rng, self.genomes)]
        return first | {name: each.vary(rng, first[name], other[name]) for name, each in varied}

    def distance(self, first: Genes, other: Genes) -> float:
        return sum(genome.distance(first[name], other[name]) for name, genome in self.genomes)

    @property
    def averages(self) -> bool:
        return all(genome.averages for _, genome in self.genomes)

    def around(self, rng: Rng, parents: Sequence[Genes], sigma: float, count: int) -> list[Genes]:
        columns = {
            name: genome.around(rng, [parent[name] for parent in parents], sigma, count)
            for name, genome in self.genomes
        }
        return [{name: column[k] for name, column in columns.items()} for k in range(count)]


def pick(rng: Rng, items: Sequence[Any]) -> Any:
    """One of the items. It takes a tenth of the time of ``rng.choice``."""
    return items[int(rng.random() * len(items))]


def flipped(rng: Rng, values: Any, bounds: Any, rates: Any) -> list[Any]:
    """Int-flip mutation: each whole number is drawn again, below its bound, at its rate."""
    drawn = (rng.random(np.shape(bounds)) * bounds).astype(int)
    return np.where(rng.random(drawn.shape) < rates, drawn, values).tolist()
