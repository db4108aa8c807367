"""A user's own reward: a formula over what happened in an episode, or one for each stage."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control.policy.quantities import SERIES
from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.options import OptionError, Text

MOST_STAGES = 8
LARGEST = 1e30  # Sums and squares of rewards must stay finite too.
_SHARE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*%(\s*:)?")
_CONTINUATION = re.compile(r"\s*(\+|[-−]\s)")
_WANTED_MAGNITUDE = re.compile(r"(sqrt|log|ln)\s*\(\s*abs\b|\babs\b.*\)\s*(\^|\*\*)")


class Quantity(NamedTuple):
    """With its value for two kinds of robot that searches meet, on which a formula is tried."""

    meaning: str
    fallen: float
    arrived: float


QUANTITIES = {
    "distance": Quantity("voxels that it ends right of its start", -12.3, 61.7),
    "height": Quantity("voxels that it ends above its start", -1.3, 0.13),
    "peak_height": Quantity("the greatest height that it reached", 0.17, 1.3),
    "mean_height": Quantity("its mean height", -0.7, 0.31),
    "energy": Quantity(
        "voxels by which the actuators' sides were told to stretch or shrink, in all", 310, 1700
    ),
    "tilt": Quantity("its mean angle from upright, in radians", 1.3, 0.23),
    "peak_tilt": Quantity("its greatest angle from upright", 1.9, 0.61),
    "airtime": Quantity("seconds in which it touched nothing", 0.34, 3.1),
    "time": Quantity("seconds that the episode lasted", 3.7, 8.3),
    "package_distance": Quantity("the package's distance", -2.3, 60.9),
    "package_height": Quantity("the package's height", -1.7, 0.19),
    "package_gap": Quantity("mean voxels between robot and package", 7.3, 3.7),
    "finished": Quantity("1 if it crossed the finish line or did what the task asks, else 0", 0, 1),
    "failed": Quantity("1 if the episode ended early in any other way, else 0", 1, 0),
    "task_reward": Quantity("the world's own reward", -4.23, 7.17),
}
_USUAL_ROBOTS = {
    # It is never where its package is.
    "does nothing": dict.fromkeys(QUANTITIES, 0.0) | {"time": 10.0, "package_gap": 1.0},
    "goes left and falls over": {name: each.fallen for name, each in QUANTITIES.items()},
    "finishes": {name: each.arrived for name, each in QUANTITIES.items()},
}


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
    texts: tuple[str, ...] = ()  # The formulas as they were typed.
    ends: tuple[float, ...] = ()  # As shares of the budget.

    @classmethod
    def parse(cls, text: str, has_package: bool) -> Self:
        """A formula to a line, each but the last with an optional "30%:". Raises OptionError."""
        lines = [(n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
        if len(lines) > MOST_STAGES:
            raise OptionError("reward", f"may have at most {MOST_STAGES} stages, one to a line.")
        formulas, texts, shares = list[Formula](), [], []
        for number, line in lines:
            share = _SHARE.match(line)
            shares.append(float(share[1]) / 100 if share else np.nan)
            blank = share.end() if share else 0
            texts.append(line[blank:].strip())
            try:
                if formulas and _CONTINUATION.match(line):
                    raise InputError(
                        "Each line is a stage of its own, so keep a formula on one line. A stage "
                        "may begin with a minus sign that has no space after it."
                    )
                # Spaces stand in for the share, so that messages count characters as typed.
                formulas.append(_formula(" " * blank + line[blank:], has_package))
            except InputError as error:
                place = f"Line {number}: " if lines[1:] else ""
                raise OptionError("reward", f"{place}{error}") from error
        given, open_stages = np.nansum(shares), np.isnan(shares).sum()
        if lines and (0 in shares or (given >= 1 if open_stages else abs(given - 1) > 1e-9)):
            raise OptionError("reward", "Each stage needs some of the budget, and all take 100%.")
        filled = np.nan_to_num(shares, nan=(1 - given) / max(1, open_stages))
        return cls(tuple(formulas), tuple(texts), tuple(filled.cumsum()[:-1].tolist()))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in self.formulas for name in each.variables))

    @property
    def minds_failure(self) -> bool:
        """Whether it can tell an episode that broke off from one that ran to its end."""
        telling = {"failed", "time", "task_reward"}
        return not self.formulas or not telling.isdisjoint(self.formulas[-1].variables)

    @property
    def plan(self) -> list[tuple[str, str]]:
        """What each formula is for, in words, and its text."""
        labels = [f"Until {end:.0%} of the search" for end in self.ends]
        return list(zip([*labels, "Reward"], self.texts, strict=False))

    def stages(self, episode: simulator.Episode) -> list[float]:
        """What the episode earns in each stage. Raises InputError if that is no number."""
        if not self.formulas:
            return [episode.reward]
        values = {name: float(series[-1]) for name, series in self._series(episode).items()}
        return [_value(each, values, "a robot with") for each in self.formulas]

    def of(self, episode: simulator.Episode) -> float:
        return self.stages(episode)[-1]

    def so_far(self, episode: simulator.Episode) -> NDArray[np.float64]:
        """What the episode would have earned, had it ended sooner; 0 where that is no number."""
        if not self.formulas:
            return SERIES["task_reward"](_log(episode))
        return np.nan_to_num(self.formulas[-1].evaluate(self._series(episode)), posinf=0, neginf=0)

    def _series(self, episode: simulator.Episode) -> dict[str, NDArray[np.float64]]:
        log = _log(episode)
        return {name: SERIES[name](log) for name in self.names}


def _log(episode: simulator.Episode) -> dict[str, Any]:
    finished = simulator.Ending.FINISHED
    return {name: episode.states[name].astype(float) for name in simulator.QUANTITIES} | {
        "rewards": episode.rewards,
        "finished": finished in episode.ending,
        "failed": bool(episode.ending & ~finished),
    }


def _formula(text: str, has_package: bool) -> Formula:
    try:
        formula = Formula.parse(text, QUANTITIES, noun="quantity")
    except InputError as error:
        if not str(error).endswith(" to use."):  # It has a better hint, or another cause.
            raise
        raise InputError(f"{error} There are: {', '.join(QUANTITIES)}.") from error
    if not formula.variables:
        raise InputError(f"A reward must use some of: {', '.join(QUANTITIES)}.")
    for name in formula.variables:
        if name.startswith("package_") and not has_package:
            raise InputError(
                f"This world has no package, and so no {name}. In a world of your own, the "
                "option “package” names one."
            )
    for does, values in _USUAL_ROBOTS.items():
        _value(formula, values, f"a robot that {does}, with")
        if not _WANTED_MAGNITUDE.search(text):
            _check_signs(formula, values, does)
    return formula


def _check_signs(formula: Formula, values: dict[str, float], does: str) -> None:
    """Roots, logarithms and powers take magnitudes, so sqrt(distance) would pay for going left."""
    for node in formula.walk():
        if node.barred and (inner := node.args[0]).evaluate(values) < 0:
            raise InputError(
                f"{inner} is below 0 for a robot that {does}, and has no root, logarithm or such "
                "power there. Say what is meant, as in sqrt(max(distance, 0)) or "
                "sqrt(abs(distance))."
            )


def _value(formula: Formula, values: dict[str, float], whose: str) -> float:
    if abs(value := float(formula.evaluate(values))) < LARGEST:
        return value
    case = ", ".join(f"{name} = {values[name]:.3g}" for name in formula.variables)
    raise InputError(
        f"The reward {formula} has no usable value for {whose} {case}. Keep a divisor or a "
        "logarithm away from 0, as in distance / (1 + energy), and an exponential small."
    )
