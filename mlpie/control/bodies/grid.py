"""The direct encoding of a body: a priority and a material for each cell."""

from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from mlpie.control.bodies.base import BodyPlan, body_of
from mlpie.options import OptionError, Real, Several, Whole, option
from mlpie.search.genomes.base import Genes, Genome, Rng, flipped
from mlpie.search.genomes.formulas import ATTEMPTS
from mlpie.search.genomes.reals import decode, encode
from simulator import Body, Voxel

LEAST_PRIORITY = 1 / 3  # If their number evolves, there is a voxel for each priority above it.
FURTHER_EDIT = 0.45  # The chance of one more.


class GridBody(Genome, BodyPlan):
    """Genes are the priorities, and each cell's place in ``materials``."""

    label = "Evolved with the brain"

    height: int = option(5, "The rows of the grid.", Whole(1, 10))
    width: int = option(5, "The columns of the grid.", Whole(1, 10))
    voxels: int = option(
        16,
        "How many of its cells are filled, or 0 to let that number evolve. Sigma and the material "
        "rate apply only to a fixed number.",
        Whole(0, 100),
    )
    materials: tuple[int, ...] = option(
        (1, 2, 3, 4),
        "What a cell is drawn from: 1 rigid, 2 soft, 3 horizontal and 4 vertical actuator. "
        "One that is listed twice is twice as likely.",
        Several(Whole(1, 4), least=1),
    )
    sigma: float = option(0.1, "The standard deviation of a priority's mutation.", Real(0, 100))
    material_rate: float = option(0.05, "The chance that a cell's material mutates.", Real())

    def check(self) -> None:
        if self.voxels > (cells := self.height * self.width):
            raise OptionError("voxels", f"must be at most height × width, which is {cells}.")

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def voxel_count(self) -> int:
        return self.voxels or round((1 - LEAST_PRIORITY) * self.height * self.width)

    def create(self, rng: Rng) -> Genes:
        cells = self.height * self.width
        return [encode(rng.random(cells)), rng.integers(len(self.materials), size=cells).tolist()]

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        if not self.voxels:
            return self._edited(rng, first)
        priorities, materials = first
        bounds = np.full(len(materials), len(self.materials))
        return [
            encode(rng.normal(decode(priorities), self.sigma)),
            flipped(rng, materials, bounds, self.material_rate),
        ]

    def _edited(self, rng: Rng, genes: Genes) -> Genes:
        """A cell is drawn again until the body has changed, and then perhaps a few more."""
        priorities, materials, before = decode(genes[0]), list(genes[1]), self._codes(genes)
        for _ in range(ATTEMPTS):
            cell = int(rng.integers(len(materials)))
            priorities[cell], materials[cell] = rng.random(), int(rng.integers(len(self.materials)))
            genes = [encode(priorities), materials]
            if self._codes(genes) != before and rng.random() > FURTHER_EDIT:
                break
        return genes

    def build(self, genes: Genes) -> Body:
        return body_of(self._codes(genes), self.shape)

    def _codes(self, genes: Genes) -> tuple[int, ...]:
        """A body that would have no actuator gets one in its first cell."""
        priorities, materials = genes
        grid = decode(priorities).reshape(self.shape)
        chosen = grown(grid, self.voxels or max(1, int((grid > LEAST_PRIORITY).sum())))
        codes = [0] * len(materials)
        for cell in chosen:
            codes[cell] = self.materials[materials[cell]]
        if max(codes) < Voxel.HORIZONTAL:
            codes[chosen[0]] = Voxel.HORIZONTAL.value
        return tuple(codes)


def grown(priorities: NDArray[np.float64], count: int) -> list[int]:
    """Flat cells: the one of highest priority, then again and again its group's best neighbour."""
    height, width = priorities.shape
    rank = (-priorities).ravel().tolist()
    first = rank.index(min(rank))
    frontier, seen, chosen = [(0.0, first)], {first}, list[int]()
    while len(chosen) < count:
        chosen.append(cell := heappop(frontier)[1])
        row, column = divmod(cell, width)
        for step, inside in (
            (-width, row > 0),
            (width, row < height - 1),
            (-1, column > 0),
            (1, column < width - 1),
        ):
            if inside and cell + step not in seen:
                seen.add(cell + step)
                heappush(frontier, (rank[cell + step], cell + step))
    return chosen
