"""EvoGym's observations, in its units, from the state of robots' points."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulator.constants import UNITS_PER_VOXEL
from simulator.errors import InputError
from simulator.mesh import Mesh
from simulator.scene import ROBOT_OWNER, Scene

SIGHT = 5  # in voxels: how far to each side, and up or down, the terrain is seen

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Snapshot:
    """Copies of one mesh at one moment, in voxels; arrays have shape (copies, points, 2)."""

    scene: Scene
    mesh: Mesh
    positions: Reals
    velocities: Reals

    def observe(self) -> Reals:
        """The task's observation of each copy: its blocks, one after another."""
        for name in self.scene.task.observation:
            if name not in BLOCKS:
                raise InputError(f"unknown observation {name!r}; there are {', '.join(BLOCKS)}")
        return np.hstack([BLOCKS[name](self) for name in self.scene.task.observation])

    def mean(self, owner: int, values: Reals) -> Reals:
        return values[:, self.mesh.points_of(owner)].mean(axis=1)

    def offsets(self, owner: int = ROBOT_OWNER) -> Reals:
        """An object's points, seen from the robot's centre of mass."""
        centre = self.mean(ROBOT_OWNER, self.positions)
        return self.positions[:, self.mesh.points_of(owner)] - centre[:, None]


def _velocity(state: Snapshot) -> Reals:
    return state.mean(ROBOT_OWNER, state.velocities) * UNITS_PER_VOXEL


def _shape(state: Snapshot) -> Reals:
    offsets = state.offsets()
    return np.hstack([offsets[..., 0], offsets[..., 1]]) * UNITS_PER_VOXEL


def _package(state: Snapshot) -> Reals:
    if state.scene.task.package is None:
        raise InputError("the task observes a package, but names none")
    owner = state.scene.package_owner
    offset, velocity = state.offsets(owner).mean(axis=1), state.mean(owner, state.velocities)
    return np.hstack([offset, velocity]) * UNITS_PER_VOXEL


def _angle(state: Snapshot) -> Reals:
    """How far the robot has turned anticlockwise, from 0 to 2π; it jumps near upright."""
    first = state.mesh.points[state.mesh.points_of(ROBOT_OWNER)] @ [1, 1j]
    first -= first.mean()
    turns = (state.offsets() @ [1, 1j]) * first.conj()
    angles = np.where(np.abs(turns) >= 1e-5, np.angle(turns), 0.0)
    mean = np.average(np.abs(angles), axis=1, weights=np.abs(first))
    return np.where(np.sin(angles).sum(axis=1) < 0, math.tau - mean, mean)[:, None]


def _clearance(state: Snapshot, direction: int) -> Reals:
    """For 11 columns around the centre, the distance down (-1) or up (1) to a point of terrain."""
    scenery = np.setdiff1d(state.mesh.owner, [ROBOT_OWNER, state.scene.package_owner])
    ground = state.scene.ground_points - state.mean(ROBOT_OWNER, state.positions)[:, None]
    terrain = np.hstack([ground, *map(state.offsets, scenery)])
    across, gaps = terrain[..., 0], terrain[..., 1] * direction
    column = np.rint(across).astype(int)
    seen = (np.abs(across - column) < 0.5) & (np.abs(column) <= SIGHT) & (gaps > 0)
    nearest = np.full((len(terrain), 2 * SIGHT + 1), float(SIGHT))
    np.minimum.at(nearest, (np.nonzero(seen)[0], column[seen] + SIGHT), gaps[seen])
    return nearest * UNITS_PER_VOXEL


BLOCKS: dict[str, Callable[[Snapshot], Reals]] = {
    "velocity": _velocity,
    "angle": _angle,
    "package": _package,
    "shape": _shape,
    "floor": lambda state: _clearance(state, -1),
    "ceiling": lambda state: _clearance(state, 1),
}
