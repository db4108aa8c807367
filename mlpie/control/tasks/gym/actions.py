"""How a controller's outputs become an environment's action."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from mlpie.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Actions(ABC):
    shape: tuple[int, ...]
    dtype: str

    @property
    @abstractmethod
    def count(self) -> int:
        """The outputs that a controller needs."""

    @abstractmethod
    def rules(self, names: Sequence[str]) -> list[str]:
        """For each output, how it acts. "{}" stands for what it drives or chooses."""


@dataclass(frozen=True, kw_only=True)
class Continuous(Actions):
    ranges: tuple[tuple[float, float], ...]

    @property
    def count(self) -> int:
        return len(self.ranges)

    def rules(self, names: Sequence[str]) -> list[str]:
        return [f"{{}} is {self._scaled(k, f'tanh({name})')}" for k, name in enumerate(names)]

    def _scaled(self, index: int, value: str) -> str:
        low, high = self.ranges[index]
        middle, half = (high + low) / 2, (high - low) / 2
        term = value if half == 1 else f"{half:g} * {value}"
        return f"{middle:g} + {term}" if middle else term


@dataclass(frozen=True, kw_only=True)
class Discrete(Actions):
    """A choice of two has one output, whose sign decides. Any other has an output for each."""

    choices: tuple[range, ...]

    @property
    def count(self) -> int:
        return sum(self._widths)

    @property
    def _widths(self) -> list[int]:
        return [1 if len(choice) == 2 else len(choice) for choice in self.choices]

    def rules(self, names: Sequence[str]) -> list[str]:
        rules = []
        for choice, (start, end) in zip(self.choices, self._spans(), strict=True):
            if len(choice) == 2:
                rules.append("{} if this is positive, and else the other choice is made")
            else:
                rivals = ", ".join(names[start:end]) if len(self.choices) > 1 else "the outputs"
                rules += [f"{{}} if this is the largest of {rivals}"] * len(choice)
        return rules

    def _spans(self) -> list[tuple[int, int]]:
        return list(pairwise(accumulate(self._widths, initial=0)))


def actions_of(space: Any) -> tuple[Actions, list[str]]:
    """With words for what each output drives or chooses. Raises InputError."""
    common = {"shape": space.shape, "dtype": str(space.dtype)}
    if isinstance(space, spaces.Box):
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        ranges = tuple(_finite(*each) for each in bounds)
        words = [f"entry {k} of the action" for k in range(len(ranges))]
        return Continuous(ranges=ranges, **common), words
    if isinstance(space, spaces.Discrete):
        starts, sizes = [space.start], [space.n]
    elif isinstance(space, spaces.MultiDiscrete):
        starts, sizes = list(space.start.flat), list(space.nvec.flat)
    elif isinstance(space, spaces.MultiBinary):
        starts, sizes = [0] * int(np.prod(space.shape)), [2] * int(np.prod(space.shape))
    else:
        raise InputError(
            f"its actions are a {type(space).__name__}, and must be a Box, Discrete, "
            "MultiDiscrete or MultiBinary."
        )
    choices = tuple(
        range(int(start), int(start + size)) for start, size in zip(starts, sizes, strict=True)
    )
    words = [
        f"entry {k} of the action is {value}" if space.shape else f"the action is {value}"
        for k, choice in enumerate(choices)
        for value in (choice[1:] if len(choice) == 2 else choice)
    ]
    return Discrete(choices=choices, **common), words


def _finite(low: float, high: float) -> tuple[float, float]:
    """An open end lies 2 from the other, and two open ends at ±1."""
    open_low, open_high = low < -1e30, high > 1e30
    if open_low and open_high:
        return -1.0, 1.0
    return float(high - 2 if open_low else low), float(low + 2 if open_high else high)
