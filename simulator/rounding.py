"""Starts on the grid, with ties broken as EvoGym's rounding breaks them.

At a task's own start, corners lie exactly on corners. EvoGym builds each object from multiples of
0.1, so one's 0.6 is another's 0.6000000000000001, and that decides which way the first contact
kicks. Here the same differences are made just large enough for single precision to hold.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from simulator.constants import UNITS_PER_VOXEL, Voxel
from simulator.world import Placed, World

ORIGIN_DRIFT = 4  # voxels by which a lane's origin may have moved before the first contact

Reals = NDArray[np.float64]


def rounding_offsets(points: Reals, placed: Placed, world: World, origin: tuple[int, int]) -> Reals:
    """How far to move the points of a loose object, which lie at whole numbers, in voxels.

    Fixed objects stay on the grid, so each coordinate is compared with the nearest one's.
    """
    fixed = [each for each in world.objects.values() if Voxel.FIXED in each.body.voxels]
    reference = points * UNITS_PER_VOXEL
    for other in sorted(fixed, key=lambda each: -_gap(placed, each)):
        low, high = _bounds(other)
        reference = np.where((points >= low) & (points <= high), _built(points, other), reference)
    last_place = np.spacing(np.maximum(points, 1) * UNITS_PER_VOXEL)
    difference = (_built(points, placed) - reference) / last_place
    places = np.sign(difference) * np.ceil(np.abs(difference))
    return places * np.spacing((np.abs(points - origin) + ORIGIN_DRIFT).astype(np.float32))


def _bounds(placed: Placed) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    low = np.array([placed.column, placed.row])
    return low, low + placed.body.voxels.shape[::-1]


def _gap(one: Placed, other: Placed) -> int:
    (low, high), (other_low, other_high) = _bounds(one), _bounds(other)
    return int(np.maximum(np.maximum(low - other_high, other_low - high), 0).sum())


def _built(points: Reals, placed: Placed) -> Reals:
    """EvoGym's coordinates of an object's points, which it counts from the top left corner."""
    height = len(placed.body.voxels)
    left = placed.column * UNITS_PER_VOXEL
    top = placed.row * UNITS_PER_VOXEL + height * UNITS_PER_VOXEL
    return (left, top) + (points - (placed.column, placed.row + height)) * UNITS_PER_VOXEL
