"""Which goal each robot has, whether its episode has ended, and the record of both.

All of this is work for the team's leader.
"""

from __future__ import annotations

import taichi as ti

from simulator.kernels.geometry import boxes_meet
from simulator.kernels.memory import Pack, Span
from simulator.kernels.values import (
    Value,
    Vec,
    any_lane,
    greatest,
    inline,
    lane_bits,
    take_lowest_bit,
)
from simulator.quantities import QUANTITIES, quantity_code
from simulator.records import WORD_BITS
from simulator.rewards import Ending

ROAMING = 2.0  # voxels that a robot's centre may be from its lane's origin


@inline
def stop_unstable(pack: Pack) -> None:
    """EvoGym's rule: stop when ordered pairs of overlapping voxels outnumber surface voxels."""
    pairs = pack.filled(0.0)
    for index in range(pack.robot_surface if pack.status.crowded else 0):
        voxel = pack.voxels[index]
        for word in range(pack.voxel_words):
            bits = pack.near_voxels(index)[word]
            while bits:
                other = pack.voxels[word * WORD_BITS + take_lowest_bit(bits)]
                meet = boxes_meet(other.low, other.high, voxel.low, voxel.high)
                pairs = ti.select(meet & (other.surface * voxel.surface > 0.0), pairs + 1.0, pairs)
    unstable = 2.0 * pairs * pack.status.active > pack.status.overlap_limit
    if any_lane(unstable):
        lanes = lane_bits(unstable)
        while lanes:
            lane = take_lowest_bit(lanes)
            pack.robot(lane).ending = Ending.UNSTABLE.value
            pack.status.lane(lane).active = 0.0


@inline
def choose_goal(pack: Pack, lane: Value, stepped: Value) -> None:
    """Note a robot's goal. If it has just `stepped`, it passes the goals that are within reach."""
    robot, quantities = pack.robot(lane), pack.status.lane(lane).quantities
    goals, x = Span(pack.launch.numbers, robot.goals), quantities[quantity_code("x")]
    goal = x
    for number in range(ti.max(0, ti.min(robot.goal, robot.goal_count - 1)), robot.goal_count):
        goal = goals[number]
        if stepped & (ti.abs(goal - x) < pack.rules.reach):
            robot.goal = number + 1
        else:
            break
    quantities[quantity_code("goal")] = goal
    quantities[quantity_code("goals_left")] = ti.cast(robot.goal_count - robot.goal, ti.f32)


@inline
def judge_step(pack: Pack, lane: Value) -> None:
    """Count the step that a robot has just made, and end its episode if it has passed a limit."""
    robot, status = pack.robot(lane), pack.status.lane(lane)
    ending = Ending.BLEW_UP.value
    if status.sound > 0.0:
        robot.steps = robot.steps + 1
        ending = 0
        for number in range(pack.limits.count):
            limit = pack.limits[number]
            value = status.quantities[limit.quantity]
            if (value < limit.low) | (value > limit.high):
                ending |= limit.ending
                robot.passed = robot.passed | 1 << number
    robot.ending = ending
    if (ending != 0) | (robot.steps >= robot.step_limit):
        status.active = 0.0


@inline
def write_log(pack: Pack, lane: Value, row: Value) -> None:
    """Write a row of a robot's log and, if frames are wanted, of its frames.

    A frame is the position of each of the pack's points, and then the robot's signals up to its
    outputs: those that led to this state.
    """
    launch = pack.launch
    robot, status, number = pack.robot(lane), pack.status.lane(lane), pack.first_robot + lane
    for column in range(len(QUANTITIES)):
        launch.log[number, row, column] = status.quantities[column]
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
            pack.point_details[index].surveyed_at -= move
        for index in range(pack.surface):
            voxel = pack.voxels[index]
            voxel.low -= move
            voxel.high -= move
            voxel.clear_low -= move
            voxel.clear_high -= move
