"""Tasks: a world, a start, what the robot observes, how it is rewarded and when it ends."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from simulator.constants import UNITS_PER_VOXEL
from simulator.errors import InputError
from simulator.quantities import States
from simulator.rewards import FAILURE_REWARD, Ending, Gain, Limit, Range, Reals, Term
from simulator.world import World

ROBOT = "robot"
FINISH_REWARD = 1.0
MAX_GOALS, MAX_LIMITS = 64, 16
# As multiples of EvoGym's. More friction would overshoot within a substep.
MAX_GRAVITY, MAX_FRICTION = 10.0, 5.0

TRAVEL = (Gain("x", UNITS_PER_VOXEL),)
# Robot and package count alike, and a package that sinks below 3 voxels costs ten times as much.
CARRY = (
    Gain("x", 0.05),
    Gain("package_x", 0.05),
    Gain("package_y", 1.0, when=(Range("package_y", high=3),)),
)


@dataclass(frozen=True)
class Scatter:
    """Objects that each episode moves together, by whole voxels. Ranges include their ends."""

    objects: tuple[str, ...]
    right: tuple[int, int]
    up: tuple[int, int]


@dataclass(frozen=True)
class RandomGoals:
    """Goals among `columns`, drawn until the way through them from `first` is `distance` long."""

    first: int
    columns: range
    distance: int

    def draw(self, random: Random) -> tuple[float, ...]:
        way = [self.first]
        while np.abs(np.diff(way)).sum() < self.distance and len(way) <= MAX_GOALS:
            way.append(random.choice(self.columns))
        return tuple(way[1:])


class Draw(NamedTuple):
    """What one episode of a task is given."""

    offset: tuple[int, int]  # of the scattered objects
    goals: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Task:
    """A problem for a robot. Lengths are in voxels, and places are those of centres of mass.

    `finish_line`, `lowest` and `upright` are short for the most common `limits`. Without a `reward`
    of its own, the task is to travel to the right, with the package if there is one.
    """

    name: str
    world: World
    start: tuple[int, int]  # the cell of the bottom-left corner of the robot's grid
    steps: int = 500
    observation: tuple[str, ...] = ("velocity", "shape")  # see simulator.observations
    finish_line: float = math.inf
    lowest: float = -math.inf
    upright: bool = False  # whether turning by more than a quarter ends the episode
    package: str | None = None  # the object that the task is about
    reward: tuple[Term, ...] | None = None
    limits: tuple[Limit, ...] = ()
    goals: tuple[float, ...] | RandomGoals = ()  # values of x to go to, in turn
    reach: float = 0.0  # a robot that is nearer than this to its goal gets the next one
    scatter: Scatter | None = None
    sight: int = 5  # the columns to each side in which floor and ceiling are observed
    gravity: float = 1.0  # as a multiple of EvoGym's
    friction: float = 1.0
    evogym_rounding: bool = False  # see simulator.rounding

    def __post_init__(self) -> None:
        if ROBOT in self.world.objects:
            raise InputError(f"the world already has an object named {ROBOT!r}")
        for name in self.tracked:
            if name not in self.world.objects:
                raise InputError(f"the world has no object named {name!r} to move")
        for name, most in (("gravity", MAX_GRAVITY), ("friction", MAX_FRICTION)):
            if not 0 <= getattr(self, name) <= most:
                raise InputError(f"{name} must be 0 to {most:g} times EvoGym's")
        goals = () if isinstance(self.goals, RandomGoals) else self.goals
        if len(goals) > MAX_GOALS or not np.isfinite(goals).all():
            raise InputError(f"the goals must be at most {MAX_GOALS} finite numbers")
        if len(self.all_limits) > MAX_LIMITS:
            raise InputError(f"a task may have at most {MAX_LIMITS} limits")

    @property
    def scattered(self) -> tuple[str, ...]:
        return self.scatter.objects if self.scatter else ()

    @property
    def tracked(self) -> tuple[str, ...]:
        """The objects of which each robot needs a copy, even if all their voxels are fixed."""
        return self.scattered if self.package is None else (self.package, *self.scattered)

    @property
    def is_random(self) -> bool:
        """Whether its episodes depend on a seed."""
        return self.scatter is not None or isinstance(self.goals, RandomGoals)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        if self.reward is not None:
            return self.reward
        return TRAVEL if self.package is None else CARRY

    @cached_property
    def all_limits(self) -> tuple[Limit, ...]:
        most_tilt = math.pi / 2 if self.upright else math.inf
        common = (
            Limit(Range("x", high=self.finish_line), Ending.FINISHED, FINISH_REWARD),
            Limit(Range("y", low=self.lowest), Ending.FELL),
            Limit(Range("tilt", -most_tilt, most_tilt), Ending.TOPPLED),
        )
        binding = (each for each in common if each.allowed != Range(each.allowed.quantity))
        return (*binding, *self.limits)

    @cached_property
    def quantities(self) -> set[str]:
        """Those that its reward and its limits read."""
        limited = {limit.allowed.quantity for limit in self.all_limits}
        return limited.union(*(term.quantities for term in self.terms))

    def draw(self, random: Random) -> Draw:
        """Draw an episode, taking the same numbers from the generator as EvoGym does."""
        offset = (0, 0)
        if self.scatter:
            offset = random.randint(*self.scatter.right), random.randint(*self.scatter.up)
        goals = self.goals.draw(random) if isinstance(self.goals, RandomGoals) else self.goals
        return Draw(offset, goals)

    def gains(self, states: States) -> Reals:
        """The reward of each step between the states along the last axis, without an ending's."""
        before, after = states[..., :-1], states[..., 1:]
        return sum((term.rewards(before, after) for term in self.terms), np.zeros(after.shape))

    def ending_reward(self, ending: Ending, passed: int) -> float:
        """What an ending earns. Bit k of `passed` is set if limit k of `all_limits` was passed."""
        if ending.voids_step:
            return FAILURE_REWARD
        return sum(limit.reward for bit, limit in enumerate(self.all_limits) if passed >> bit & 1)
