"""Tasks: a world, a start, what the robot observes, how it is rewarded and when it ends."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntFlag
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from simulator.constants import UNITS_PER_VOXEL, Voxel
from simulator.errors import InputError
from simulator.world import Placed, World

ROBOT = "robot"
FINISH_BONUS = 1.0
FAILURE_PENALTY = 3.0
CARRY_HEIGHT = 3.0  # in voxels; a package that sinks below it costs reward
DROP_COST = 10.0


class Ending(IntFlag):
    """Why an episode ended early. It is 0, and false, for one that ran all its steps."""

    FINISHED = 1  # crossed the finish line
    FELL = 2
    TOPPLED = 4
    UNSTABLE = 8  # EvoGym's rule: too many of the robot's voxels overlap each other
    BLEW_UP = 16  # some point's speed became absurd or not a number

    @property
    def voids_step(self) -> bool:
        """Whether the last step was cut short, so that the state before it is the last one."""
        return Ending.UNSTABLE in self or Ending.BLEW_UP in self

    @property
    def reward(self) -> float:
        failures = (self & ~Ending.FINISHED).bit_count()
        return FINISH_BONUS * (Ending.FINISHED in self) - FAILURE_PENALTY * failures


@dataclass(frozen=True, eq=False)
class Task:
    """Travel to the right. Lengths are in voxels, and limits apply to the centre of mass."""

    name: str
    world: World
    start: tuple[int, int]  # the cell of the bottom-left corner of the robot's grid
    steps: int = 500
    observation: tuple[str, ...] = ("velocity", "shape")  # see simulator.observations
    finish_line: float = math.inf
    lowest: float = -math.inf
    upright: bool = False  # whether turning by more than a quarter ends the episode
    package: str | None = None  # an object to take along

    def __post_init__(self) -> None:
        if ROBOT in self.world.objects:
            raise InputError(f"the world already has an object named {ROBOT!r}")
        if self.package is not None and self.package not in self.world.objects:
            raise InputError(f"the world has no object named {self.package!r} to carry")

    def gains(self, paths: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return each step's reward in EvoGym's units, without that of an ending.

        `paths[..., step, :]` starts with the robot's centre of mass and then the package's.
        """
        moves = np.diff(paths, axis=-2)
        gains = moves[..., 0]
        if self.package is not None:
            dropped = paths[..., 1:, 3] < CARRY_HEIGHT
            gains = (gains + moves[..., 2]) / 2 + DROP_COST * moves[..., 3] * dropped
        return gains * UNITS_PER_VOXEL


def _block(code: Voxel, columns: tuple[int, int], rows: tuple[int, int]) -> dict[tuple, int]:
    """Return the cells of a rectangle; both ranges include their ends."""
    cells = product(range(columns[0], columns[1] + 1), range(rows[0], rows[1] + 1))
    return dict.fromkeys(cells, code)


def _floor(first: int, last: int, row: int = 0) -> Placed:
    return Placed.from_cells(_block(Voxel.FIXED, (first, last), (row, row)))


def _walker(name: str) -> Task:
    return Task(name, World({"ground": _floor(0, 99)}), start=(1, 1), finish_line=99)


def _carrier(name: str) -> Task:
    package = Placed.from_cells(_block(Voxel.SOFT, (3, 5), (6, 7)))
    return Task(
        name,
        World({"ground": _floor(0, 99), "package": package}),
        start=(1, 1),
        observation=("velocity", "package", "shape"),
        finish_line=99,
        package="package",
    )


def _bridge_walker(name: str) -> Task:
    cells = _block(Voxel.FIXED, (0, 59), (0, 0)) | _block(Voxel.SOFT, (0, 59), (3, 4))
    for pillar in (0, 5, 10, 18, 29, 46, 58, 59):
        cells |= _block(Voxel.FIXED, (pillar, pillar), (1, 4))
    return Task(
        name,
        World({"ground": Placed.from_cells(cells)}),
        start=(2, 5),
        observation=("velocity", "angle", "shape"),
        finish_line=60,
    )


def _platform_jumper(name: str) -> Task:
    spans = [(0, 19, 5), (21, 30, 7), (33, 42, 8), (46, 55, 6), (57, 66, 5), (70, 79, 6)]
    spans.append((81, 90, 3))
    return Task(
        name,
        World({f"platform_{number}": _floor(*span) for number, span in enumerate(spans, 1)}),
        start=(1, 6),
        steps=1000,
        observation=("velocity", "angle", "shape", "floor"),
        lowest=4,
        upright=True,
    )


def _cave_crawler(name: str) -> Task:
    cells = _block(Voxel.FIXED, (69, 69), (1, 9)) | _block(Voxel.FIXED, (20, 20), (7, 13))
    fixed = [(0, 69, 0), (21, 21, 7), (34, 68, 7), (58, 60, 6), (59, 60, 5), (59, 59, 4)]
    soft = [(21, 34, 6), (39, 53, 6), (23, 32, 5), (42, 51, 5), (25, 30, 4), (46, 50, 1)]
    for code, spans in ((Voxel.FIXED, fixed), (Voxel.SOFT, soft)):
        for first, last, row in spans:
            cells |= _block(code, (first, last), (row, row))
    return Task(
        name,
        World({"terrain": Placed.from_cells(cells)}),
        start=(1, 2),
        steps=1000,
        observation=("velocity", "shape", "floor", "ceiling"),
        finish_line=69,
    )


TASKS: dict[str, Callable[[str], Task]] = {
    "Walker-v0": _walker,
    "BridgeWalker-v0": _bridge_walker,
    "Carrier-v0": _carrier,
    "PlatformJumper-v0": _platform_jumper,
    "CaveCrawler-v0": _cave_crawler,
}


@cache
def _named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"unknown task {name!r}; the tasks are {', '.join(TASKS)}")
    return TASKS[name](name)


def get_task(task: str | Task) -> Task:
    """Return the task of that name, or the task itself. Raises InputError."""
    return task if isinstance(task, Task) else _named(task)
