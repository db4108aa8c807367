"""Where a voxel robot is: its world, and the physics there."""

from dataclasses import replace
from itertools import product
from typing import Any

import simulator
from mlpie.control.tasks.voxels import own_world
from mlpie.control.tasks.voxels.own_world import MOST_CHARACTERS, OWN
from mlpie.options import Choice, OptionError, OrNone, Part, Real, Text, Whole, option
from simulator.tasks import MAX_FRICTION, MAX_GRAVITY
from simulator.world import MAX_HEIGHT, MAX_WIDTH

OWN_OPTIONS = ("objects", "start_column", "start_row", "finish_line", "package")
TERRAIN_OPTIONS = ("terrain_height", "terrain_spacing", "terrain_seed")


class WorldChoice(Choice):
    @property
    def allowed(self) -> str:
        return f"the path of a world's .json file, or {super().allowed}"


WORLDS = WorldChoice.labelled(
    {name: f"{name}: {about}" for name, about in simulator.TASKS.items()}
    | {kind: f"Generated terrain: {kind}" for kind in simulator.TERRAINS}
    | {OWN: "Your own, from an EvoGym file"}
)


class Surroundings(Part):
    world: str = option("Walker-v0", "A task of EvoGym, generated terrain, or your own.", WORLDS)
    objects: str = option(
        "", "Your own world, as it was read from its file.", Text(MOST_CHARACTERS), label="World"
    )
    start_column: int | None = option(
        None,
        "The robot's left edge, counted from 0. Empty is where a robot was drawn, or else one in "
        "from the world's edge.",
        OrNone(Whole(0, MAX_WIDTH)),
    )
    start_row: int | None = option(
        None,
        "Its bottom edge, counted upwards from 0. Empty stands it on the ground.",
        OrNone(Whole(0, MAX_HEIGHT)),
    )
    finish_line: int | None = option(
        None,
        "Reaching this column ends the episode. Empty is the last one.",
        OrNone(Whole(1, 10**6)),
    )
    package: str = option(
        "",
        "The object that the robot can sense and be rewarded for. Empty is the one so named.",
        Text(200, lines=False),
    )
    terrain_height: float = option(
        1.0, "How far generated terrain rises or falls. Its steps are whole voxels.", Real(0, 5)
    )
    terrain_spacing: float = option(10.0, "Voxels from one change to the next.", Real(5, 100))
    terrain_seed: int = option(0, "Chooses the generated terrain.", Whole(0, 2**31))
    gravity: float = option(1.0, "As a multiple of EvoGym's.", Real(0, MAX_GRAVITY))
    friction: float = option(1.0, "As a multiple of EvoGym's.", Real(0, MAX_FRICTION))

    def check(self) -> None:
        given = [name for name in OWN_OPTIONS if getattr(self, name) not in (None, "")]
        if self.world != OWN and given:
            raise OptionError(given[0], f"is only for a world of your own, not for {self.world}.")
        if self.world == OWN and not self.objects:
            raise OptionError("world", "needs a world file of EvoGym's (JSON).")

    def course_for(self, shape: tuple[int, int]) -> simulator.Task:
        """The simulator's task, for bodies of so many rows and columns. Raises OptionError."""
        if self.world == OWN:
            drawn, start = own_world.unpacked(self.objects), (self.start_column, self.start_row)
            course = own_world.task_in(drawn, shape, start, self.finish_line, self.package)
        elif self.world in simulator.TASKS:
            course = simulator.get_task(self.world)
        else:
            height, spacing = self.terrain_height, self.terrain_spacing
            course = simulator.terrain_task(
                self.world, height=height, spacing=spacing, seed=self.terrain_seed
            )
        return scaled(course, self.gravity, self.friction)

    @staticmethod
    def unused_in(world: str) -> tuple[str, ...]:
        """The options that only other kinds of world have."""
        terrain = () if world in simulator.TERRAINS else TERRAIN_OPTIONS
        return (*terrain, *(() if world == OWN else OWN_OPTIONS))

    @property
    def setting(self) -> tuple[Any, ...]:
        """Equal for the same world under the same physics."""
        unused = self.unused_in(self.world)
        return tuple(getattr(self, name) for name in Surroundings.options() if name not in unused)


def scaled(course: simulator.Task, gravity: float, friction: float) -> simulator.Task:
    """With its physics multiplied by these, up to the simulator's limits."""
    if gravity == friction == 1:
        return course
    return replace(
        course,
        gravity=min(course.gravity * gravity, MAX_GRAVITY),
        friction=min(course.friction * friction, MAX_FRICTION),
    )


def disturbed(course: simulator.Task, share: float) -> list[simulator.Task]:
    """With gravity and friction each lower and higher by that share; none for a share of 0."""
    factors = (1 - share, 1 + share) if share else ()
    return [scaled(course, *pair) for pair in product(factors, factors)]


def readings_for(course: simulator.Task) -> tuple[str, ...]:
    """The sensors that stand for what the task observes beyond the robot's own motion."""
    wanted = {
        "tilt": "angle" in course.observation,
        "proximity_down45": "floor" in course.observation,
        "proximity_up45": "ceiling" in course.observation,
        "package_x": course.package,
        "package_y": course.package,
        "goal_x": course.goals,
    }
    return tuple(name for name, needed in wanted.items() if needed)
