"""How a controller's outputs become an environment's action."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from mlpie.errors import InputError

WIDEST = 1e6  # No formula of round constants steers a tanh that is scaled to a wider range.
OPEN, FARTHEST = 1e18, 1e9  # A bound beyond the first is none, and the second stands in for it.


@dataclass(frozen=True, kw_only=True)
class Actions(ABC):
    shape: tuple[int, ...]
    dtype: str

    @property
    @abstractmethod
    def count(self) -> int:
        """The outputs that a controller needs."""

    @property
    @abstractmethod
    def raw(self) -> tuple[bool, ...]:
        """For each output, whether a formula's own value counts, and not its tanh."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The arguments of the policy's ``actor``."""

    @abstractmethod
    def c_lines(self) -> list[str]:
        """The same in C, with {0}, {1}, ... for the outputs."""

    @abstractmethod
    def outputs_for(self, action: Any) -> list[float]:
        """The outputs, after any tanh, that give a teacher's action. Raises InputError."""

    def _numbers(self, action: Any) -> list[float]:
        """Those of a teacher's action. Raises InputError."""
        count = math.prod(self.shape)
        with suppress(TypeError, ValueError):
            if (array := np.asarray(action, float)).size == count and np.isfinite(array).all():
                return array.ravel().tolist()
        raise InputError(
            f"its action is {reprlib.repr(action)}, and must be {count} number{'s' * (count > 1)}."
        )

    @abstractmethod
    def rules(self, names: Sequence[str]) -> list[str]:
        """For each output, how it acts. "{}" stands for what it drives or chooses."""


@dataclass(frozen=True, kw_only=True)
class Continuous(Actions):
    """An output's tanh is scaled to its range. One without bounds is the action itself."""

    ranges: tuple[tuple[float, float], ...]
    widest: float = WIDEST

    @property
    def count(self) -> int:
        return len(self.ranges)

    @property
    def raw(self) -> tuple[bool, ...]:
        return tuple(high - low > self.widest for low, high in self.ranges)

    def settings(self) -> dict[str, Any]:
        entries = []
        for (low, high), raw in zip(self.ranges, self.raw, strict=True):
            least = low if low > -OPEN else min(high, 0) - FARTHEST
            most = high if high < OPEN else max(low, 0) + FARTHEST
            scale = (0.0, 1.0) if raw else ((high + low) / 2, (high - low) / 2)
            entries.append((least, most, *scale) if raw else (low, high, *scale))
        return {"shape": self.shape, "dtype": self.dtype, "entries": entries}

    def rules(self, names: Sequence[str]) -> list[str]:
        rules = []
        for name, (low, high), raw in zip(names, self.ranges, self.raw, strict=True):
            middle, half = (high + low) / 2, (high - low) / 2
            term = f"tanh({name})" if half == 1 else f"{half:g} * tanh({name})"
            held = f", but at least {low:g}" * (low > -OPEN) + f", but at most {high:g}" * (
                high < OPEN
            )
            rule = f"{name}{held}" if raw else f"{middle:g} + {term}" if middle else term
            rules.append(f"{{}} is {rule}")
        return rules

    def c_lines(self) -> list[str]:
        lines = []
        for k, (low, high, middle, half) in enumerate(self.settings()["entries"]):
            value = f"fmin(fmax({middle!r} + {half!r} * {{{k}}}, {low!r}), {high!r})"
            lines.append(f"action[{k}] = {value if 'float' in self.dtype else f'rint({value})'};")
        return lines

    def outputs_for(self, action: Any) -> list[float]:
        pairs = zip(self._numbers(action), self.settings()["entries"], strict=True)
        return [
            (min(max(a, low), high) - middle) / (half or 1)
            for a, (low, high, middle, half) in pairs
        ]

    def closed(self) -> "Continuous":
        """With an open end 2 from the other, and two open ends at ±1."""
        ranges = []
        for low, high in self.ranges:
            if low < -1e30:
                low = -1.0 if high > 1e30 else high - 2
            ranges.append((low, low + 2 if high > 1e30 else high))
        return replace(self, ranges=tuple(ranges), widest=math.inf)


@dataclass(frozen=True, kw_only=True)
class Discrete(Actions):
    """A choice of two has one output, whose sign decides. Any other has an output for each."""

    choices: tuple[range, ...]

    @property
    def count(self) -> int:
        return sum(self._widths)

    @property
    def raw(self) -> tuple[bool, ...]:
        """A tanh would round large values to a tie."""
        return (True,) * self.count

    def settings(self) -> dict[str, Any]:
        return asdict(self)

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

    def c_lines(self) -> list[str]:
        lines = []
        for k, (choice, (start, end)) in enumerate(zip(self.choices, self._spans(), strict=True)):
            tests = (
                [f"{{{start}}} <= 0"]
                if len(choice) == 2
                else [
                    " && ".join(f"{{{own}}} >= {{{rival}}}" for rival in range(own + 1, end))
                    for own in range(start, end - 1)
                ]
            )
            cases = "".join(
                f"{test} ? {value} : " for test, value in zip(tests, choice, strict=False)
            )
            lines.append(f"action[{k}] = {cases}{choice[-1]};")
        return lines

    def outputs_for(self, action: Any) -> list[float]:
        pairs = list(zip(self._numbers(action), self.choices, strict=True))
        for chosen, choice in pairs:
            if chosen not in choice:
                raise InputError(
                    f"it chose {chosen:g}, and must choose a whole number from {choice[0]} to "
                    f"{choice[-1]}."
                )
        return [
            1.0 if chosen == value else -1.0
            for chosen, choice in pairs
            for value in (choice[1:] if len(choice) == 2 else choice)
        ]

    def _spans(self) -> list[tuple[int, int]]:
        return list(pairwise(accumulate(self._widths, initial=0)))


def actions_of(space: Any) -> tuple[Actions, list[str]]:
    """With words for what each output drives or chooses. Raises InputError."""
    common = {"shape": space.shape, "dtype": str(space.dtype)}
    if isinstance(space, spaces.Box):
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        ranges = tuple((float(low), float(high)) for low, high in bounds)
        words = [f"entry {k} of the action" for k in range(len(ranges))]
        return Continuous(ranges=ranges, **common), words
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        raise InputError(
            f"its actions are a {type(space).__name__}, and must be a Box, Discrete, "
            "MultiDiscrete or MultiBinary."
        )
    choices = choices_of(space)
    words = [
        f"entry {k} of the action is {value}" if space.shape else f"the action is {value}"
        for k, choice in enumerate(choices)
        for value in (choice[1:] if len(choice) == 2 else choice)
    ]
    return Discrete(choices=choices, **common), words


def choices_of(space: Any) -> tuple[range, ...]:
    """The values that each entry of a Discrete, a MultiDiscrete or a MultiBinary may have."""
    if isinstance(space, spaces.MultiBinary):
        return (range(2),) * math.prod(space.shape)
    sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
    pairs = zip(np.ravel(space.start).tolist(), np.ravel(sizes).tolist(), strict=True)
    return tuple(range(start, start + size) for start, size in pairs)
