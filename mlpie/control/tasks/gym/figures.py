"""An environment as rods: segments with round ends, which a player draws without OpenGL.

A rod is x and y of one end, x and y of the other, and its radius. y points up.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rods = list[list[float]]

PLANE, CAPSULE, ELLIPSOID, CYLINDER, BOX = 0, 3, 4, 5, 6  # Of MuJoCo's mjtGeom; 2 is a sphere.
SLANT = 0.4  # How much of the depth shows as height, in a view from the side.


def _cart_pole(state: Any) -> Rods:
    x, _, angle, _ = state
    pole = [x, 0, x + math.sin(angle), math.cos(angle), 0.04]
    return [[-2.4, 0, 2.4, 0, 0.01], [x - 0.15, 0, x + 0.15, 0, 0.12], pole]


def _pendulum(state: Any) -> Rods:
    return [[0, 0, -math.sin(state[0]), math.cos(state[0]), 0.08], [0, 0, 0, 0, 0.03]]


def _acrobot(state: Any) -> Rods:
    cosine, sine, whole = math.cos(state[0]), math.sin(state[0]), state[0] + state[1]
    forearm = [sine, -cosine, sine + math.sin(whole), -cosine - math.cos(whole), 0.08]
    return [[-2.2, 1, 2.2, 1, 0.01], [0, 0, sine, -cosine, 0.08], forearm]


def _mountain_car(state: Any) -> Rods:
    def ground(x: float, above: float = 0) -> list[float]:
        return [x, 0.45 * math.sin(3 * x) + above]

    hill = [[*ground(a), *ground(b), 0.004] for a, b in pairwise(np.linspace(-1.2, 0.6, 25))]
    x, flag = state[0], [*ground(0.5), *ground(0.5, 0.15), 0.006]
    return [*hill, flag, [*ground(x - 0.02, 0.05), *ground(x + 0.02, 0.05), 0.03]]


CLASSIC: dict[str, Callable[[Any], Rods]] = {
    "CartPoleEnv": _cart_pole,
    "PendulumEnv": _pendulum,
    "AcrobotEnv": _acrobot,
    "MountainCarEnv": _mountain_car,
    "Continuous_MountainCarEnv": _mountain_car,
}


def pose(env: Any) -> NDArray[np.float64]:
    """Rods, or for MuJoCo rods in space, with x, y and z of each end. Other kinds have none."""
    if type(env.unwrapped).__module__.startswith("gymnasium.envs.classic_control"):
        return np.array(CLASSIC[type(env.unwrapped).__name__](env.unwrapped.state), float)
    model, data = (getattr(env.unwrapped, each, None) for each in ("model", "data"))
    if not hasattr(data, "geom_xmat"):
        return np.zeros((0, 5))
    assert model is not None and data is not None
    kinds, sizes = model.geom_type, model.geom_size
    rounded, solid = np.isin(kinds, (CAPSULE, CYLINDER)), np.isin(kinds, (ELLIPSOID, BOX))
    radii = np.where(solid, np.median(sizes, axis=1), sizes[:, 0])
    lengths = np.select([rounded, solid], [sizes[:, 1], sizes.max(axis=1) - radii])
    along = np.where(solid, sizes.argmax(axis=1), 2)
    halves = data.geom_xmat.reshape(-1, 3, 3)[np.arange(len(kinds)), :, along] * lengths[:, None]
    rods = np.column_stack([data.geom_xpos - halves, data.geom_xpos + halves, radii])
    return rods[kinds != PLANE]


def flattened(poses: NDArray[np.float64]) -> tuple[NDArray[np.float64], bool]:
    """The rods of each frame, and whether they are seen from the side of a floor at y = 0.

    What never rises or falls is seen from above.
    """
    if poses.shape[-1] == 5:
        return poses, False
    if np.ptp(poses[..., [2, 5]], axis=0).max() < 1e-6:
        return poses[..., [0, 1, 3, 4, 6]], False
    depths = poses[..., [1, 4]]
    heights = poses[..., [2, 5]].copy()
    if np.ptp(depths, axis=0).max() > 1e-6:
        heights += SLANT * (depths - depths.min(axis=(1, 2), keepdims=True))
    rods = [poses[..., 0], heights[..., 0], poses[..., 3], heights[..., 1], poses[..., 6]]
    return np.stack(rods, axis=-1), bool(poses[0][:, [2, 5]].min() > 0.01)
