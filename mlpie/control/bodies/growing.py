"""Bodies that gain a voxel at each stage of their life, and their grid encoding."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlpie.control.bodies.base import BodyPlan, Phenotype, body_of
from mlpie.control.bodies.grid import grown
from mlpie.options import Choice, Whole, option
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.reals import Reals, decode
from simulator import Voxel

STAGES = 14

# The voxels at birth, those that a stage adds, and a stage's share of life; the last takes what is
# left. A body that does not grow is put down as often, and all have about the same mean size.
SCHEDULES = {"early": (6, 1, 1 / 21), "uniform": (8, 1, 1 / 14), "none": (14, 0, 1 / 14)}


class Growing(BodyPlan):
    side: int = option(10, "The rows and the columns of the grid.", Whole(5, 10))
    schedule: str = option(
        "early",
        "Grow from 6 to 19 voxels early in life, from 8 to 21 throughout it, or stay at 14.",
        Choice(SCHEDULES),
    )

    @property
    def shape(self) -> tuple[int, int]:
        return self.side, self.side

    @property
    def sizes(self) -> list[int]:
        first, gain, _ = SCHEDULES[self.schedule]
        return [first + gain * stage for stage in range(STAGES)]

    @property
    def voxel_count(self) -> int:
        return self.sizes[-1]

    def durations(self, steps: int) -> tuple[int, ...]:
        starts = np.rint(np.arange(STAGES) * SCHEDULES[self.schedule][2] * steps).astype(int)
        return tuple(np.diff(starts.clip(max=steps - 1), append=steps).tolist())

    @abstractmethod
    def build(self, genes: Genes) -> Phenotype: ...

    def life(
        self, cells: Sequence[int], vertical: Sequence[bool], phases: NDArray[np.float64] | None
    ) -> Phenotype:
        """From flat cells in their order of birth, and whether each is a vertical actuator."""
        codes = [0] * self.side**2
        grids = []
        for cell, upright in zip(cells, vertical, strict=True):
            codes[cell] = (Voxel.VERTICAL if upright else Voxel.HORIZONTAL).value
            grids.append(tuple(codes))
        stages = tuple(body_of(grids[:size][-1], self.shape) for size in self.sizes)
        return Phenotype.made(stages[-1].voxels, phases, stages)


class GrowingGrid(Reals, Growing):
    """Genes are each cell's priority, and then a number for each that is above 0 if vertical."""

    label = "Growing, from a grid"

    @property
    def length(self) -> int:
        return 2 * self.side**2

    def build(self, genes: Genes) -> Phenotype:
        priorities, materials = decode(genes).reshape(2, -1)
        cells = grown(priorities.reshape(self.shape), self.voxel_count)
        return self.life(cells, (materials[cells] > 0).tolist(), None)
