"""Kinds of task. A new one is a subclass of `ControlTask`, and its line in TASKS."""

from mlpie.control.tasks.base import ControlTask
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tasks.mazes.task import PointMaze, RobotMaze
from mlpie.control.tasks.voxels.task import Voxels

TASKS: dict[str, type[ControlTask]] = {
    "voxels": Voxels,
    "gymnasium": Gym,
    "point-maze": PointMaze,
    "robot-maze": RobotMaze,
}
