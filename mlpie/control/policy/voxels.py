"""The parts of an exported policy. `export` copies the source of those that a robot needs.

They run in EvoGym, so they keep to NumPy and to Python 3.7. Lengths are in voxels.
"""

from __future__ import annotations

from typing import Any

import numpy as np


class Policy:
    """Call it with the environment before each step. Make a new one for each episode."""

    def __init__(self, robot: Any) -> None:
        self.robot = robot
        self.step = 0
        cells = tuple(np.array(robot["cells"], int).reshape(-1, 2).T)
        self.context: dict[str, Any] = {"cells": cells}
        self.outputs = np.zeros((robot["outputs"], robot["units"]), np.float32)

    def __call__(self, env: Any) -> Any:
        if self.step % self.robot["period"] == 0:
            self.decide(env.unwrapped)
        self.step += 1
        return 1.1 + 0.5 * self.outputs.T.ravel()[self.robot["actions"]].astype(float)

    def decide(self, env: Any) -> None:
        self.context["time"] = self.step / 50
        corners = np.array(self.robot["corners"])
        signals = dict(enumerate(self.outputs))
        for name, sensor in self.robot["sensors"].items():
            signals[name] = sensor(env, corners, self.context)
        inputs = {
            name: np.float32(np.append(signals.get(signal, []), 0)[sources])
            for name, (signal, sources) in self.robot["inputs"].items()
        }
        with np.errstate(all="ignore"):
            outputs = self.robot["think"](inputs, self.context)
        for row, values in enumerate(outputs):
            self.outputs[row] = values


def points(env: Any, name: str = "robot") -> Any:
    return env.sim.object_pos_at_time(env.sim.get_time(), name).T


def area(env: Any, corners: Any, context: Any) -> Any:
    a, b, c, d = points(env)[corners.T]
    return 0.5 * cross(c - a, b - d)


def velocity_x(env: Any, corners: Any, context: Any) -> Any:
    return 0.1 * env.sim.object_vel_at_time(env.sim.get_time(), "robot")[0, corners].mean(axis=1)


def velocity_y(env: Any, corners: Any, context: Any) -> Any:
    return 0.1 * env.sim.object_vel_at_time(env.sim.get_time(), "robot")[1, corners].mean(axis=1)


def time(env: Any, corners: Any, context: Any) -> Any:
    return np.full(len(corners), context["time"])


def touch(env: Any, corners: Any, context: Any) -> Any:
    """Whether something is within 0.05 of the bounding box of a voxel on the surface."""
    own, others = points(env)[corners], scenery(env, context)
    low, high = own.min(axis=1)[:, None] - 0.05, own.max(axis=1)[:, None] + 0.05
    near = ((low <= others.max(axis=1)) & (high >= others.min(axis=1))).all(axis=2).any(axis=1)
    sides = np.sort(np.stack([corners, np.roll(corners, 1, axis=1)], axis=2), axis=2)
    shared = (sides[:, :, None] == sides.reshape(-1, 2)).all(axis=3).sum(axis=2) > 1
    return (near | (low[:, 0, 1] <= 0)) & ~shared.all(axis=1)


def proximity(degrees: float) -> Any:
    """The distance along a ray that turns with the voxel, to the nearest thing but the robot."""

    def sensor(env: Any, corners: Any, context: Any) -> Any:
        a, b, c, d = points(env)[corners.T]
        ahead = (b + c) - (a + d)
        angle = np.arctan2(ahead[:, 1], ahead[:, 0]) + np.radians(degrees)
        ray = np.stack([np.cos(angle), np.sin(angle)], axis=1)[:, None]
        centre, others = (a + b + c + d)[:, None] / 4, scenery(env, context)
        start = others.reshape(-1, 2)
        side = np.roll(others, -1, axis=1).reshape(-1, 2) - start
        with np.errstate(all="ignore"):
            far = cross(start - centre, side) / cross(ray, side)
            along = cross(start - centre, ray) / cross(ray, side)
            plane = np.where(ray[..., 1] < 0, -centre[..., 1] / ray[..., 1], np.inf)
        hits = np.where((far >= 0) & (along >= 0) & (along <= 1), far, np.inf)
        return np.hstack([hits, plane]).min(axis=1).clip(0, 10 / 3)

    return sensor


def scenery(env: Any, context: Any) -> Any:
    """The corners of every voxel but the robot's. At the start they are at whole numbers."""
    if "scenery" not in context:
        context["scenery"] = {}
        for name, thing in env.world.objects.items():
            if name != "robot":
                start = np.rint(points(env, name) - [thing.pos.x, thing.pos.y]).astype(int)
                number = {tuple(point): index for index, point in enumerate(start)}
                context["scenery"][name] = [
                    [number[x, y + 1], number[x + 1, y + 1], number[x + 1, y], number[x, y]]
                    for y, x in np.argwhere(thing.get_structure()[::-1])
                ]
    return np.vstack([points(env, name)[np.array(at)] for name, at in context["scenery"].items()])


def cross(u: Any, v: Any) -> Any:
    return u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]
