"""Contact forces: a corner of one surface voxel inside another is pushed out through a side.

Contacts are brief and differ from robot to robot, so they are worked out lane by lane.
"""

from __future__ import annotations

import taichi as ti

from simulator.constants import (
    CONTACT_DAMPING,
    CONTACT_DEPTH_OFFSET,
    CONTACT_STIFFNESS,
    FRICTION_COEFFICIENT,
    FRICTION_GAIN,
    SUBSTEP,
)
from simulator.kernels.geometry import boxes_meet, ground_cells, lies_in, meeting
from simulator.kernels.memory import Pack, Row
from simulator.kernels.values import Value, Vec, inline, let, take_lowest_bit, tanh
from simulator.mesh import CORNER_OFFSETS
from simulator.records import WORD_BITS
from simulator.scene import SIDE_BITS

NO_SIDE = -1
SIDE_MASK = (1 << SIDE_BITS) - 1


@inline
def add_contact_forces(pack: Pack) -> None:
    """Work for the leader alone, since many contacts add to the same points."""
    for place in range(pack.status.watched):
        index = pack.watched[place].row
        lanes = pack.voxels[index].grounded
        while lanes:
            _meet_ground(pack, take_lowest_bit(lanes), index)
        lanes = pack.voxels[index].entered
        while lanes:
            _meet_points(pack, take_lowest_bit(lanes), index)


@inline
def _meet_points(pack: Pack, lane: Value, index: Value) -> None:
    """Push the points that have entered a voxel, once for each surface voxel that they are of."""
    voxel = pack.voxels[index].lane(lane)
    for word in range(voxel.words):
        bits = pack.near_points(index)[word]
        while bits:
            number = word * WORD_BITS + take_lowest_bit(bits)
            if _has_entered(pack, lane, pack.points[number].lane(lane), voxel):
                for corner in range(4):
                    owner = ti.cast(pack.point_details[number].lane(lane).owners[corner], ti.i32)
                    if owner >= 0:
                        _push(pack, lane, pack.voxels[owner].lane(lane), corner, voxel)


@inline
def _meet_ground(pack: Pack, lane: Value, index: Value) -> None:
    """Push a voxel's corners out of the ground, and the voxel off the ground's corners."""
    voxel = pack.voxels[index].lane(lane)
    outline, origin = pack.outline(voxel, lane), pack.status.lane(lane).origin
    low, high = voxel.low, voxel.high
    columns, rows = ground_cells(pack, lane, low, high)
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            if pack.launch.ground[column, row] & SIDE_MASK:  # only surface voxels take part
                cell = Vec(column - origin.x, row - origin.y)
                turns = _corners_in_boxes(outline, low, high, cell)
                if turns:
                    _lay_ground_voxel(pack, lane, cell, pack.launch.ground[column, row])
                while turns:
                    turn = take_lowest_bit(turns)
                    intruder = pack.voxels[index if turn < 4 else pack.voxels.count].lane(lane)
                    target = pack.voxels[pack.voxels.count if turn < 4 else index].lane(lane)
                    entered = turn < 4
                    if turn >= 4:
                        entered = lies_in(pack.corner(intruder, turn, lane).position, outline)
                    if entered:
                        _push(pack, lane, intruder, turn, target)


def _corners_in_boxes(outline: list[Vec], low: Vec, high: Vec, cell: Vec) -> Value:
    """Bits 0 to 3 are a voxel's corners in a cell, and 4 to 7 the cell's in the voxel's box."""
    tests = [boxes_meet(corner, corner, cell, cell.plus(1.0)) for corner in outline]
    for right, up in CORNER_OFFSETS:
        corner = Vec(cell.x + right, cell.y + up)
        tests.append(boxes_meet(corner, corner, low, high))
    return let(sum(ti.select(test, 1 << bit, 0) for bit, test in enumerate(tests)))


def _lay_ground_voxel(pack: Pack, lane: Value, low: Vec, code: Value) -> None:
    """Put a cell of the ground in the spare rows, to be treated like any other voxel."""
    voxel = pack.voxels[pack.voxels.count].lane(lane)
    voxel.owner = code >> SIDE_BITS
    voxel.surface = ti.cast(code & SIDE_MASK, ti.f32)
    for corner, (right, up) in enumerate(CORNER_OFFSETS):
        voxel.corners[corner] = pack.points.count + corner
        pack.points[pack.points.count + corner].lane(lane).position = Vec(low.x + right, low.y + up)


@inline
def _has_entered(pack: Pack, lane: Value, point: Row, voxel: Row) -> Value:
    entered = boxes_meet(point.position, point.position, voxel.low, voxel.high)
    if entered:
        entered = lies_in(point.position, pack.outline(voxel, lane))
    return entered


@inline
def _push(pack: Pack, lane: Value, intruder: Row, corner: Value, target: Row) -> None:
    """Push out through the nearest surface side that the sides at the intruding corner cross."""
    point = pack.corner(intruder, corner, lane)
    tip = point.position
    one_arm = pack.corner(intruder, corner + 1, lane).position - tip
    other_arm = pack.corner(intruder, corner + 3, lane).position - tip
    exit_side, depth = NO_SIDE, 0.0
    sides = ti.cast(target.surface, ti.i32)
    while sides:
        side = take_lowest_bit(sides)
        start = pack.corner(target, side, lane).position
        span = pack.corner(target, side + 1, lane).position - start
        if meeting(tip, one_arm, start, span)[0] | meeting(tip, other_arm, start, span)[0]:
            distance = ti.abs(span.cross(tip - start)) / span.length()
            if (exit_side == NO_SIDE) | (distance < depth):
                exit_side, depth = side, distance
    if exit_side != NO_SIDE:
        # EvoGym visits each pair of voxels within one object twice.
        times = ti.select(intruder.owner == target.owner, 2.0, 1.0)
        ends = [pack.corner(target, exit_side, lane), pack.corner(target, exit_side + 1, lane)]
        _apply(pack, point, ends, depth, times)


def _apply(pack: Pack, point: Row, ends: list[Row], depth: Value, times: Value) -> None:
    """Add the normal force, friction and damping to a point, and the reaction to a side's ends."""
    span = ends[1].position - ends[0].position
    tangent = span * (1.0 / span.length())
    outward = Vec(-tangent.y, tangent.x)
    normal_force = CONTACT_STIFFNESS * (CONTACT_DEPTH_OFFSET + depth)
    grip = FRICTION_COEFFICIENT * normal_force
    slip = point.moved.dot(tangent) / (SUBSTEP * grip)
    friction = pack.friction * FRICTION_GAIN * grip * tanh(slip)
    force = outward * normal_force - tangent * friction

    def damping(damped: Row) -> Vec:
        return outward * (CONTACT_DAMPING / SUBSTEP * damped.moved.dot(outward))

    point.contact = point.contact + (force - damping(point)) * times
    for end in ends:
        end.contact = end.contact - (force + damping(end)) * (0.5 * times)
