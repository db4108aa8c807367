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


@lru_cache(maxsize=512)
def mesh_of(body: Body) -> Mesh:
    """Return a body's mesh, with the bottom-left corner of its grid at the origin."""
    filled = body.filled
    down, across = np.nonzero(filled)
    cells = np.c_[across, len(filled) - 1 - down]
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
    column_parity, row_parity = (cells % 2).T
    parts = []
    for side, pair, driving, group in (
        (0, (TOP_LEFT, TOP_RIGHT), Voxel.HORIZONTAL, column_parity),
        (1, (TOP_RIGHT, BOTTOM_RIGHT), Voxel.VERTICAL, 2 + row_parity),
        (2, (BOTTOM_LEFT, BOTTOM_RIGHT), Voxel.HORIZONTAL, column_parity),
        (3, (TOP_LEFT, BOTTOM_LEFT), Voxel.VERTICAL, 2 + row_parity),
    ):
        # A shared side belongs to the right or lower voxel, whose stiffness wins unless rigid.
        yields = side in (1, 2)
        made = (partners[side] < 0) | (not yields)
        partner = np.where(partners[side] < 0, own, partners[side])
        stiffness = np.take(SIDE_STIFFNESS, np.where(stiff, kinds[partner], kinds))
        drivers = np.where(kinds == driving, actuator, NO_ACTUATOR)
        drivers = np.c_[drivers, drivers[partner]]
        drivers = np.where(drivers == NO_ACTUATOR, drivers[:, ::-1], drivers)
        # The two lips of a crack lie at one place, and may share its tip.
        groups = group + 8 * (abutted[side] & yields)
        part = corners[:, pair], stiffness, np.ones(len(own)), drivers, groups
        parts.append([values[made] for values in part])
    for first_group, pair in ((4, (TOP_LEFT, BOTTOM_RIGHT)), (6, (BOTTOM_LEFT, TOP_RIGHT))):
        stiffness, length = np.take(DIAGONAL_STIFFNESS, kinds), np.full(len(own), np.sqrt(2))
        undriven = np.full((len(own), 2), NO_ACTUATOR)
        parts.append([corners[:, pair], stiffness, length, undriven, first_group + column_parity])
    names = ("ends", "stiffness", "natural_length", "drivers", "group")
    return dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))
