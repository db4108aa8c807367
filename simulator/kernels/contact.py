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
from simulator.kernels.values import Value, Vec, element, inline, take_lowest_bit, tanh
from simulator.mesh import CORNER_OFFSETS
from simulator.records import WORD_BITS
from simulator.scene import SIDE_BITS

NO_SIDE = -1


@inline
def add_contact_forces(pack: Pack) -> None:
    """Work for the leader alone, since many contacts add to the same points."""
    for index in range(pack.surface):
        lanes = pack.voxels[index].suspects
        while lanes:
            lane = take_lowest_bit(lanes)
            voxel = pack.voxels[index].lane(lane)
            if voxel.low.y <= voxel.ground_level:
                _meet_ground(pack, lane, index)
            _meet_points(pack, lane, index)


@inline
def _meet_points(pack: Pack, lane: Value, index: Value) -> None:
    """Push the points that have entered a voxel, once for each surface voxel that they are of."""
    voxel = pack.voxels[index].lane(lane)
    for word in range(pack.point_words):
        bits = pack.near_points[index * pack.point_words + word].bits
        while bits:
            point = pack.points[word * WORD_BITS + take_lowest_bit(bits)].lane(lane)
            if _has_entered(pack, lane, point, voxel):
                for corner in range(4):
                    owner = ti.cast(point.owners[corner], ti.i32)
                    if owner >= 0:
                        _push(pack, lane, pack.voxels[owner].lane(lane), corner, voxel)


@inline
def _meet_ground(pack: Pack, lane: Value, index: Value) -> None:
    """Push a voxel's corners out of the ground, and the voxel off the ground's corners."""
    voxel = pack.voxels[index].lane(lane)
    columns, rows = ground_cells(pack, lane, voxel.low, voxel.high)
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            if pack.launch.ground[column, row] != 0:
                _lay_ground_voxel(pack, lane, column, row)
                for turn in range(8):
                    intruder = pack.voxels[index if turn < 4 else pack.voxels.count].lane(lane)
                    target = pack.voxels[pack.voxels.count if turn < 4 else index].lane(lane)
                    point = pack.corner(intruder, turn, lane)
                    if _has_entered(pack, lane, point, target):
                        _push(pack, lane, intruder, turn, target)


def _lay_ground_voxel(pack: Pack, lane: Value, column: Value, row: Value) -> None:
    """Put a cell of the ground in the spare rows, to be treated like any other voxel."""
    voxel, origin = pack.voxels[pack.voxels.count].lane(lane), pack.status.lane(lane).origin
    low = Vec(column - origin.x, row - origin.y)
    voxel.low, voxel.high = low, low.plus(1.0)
    code = element(pack.launch.ground, column, row)
    voxel.owner = code >> SIDE_BITS
    voxel.surface = ti.cast(code & (1 << SIDE_BITS) - 1, ti.f32)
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
