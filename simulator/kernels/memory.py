"""The kernels' view of the tables in `simulator.records`: `pack.points[3].velocity`."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import taichi as ti

from simulator import records
from simulator.kernels.values import Handle, Value, Vec, element, let
from simulator.records import Layout, Record

# Masking an offset tells LLVM that adding to it cannot overflow, which lets it reach every column
# of a row from one register. No array of a batch is longer.
OFFSET_MASK = records.MAX_ARRAY_LENGTH - 1


class Span(Handle):
    """A flat array from some offset on, of every lane or of one."""

    def __init__(self, array: Value, offset: Value = 0, lane: Value = None) -> None:
        self._array, self._lane = array, lane
        self._offset = offset if isinstance(offset, int) else let(offset & OFFSET_MASK)

    def __getitem__(self, index: Value) -> Value:
        value = element(self._array, self._offset + index)
        return value if self._lane is None else element(value, self._lane)

    def __setitem__(self, index: Value, value: Value) -> None:
        self[index]._assign(value)

    def after(self, count: Value) -> Span:
        return Span(self._array, self._offset + count, self._lane)

    def in_lane(self, lane: Value) -> Span:
        return Span(self._array, self._offset, lane)


class Row(Handle):
    """One row of a table. Its columns are attributes, to read and to assign."""

    def __init__(self, record: Record, ints: Span, reals: Span | None, lanes: int) -> None:
        self._record, self._ints, self._reals, self._lanes = record, ints, reals, lanes

    def lane(self, lane: Value) -> Row:
        """The same row, with the reals of one robot only."""
        if self._lanes == 1 or self._reals is None:
            return self
        return Row(self._record, self._ints, self._reals.in_lane(lane), self._lanes)

    def __getattr__(self, name: str) -> Any:
        for columns, span in ((self._record.ints, self._ints), (self._record.reals, self._reals)):
            if name in columns and span is not None:
                start = self._record.start(name)
                if columns[name] == 1:
                    return span[start]
                if span is self._reals and columns[name] == records.PLANAR:
                    return Vec(span[start], span[start + 1], stored=True)
                return span.after(start)
        raise AttributeError(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            getattr(self, name)._assign(value)


@dataclass
class PackTable(Handle):
    record: Record
    ints: Span
    reals: Span | None = None
    lanes: int = 1
    count: Value = None

    def __getitem__(self, index: Value) -> Row:
        index = let(index)
        ints = self.ints.after(index * sum(self.record.ints.values()))
        reals = self.reals and self.reals.after(index * sum(self.record.reals.values()))
        return Row(self.record, ints, reals, self.lanes)


@dataclass
class Launch(Handle):
    """The arguments of one launch; `simulator.batch` describes the arrays."""

    ints: Value
    reals: Value
    blocks: Value
    robots: Value
    plans: Value
    numbers: Value
    ground: Value
    log: Value
    frames: Value


class Pack(Handle):
    """One pack's tables, as one thread of its team sees them."""

    points: PackTable
    point_details: PackTable
    point_runs: PackTable
    springs: PackTable
    groups: PackTable
    islands: PackTable
    members: PackTable
    voxels: PackTable
    watched: PackTable
    rigid_sides: PackTable
    point_sets: PackTable
    voxel_sets: PackTable

    def __init__(self, launch: Launch, layout: Layout, thread: Value) -> None:
        self.launch, self.lanes, self._team = launch, layout.lanes, layout.team
        number = let(thread // layout.team)
        self._rank = let(thread % layout.team)
        self.leader = let(self._rank == 0)
        self.first_robot = let(number * layout.lanes)

        ints = Span(launch.ints, element(launch.blocks, number, 0))
        reals = Span(launch.reals, element(launch.blocks, number, 1))
        tables = {}
        for place, (name, record) in enumerate(records.PACK_TABLES.items()):
            header = PackTable(records.TABLE, ints)[place]
            spans = ints.after(header.ints), reals.after(header.reals)
            tables[name] = PackTable(record, *spans, layout.lanes, let(header.count))
        self.status = tables.pop("status")[0]
        vars(self).update(tables)
        self.surface, self.robot_surface = let(self.status.surface), let(self.status.robot_surface)
        self.robot_points = let(self.status.robot_points)
        self.point_words = let(self.points.count // records.WORD_BITS + 1)
        self.voxel_words = let(self.robot_surface // records.WORD_BITS + 1)

        plans, numbers = Span(launch.plans), Span(launch.numbers)
        self.rules = rules = Row(records.RULES, plans, numbers, 1)
        first_limit = plans.after(len(records.RULES.ints)), numbers.after(len(records.RULES.reals))
        self.limits = PackTable(records.LIMIT, *first_limit, count=rules.limit_count)
        self.gravity, self.friction = let(rules.gravity), let(rules.friction)

    def robot(self, lane: Value) -> Row:
        return PackTable(records.ROBOT, Span(self.launch.robots))[self.first_robot + lane]

    def near_points(self, voxel: Value) -> Span:
        """The words of the set of points that may enter a surface voxel."""
        return self.point_sets.ints.after(voxel * self.point_words)

    def near_voxels(self, voxel: Value) -> Span:
        """The words of the set of voxels that may overlap one of the robot's."""
        return self.voxel_sets.ints.after(voxel * self.voxel_words)

    def corners(self, voxel: Row) -> list[Row]:
        """The rows of a voxel's points, clockwise from the top left."""
        numbers = voxel.corners
        return [self.points[numbers[corner]] for corner in range(4)]

    def corner(self, voxel: Row, corner: Value, lane: Value) -> Row:
        """One lane of one of a voxel's points. Corner 4 is corner 0 again."""
        return self.points[voxel.corners[corner & 3]].lane(lane)

    def outline(self, voxel: Row, lane: Value = None) -> list[Vec]:
        """The positions of a voxel's corners, in every lane or in one."""
        rows = self.corners(voxel)
        return [(row if lane is None else row.lane(lane)).position for row in rows]

    def filled(self, number: float) -> Value:
        """A variable that holds the number in every lane."""
        return let(ti.Vector([number] * self.lanes) if self.lanes > 1 else number)

    def most(self, value: Value) -> Value:
        """A bound on a value over the team's threads, which know only their own."""
        return value if self._team == 1 else let(math.inf)

    def share(self, end: Value, first: Value = 0) -> tuple[Value, Value]:
        """This thread's part of a range, for `ti.ndrange`."""
        if self._team == 1:
            return let(first), let(end)
        count = let(end - first)
        return (
            let(first + count * self._rank // self._team),
            let(first + count * (self._rank + 1) // self._team),
        )

    def sync(self) -> None:
        """Wait for the team. Every thread must come here, so never under a test that splits it."""
        if self._team > 1:
            ti.simt.block.sync()
