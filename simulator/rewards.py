"""What a task is made of: terms of a step's reward, and limits that end an episode."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from simulator.errors import InputError
from simulator.quantities import QUANTITIES, States

FAILURE_REWARD = -3.0

Reals = NDArray[np.float64]


class Ending(IntFlag):
    """Why an episode ended early. It is 0, and false, for one that ran all its steps."""

    FINISHED = 1  # crossed the finish line, or did what else the task asks
    FELL = 2
    TOPPLED = 4
    UNSTABLE = 8  # EvoGym's rule: too many of the robot's voxels overlap each other
    BLEW_UP = 16  # some point's speed became absurd or not a number
    STRAYED = 32  # left the part of the world in which the task is set

    @property
    def voids_step(self) -> bool:
        """Whether the last step was cut short, so that the state before it is the last one."""
        return bool(self.value & VOIDING)


VOIDING = Ending.UNSTABLE.value | Ending.BLEW_UP.value


def _check_quantity(name: str) -> None:
    if name not in QUANTITIES:
        raise InputError(f"unknown quantity {name!r}; the quantities are {', '.join(QUANTITIES)}")


@dataclass(frozen=True)
class Range:
    """The states in which a quantity is at least `low`, and below `high`."""

    quantity: str
    low: float = -math.inf
    high: float = math.inf

    def __post_init__(self) -> None:
        _check_quantity(self.quantity)
        if not self.low <= self.high:
            raise InputError(f"no {self.quantity} lies between {self.low} and {self.high}")

    def holds(self, states: States) -> NDArray[np.bool_]:
        return (states[self.quantity] >= self.low) & (states[self.quantity] < self.high)


@dataclass(frozen=True)
class Limit:
    """A step that passes an end of the `allowed` range ends the episode, and earns `reward` too."""

    allowed: Range
    ending: Ending
    reward: float = FAILURE_REWARD

    def __post_init__(self) -> None:
        if not self.ending or self.ending.voids_step:
            raise InputError("a limit's ending must be FINISHED, FELL, TOPPLED or STRAYED")


@dataclass(frozen=True)
class Term(ABC):
    """A part of each step's reward: `weight` times an amount by which a quantity has changed.

    It counts only for steps after which the state lies in all the ranges of `when`.
    """

    quantity: str
    weight: float
    when: tuple[Range, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        for name in self.quantities:
            _check_quantity(name)
        if not math.isfinite(self.weight):
            raise InputError(f"the weight of {self.quantity} must be finite")

    @property
    def quantities(self) -> set[str]:
        """All that it reads."""
        return {self.quantity, *(each.quantity for each in self.when)}

    def rewards(self, before: States, after: States) -> Reals:
        rewards = self.weight * self._amount(before, after)
        for condition in self.when:
            rewards *= condition.holds(after)
        return rewards

    def _values(self, states: States) -> Reals:
        return states[self.quantity].astype(float)

    @abstractmethod
    def _amount(self, before: States, after: States) -> Reals:
        """The amount for each step from a state of `before` to the same one of `after`."""


class Gain(Term):
    """By how much the quantity has grown."""

    def _amount(self, before: States, after: States) -> Reals:
        return self._values(after) - self._values(before)


class Motion(Gain):
    """By how much the quantity has changed, in either direction."""

    def _amount(self, before: States, after: States) -> Reals:
        return np.abs(super()._amount(before, after))


@dataclass(frozen=True)
class Approach(Term):
    """How much nearer the quantity has come to a `target`: a number, or another quantity."""

    target: float | str

    @property
    def quantities(self) -> set[str]:
        return super().quantities | ({self.target} if isinstance(self.target, str) else set())

    def _amount(self, before: States, after: States) -> Reals:
        return self._gap(before) - self._gap(after)

    def _gap(self, states: States) -> Reals:
        target = states[self.target] if isinstance(self.target, str) else self.target
        return np.abs(self._values(states) - target)


class Pursuit(Term):
    """How much nearer the quantity has come to the goal that holds after the step."""

    def _amount(self, before: States, after: States) -> Reals:
        goal = after["goal"]
        return np.abs(self._values(before) - goal) - np.abs(self._values(after) - goal)


class Turn(Term):
    """By how much an angle has grown, counting whole turns.

    As in EvoGym, it has passed zero only if it lay within a sixth of a turn of it at both times.
    """

    def _amount(self, before: States, after: States) -> Reals:
        first, last = self._values(before), self._values(after)
        near_zero = np.maximum(np.abs(first), np.abs(last)) < math.tau / 6
        return np.where(near_zero, last - first, last % math.tau - first % math.tau)
