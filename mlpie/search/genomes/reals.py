"""Vectors of real numbers, with their mutation and crossover."""

from abc import abstractmethod
from base64 import b64decode, b64encode
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.options import Real, option
from mlpie.search.genomes.base import Genes, Genome, Rng


def encode(values: ArrayLike) -> str:
    """Single precision in base64: a quarter of the length of a JSON list, and far quicker."""
    return b64encode(np.asarray(values, "<f4").tobytes()).decode()


def decode(genes: Genes) -> NDArray[np.float64]:
    return np.frombuffer(b64decode(genes), "<f4").astype(np.float64)


class Reals(Genome):
    """A subclass gives the ``length``, and reads its genes with ``decode``."""

    spread: float = option(1.0, "The first numbers are uniform within ± this.", Real(0, 100))
    sigma: float = option(0.1, "The standard deviation of Gaussian mutation.", Real(0, 100))
    crossover: float = option(0.0, "The chance of extended geometric crossover.", Real())
    line_sigma: float = option(
        0.0, "Isoline mutation: the deviation along the line to another parent.", Real(0, 100)
    )

    @property
    @abstractmethod
    def length(self) -> int: ...

    def create(self, rng: Rng) -> Genes:
        return encode(rng.uniform(-self.spread, self.spread, self.length))

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        start = decode(first)
        if rng.random() < self.crossover:
            along = rng.uniform(-0.5, 1.5, self.length)
        else:
            along = rng.normal(0, self.line_sigma, 1)
        noise = rng.normal(0, self.sigma, self.length)
        return encode(start + along * (decode(other) - start) + noise)

    @property
    def averages(self) -> bool:
        return True

    def around(self, rng: Rng, parents: Sequence[Genes], sigma: float, count: int) -> list[Genes]:
        mean = np.mean([decode(parent) for parent in parents], axis=0)
        return [encode(child) for child in rng.normal(mean, sigma, (count, self.length))]
