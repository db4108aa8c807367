"""The 32 tasks of EvoGym 2.0.0 (Bhatia, Jackson, Tian, Xu and Matusik, 2021), by its names.

A weight is the reward for one voxel, so EvoGym's own factors are ten times as large.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any, NamedTuple

from simulator import evogym_worlds as worlds
from simulator.errors import InputError
from simulator.rewards import Approach, Ending, Gain, Limit, Motion, Pursuit, Range, Turn
from simulator.tasks import FINISH_REWARD, RandomGoals, Scatter, Task


class _Entry(NamedTuple):
    """A task whose world has not been built yet."""

    description: str
    plan: worlds.Plan
    fields: dict[str, Any]


def _task(
    description: str, plan: worlds.Plan, start: tuple[int, int], steps: int, sees: str, **more: Any
) -> _Entry:
    fields = {"start": start, "steps": steps, "observation": tuple(sees.split()), **more}
    return _Entry(description, plan, fields)


def _finish(quantity: str, high: float, reward: float = FINISH_REWARD) -> Limit:
    return Limit(Range(quantity, high=high), Ending.FINISHED, reward)


def _sinking(quantity: str, weight: float, below: float) -> Gain:
    """A cost for sinking under some height, which rising pays back."""
    return Gain(quantity, weight, when=(Range(quantity, high=below),))


_PLAIN, _TURNING = "velocity shape", "angle shape"
_TERRAIN, _PACKAGE = "velocity angle shape floor", "velocity package shape"
_TUMBLING = "package_offset velocity package_velocity package_angle shape"

_CLIMB = Gain("y", 0.1)
_FOLLOW = Approach("x", 0.1, "package_x")
_PUSH = (Gain("package_x", 0.075), Gain("x", 0.05), _FOLLOW, _sinking("package_y", 1, below=0))
_BEAM_AWAY = Limit(Range("package_x", low=2), Ending.FINISHED, FINISH_REWARD)
_LEANING = Limit(Range("tilt", -math.radians(75), math.radians(75)), Ending.TOPPLED)

# fmt: off
_ENTRIES = {
    "Walker-v0": _task(
        "Walk on flat ground.", worlds.LONG_FLOOR, (1, 1), 500, _PLAIN, finish_line=99,
    ),
    "BridgeWalker-v0": _task(
        "Walk over a soft bridge.", worlds.BRIDGE, (2, 5), 500, "velocity angle shape",
        finish_line=60,
    ),
    "CaveCrawler-v0": _task(
        "Crawl through a low cave.", worlds.CAVE, (1, 2), 1000, "velocity shape floor ceiling",
        finish_line=69,
    ),
    "BidirectionalWalker-v0": _task(
        "Walk to one random goal after another.", worlds.FLOOR, (33, 1), 1000,
        "velocity shape goal",
        goals=RandomGoals(35, range(20, 50), distance=100), reach=2, reward=(Pursuit("x", 0.1),),
        limits=(Limit(Range("goals_left", low=1), Ending.FINISHED, FINISH_REWARD),),
    ),
    "UpStepper-v0": _task(
        "Climb stairs.", worlds.STAIRS_UP, (1, 1), 600, _TERRAIN,
        limits=(_finish("x", 69, 2), _LEANING),
    ),
    "DownStepper-v0": _task(
        "Go down stairs.", worlds.STAIRS_DOWN, (1, 11), 500, _TERRAIN,
        upright=True, limits=(_finish("x", 74, 2),),
    ),
    "ObstacleTraverser-v0": _task(
        "Cross ground that gets bumpier.", worlds.BUMPS, (2, 1), 1000, _TERRAIN,
        upright=True, limits=(_finish("x", 79, 2),),
    ),
    "ObstacleTraverser-v1": _task(
        "Cross very bumpy ground.", worlds.RUBBLE, (2, 4), 1000, _TERRAIN,
        limits=(_finish("x", 59, 2),),
    ),
    "Hurdler-v0": _task(
        "Get over thin hurdles.", worlds.HURDLES, (2, 4), 1000, _TERRAIN, upright=True,
    ),
    "PlatformJumper-v0": _task(
        "Cross platforms of different heights.", worlds.PLATFORMS, (1, 6), 1000, _TERRAIN,
        lowest=4, upright=True,
    ),
    "GapJumper-v0": _task(
        "Cross wide gaps.", worlds.GAPS, (1, 6), 1000, _TERRAIN, lowest=4,
    ),
    "Traverser-v0": _task(
        "Cross a pit of loose blocks.", worlds.PIT, (1, 9), 600, _TERRAIN,
        limits=(_finish("x", 59, 2),),
    ),
    "Carrier-v0": _task(
        "Catch a box and carry it.", worlds.LOAD, (1, 1), 500, _PACKAGE,
        package="package", finish_line=99,
    ),
    # EvoGym works out a reward for bringing the box to the table, but then overwrites it.
    "Carrier-v1": _task(
        "Carry a box down a step, to a table.", worlds.TABLE, (1, 4), 1000, _PACKAGE,
        package="package", goals=(40,),
        reward=(
            Pursuit("x", 0.1),
            _sinking("package_y", 1, below=4),
            Gain("package_y", 1, when=(Range("package_y", 4, 6), Range("package_x", high=20))),
        ),
    ),
    "Pusher-v0": _task(
        "Push a box.", worlds.SOFT_BOX, (1, 1), 500, _PACKAGE,
        package="package", reward=_PUSH, finish_line=99,
    ),
    "Pusher-v1": _task(
        "Push or drag a box that starts behind the robot.", worlds.RIGID_BOX, (13, 1), 600,
        _PACKAGE, package="package", reward=_PUSH, finish_line=69,
    ),
    "Thrower-v0": _task(
        "Throw a box, and stay behind.", worlds.WALLS, (1, 1), 300, _PACKAGE, package="package",
        reward=(
            Gain("package_x", 0.1),
            Gain("x", -0.025, when=(Range("x", low=0),)),
            Gain("x", 0.025, when=(Range("x", high=0),)),
        ),
    ),
    "Catcher-v0": _task(
        "Catch a box that tumbles from a random place.", worlds.DROP, (22, 1), 400, _TUMBLING,
        package="package", scatter=Scatter(("package", "peg1", "peg2"), right=(-6, 4), up=(0, 5)),
        reward=(_FOLLOW, _sinking("package_y", 1, below=5)),
    ),
    "BeamToppler-v0": _task(
        "Knock a beam off its pegs.", worlds.TWO_PEGS, (1, 1), 1000, _TUMBLING,
        package="beam", limits=(_BEAM_AWAY,),
        reward=(_FOLLOW, Motion("package_x", 0.1), Motion("package_y", 0.3), Gain("package_y", -1)),
    ),
    "BeamSlider-v0": _task(
        "Slide a beam along its pegs.", worlds.FIVE_PEGS, (1, 1), 1000, _TUMBLING,
        package="beam", limits=(_BEAM_AWAY,), reward=(_FOLLOW, Gain("package_x", 0.1)),
    ),
    "Lifter-v0": _task(
        "Lift a box out of a hole.", worlds.HOLE, (2, 3), 300,
        "velocity package package_angle shape", package="package",
        reward=(Gain("package_y", 1), Approach("package_x", 1, 5.5), _sinking("y", 2, below=3)),
    ),
    "Climber-v0": _task(
        "Climb a pipe.", worlds.PIPE, (1, 1), 400, _PLAIN,
        reward=(_CLIMB,), limits=(_finish("y", 86),),
    ),
    "Climber-v1": _task(
        "Climb a pipe with soft patches.", worlds.PATCHY_PIPE, (1, 1), 600, _PLAIN,
        reward=(_CLIMB,), limits=(_finish("y", 65),),
    ),
    "Climber-v2": _task(
        "Climb a pipe that bends.", worlds.BENT_PIPE, (1, 1), 1000, "velocity angle shape ceiling",
        sight=3, reward=(_CLIMB, Gain("x", 0.02)),
    ),
    "Jumper-v0": _task(
        "Jump high, on the spot.", worlds.YARD, (32, 1), 500, "velocity shape floor",
        sight=2, reward=(Gain("y", 1), Motion("x", -0.5)),
    ),
    "Flipper-v0": _task(
        "Turn somersaults, anticlockwise.", worlds.FLOOR, (60, 1), 600, _TURNING,
        reward=(Turn("tilt", 1),), limits=(Limit(Range("x", low=1), Ending.STRAYED, 0),),
    ),
    "Balancer-v0": _task(
        "Balance on a pole.", worlds.LOW_POLE, (15, 3), 600, _TURNING,
        goals=(17,), reward=(Pursuit("x", 0.1), Approach("y", 0.1, 5)),
    ),
    "Balancer-v1": _task(
        "Get onto a pole, and balance.", worlds.HIGH_POLE, (10, 1), 600, _TURNING,
        goals=(17.5,), reward=(Pursuit("x", 0.1), Approach("y", 0.1, 6)),
    ),
    "AreaMaximizer-v0": _task(
        "Cover the largest area.", worlds.PEN, (7, 1), 600, "shape", reward=(Gain("hull", 0.1),),
    ),
    "AreaMinimizer-v0": _task(
        "Cover the smallest area.", worlds.PEN, (7, 1), 600, "shape", reward=(Gain("hull", -0.1),),
    ),
    "WingspanMazimizer-v0": _task(  # so spelt
        "Grow as wide as possible.", worlds.PEN, (7, 1), 600, "shape",
        reward=(Gain("span_x", 0.1),),
    ),
    "HeightMaximizer-v0": _task(
        "Grow as tall as possible.", worlds.PEN, (7, 1), 500, "shape",
        reward=(Gain("span_y", 0.1),),
    ),
}
# fmt: on

# Robots stored by release 0.1 earned their rewards on these from starts exactly on the grid.
_EXACT_STARTS = (
    "Walker-v0",
    "BridgeWalker-v0",
    "Carrier-v0",
    "PlatformJumper-v0",
    "CaveCrawler-v0",
)

# What each task asks, by its name.
TASKS = {name: entry.description for name, entry in _ENTRIES.items()}


@cache
def _named(name: str) -> Task:
    if name not in _ENTRIES:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    _, plan, fields = _ENTRIES[name]
    return Task(name, worlds.world_of(plan), evogym_rounding=name not in _EXACT_STARTS, **fields)


def get_task(task: str | Task) -> Task:
    """Return the task of that name, or the task itself. Raises InputError."""
    return task if isinstance(task, Task) else _named(task)
