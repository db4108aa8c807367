"""EvoGym's voxel physics, batched in Taichi. Taichi is imported at the first simulation.

docs/simulator.md is the manual; `run` and `replay` are the ways in.
"""

from simulator.architectures import Architecture, Centralised, Distributed, Messaging, Wiring
from simulator.backend import Backend, available, hold, start
from simulator.body import Body, as_robot, load_robot, random_robot
from simulator.brains import (
    BRAINS,
    MLP,
    Brain,
    Encoding,
    Formulas,
    Hebbian,
    Morphing,
    Phases,
    Pruned,
    Recorded,
    Recurrent,
    Spiking,
)
from simulator.catalogue import TASKS, get_task
from simulator.constants import Voxel
from simulator.episodes import Episode, Trajectory, replay, run
from simulator.errors import InputError, UnavailableError
from simulator.growth import grow
from simulator.program import OPERATIONS, Instruction, Program
from simulator.quantities import QUANTITIES
from simulator.records import Layout
from simulator.rewards import Approach, Ending, Gain, Limit, Motion, Pursuit, Range, Turn
from simulator.sensors import SENSORS
from simulator.tasks import Task
from simulator.terrain import TERRAINS, terrain_task
from simulator.world import Placed, World, load_world

__all__ = [
    "BRAINS",
    "MLP",
    "OPERATIONS",
    "QUANTITIES",
    "SENSORS",
    "TASKS",
    "TERRAINS",
    "Approach",
    "Architecture",
    "Backend",
    "Body",
    "Brain",
    "Centralised",
    "Distributed",
    "Encoding",
    "Ending",
    "Episode",
    "Formulas",
    "Gain",
    "Hebbian",
    "InputError",
    "Instruction",
    "Layout",
    "Limit",
    "Messaging",
    "Morphing",
    "Motion",
    "Phases",
    "Placed",
    "Program",
    "Pruned",
    "Pursuit",
    "Range",
    "Recorded",
    "Recurrent",
    "Spiking",
    "Task",
    "Trajectory",
    "Turn",
    "UnavailableError",
    "Voxel",
    "Wiring",
    "World",
    "as_robot",
    "available",
    "get_task",
    "grow",
    "hold",
    "load_robot",
    "load_world",
    "random_robot",
    "replay",
    "run",
    "start",
    "terrain_task",
]
