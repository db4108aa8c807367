"""The direct encoding of a body: a priority and a material for each cell."""

from heapq import heappop, heappush

import numpy as np
from numpy.typing import NDArray

from mlpie.control.bodies.base import BodyPlan, body_of
from mlpie.options import OptionError, Real, Several, Whole, option
from mlpie.search.genomes.base import Genes, Genome, Rng, flipped
from mlpie.search.genomes.reals import decode, encode
from simulator import Body, Voxel


class GridBody(Genome, BodyPlan):
    """Genes are the priorities, and each cell's place in ``materials``."""

    label = "Evolved with the brain"

    height: int = option(5, "The rows of the grid.", Whole(1, 10))
    width: int = option(5, "The columns of the grid.", Whole(1, 10))
    voxels: int = option(16, "How many of its cells are filled.", Whole(1, 100))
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
        return self.voxels

    def create(self, rng: Rng) -> Genes:
        cells = self.height * self.width
        return [encode(rng.random(cells)), rng.integers(len(self.materials), size=cells).tolist()]

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        priorities, materials = first
        bounds = np.full(len(materials), len(self.materials))
        return [
            encode(rng.normal(decode(priorities), self.sigma)),
            flipped(rng, materials, bounds, self.material_rate),
        ]

    def build(self, genes: Genes) -> Body:
        """A body that would have no actuator gets one in its first cell."""
        priorities, materials = genes
        chosen = grown(decode(priorities).reshape(self.shape), self.voxels)
        codes = [0] * len(materials)
        for cell in chosen:
            codes[cell] = self.materials[materials[cell]]
        if max(codes) < Voxel.HORIZONTAL:
            codes[chosen[0]] = Voxel.HORIZONTAL.value
        return body_of(tuple(codes), self.shape)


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
