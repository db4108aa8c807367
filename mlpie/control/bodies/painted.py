"""Bodies that are cut from a grid in which every cell was given a material, or none."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mlpie.control.bodies.base import BodyPlan, Phenotype
from mlpie.options import Choice, OptionError, Several, Whole, option
from simulator import Voxel

NONE = -1

# Each material's voxel code, and its phase under the brain body-phases.
MATERIALS = {
    "horizontal": (Voxel.HORIZONTAL, 0.0),
    "vertical": (Voxel.VERTICAL, 0.0),
    "horizontal-opposed": (Voxel.HORIZONTAL, math.pi),
    "vertical-opposed": (Voxel.VERTICAL, math.pi),
    "soft": (Voxel.SOFT, 0.0),
    "rigid": (Voxel.RIGID, 0.0),
}


class Painted(BodyPlan):
    height: int = option(5, "The rows of the grid.", Whole(1, 10))
    width: int = option(5, "The columns of the grid.", Whole(1, 10))
    materials: tuple[str, ...] = option(
        tuple(MATERIALS),
        "What voxels are made of. Under body-phases, opposed actuators shrink as others stretch.",
        Several(Choice(MATERIALS), least=1),
    )

    def check(self) -> None:
        if all(MATERIALS[name][0] < Voxel.HORIZONTAL for name in self.materials):
            raise OptionError("materials", "must be a list that holds an actuator.")

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def voxel_count(self) -> int:
        return -(-self.height * self.width // 2)

    def cut(self, paint: NDArray[np.int64]) -> Phenotype:
        """The largest connected part of flat cells, each NONE or a place among the materials.

        It is moved to the bottom left. If it has no actuator, its first cell becomes one.
        """
        codes, phases = np.array([*map(MATERIALS.get, self.materials), (Voxel.EMPTY, 0.0)]).T
        cells = largest_part(np.flatnonzero(paint != NONE).tolist(), self.width) or [0]
        kept = paint[cells]
        if codes[kept].max() < Voxel.HORIZONTAL:
            kept[0] = np.argmax(codes >= Voxel.HORIZONTAL)
        rows, columns = np.divmod(cells, self.width)
        grid = np.full(self.shape, NONE)
        grid[rows + self.height - 1 - rows.max(), columns - columns.min()] = kept
        return Phenotype.made(codes[grid], phases[grid])


def largest_part(cells: Sequence[int], width: int) -> list[int]:
    """The most flat cells that are joined through their sides; of equal parts, the first."""
    left, parts = set(cells), [list[int]()]
    while left:
        left.remove(first := min(left))
        parts.append(part := [first])
        for cell in part:  # The list grows as it is read.
            beside = [cell + step for step in (-1, 1) if 0 <= cell % width + step < width]
            found = left.intersection([cell - width, cell + width, *beside])
            left -= found
            part += found
    largest = max(parts, key=len)
    return sorted(largest)
