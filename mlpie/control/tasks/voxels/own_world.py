"""A user's own world: as the text that a spec holds, and as a task.

A spec is stored with every controller, so it holds a short form of EvoGym's file. That is JSON with
``[column, row, rows of voxel codes from the top, links or null]`` for each object, by its name.
"""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import simulator
from mlpie.options import OptionError
from simulator.scene import scene_of
from simulator.tasks import ROBOT, TRAVEL
from simulator.world import MAX_HEIGHT, MAX_WIDTH

OWN = "own"
MOST_CHARACTERS = 60_000
PACKAGE = "package"
# EvoGym's design tool names each object new_object_N at first.
_MAY_BE_ROBOT = re.compile(r"robot|^new_object_\d+$", re.I)


def rows_of(world: simulator.World) -> dict[str, list[Any]]:
    return {
        name: [
            each.column,
            each.row,
            ["".join(map(str, row)) for row in each.body.voxels.tolist()],
            None if each.body == simulator.Body.of(each.body.voxels) else each.body.links.tolist(),
        ]
        for name, each in world.objects.items()
    }


def packed(world: simulator.World) -> str:
    """Raises simulator.InputError for a world that no job can have."""
    if not (rest := without_robot(world)).objects:
        only = ", only a robot, which can be the body" if world.objects else ""
        raise simulator.InputError(f"it has no ground or other object{only}")
    text = json.dumps(rows_of(world), separators=(",", ":"))
    if len(text) > MOST_CHARACTERS:
        cells = sum(each.body.voxels.size for each in world.objects.values())
        raise simulator.InputError(
            f"it is too large for a job: the rectangles around its objects cover {cells:,} cells, "
            f"and about {MOST_CHARACTERS - 2000:,} fit"
        )
    scene_of(simulator.Task(OWN, rest, (0, 0)))  # It counts what moves.
    return text


@lru_cache(maxsize=16)
def unpacked(text: str) -> simulator.World:
    """Raises OptionError."""
    try:
        objects = {
            name: simulator.Placed(
                simulator.Body.of([list(map(int, each)) for each in rows], links),
                range(MAX_WIDTH).index(column),
                range(MAX_HEIGHT).index(row),
            )
            for name, (column, row, rows, links) in json.loads(text).items()
        }
        packed(world := simulator.World(objects))
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise OptionError("objects", f"is not a world as ML-PIE stores it: {error}.") from error
    return world


def robot_in(world: simulator.World, package: str = "") -> str | None:
    """The name of the object that was drawn as the robot, if there is one."""
    if ROBOT in world.objects:
        return ROBOT
    likely = [name for name in _driven(world) if _MAY_BE_ROBOT.search(name) and name != package]
    return likely[0] if len(likely) == 1 else None


def _driven(world: simulator.World) -> list[str]:
    """The free objects with an actuator, which to EvoGym are robots."""
    return [
        name
        for name, each in world.objects.items()
        if each.body.actuators.any() and simulator.Voxel.FIXED not in each.body.voxels
    ]


def without_robot(world: simulator.World, package: str = "") -> simulator.World:
    robot = robot_in(world, package)
    return simulator.World({name: each for name, each in world.objects.items() if name != robot})


def load_body(path: Path) -> simulator.Body:
    """Read a robot's npz file, or the robot in a world's file. Raises simulator.InputError."""
    if not is_json(path.name):
        return simulator.load_robot(path)
    world = simulator.load_world(path)
    try:
        names = [ROBOT] if ROBOT in world.objects else _driven(world)
        if len(names) != 1:
            raise simulator.InputError(
                f"it needs one free object with actuators, or one that is named {ROBOT!r}"
            )
        return simulator.as_robot(world.objects[names[0]].body)
    except simulator.InputError as error:
        raise simulator.InputError(f"{path} is not a usable robot file: {error}") from error


def is_json(name: str) -> bool:
    return name.lower().endswith(".json")


def with_world_read(options: Mapping[str, Any], folder: Path) -> Mapping[str, Any]:
    """A spec's options, with the world itself where ``task.world`` is a file or a ``World``.

    Only a spec that a person gives at the terminal or from Python may name a file.
    """
    task = options.get("task")
    if not isinstance(task, Mapping):
        return options
    world = task.get("world")
    try:
        if isinstance(world, PathLike) or (isinstance(world, str) and is_json(world)):
            world = simulator.load_world(folder / Path(world).expanduser())
        if not isinstance(world, simulator.World):
            return options
        return {**options, "task": {**task, "world": OWN, "objects": packed(world)}}
    except simulator.InputError as error:
        raise OptionError("task.world", f"{error}.") from error


def task_in(
    drawn: simulator.World,
    shape: tuple[int, int],
    start: tuple[int | None, int | None],
    finish_line: int | None,
    package: str,
) -> simulator.Task:
    """Travel right, with a body of that shape. What is None or "" follows from the world.

    A robot that is drawn in it only marks the start. Raises OptionError.
    """
    world, (column, row), robot = without_robot(drawn, package), start, robot_in(drawn, package)
    mark = None if robot is None else drawn.objects[robot]
    if package and package not in world.objects:
        raise OptionError("package", f"must be among the objects: {', '.join(world.objects)}.")
    if column is None:
        column = mark.column if mark else min(each.column for each in world.objects.values()) + 1
        row = mark.row if mark and row is None else row
    line = world.size[0] - 1 if finish_line is None else finish_line
    if line < column + shape[1]:
        cause = f"must lie right of the robot, which starts in columns {column} to "
        where = "left empty, it is the world's last column," if finish_line is None else "it is at"
        raise OptionError("finish_line", f"{cause}{column + shape[1] - 1}; {where} {line}.")
    return simulator.Task(
        "your world",
        world,
        (column, _standing_row(world, column, shape) if row is None else row),
        observation=("velocity", "angle", "shape", "floor"),
        finish_line=line,
        package=package or (PACKAGE if PACKAGE in world.objects else None),
        reward=TRAVEL,
    )


def _standing_row(world: simulator.World, column: int, shape: tuple[int, int]) -> int:
    """The lowest row with a voxel under the body's grid and none in it; 0 over bare ground."""
    cells = np.concatenate([each.cells for each in world.objects.values()])
    rows = np.unique(cells[(cells[:, 0] >= column) & (cells[:, 0] < column + shape[1]), 1])
    roomy = np.diff(rows, append=np.inf) > shape[0]
    return int(rows[roomy][0]) + 1 if len(rows) else 0
