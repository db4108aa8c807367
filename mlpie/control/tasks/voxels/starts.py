"""Where the episodes of a trial begin."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

import simulator
from simulator.scene import scene_of

FLUSH_ROOM = 0.002  # In voxels, where a wall is right beside the robot.


class Start(NamedTuple):
    """What one episode of every agent is given."""

    course: simulator.Task
    shift: float = 0.0  # Voxels to the right of the task's start.
    seed: int = 0  # Draws a random task.


def drawn_starts(
    seed: int, courses: Sequence[simulator.Task], shape: tuple[int, int]
) -> list[Start]:
    """Less than a voxel apart, for bodies of that shape. The motion is chaotic, so that is enough
    to undo a lucky run. Each lies in its own part of that range, so that none is left untried.
    """
    rng, count = np.random.default_rng(seed), len(courses)
    shifts = (0.05 + 0.9 * (rng.random(count) + rng.permutation(count)) / max(1, count)).tolist()
    return [
        Start(course, shifts[k] * _room(course, shape), seed + k + 1)
        for k, course in enumerate(courses)
    ]


def _room(course: simulator.Task, shape: tuple[int, int]) -> float:
    """How far to the right a robot may start without lying inside a wall."""
    (columns, rows), (height, width) = scene_of(course).occupied.T, shape
    return FLUSH_ROOM if ((columns == width) & (rows >= 0) & (rows < height)).any() else 1.0


def grouped(starts: list[Start]) -> list[list[Start]]:
    """Those that differ only in their shift can run together, which fills the simulator's packs."""
    groups: dict[Hashable, list[Start]] = {}
    for start in starts:
        groups.setdefault(start if start.course.is_random else start.course, []).append(start)
    return list(groups.values())
