"""Kinds of task. A new one is a subclass of `Task`, and its line in TASKS."""

from mlpie.control.tasks.base import Task
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tasks.mazes.task import PointMaze, RobotMaze
from mlpie.control.tasks.voxels.task import Voxels

TASKS: dict[str, type[Task]] = {
    "voxels": Voxels,
    "gymnasium": Gym,
    "point-maze": PointMaze,
    "robot-maze": RobotMaze,
}
