"""Find what may be in contact, in all lanes at once, so that few pairs need a closer look.

A *survey* lists, for each surface voxel, the points and voxels within reach and a box that is clear
of the ground. It holds until some point has moved by DRIFT, and until then only the voxels that
have something in reach are *watched*. It only ever lists too much, and exact tests decide, so the
time at which it is made has no effect on any robot.
"""

from __future__ import annotations

import taichi as ti

from simulator.kernels.geometry import (
    FAR,
    boxes_meet,
    ground_cells,
    lies_in,
    may_meet_ground,
    whole_cells,
    widened,
)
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
from simulator.records import RUN_POINTS, WORD_BITS
from simulator.sensors import TOUCH_RANGE

DRIFT = 0.2  # in voxels, along either axis
REACH = DRIFT + 0.05  # the rigid strain limit moves points after their drift is measured
PLANE_REACH = REACH + 0.5  # and a Runge-Kutta stage looks ahead
GROUND_REACH = REACH + TOUCH_RANGE


@inline
def look_around(pack: Pack, sensed: Value) -> None:
    """Bring suspected contacts up to date, and every bounding box if it is about to be `sensed`."""
    if pack.status.stale | sensed:
        for index in ti.ndrange(pack.share(pack.surface)):
            _bound(pack.voxels[index], pack.outline(pack.voxels[index]))
        pack.sync()
        if pack.status.stale:
            _survey(pack)
    for place in ti.ndrange(pack.share(pack.status.watched)):
        _screen(pack, pack.watched[place].row)
    pack.sync()


def in_play(pack: Pack, voxel: Row) -> Value:
    """The lanes that are running, and in which the voxel is on the surface."""
    return voxel.surface * pack.status.active > 0.0


def _bound(voxel: Row, corners: list[Vec]) -> tuple[Vec, Vec]:
    across, up = [corner.x for corner in corners], [corner.y for corner in corners]
    low, high = Vec(least(*across), least(*up)), Vec(greatest(*across), greatest(*up))
    voxel.low, voxel.high = low, high
    return low, high


@inline
def _survey(pack: Pack) -> None:
    for run in ti.ndrange(pack.share(pack.point_runs.count)):
        low = Vec(pack.filled(FAR), pack.filled(FAR))
        high = Vec(pack.filled(-FAR), pack.filled(-FAR))
        for index in range(run * RUN_POINTS, ti.min((run + 1) * RUN_POINTS, pack.points.count)):
            at, details = pack.points[index].position, pack.point_details[index]
            low, high = widened(low, high, at, details.outer > 0.0)
            details.surveyed_at = at
            near = (at.y + pack.status.origin.y < PLANE_REACH) & (pack.status.active > 0.0)
            pack.points[index].near_plane = ti.select(any_lane(near), 1, 0)
        pack.point_runs[run].low, pack.point_runs[run].high = low, high
    pack.sync()
    for index in ti.ndrange(pack.share(pack.surface)):
        _list_points(pack, index)
        _find_ground(pack, pack.voxels[index])
        if index < pack.robot_surface:
            _list_voxels(pack, index)
    pack.sync()
    if pack.leader:
        watched, pairs = 0, pack.filled(0.0)
        for index in range(pack.surface):
            voxel = pack.voxels[index]
            pairs = pairs + voxel.pairs
            pack.watched[watched].row = index
            if (index < pack.robot_surface) | (voxel.near_ground != 0) | (voxel.words != 0):
                watched += 1
        pack.status.watched, pack.status.stale = watched, 0
        pack.status.crowded = ti.select(any_lane(2.0 * pairs > pack.status.overlap_limit), 1, 0)
    pack.sync()


@inline
def _list_points(pack: Pack, index: Value) -> None:
    voxel, words = pack.voxels[index], pack.near_points(index)
    playing = in_play(pack, voxel)
    low, high = voxel.low.plus(-2 * REACH), voxel.high.plus(2 * REACH)
    for word in range(pack.point_words):
        words[word] = 0
    for run in range(pack.point_runs.count):
        box = pack.point_runs[run]
        if any_lane(playing & boxes_meet(box.low, box.high, low, high)):
            first, bits = run * RUN_POINTS, 0
            for bit in range(ti.min(RUN_POINTS, pack.points.count - first)):
                position = pack.points[first + bit].position
                outer = pack.point_details[first + bit].outer > 0.0
                near = any_lane(playing & outer & boxes_meet(position, position, low, high))
                bits |= ti.select(near, 1, 0) << bit
            words[first // WORD_BITS] = words[first // WORD_BITS] | bits << first % WORD_BITS
    for corner in range(4):
        own = voxel.corners[corner]
        words[own // WORD_BITS] = words[own // WORD_BITS] & ~(1 << own % WORD_BITS)
    used = 0
    for word in range(pack.point_words):
        used = ti.select(words[word] != 0, word + 1, used)
    voxel.words = used


@inline
def _list_voxels(pack: Pack, index: Value) -> None:
    """List the robot's earlier surface voxels in reach that are not neighbours in its grid."""
    voxel = pack.voxels[index]
    playing, pairs = in_play(pack, voxel), pack.filled(0.0)
    low, high = voxel.low.plus(-2 * REACH), voxel.high.plus(2 * REACH)
    for word in range(pack.voxel_words):
        first = word * WORD_BITS
        bits = 0
        for bit in range(ti.min(WORD_BITS, index - first)):
            other = pack.voxels[first + bit]
            if ti.max(ti.abs(other.column - voxel.column), ti.abs(other.row - voxel.row)) > 1:
                near = playing & (other.surface > 0.0)
                near = near & boxes_meet(other.low, other.high, low, high)
                pairs = ti.select(near, pairs + 1.0, pairs)
                bits |= ti.select(any_lane(near), 1, 0) << bit
        pack.near_voxels(index)[word] = bits
    voxel.pairs = pairs


@inline
def _find_ground(pack: Pack, voxel: Row) -> None:
    """Find a new clear box in each lane in which the voxel could leave the one that it has."""
    low, high = voxel.low.plus(-GROUND_REACH), voxel.high.plus(GROUND_REACH)
    moving = in_play(pack, voxel) & (voxel.fixed == 0.0)
    top = pack.launch.ground.shape[1] - pack.status.origin.y
    above, clear_low, clear_high = low.y > top, voxel.clear_low, voxel.clear_high
    voxel.clear_low = Vec(ti.select(above, -FAR, clear_low.x), ti.select(above, top, clear_low.y))
    voxel.clear_high = Vec(ti.select(above, FAR, clear_high.x), ti.select(above, FAR, clear_high.y))
    lanes = lane_bits(moving & may_meet_ground(voxel, low, high))
    voxel.near_ground = ti.select(lanes != 0, 1, 0)
    while lanes:
        lane = take_lowest_bit(lanes)
        own, origin = voxel.lane(lane), pack.status.lane(lane).origin
        reach = own.low.plus(-GROUND_REACH), own.high.plus(GROUND_REACH)
        own.clear_low, own.clear_high = whole_cells(*reach)
        columns, rows = ground_cells(pack, lane, *reach)
        for down in range(rows[1] - rows[0]):
            row = rows[1] - 1 - down
            for column in range(columns[0], columns[1]):
                if pack.launch.ground[column, row] != 0:
                    cell = Vec(column - origin.x, row - origin.y)
                    _cut_off(own, cell, pack.launch.ground[column, row])


@inline
def _cut_off(voxel: Row, low: Vec, sides: Value) -> None:
    """Cut the cell whose corner is `low` from a clear box, along its surface side furthest off."""
    high, clear_low, clear_high = low.plus(1.0), voxel.clear_low, voxel.clear_high
    across = (clear_low.x < high.x) & (low.x < clear_high.x)
    if across & (clear_low.y < high.y) & (low.y < clear_high.y):
        above = voxel.low.y - high.y + ti.select(sides & 1, 9.0, 0.0)
        right = voxel.low.x - high.x + ti.select(sides & 2, 9.0, 0.0)
        below = low.y - voxel.high.y + ti.select(sides & 4, 9.0, 0.0)
        left = low.x - voxel.high.x + ti.select(sides & 8, 9.0, 0.0)
        best = greatest(above, right, below, left)
        if above == best:
            voxel.clear_low = Vec(clear_low.x, high.y)
        elif right == best:
            voxel.clear_low = Vec(high.x, clear_low.y)
        elif below == best:
            voxel.clear_high = Vec(clear_high.x, low.y)
        else:
            voxel.clear_high = Vec(low.x, clear_high.y)


@inline
def _screen(pack: Pack, index: Value) -> None:
    """Update a voxel's box, and mark the lanes in which it may be in contact."""
    voxel = pack.voxels[index]
    outline = pack.outline(voxel)
    low, high = _bound(voxel, outline)
    voxel.grounded, voxel.entered = 0, 0
    if voxel.near_ground:
        grounded = in_play(pack, voxel) & (voxel.fixed == 0.0) & may_meet_ground(voxel, low, high)
        if any_lane(grounded):
            voxel.grounded = lane_bits(grounded)
    if voxel.words:
        playing, entered = in_play(pack, voxel), pack.filled(0.0)
        for word in range(voxel.words):
            bits = pack.near_points(index)[word]
            while bits:
                position = pack.points[word * WORD_BITS + take_lowest_bit(bits)].position
                boxed = playing & boxes_meet(position, position, low, high)
                if any_lane(boxed):
                    entered = ti.select(boxed & lies_in(position, outline), 1.0, entered)
        if any_lane(entered > 0.0):
            voxel.entered = lane_bits(entered > 0.0)
