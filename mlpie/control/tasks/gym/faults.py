"""What goes wrong in an environment becomes a message that names the cause and the step."""

import math
import reprlib
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control.policy.gym import flattened
from mlpie.control.tasks.gym.observations import Layout
from mlpie.errors import InputError

HANG_SECONDS = 20.0  # For one step.
TICKS = 4  # Looks at the step in that time.
INFINITE = "infinite, which no formula can weigh. Hold it within the sensor's range"
_LIBRARIES = Path(__file__).parents[3], Path(np.__file__).parents[1], Path(signal.__file__).parent


class Hang(BaseException):
    """Not an Exception, which the environment might swallow."""


@dataclass
class Moment:
    """Where an episode is. Step 0 is the reset, and no ``seed`` means that none has begun."""

    seed: int | None = None
    step: int = 0

    def __str__(self) -> str:
        when = f"at step {self.step:,}" if self.step else "at the reset"
        return "" if self.seed is None else f" {when} of the episode with seed {self.seed}"


class _Blamed(BaseException):
    """Its cause was the fault of what it names, and not of the environment."""


@contextmanager
def blaming(name: str) -> Iterator[Moment]:
    """What an environment does wrong raises InputError, and what it prints avoids the result."""
    moment = Moment()
    try:
        with redirect_stdout(sys.stderr), _watchdog(moment):
            yield moment
    except _Blamed as blamed:
        assert blamed.__cause__
        raise InputError(_message(str(blamed), blamed.__cause__, moment)) from blamed.__cause__
    except (Exception, SystemExit, Hang) as error:
        raise InputError(_message(name, error, moment)) from error


@contextmanager
def blaming_another(name: str) -> Iterator[None]:
    """For other code of the user's that runs in the midst of an episode."""
    try:
        yield
    except (Exception, SystemExit, Hang) as error:
        raise _Blamed(name) from error


def _message(name: str, error: BaseException, moment: Moment) -> str:
    if isinstance(error, InputError):
        return f"{name} cannot be used{moment}: {error}"
    if isinstance(error, Hang):
        cause = f"it gave no answer for {HANG_SECONDS:g} seconds{_place(error)}"
        return f"{name} hangs{moment}: {cause}."
    text = f"{name} raised {type(error).__name__}: {error}{_place(error)}{moment}"
    return text if text.endswith((".", "?")) else f"{text}."


def _place(error: BaseException) -> str:
    """The last of the user's own lines that led to it, if there is one."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_file() and not any(map(path.is_relative_to, _LIBRARIES)):
            return f" ({path.name}, line {frame.lineno})"
    return ""


@contextmanager
def _watchdog(moment: Moment) -> Iterator[None]:
    """Raise Hang within a step that takes too long. Only a main thread gets signals."""
    if not hasattr(signal, "setitimer") or threading.current_thread() != threading.main_thread():
        yield
        return
    seen: list[tuple[int | None, int]] = []

    def look(*_: object) -> None:
        seen.append(now := (moment.seed, moment.step))
        if moment.seed is not None and seen[-TICKS - 1 :].count(now) > TICKS:
            raise Hang

    handler = signal.signal(signal.SIGALRM, look)
    timer = signal.setitimer(signal.ITIMER_REAL, HANG_SECONDS / TICKS, HANG_SECONDS / TICKS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, *timer)


def answer_of(result: Any, count: int) -> tuple[Any, ...]:
    """What ``reset`` or ``step`` returned. Raises InputError."""
    if not isinstance(result, tuple | list) or len(result) != count:
        values = "observation, reward, terminated, truncated" if count == 5 else "observation"
        raise InputError(f"it must return {count} values ({values}, info), as Gymnasium asks.")
    return tuple(result)


def readings_in(observation: Any, layout: Layout, size: int) -> NDArray[np.float64]:
    """The flattened observation. Raises InputError."""
    try:
        readings = flattened(observation, layout)
    except (TypeError, ValueError, LookupError):
        shown = reprlib.repr(observation)
        raise InputError(f"its observation {shown} does not fit its observation_space.") from None
    if len(readings) != size:
        raise InputError(
            f"its observation has {len(readings):,} numbers, and its observation_space {size:,}."
        )
    if not math.isfinite(readings.dot(readings)) and not np.isfinite(readings).all():
        entry = np.isfinite(readings).argmin()
        what = "not a number (NaN)" if np.isnan(readings[entry]) else INFINITE
        raise InputError(f"entry {entry} of its observation is {what}.")
    return readings


def reward_in(reward: Any) -> float:
    """An array of one number counts as that number. Raises InputError."""
    if not isinstance(reward, float):
        array = np.asarray(reward)
        if array.size != 1 or array.dtype.kind not in "biuf":
            raise InputError(f"its reward is {reprlib.repr(reward)}, and must be one number.")
        reward = array.item()
    if not math.isfinite(reward):
        raise InputError(
            f"its reward is {'infinite' if reward == reward else 'not a number (NaN)'}."
        )
    return float(reward)
