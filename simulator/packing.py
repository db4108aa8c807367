"""Lay the meshes of several robots over each other, as the lanes of one pack.

Points, springs and voxels are sorted by keys that depend on their own body alone. Whatever shares
its pack, a robot therefore meets its own parts in the same order, between which come only exact
zeros, and its episode is the same to the last bit.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulator import records
from simulator.constants import Voxel
from simulator.mesh import GROUPS, Ints, Mesh
from simulator.records import Layout
from simulator.scene import ROBOT_OWNER, Scene
from simulator.schedule import Schedule, anchors_of, sides_in_turn

PARKED = 1e4  # where a lane keeps the points that it lacks: far from everything, above the plane
SCENERY_KEY = 1 << 40  # sorts after every part of a robot
LATTICE = 64  # more than the points along any robot's side


class Tables:
    """NumPy views, by column name, of the tables in a pack's two blocks."""

    def __init__(self, ints: NDArray[np.int32], reals: NDArray[np.float32]) -> None:
        self.ints, self.reals = ints, reals
        header = ints[: 3 * len(records.PACK_TABLES)].reshape(-1, 3).tolist()
        self._header = dict(zip(records.PACK_TABLES, header, strict=True))

    @classmethod
    def zeros(cls, counts: dict[str, int], lanes: int) -> Tables:
        header, ints, reals = [], 3 * len(records.PACK_TABLES), 0
        for name, record in records.PACK_TABLES.items():
            header += [counts[name], ints, reals]
            rows = counts[name] + records.SPARE_ROWS.get(name, 0)
            ints += rows * sum(record.ints.values())
            reals += rows * sum(record.reals.values())
        block = np.zeros(ints, np.int32)
        block[: len(header)] = header
        return cls(block, np.zeros((reals, lanes), np.float32))

    def shared(self, table: str) -> NDArray[np.void]:
        """The table's whole numbers."""
        count, start, _ = self._header[table]
        dtype = records.int_dtype(records.PACK_TABLES[table])
        return np.ndarray(count, dtype, self.ints[start:].data)

    def lanes(self, table: str) -> NDArray[np.void]:
        """The table's reals; the last axis of each column is the lane."""
        count, _, start = self._header[table]
        dtype = records.real_dtype(records.PACK_TABLES[table], self.reals.shape[1])
        return np.ndarray(count, dtype, self.reals[start:].data)

    def places(self, table: str, column: str) -> Ints:
        """Where in the block of reals a column lies, shape (rows, width)."""
        (count, _, start), record = self._header[table], records.PACK_TABLES[table]
        rows = start + record.start(column) + sum(record.reals.values()) * np.arange(count)
        return rows[:, None] + np.arange(record.reals[column])


@dataclass(frozen=True)
class Seat:
    """The rows of a pack's tables that hold one mesh."""

    mesh: Mesh
    points: Ints
    springs: Ints
    voxels: Ints


def pack(meshes: Sequence[Mesh], scene: Scene, layout: Layout) -> tuple[Tables, list[Seat]]:
    """Return a pack at its start, with mesh k in lane k, and each lane's seat."""
    distinct = list({id(mesh): mesh for mesh in meshes}.values())
    point_count, point_rows = merge([_point_keys(mesh) for mesh in distinct])
    robot_points = point_count - len(scene.islands)
    # A team wants much to do between its meetings, so it takes everything as one island.
    scenery_islands = scene.islands if layout.team == 1 else np.minimum(scene.islands, 0)
    islands = np.r_[np.zeros(robot_points, np.int64), scenery_islands]
    spring_count, spring_rows = merge(
        [_spring_keys(mesh, rows, islands) for mesh, rows in zip(distinct, point_rows, strict=True)]
    )
    voxel_count, visiting_rows = merge([voxel_keys(mesh) for mesh in distinct])

    inner, rigid = np.ones(voxel_count, bool), np.zeros(voxel_count, bool)
    voxels = np.zeros(voxel_count, records.int_dtype(records.VOXEL))
    ends = np.zeros((spring_count, 2), np.int64)
    groups, lengths = np.zeros(spring_count, np.int64), np.zeros(spring_count)
    for mesh, points, springs, own in zip(
        distinct, point_rows, spring_rows, visiting_rows, strict=True
    ):
        inner[own[mesh.surface != 0]] = False
        rigid[own[mesh.kinds == Voxel.RIGID]] = True
        voxels["corners"][own], voxels["owner"][own] = points[mesh.corners], mesh.owner
        voxels["column"][own], voxels["row"][own] = mesh.cells.T
        ends[springs], lengths[springs] = points[mesh.ends], mesh.natural_length
        groups[springs] = mesh.group
    surface_first = np.argsort(inner, kind="stable")
    surface = voxel_count - int(inner.sum())
    robot_surface = int(np.count_nonzero(~inner & (voxels["owner"] == ROBOT_OWNER)))
    anchors = np.concatenate([np.zeros(robot_points, bool), *map(anchors_of, scene.scenery)])
    rigid_sides, rigid_owners = sides_in_turn(voxels["corners"][rigid], islands)
    kinds = groups if layout.team > 1 else lengths
    schedule = Schedule.of(islands, anchors, islands[ends[:, 0]], kinds, islands[rigid_sides[:, 0]])

    tables = Tables.zeros(
        {
            "status": 1,
            "points": point_count,
            "point_details": point_count,
            "point_runs": -(-point_count // records.RUN_POINTS),
            "springs": spring_count,
            "groups": len(schedule.groups),
            "islands": len(schedule.islands),
            "members": len(schedule.members),
            "voxels": voxel_count,
            "watched": surface,
            "rigid_sides": len(rigid_sides),
            "point_sets": surface * (point_count // records.WORD_BITS + 1),
            "voxel_sets": robot_surface * (robot_surface // records.WORD_BITS + 1),
        },
        layout.lanes,
    )
    tables.shared("voxels")[:] = voxels[surface_first]
    for table, rows in (
        ("springs", ends),
        ("groups", schedule.groups),
        ("islands", schedule.islands),
        ("members", schedule.members),
        ("rigid_sides", rigid_sides),
    ):
        tables.shared(table).view(np.int32)[:] = rows.ravel()
    status = tables.shared("status")
    status["surface"], status["robot_surface"] = surface, robot_surface
    status["robot_points"], status["stale"] = robot_points, 1
    tables.lanes("groups")["natural_length"] = lengths[schedule.groups[:, 0], None]
    tables.lanes("points")["position"] = PARKED
    tables.lanes("point_details")["owners"] = -1
    tables.lanes("status")["origin"] = np.floor(scene.start)[:, None]

    seats, voxel_rows = {}, np.argsort(surface_first)
    side_voxels = voxel_rows[np.flatnonzero(rigid)[rigid_owners]]
    for mesh, points, springs, own in zip(
        distinct, point_rows, spring_rows, visiting_rows, strict=True
    ):
        seats[id(mesh)] = seat = Seat(mesh, points, springs, voxel_rows[own])
        first, *others = (lane for lane, seated in enumerate(meshes) if seated is mesh)
        _fill_lane(tables, seat, side_voxels, scene, first)
        if others:
            tables.reals[:, others] = tables.reals[:, [first]]
    return tables, [seats[id(mesh)] for mesh in meshes]


def merge(keys: list[Ints]) -> tuple[int, list[Ints]]:
    """Return the number of distinct keys, and each key's rank among them."""
    known = np.unique(np.concatenate(keys))
    return len(known), [np.searchsorted(known, each) for each in keys]


def _point_keys(mesh: Mesh) -> Ints:
    """A robot's points are known by their place in its grid, and the scenery's by their order."""
    robot = mesh.owner == ROBOT_OWNER
    corners = mesh.corners[robot]
    keys = SCENERY_KEY + np.arange(len(mesh.points)) - len(mesh.points_of(ROBOT_OWNER))
    sites = (mesh.cells[robot] @ [1, LATTICE])[:, None] + [LATTICE, LATTICE + 1, 1, 0]
    keys[corners] = 4 * sites + mesh.twin[corners]
    return keys


def _spring_keys(mesh: Mesh, point_rows: Ints, islands: Ints) -> Ints:
    """Keys by island and then by group, in which order a point adds up its springs' forces."""
    start, end = point_rows[mesh.ends].T
    return ((islands[start] * GROUPS + mesh.group) * len(islands) + start) * len(islands) + end


def voxel_keys(mesh: Mesh) -> Ints:
    """Keys in EvoGym's visiting order. Voxels with twin corners get rows of their own."""
    robot = mesh.owner == ROBOT_OWNER
    in_robot = 256 * (mesh.cells @ [1, -LATTICE]) + mesh.twin[mesh.corners] @ [1, 4, 16, 64]
    return np.where(robot, in_robot, SCENERY_KEY + np.cumsum(~robot))


def _fill_lane(tables: Tables, seat: Seat, side_voxels: Ints, scene: Scene, lane: int) -> None:
    """`side_voxels` has the row of the voxel of each rigid side."""
    mesh, points = seat.mesh, tables.lanes("point_details")
    exact = mesh.points - np.floor(scene.start)
    tables.lanes("points")["position"][seat.points, :, lane] = exact
    points["position_error"][seat.points, :, lane] = exact - exact.astype(np.float32)
    points["mobile"][seat.points, lane] = ~mesh.pinned
    robot, package = mesh.points_of(ROBOT_OWNER), mesh.points_of(scene.package_owner)
    points["robot_share"][seat.points[robot], lane] = 1 / len(robot)
    points["package_share"][seat.points[package], lane] = 1 / len(package)
    offsets = mesh.points[robot] - mesh.points[robot].mean(axis=0)
    points["first_offset"][seat.points[robot], :, lane] = offsets
    outer = mesh.surface != 0
    points["outer"][seat.points[mesh.corners[outer]], lane] = 1
    points["owners"][seat.points[mesh.corners[outer]], range(4), lane] = seat.voxels[outer, None]

    springs, voxels = tables.lanes("springs"), tables.lanes("voxels")
    springs["stiffness"][seat.springs, lane] = mesh.stiffness
    springs["goal"][seat.springs, lane] = mesh.natural_length
    voxels["surface"][seat.voxels, lane] = mesh.surface
    voxels["fixed"][seat.voxels, lane] = mesh.kinds == Voxel.FIXED
    rigid = np.zeros(len(voxels), bool)
    rigid[seat.voxels] = mesh.kinds == Voxel.RIGID
    tables.lanes("rigid_sides")["rigid"][:, lane] = rigid[side_voxels]

    status = tables.lanes("status")
    status["active"][0, lane] = 1
    status["overlap_limit"][0, lane] = np.count_nonzero(outer & (mesh.owner == ROBOT_OWNER))
