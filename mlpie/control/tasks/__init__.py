"""Kinds of task. A new one is a subclass of `Task`, and its line in TASKS."""

from mlpie.control.tasks.base import Task
from mlpie.control.tasks.voxels.task import Voxels

TASKS: dict[str, type[Task]] = {
    "voxels": Voxels,
}
