"""The order in which a pack's points and springs are worked on. It changes no bit of any result."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulator.constants import Voxel
from simulator.mesh import Ints, Mesh

ISLAND_POINTS = 36  # small islands are joined up to this size, which a first-level cache holds
NO_ISLAND = -1


def anchors_of(mesh: Mesh) -> NDArray[np.bool_]:
    """The points that never move. The limit on a rigid side moves even fixed ones."""
    anchors = mesh.pinned.copy()
    anchors[mesh.corners[mesh.kinds == Voxel.RIGID]] = False
    return anchors


def islands_of(scenery: Mesh) -> Ints:
    """Each point's island, from 1 since the robot is island 0. Points that cannot move have none.

    No spring or rigid side joins two islands. Springs between two fixed points are not in the mesh,
    so each span of a bridge is an island.
    """
    count = len(scenery.points)
    rigid_sides = _sides(scenery.corners[scenery.kinds == Voxel.RIGID])
    components = _components(count, np.vstack([scenery.ends, rigid_sides]))
    moving = ~anchors_of(scenery)
    moving[scenery.ends] = True
    numbers, island, filled = [], 1, 0
    for size in np.bincount(components, moving).tolist():
        if filled and size and filled + size > ISLAND_POINTS:
            island, filled = island + 1, 0
        numbers.append(island)
        filled += size
    return np.where(moving, np.take(numbers, components), NO_ISLAND)


def _components(count: int, ends: Ints) -> Ints:
    """For each point, the first that it is joined to. SciPy would take long to import."""
    first = np.arange(count)
    while np.ptp(first[ends], axis=1).any():
        np.minimum.at(first, first[ends], first[ends].min(axis=1, keepdims=True))
        first = first[first]
    return first


@dataclass(frozen=True)
class Schedule:
    """The whole numbers of the tables of these names in `simulator.records`."""

    groups: Ints
    islands: Ints
    members: Ints

    @classmethod
    def of(
        cls,
        point_islands: Ints,
        anchors: NDArray[np.bool_],
        spring_islands: Ints,
        kinds: NDArray[np.generic],
        side_islands: Ints,
    ) -> Schedule:
        """Springs and rigid sides come island by island. A group is a run of one kind of spring."""
        changes = (spring_islands[1:] != spring_islands[:-1]) | (kinds[1:] != kinds[:-1])
        bounds = np.r_[0, np.flatnonzero(changes) + 1, len(kinds)]
        keys = 2 * point_islands + anchors
        members = np.argsort(keys, kind="stable")[np.sum(point_islands == NO_ISLAND) :]
        numbers = np.arange(point_islands.max() + 1)[:, None]
        groups = np.searchsorted(spring_islands[bounds[:-1]], numbers + np.arange(2))
        sides = np.searchsorted(side_islands, numbers + np.arange(2))
        points = np.searchsorted(keys[members], 2 * numbers + np.arange(3))
        islands = np.hstack([groups, sides, points])
        return cls(np.column_stack([bounds[:-1], bounds[1:]]), islands, members)


def sides_in_turn(corners: Ints, point_islands: Ints) -> tuple[Ints, Ints]:
    """The two points of each side of some voxels, island by island, and the number of its voxel.

    EvoGym corrects rigid sides voxel after voxel, clockwise. Here each comes as early as the ones
    before it at its two points allow, so that the processor can work on several at a time.
    """
    ends = _sides(corners)
    latest: dict[int, int] = {}
    turns = []
    for start, end in ends.tolist():
        turns.append(1 + max(latest.get(start, 0), latest.get(end, 0)))
        latest[start] = latest[end] = turns[-1]
    order = np.lexsort((np.array(turns), point_islands[ends[:, 0]]))
    return ends[order], order // 4


def _sides(corners: Ints) -> Ints:
    return np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2)
