"""Where each robot is, whether its episode has ended, and the record of both.

All of this is work for the team's leader.
"""

from __future__ import annotations

import math

import taichi as ti

from simulator.constants import BLOW_UP_SPEED
from simulator.kernels.memory import Pack, Span
from simulator.kernels.values import (
    Value,
    Vec,
    any_lane,
    clamp,
    greatest,
    inline,
    lane_bits,
    take_lowest_bit,
)
from simulator.records import LOG_COLUMNS
from simulator.tasks import Ending

ROAMING = 2.0  # voxels that a robot's centre may be from its lane's origin


@inline
def stop_unstable(pack: Pack) -> None:
    """EvoGym's rule: stop when ordered pairs of overlapping voxels outnumber surface voxels."""
    pairs = pack.filled(0.0)
    for index in range(pack.robot_surface):
        pairs += pack.voxels[index].overlaps
    unstable = 2.0 * pairs * pack.status.active > pack.status.overlap_limit
    if any_lane(unstable):
        lanes = lane_bits(unstable)
        while lanes:
            lane = take_lowest_bit(lanes)
            pack.robot(lane).ending = Ending.UNSTABLE.value
            pack.status.lane(lane).active = 0.0


@inline
def take_stock(pack: Pack) -> None:
    """Find the centres of mass, the lanes that have blown up, and the robots that touch."""
    centre = Vec(pack.filled(0.0), pack.filled(0.0))
    package = Vec(pack.filled(0.0), pack.filled(0.0))
    sound = pack.filled(1.0)
    for index in range(pack.points.count):
        point = pack.points[index]
        centre += point.position * point.robot_share
        package += point.position * point.package_share
        sound = ti.select(point.velocity.dot(point.velocity) < BLOW_UP_SPEED**2, sound, 0.0)
    touch = pack.filled(0.0)
    for index in range(pack.robot_surface):
        touch = greatest(touch, pack.voxels[index].touch)
    pack.status.centre, pack.status.package = centre, package
    pack.status.sound, pack.status.touch = sound, touch


@inline
def judge_step(pack: Pack, lane: Value) -> None:
    """Count the step that a robot has just made, and end its episode if a rule says so."""
    robot, status = pack.robot(lane), pack.status.lane(lane)
    centre = status.centre + status.origin
    ending = Ending.BLEW_UP.value
    if status.sound > 0.0:
        robot.steps = robot.steps + 1
        ending = ti.select(centre.x > pack.launch.finish_line, Ending.FINISHED.value, 0)
        ending |= ti.select(centre.y < pack.launch.lowest, Ending.FELL.value, 0)
        if pack.launch.upright:
            ending |= ti.select(_tilt(pack, lane) > math.pi / 2, Ending.TOPPLED.value, 0)
    robot.ending = ending
    if (ending != 0) | (robot.steps >= robot.step_limit):
        status.active = 0.0


@inline
def _tilt(pack: Pack, lane: Value) -> Value:
    """The mean angle by which points have turned about the centre, weighted by their distance."""
    total, weight = 0.0, 0.0
    for index in range(pack.points.count):
        point = pack.points[index].lane(lane)
        offset = point.position - pack.status.lane(lane).centre
        distance = point.first_offset.length()
        lengths = distance * offset.length()
        if lengths > 1e-5:
            total += distance * ti.acos(clamp(offset.dot(point.first_offset) / lengths, -1.0, 1.0))
        weight += distance
    return total / weight


@inline
def write_log(pack: Pack, lane: Value, row: Value) -> None:
    """Write a row of a robot's log and, if frames are wanted, of its frames.

    A frame is the position of each of the pack's points, and then the robot's signals up to its
    outputs: those that led to this state.
    """
    launch = pack.launch
    robot, status, number = pack.robot(lane), pack.status.lane(lane), pack.first_robot + lane
    centre, package = status.centre + status.origin, status.package + status.origin
    values = [centre.x, centre.y, package.x, package.y, status.touch]
    for column in ti.static(range(LOG_COLUMNS)):
        launch.log[number, row, column] = values[column]
    if launch.frames.shape[2] > 1:
        for index in range(pack.points.count):
            position = pack.points[index].lane(lane).position + status.origin
            launch.frames[number, row, 2 * index] = position.x
            launch.frames[number, row, 2 * index + 1] = position.y
        signals = Span(launch.numbers, robot.signals)
        for index in range(1 + robot.reading_count + robot.units * robot.outputs):
            launch.frames[number, row, 2 * pack.points.count + index] = signals[index]


@inline
def follow_robots(pack: Pack) -> None:
    """Move a lane's origin, by whole voxels, to a robot that has left it behind."""
    centre = pack.status.centre
    far = greatest(centre.x * centre.x, centre.y * centre.y) * pack.status.active > ROAMING**2
    if any_lane(far):
        move = Vec(ti.select(far, ti.floor(centre.x), 0.0), ti.select(far, ti.floor(centre.y), 0.0))
        pack.status.origin += move
        for index in range(pack.points.count):
            pack.points[index].position -= move
            pack.points[index].surveyed_at -= move
        for index in range(pack.surface):
            voxel = pack.voxels[index]
            voxel.low -= move
            voxel.high -= move
            voxel.ground_level = voxel.ground_level - move.y
