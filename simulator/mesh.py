"""From voxels to the points and springs that the physics moves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.body import Body
from simulator.constants import DIAGONAL_STIFFNESS, SIDE_STIFFNESS, Voxel

# Corners run clockwise, and side k (top, right, bottom, left) joins corner k to the next.
TOP_LEFT, TOP_RIGHT, BOTTOM_RIGHT, BOTTOM_LEFT = range(4)
CORNER_OFFSETS = ((0, 1), (1, 1), (1, 0), (0, 0))
NO_ACTUATOR = -1
CACHED_MESHES = 512
GROUPS = 12  # of springs: sides, diagonals, and sides along a crack, four of each

# A voxel's six springs: its four sides in that order, and its two diagonals.
SPRING_CORNERS = np.array([(0, 1), (1, 2), (3, 2), (0, 3), (0, 2), (3, 1)])
NATURAL_LENGTHS = np.sqrt([1, 1, 1, 1, 2, 2])
DRIVEN_BY = np.array([Voxel.HORIZONTAL, Voxel.VERTICAL] * 2 + [Voxel.EMPTY] * 2)[:, None]
YIELDS = np.array([False, True, True, False, False, False])[:, None]  # to a voxel linked there
# Its group is the first, or the next in an odd column (axis 0) or row (axis 1).
FIRST_GROUP, PARITY_AXIS = np.array([0, 2, 0, 2, 4, 6])[:, None], [0, 1, 0, 1, 0, 0]

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Mesh:
    """Points, springs and voxels of one or more objects, points and voxels in EvoGym's order."""

    points: NDArray[np.float64]  # (points, 2)
    pinned: NDArray[np.bool_]  # corners of fixed voxels
    twin: Ints  # 0, or 1 to 3 for further points that start at the same place

    ends: Ints  # (springs, 2) points
    stiffness: NDArray[np.float64]
    natural_length: NDArray[np.float64]
    drivers: Ints  # (springs, 2) actuators, the same one twice if only one drives the spring
    group: Ints  # springs of one group share no point, so threads can do them at once

    corners: Ints  # (voxels, 4) points
    kinds: Ints
    cells: Ints  # (voxels, 2) column and row in the object's grid, rows counting upwards
    surface: Ints  # bit k is set if side k has no link across it
    owner: Ints  # the number of the voxel's object

    def placed(self, offset: NDArray[np.float64], owner: int) -> Mesh:
        return replace(self, points=self.points + offset, owner=np.full_like(self.owner, owner))

    def points_of(self, owner: int) -> Ints:
        """The numbers of one object's points, which follow each other."""
        corners = self.corners[self.owner == owner]
        return np.arange(corners.min(), corners.max() + 1) if corners.size else np.arange(0)

    def as_scenery(self, kept: NDArray[np.bool_]) -> Mesh:
        """Keep some voxels, their points and their springs that have a mobile end, undriven."""
        used = np.zeros(len(self.points), bool)
        used[self.corners[kept]] = True
        number = np.cumsum(used) - 1
        live = used[self.ends].all(axis=1) & ~self.pinned[self.ends].all(axis=1)
        return Mesh(
            points=self.points[used],
            pinned=self.pinned[used],
            twin=self.twin[used],
            ends=number[self.ends[live]],
            stiffness=self.stiffness[live],
            natural_length=self.natural_length[live],
            drivers=np.full_like(self.drivers[live], NO_ACTUATOR),
            group=self.group[live],
            corners=number[self.corners[kept]],
            kinds=self.kinds[kept],
            cells=self.cells[kept],
            surface=self.surface[kept],
            owner=self.owner[kept],
        )


def join(meshes: Sequence[Mesh]) -> Mesh:
    """Put meshes one after another."""
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes[:-1])])
    moved = [
        replace(mesh, ends=mesh.ends + start, corners=mesh.corners + start)
        for mesh, start in zip(meshes, starts, strict=True)
    ]
    return Mesh(
        *(np.concatenate([getattr(mesh, field.name) for mesh in moved]) for field in fields(Mesh))
    )


@lru_cache(maxsize=CACHED_MESHES)
def mesh_of(body: Body) -> Mesh:
    """Return a body's mesh, with the bottom-left corner of its grid at the origin."""
    filled = body.filled
    down, across = np.nonzero(filled)
    cells = np.array([across, len(filled) - 1 - down]).T
    kinds = body.voxels[filled]
    corners = _corner_points(body)

    points = np.empty((corners.max() + 1, 2))
    points[corners] = cells[:, None] + np.array(CORNER_OFFSETS)
    pinned = np.zeros(len(points), bool)
    pinned[corners[kinds == Voxel.FIXED]] = True

    number = np.full(np.add(filled.shape, 2), -1)
    number[down + 1, across + 1] = np.arange(len(kinds))
    steps = ((-1, 0), (0, 1), (1, 0), (0, -1))
    beside = np.array([number[down + 1 + rows, across + 1 + columns] for rows, columns in steps])
    right, below = body.right[filled], body.below[filled]
    partners = np.where([below[beside[0]], right, below, right[beside[3]]], beside, -1)
    return Mesh(
        points=points,
        pinned=pinned,
        twin=_twin_ranks(points),
        **_springs(kinds, cells, corners, partners, beside >= 0),
        corners=corners,
        kinds=kinds,
        cells=cells,
        surface=np.array([1, 2, 4, 8]) @ (partners < 0),
        owner=np.zeros(len(kinds), np.int64),
    )


def _corner_points(body: Body) -> Ints:
    """Number the points. Linked voxels share corners; voxels that touch diagonally do not."""
    # EvoGym creates a voxel's corners in the order top-left, top-right, bottom-left, bottom-right.
    label = 4 * np.arange(body.voxels.size)[:, None] + np.array([0, 1, 3, 2])
    across, down = np.flatnonzero(body.right), np.flatnonzero(body.below)
    under = down + body.voxels.shape[1]
    welds = (
        ((across, TOP_RIGHT), (across + 1, TOP_LEFT)),
        ((across, BOTTOM_RIGHT), (across + 1, BOTTOM_LEFT)),
        ((down, BOTTOM_LEFT), (under, TOP_LEFT)),
        ((down, BOTTOM_RIGHT), (under, TOP_RIGHT)),
    )
    for _ in range(3):  # a point has at most four voxels, hence three welds, in a chain
        for one, other in welds:
            label[one] = label[other] = np.minimum(label[one], label[other])
    return np.unique(label[body.filled.ravel()], return_inverse=True)[1].reshape(-1, 4)


def _twin_ranks(points: NDArray[np.float64]) -> Ints:
    place = points[:, 0] + 1j * points[:, 1]
    order = np.argsort(place, kind="stable")
    ranks = np.empty(len(points), np.int64)
    ranks[order] = np.arange(len(points)) - np.searchsorted(place[order], place[order])
    return ranks


def _springs(
    kinds: Ints, cells: Ints, corners: Ints, partners: Ints, abutted: NDArray[np.bool_]
) -> dict[str, Any]:
    """Return the spring fields of a Mesh.

    `partners[k]` is the voxel linked across side k, or -1. `abutted[k]` says whether a voxel lies
    across side k, linked or not.
    """
    own = np.arange(len(kinds))
    actuator = np.cumsum((kinds == Voxel.HORIZONTAL) | (kinds == Voxel.VERTICAL)) - 1
    stiff = (kinds == Voxel.RIGID) | (kinds == Voxel.FIXED)
    # Each array has a row for each of a voxel's six springs, and a column for each voxel.
    partners = np.concatenate([partners, np.full((2, len(own)), -1)])
    partner = np.where(partners < 0, own, partners)
    # A shared side belongs to the right or lower voxel, whose stiffness wins unless it is rigid.
    made = (partners < 0) | ~YIELDS
    stiffness = np.take(SIDE_STIFFNESS, np.where(stiff, kinds[partner], kinds))
    stiffness[4:] = np.take(DIAGONAL_STIFFNESS, kinds)
    driver = np.where(kinds == DRIVEN_BY, actuator, NO_ACTUATOR)
    drivers = np.array([driver[made], driver[np.arange(6)[:, None], partner][made]])
    groups = FIRST_GROUP + cells.T[PARITY_AXIS] % 2
    # The two lips of a crack lie at one place, and may share its tip.
    groups[:4] += 8 * (abutted & YIELDS[:4])
    return {
        "ends": corners[:, SPRING_CORNERS].swapaxes(0, 1)[made],
        "stiffness": stiffness[made],
        "natural_length": NATURAL_LENGTHS[made.nonzero()[0]],
        "drivers": np.where(drivers == NO_ACTUATOR, drivers[::-1], drivers).T,
        "group": groups[made],
    }
