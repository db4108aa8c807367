"""EvoGym's observations, in its units, from the state of robots' points."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from simulator.constants import UNITS_PER_VOXEL
from simulator.errors import InputError
from simulator.mesh import Mesh
from simulator.scene import ROBOT_OWNER, Scene

SIGHT_RANGE = 5.0  # in voxels: how far up or down the terrain is seen

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Snapshot:
    """Copies of one mesh at one moment, in voxels; arrays have shape (copies, points, 2)."""

    scene: Scene
    mesh: Mesh
    positions: Reals
    velocities: Reals
    goal_numbers: Reals  # (copies,) the number and the x of the goal that each had in its last step
    goals: Reals

    def observe(self) -> Reals:
        """The task's observation of each copy: its blocks, one after another."""
        for name in self.scene.task.observation:
            if name not in BLOCKS:
                raise InputError(f"unknown observation {name!r}; there are {', '.join(BLOCKS)}")
        return np.hstack([BLOCKS[name](self) for name in self.scene.task.observation])

    @cached_property
    def rows(self) -> dict[int, slice]:
        """Each object's points, by its number."""
        points = {owner: self.mesh.points_of(owner) for owner in set(self.mesh.owner.tolist())}
        return {owner: slice(rows[0], rows[-1] + 1) for owner, rows in points.items()}

    def mean(self, owner: int, values: Reals) -> Reals:
        own = values[:, self.rows[owner]]
        return np.einsum("cpa->ca", own) / own.shape[1]  # far faster than `mean` on this axis

    def offsets(self, owner: int = ROBOT_OWNER) -> Reals:
        """An object's points, seen from the robot's centre of mass."""
        return self.positions[:, self.rows[owner]] - self.mean(ROBOT_OWNER, self.positions)[:, None]


def _velocity(state: Snapshot, owner: int = ROBOT_OWNER) -> Reals:
    return state.mean(owner, state.velocities) * UNITS_PER_VOXEL


def _shape(state: Snapshot) -> Reals:
    offsets = state.offsets()
    return np.hstack([offsets[..., 0], offsets[..., 1]]) * UNITS_PER_VOXEL


def _package_owner(state: Snapshot) -> int:
    if state.scene.task.package is None:
        raise InputError("the task observes a package, but names none")
    return state.scene.package_owner


def _package_offset(state: Snapshot) -> Reals:
    package = state.mean(_package_owner(state), state.positions)
    return (package - state.mean(ROBOT_OWNER, state.positions)) * UNITS_PER_VOXEL


def _goal(state: Snapshot) -> Reals:
    gaps = state.goals - state.mean(ROBOT_OWNER, state.positions)[:, 0]
    return np.c_[state.goal_numbers, state.goals * UNITS_PER_VOXEL, gaps * UNITS_PER_VOXEL]


def _angle(state: Snapshot, owner: int = ROBOT_OWNER) -> Reals:
    """How far an object has turned anticlockwise, from 0 to 2π; it jumps near upright."""
    rows = state.rows[owner]
    first, now = state.mesh.points[rows] @ [1, 1j], state.positions[:, rows] @ [1, 1j]
    first -= first.mean()
    turns = (now - now.mean(axis=1, keepdims=True)) * first.conj()
    angles = np.where(np.abs(turns) >= 1e-5, np.angle(turns), 0.0)
    mean = np.average(np.abs(angles), axis=1, weights=np.abs(first))
    clockwise = np.sin(angles).sum(axis=1) < -1e-5  # by more than rounding
    return np.where(clockwise, math.tau - mean, mean)[:, None]


def _clearance(state: Snapshot, direction: int) -> Reals:
    """For each column near the centre, the distance down (-1) or up (1) to a point of terrain."""
    sight = state.scene.task.sight
    centres, ground = state.mean(ROBOT_OWNER, state.positions), state.scene.ground_points
    first, end = (np.searchsorted(ground[:, 0], centres[:, 0] + x) for x in (-sight - 1, sight + 1))
    near = np.minimum(first[:, None] + np.arange((end - first).max()), len(ground) - 1)
    scenery = (state.rows[k] for k in state.rows.keys() - {ROBOT_OWNER, state.scene.package_owner})
    terrain = np.hstack([ground[near], *(state.positions[:, rows] for rows in scenery)])
    terrain -= centres[:, None]
    across, gaps = terrain[..., 0], terrain[..., 1] * direction
    column = np.rint(across).astype(int)
    seen = (np.abs(across - column) < 0.5) & (np.abs(column) <= sight) & (gaps > 0)
    nearest = np.full((len(terrain), 2 * sight + 1), SIGHT_RANGE)
    places = np.arange(len(terrain))[:, None] * nearest.shape[1] + column + sight
    np.minimum.at(nearest.ravel(), places[seen], gaps[seen])
    return nearest * UNITS_PER_VOXEL


BLOCKS: dict[str, Callable[[Snapshot], Reals]] = {
    "velocity": _velocity,
    "angle": _angle,
    "package": lambda state: np.c_[_package_offset(state), BLOCKS["package_velocity"](state)],
    "package_offset": _package_offset,
    "package_velocity": lambda state: _velocity(state, _package_owner(state)),
    "package_angle": lambda state: _angle(state, _package_owner(state)),
    "goal": _goal,
    "shape": _shape,
    "floor": lambda state: _clearance(state, -1),
    "ceiling": lambda state: _clearance(state, 1),
}
