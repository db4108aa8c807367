"""The direct encoding of Cheney et al. (2013): a material, or none, for each cell."""

import numpy as np

from mlpie.control.bodies.base import Phenotype
from mlpie.control.bodies.painted import NONE, Painted
from mlpie.options import Real, option
from mlpie.search.genomes.base import Genes, Genome, Rng

EMPTY_SHARE = 1 / 3  # At a half, the largest connected part of a random grid is mostly a scrap.


class Direct(Genome, Painted):
    label = "Evolved, cell by cell"

    rate: float = option(0.1, "The chance that a cell is drawn again.", Real())

    def create(self, rng: Rng) -> Genes:
        paint = rng.integers(len(self.materials), size=self.height * self.width)
        return np.where(rng.random(paint.size) < EMPTY_SHARE, NONE, paint).tolist()

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        redrawn = rng.random(len(first)) < self.rate
        return np.where(redrawn, np.array(self.create(rng)), np.array(first)).tolist()

    def distance(self, first: Genes, other: Genes) -> float:
        return float(np.not_equal(first, other).mean())

    def build(self, genes: Genes) -> Phenotype:
        return self.cut(np.array(genes))
