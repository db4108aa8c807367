"""A user's own reward: a formula over what happened in an episode, or one for each stage."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.options import OptionError, Text
from simulator.constants import STEPS_PER_SECOND

MOST_STAGES = 8
LARGEST = 1e30  # Sums and squares of rewards must stay finite too.
_SHARE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*%\s*:")

Series = NDArray[np.float64]  # What has come about so far: at the start, and after each step.


class Quantity(NamedTuple):
    meaning: str
    series: Callable[[simulator.Episode], Series]


def _change(episode: simulator.Episode, name: str) -> Series:
    values = episode.states[name].astype(float)
    return values - values[0]


def _mean(values: NDArray[Any]) -> Series:
    return values.cumsum(dtype=float) / np.arange(1, len(values) + 1)


def _summed(steps: NDArray[Any]) -> Series:
    return np.r_[0, steps.cumsum(dtype=float)]


def _at_end(episode: simulator.Episode, happened: bool) -> Series:
    return np.r_[np.zeros(episode.steps), happened]


def _gap(episode: simulator.Episode) -> Series:
    at = episode.states
    return np.hypot(at["package_x"] - at["x"], at["package_y"] - at["y"], dtype=float)


_FINISHED = simulator.Ending.FINISHED
QUANTITIES = {
    "distance": Quantity("voxels that it ends right of its start", lambda e: _change(e, "x")),
    "height": Quantity("voxels that it ends above its start", lambda e: _change(e, "y")),
    "peak_height": Quantity(
        "the greatest height that it reached", lambda e: np.maximum.accumulate(_change(e, "y"))
    ),
    "mean_height": Quantity("its mean height", lambda e: _mean(_change(e, "y"))),
    "energy": Quantity(
        "voxels by which the actuators' sides were told to stretch or shrink, in all",
        lambda e: _change(e, "effort"),
    ),
    "tilt": Quantity(
        "its mean angle from upright, in radians", lambda e: _mean(np.abs(e.states["tilt"]))
    ),
    "peak_tilt": Quantity(
        "its greatest angle from upright",
        lambda e: np.maximum.accumulate(np.abs(e.states["tilt"]), dtype=float),
    ),
    "airtime": Quantity(
        "seconds in which it touched nothing", lambda e: _summed(~e.touching[1:]) / STEPS_PER_SECOND
    ),
    "time": Quantity(
        "seconds that the episode lasted", lambda e: np.arange(e.steps + 1) / STEPS_PER_SECOND
    ),
    "package_distance": Quantity("the package's distance", lambda e: _change(e, "package_x")),
    "package_height": Quantity("the package's height", lambda e: _change(e, "package_y")),
    "package_gap": Quantity("mean voxels between robot and package", lambda e: _mean(_gap(e))),
    "finished": Quantity(
        "1 if it crossed the finish line or did what the task asks, else 0",
        lambda e: _at_end(e, _FINISHED in e.ending),
    ),
    "failed": Quantity(
        "1 if the episode ended early in any other way, else 0",
        lambda e: _at_end(e, bool(e.ending & ~_FINISHED)),
    ),
    "task_reward": Quantity("the world's own reward", lambda e: _summed(e.rewards)),
}
# A robot that does nothing, which every search tries. It is never where its package is.
_IDLE = dict.fromkeys(QUANTITIES, 0.0) | {"time": 10.0, "package_gap": 1.0}


class Lines(Text):
    """A text, which may be given as a list of its lines."""

    def read(self, value: Any) -> str:
        listed = isinstance(value, list | tuple) and all(isinstance(each, str) for each in value)
        return super().read("\n".join(value) if listed else value)


@dataclass(frozen=True)
class Reward:
    """The last formula is the reward. Each earlier one steers the search until its ``end``.

    Without a formula, the reward is the world's own.
    """

    formulas: tuple[Formula, ...] = ()
    ends: tuple[float, ...] = ()  # As shares of the budget.

    @classmethod
    def parse(cls, text: str, has_package: bool) -> Self:
        """A formula to a line, each but the last with an optional "30%:". Raises OptionError."""
        lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
        if len(lines) > MOST_STAGES:
            raise OptionError("reward", f"may have at most {MOST_STAGES} stages, one to a line.")
        formulas, shares = [], []
        for number, line in lines:
            share = _SHARE.match(line)
            shares.append(float(share[1]) / 100 if share else np.nan)
            try:  # Spaces stand in for the share, so that messages count characters as typed.
                blank = share.end() if share else 0
                formulas.append(_formula(" " * blank + line[blank:], has_package))
            except InputError as error:
                place = f"Line {number}: " if lines[1:] else ""
                raise OptionError("reward", f"{place}{error}") from error
        given, open_stages = np.nansum(shares), np.isnan(shares).sum()
        if lines and (0 in shares or (given >= 1 if open_stages else abs(given - 1) > 1e-9)):
            raise OptionError("reward", "Each stage needs some of the budget, and all take 100%.")
        filled = np.nan_to_num(shares, nan=(1 - given) / max(1, open_stages))
        return cls(tuple(formulas), tuple(filled.cumsum()[:-1].tolist()))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.formulas for name in each.variables))

    def stages(self, episode: simulator.Episode) -> list[float]:
        """What the episode earns in each stage. Raises InputError if that is no number."""
        values = {name: QUANTITIES[name].series(episode)[-1] for name in self.names}
        return [_value(each, values) for each in self.formulas] or [episode.reward]

    def of(self, episode: simulator.Episode) -> float:
        return self.stages(episode)[-1]

    def so_far(self, episode: simulator.Episode) -> Series:
        """What the episode would have earned, had it ended sooner; 0 where that is no number."""
        if not self.formulas:
            return _summed(episode.rewards)
        values = {name: QUANTITIES[name].series(episode) for name in self.names}
        return np.nan_to_num(self.formulas[-1].evaluate(values), posinf=0, neginf=0)


def _formula(text: str, has_package: bool) -> Formula:
    formula = Formula.parse(text, QUANTITIES, noun="quantity")
    if not formula.variables:
        raise InputError(f"A reward must use some of: {', '.join(QUANTITIES)}.")
    for name in formula.variables:
        if name.startswith("package_") and not has_package:
            raise InputError(f"This world has no package, and so no {name}.")
    _value(formula, _IDLE)
    return formula


def _value(formula: Formula, values: dict[str, float]) -> float:
    if abs(value := float(formula.evaluate(values))) < LARGEST:
        return value
    case = ", ".join(f"{name} = {values[name]:.3g}" for name in formula.variables)
    raise InputError(
        f"The reward {formula} has no usable value for a robot with {case}. Keep a divisor or a "
        "logarithm away from 0, as in distance / (1 + energy), and an exponential small."
    )
