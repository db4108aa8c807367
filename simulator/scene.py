"""A task's world as the physics needs it: what can move, and a map of what cannot."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from simulator.body import Body
from simulator.constants import Voxel
from simulator.errors import InputError
from simulator.mesh import Mesh, join, mesh_of
from simulator.rounding import rounding_offsets
from simulator.schedule import islands_of
from simulator.tasks import ROBOT, Task
from simulator.world import Placed

Shifts = Mapping[str, tuple[float, float]]

MAX_MOVING_VOXELS = 2000  # the search for nearby points grows with their square
MAX_SHIFT = 10_000
ROBOT_OWNER = 0
SIDE_BITS = 4


@dataclass(frozen=True)
class Scene:
    """Fixed voxels that touch nothing mobile are `ground`, stored once for a whole batch.

    All other voxels are `scenery`, of which each robot gets its own copy. `ground[column, row]` is
    0 for an empty cell, and else the object's number shifted by SIDE_BITS, plus its surface bits.
    """

    task: Task
    ground: NDArray[np.int32]
    scenery: tuple[Mesh, ...]
    islands: NDArray[np.int64]  # for each point of the scenery, see `islands_of`
    shift: NDArray[np.float64]  # of the robot from the task's start
    package_owner: int  # the robot's without a package
    scattered_owners: tuple[int, ...]
    occupied: NDArray[np.int64]  # (n, 2) cells of all objects, relative to the task's start
    ground_points: NDArray[np.float64]  # (n, 2) corners of the ground's voxels, from left to right

    @property
    def start(self) -> NDArray[np.float64]:
        """Where the bottom-left corner of a robot's grid begins."""
        return self.shift + self.task.start

    def mesh_with(self, robot: Body) -> Mesh:
        """Return everything that moves, the robot first. Raises InputError if it does not fit."""
        height, width = robot.voxels.shape
        covered = ((self.occupied >= 0) & (self.occupied < (width, height))).all(axis=1)
        if covered.any():
            column, row = self.occupied[covered][0] + self.task.start
            raise InputError(
                f"a {height}×{width} body is too large for {self.task.name}: at the start, its "
                f"grid covers the voxel in column {column}, row {row}"
            )
        mesh = _mesh(self.task, Placed(robot, *self.task.start), self.shift, ROBOT_OWNER)
        return join([mesh, *self.scenery]) if self.scenery else mesh


def scene_of(task: Task, shifts: Shifts | None = None) -> Scene:
    """Prepare a task, with objects moved from their places by `shifts`. Raises InputError."""
    names = [ROBOT, *task.world.objects]
    checked = []
    for name, shift in (shifts or {}).items():
        if name not in names:
            raise InputError(f"cannot shift {name!r}; {task.name} has {', '.join(names)}")
        offset = np.asarray(shift)
        if (
            offset.shape != (2,)
            or offset.dtype.kind not in "iuf"
            or not (np.abs(offset) <= MAX_SHIFT).all()
        ):
            raise InputError(f"the shift of {name!r} must be two numbers within ±{MAX_SHIFT}")
        checked.append((name, (float(offset[0]), float(offset[1]))))
    return _scene(task, tuple(checked))


def _mesh(task: Task, placed: Placed, shift: NDArray[np.float64], owner: int) -> Mesh:
    mesh, cell = mesh_of(placed.body), np.array([placed.column, placed.row])
    offset = shift + cell
    if task.evogym_rounding and not mesh.pinned.any():
        rounding = rounding_offsets(mesh.points + cell, placed, task.world, task.start)
        offset = offset + rounding * (shift == 0)
    return mesh.placed(offset, owner)


@lru_cache(maxsize=64)
def _scene(task: Task, shift_items: tuple[tuple[str, tuple[float, float]], ...]) -> Scene:
    shifts = dict(shift_items)
    ground = np.zeros(task.world.size, np.int32)
    owners = {name: owner for owner, name in enumerate(sorted(task.world.objects), ROBOT_OWNER + 1)}
    scenery = []
    occupied, ground_points = [np.empty((0, 2), np.int64)], [np.empty((0, 2))]
    for name, owner in owners.items():
        placed = task.world.objects[name]
        shift = np.array(shifts.get(name, (0.0, 0.0)))
        mesh = _mesh(task, placed, shift, owner)
        held = np.zeros(len(mesh.points), bool)
        held[mesh.corners[mesh.kinds != Voxel.FIXED]] = True
        # A shifted object is off the grid of cells.
        moving = np.logical_or(held[mesh.corners].any(axis=1), shift.any() or name in task.tracked)
        ground[*placed.cells[~moving].T] = owner << SIDE_BITS | mesh.surface[~moving]
        ground_points.append(mesh.points[np.unique(mesh.corners[~moving])])
        occupied.append(placed.cells - task.start)
        if moving.any():
            scenery.append(mesh.as_scenery(moving))
    if (count := sum(len(mesh.kinds) for mesh in scenery)) > MAX_MOVING_VOXELS:
        raise InputError(f"the world has {count} movable voxels; the most is {MAX_MOVING_VOXELS}")
    return Scene(
        task=task,
        ground=ground[:, : 1 + np.flatnonzero(ground.any(axis=0)).max(initial=0)].copy(),
        scenery=tuple(scenery),
        islands=islands_of(join(scenery)) if scenery else np.arange(0),
        shift=np.array(shifts.get(ROBOT, (0.0, 0.0))),
        package_owner=ROBOT_OWNER if task.package is None else owners[task.package],
        scattered_owners=tuple(owners[name] for name in task.scattered),
        occupied=np.concatenate(occupied),
        ground_points=np.unique(np.concatenate(ground_points), axis=0),
    )
