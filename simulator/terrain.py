"""Generated terrain, as tasks like Walker. The ground is fixed voxels, so slopes are stairs."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from simulator.body import Body
from simulator.constants import Voxel
from simulator.errors import InputError
from simulator.tasks import Task
from simulator.world import MAX_HEIGHT, Placed, World

LENGTH = 100
RUNWAY = 12  # level columns at the start, which hold a robot up to 11 voxels wide

Heights = NDArray[np.float64]


def _knots(spacing: float, rng: np.random.Generator) -> Heights:
    """Return places from 0 to past the end, `spacing` apart give or take a half."""
    return np.r_[0, np.cumsum(spacing * rng.uniform(0.5, 1.5, 2 * LENGTH))]


def _flat(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    return np.zeros_like(x)


def _hilly(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    knots = _knots(spacing, rng)
    tops = height * rng.uniform(0.5, 1.5, len(knots)) * (np.arange(len(knots)) % 2)
    return np.interp(x, knots, tops)


def _stepped(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    knots = _knots(spacing, rng)
    levels = np.r_[0, np.cumsum(height * rng.choice([-1, 1], len(knots)))]
    return levels[np.searchsorted(knots, x)]


def _uphill(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    return x * height / spacing


def _downhill(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    return -x * height / spacing


def _cracked(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    return np.where(np.isin(x, np.rint(_knots(spacing, rng)[1:])), -height, 0.0)


def _broken(x: Heights, height: float, spacing: float, rng: np.random.Generator) -> Heights:
    return np.rint(_downhill(x, height, 2 * spacing, rng)) + _cracked(x, height, spacing, rng)


TERRAINS: dict[str, Callable[[Heights, float, float, np.random.Generator], Heights]] = {
    "flat": _flat,
    "hilly": _hilly,
    "stepped": _stepped,
    "uphill": _uphill,
    "downhill": _downhill,
    "cracked": _cracked,
    "broken": _broken,
}


def terrain_task(kind: str, *, height: float = 1, spacing: float = 10, seed: int = 0) -> Task:
    """Return a walk of 100 voxels over ground that changes by about `height` every `spacing`.

    Hills rise and fall by turns, steps go up or down at random, and slopes keep their direction.
    Cracks are one voxel wide, and broken ground has them on a slope half as steep as downhill.
    Raises InputError.
    """
    if kind not in TERRAINS:
        raise InputError(f"unknown terrain {kind!r}; the terrains are {', '.join(TERRAINS)}")
    if not (0 <= height <= MAX_HEIGHT and 1 <= spacing <= LENGTH):
        raise InputError(f"height must be 0 to {MAX_HEIGHT} voxels, and spacing 1 to {LENGTH}")
    past_runway = np.maximum(np.arange(LENGTH) + 1.0 - RUNWAY, 0)
    heights = np.rint(TERRAINS[kind](past_runway, height, spacing, np.random.default_rng(seed)))
    tops = (heights - heights.min() + 1).astype(int)
    if tops.max() > MAX_HEIGHT:
        raise InputError(f"this terrain would be over {MAX_HEIGHT} voxels high")
    solid = np.arange(tops.max())[::-1, None] < tops
    ground = Placed(Body.of(solid * Voxel.FIXED), 0, 0)
    return Task(kind, World({"ground": ground}), start=(1, int(tops[0])), finish_line=LENGTH - 1)
