"""EvoGym's observations, in its units, from the state of one robot's points."""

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
    """The points of a mesh at one moment, in voxels."""

    scene: Scene
    mesh: Mesh
    positions: Reals
    velocities: Reals

    def observe(self) -> Reals:
        """The task's observation: its blocks, one after another."""
        for name in self.scene.task.observation:
            if name not in BLOCKS:
                raise InputError(f"unknown observation {name!r}; there are {', '.join(BLOCKS)}")
        return np.concatenate([BLOCKS[name](self) for name in self.scene.task.observation])

    def of(self, owner: int, values: Reals) -> Reals:
        return values[self.mesh.points_of(owner)]

    @property
    def centre(self) -> Reals:
        return self.of(ROBOT_OWNER, self.positions).mean(axis=0)

    @property
    def offsets(self) -> Reals:
        return self.of(ROBOT_OWNER, self.positions) - self.centre


def _velocity(state: Snapshot) -> Reals:
    return state.of(ROBOT_OWNER, state.velocities).mean(axis=0) * UNITS_PER_VOXEL


def _shape(state: Snapshot) -> Reals:
    return state.offsets.T.ravel() * UNITS_PER_VOXEL


def _package(state: Snapshot) -> Reals:
    package = state.scene.package_owner
    if state.scene.task.package is None:
        raise InputError("the task observes a package, but names none")
    offset = state.of(package, state.positions).mean(axis=0) - state.centre
    return np.r_[offset, state.of(package, state.velocities).mean(axis=0)] * UNITS_PER_VOXEL


def _angle(state: Snapshot) -> Reals:
    """How far the robot has turned anticlockwise, from 0 to 2π; it jumps near upright."""
    first = state.of(ROBOT_OWNER, state.mesh.points)
    first, now = first - first.mean(axis=0), state.offsets
    weights = np.linalg.norm(first, axis=1)
    lengths = weights * np.linalg.norm(now, axis=1)
    defined = lengths >= 1e-5
    lengths = np.where(defined, lengths, np.inf)
    cosines = np.where(defined, (first * now).sum(axis=1) / lengths, 0.99999)
    mean = np.average(np.arccos(cosines.clip(-1, 1)), weights=weights)
    clockwise = ((now[:, 0] * first[:, 1] - now[:, 1] * first[:, 0]) / lengths).sum() > 0
    return np.array([math.tau - mean if clockwise else mean])


def _clearance(state: Snapshot, direction: int) -> Reals:
    """For 11 columns around the centre, the distance down (-1) or up (1) to a point of terrain."""
    scenery = np.setdiff1d(state.mesh.owner, [ROBOT_OWNER, state.scene.package_owner])
    terrain = [state.scene.ground_points, *(state.of(owner, state.positions) for owner in scenery)]
    across, up = (np.concatenate(terrain) - state.centre).T
    gaps = up * direction
    seen = (np.abs(across - np.arange(-SIGHT, SIGHT + 1)[:, None]) < 0.5) & (gaps > 0)
    return np.where(seen, gaps, SIGHT).min(axis=1, initial=SIGHT) * UNITS_PER_VOXEL


BLOCKS: dict[str, Callable[[Snapshot], Reals]] = {
    "velocity": _velocity,
    "angle": _angle,
    "package": _package,
    "shape": _shape,
    "floor": lambda state: _clearance(state, -1),
    "ceiling": lambda state: _clearance(state, 1),
}
