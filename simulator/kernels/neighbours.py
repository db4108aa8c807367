"""Find what may be in contact, in all lanes at once, so that few pairs need a closer look.

A *survey* lists, for each surface voxel, the points and voxels within reach and the level of the
ground. It holds until some point has moved by DRIFT. It only ever lists too much, and exact tests
decide, so the time at which it is made has no effect on any robot.
"""

from __future__ import annotations

import taichi as ti

from simulator.kernels.geometry import NO_GROUND, boxes_meet, ground_level, lies_in
from simulator.kernels.memory import Pack, Row
from simulator.kernels.values import (
    Value,
    Vec,
    any_lane,
    greatest,
    inline,
    lane_bits,
    least,
    take_lowest_bit,
)
from simulator.records import WORD_BITS
from simulator.sensors import TOUCH_RANGE

DRIFT = 0.25  # in voxels, along either axis
REACH = DRIFT + 0.05  # the rigid strain limit moves points after their drift is measured
PLANE_REACH = REACH + 0.5  # and a Runge-Kutta stage looks ahead


@inline
def look_around(pack: Pack) -> None:
    """Bring bounding boxes, suspected contacts and overlaps up to date with the positions."""
    for index in ti.ndrange(pack.share(pack.surface)):
        voxel = pack.voxels[index]
        a, b, c, d = pack.outline(voxel)
        voxel.low = Vec(least(a.x, b.x, c.x, d.x), least(a.y, b.y, c.y, d.y))
        voxel.high = Vec(greatest(a.x, b.x, c.x, d.x), greatest(a.y, b.y, c.y, d.y))
    pack.sync()
    if pack.status.stale:
        _survey(pack)
    for index in ti.ndrange(pack.share(pack.surface)):
        _screen(pack, index)
    pack.sync()


def in_play(pack: Pack, voxel: Row) -> Value:
    """The lanes that are running, and in which the voxel is on the surface."""
    return voxel.surface * pack.status.active > 0.0


@inline
def _survey(pack: Pack) -> None:
    for index in ti.ndrange(pack.share(pack.points.count)):
        point = pack.points[index]
        point.surveyed_at = point.position
        low = point.position.y + pack.status.origin.y < PLANE_REACH
        point.near_plane = ti.select(any_lane(low & (pack.status.active > 0.0)), 1, 0)
    for index in ti.ndrange(pack.share(pack.surface)):
        _list_points(pack, index)
        _find_ground(pack, pack.voxels[index])
        if index < pack.robot_surface:
            _list_voxels(pack, index)
    pack.sync()
    if pack.leader:
        pack.status.stale = 0


@inline
def _list_points(pack: Pack, index: Value) -> None:
    voxel = pack.voxels[index]
    playing = in_play(pack, voxel)
    low, high = voxel.low.plus(-2 * REACH), voxel.high.plus(2 * REACH)
    for word in range(pack.point_words):
        first = word * WORD_BITS
        bits = 0
        for bit in range(ti.min(WORD_BITS, pack.points.count - first)):
            position = pack.points[first + bit].position
            near = any_lane(playing & boxes_meet(position, position, low, high))
            bits |= ti.select(near, 1, 0) << bit
        pack.near_points[index * pack.point_words + word].bits = bits
    for corner in range(4):
        own = voxel.corners[corner]
        entry = pack.near_points[index * pack.point_words + own // WORD_BITS]
        entry.bits = entry.bits & ~(1 << own % WORD_BITS)


@inline
def _list_voxels(pack: Pack, index: Value) -> None:
    """List the robot's earlier surface voxels in reach that are not neighbours in its grid."""
    voxel = pack.voxels[index]
    playing = in_play(pack, voxel)
    low, high = voxel.low.plus(-2 * REACH), voxel.high.plus(2 * REACH)
    for word in range(pack.voxel_words):
        first = word * WORD_BITS
        bits = 0
        for bit in range(ti.min(WORD_BITS, index - first)):
            other = pack.voxels[first + bit]
            apart = ti.max(ti.abs(other.column - voxel.column), ti.abs(other.row - voxel.row)) > 1
            near = playing & (other.surface > 0.0) & boxes_meet(other.low, other.high, low, high)
            bits |= ti.select(apart & any_lane(near), 1, 0) << bit
        pack.near_voxels[index * pack.voxel_words + word].bits = bits


@inline
def _find_ground(pack: Pack, voxel: Row) -> None:
    reach = REACH + TOUCH_RANGE
    voxel.ground_level = NO_GROUND
    low_enough = voxel.low.y + pack.status.origin.y <= pack.launch.ground.shape[1] + reach
    lanes = lane_bits(in_play(pack, voxel) & low_enough & (voxel.fixed == 0.0))
    while lanes:
        lane = take_lowest_bit(lanes)
        own = voxel.lane(lane)
        own.ground_level = ground_level(pack, lane, own.low.plus(-reach), own.high.plus(reach))


@inline
def _screen(pack: Pack, index: Value) -> None:
    """Mark the lanes in which a voxel may be in contact, and count the voxels that overlap it."""
    voxel = pack.voxels[index]
    outline = pack.outline(voxel)
    low, high = voxel.low, voxel.high
    suspect = low.y <= voxel.ground_level
    for word in range(pack.point_words):
        bits = pack.near_points[index * pack.point_words + word].bits
        while bits:
            position = pack.points[word * WORD_BITS + take_lowest_bit(bits)].position
            suspect = suspect | lies_in(position, outline)
    suspect = suspect & in_play(pack, voxel)
    voxel.suspects = 0
    if any_lane(suspect):
        voxel.suspects = lane_bits(suspect)

    if index < pack.robot_surface:
        overlaps = pack.filled(0.0)
        for word in range(pack.voxel_words):
            bits = pack.near_voxels[index * pack.voxel_words + word].bits
            while bits:
                other = pack.voxels[word * WORD_BITS + take_lowest_bit(bits)]
                meet = (other.surface > 0.0) & boxes_meet(other.low, other.high, low, high)
                overlaps = ti.select(meet, overlaps + 1.0, overlaps)
        voxel.overlaps = ti.select(voxel.surface > 0.0, overlaps, 0.0)
