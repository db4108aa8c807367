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

    No spring joins two islands. Those between two fixed points are not in the mesh, so each span
    of a bridge is an island.
    """
    count = len(scenery.points)
    components = _components(count, scenery.ends)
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
    """For each point, the first that springs join it to. SciPy would take long to import."""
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
    ) -> Schedule:
        """Springs come island by island, and a group is a run of them of one kind."""
        changes = (spring_islands[1:] != spring_islands[:-1]) | (kinds[1:] != kinds[:-1])
        bounds = np.r_[0, np.flatnonzero(changes) + 1, len(kinds)]
        keys = 2 * point_islands + anchors
        members = np.argsort(keys, kind="stable")[np.sum(point_islands == NO_ISLAND) :]
        numbers = np.arange(point_islands.max() + 1)[:, None]
        groups = np.searchsorted(spring_islands[bounds[:-1]], numbers + np.arange(2))
        islands = np.hstack([groups, np.searchsorted(keys[members], 2 * numbers + np.arange(3))])
        return cls(np.column_stack([bounds[:-1], bounds[1:]]), islands, members)


def sides_in_turn(corners: Ints) -> tuple[Ints, Ints]:
    """The two points of each side of some voxels, and the number of its voxel.

    EvoGym corrects rigid sides voxel after voxel, clockwise. Here each comes as early as the ones
    before it at its two points allow, so that the processor can work on several at a time.
    """
    ends = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2)
    latest: dict[int, int] = {}
    turns = []
    for start, end in ends.tolist():
        turns.append(1 + max(latest.get(start, 0), latest.get(end, 0)))
        latest[start] = latest[end] = turns[-1]
    order = np.argsort(turns, kind="stable")
    return ends[order], order // 4
