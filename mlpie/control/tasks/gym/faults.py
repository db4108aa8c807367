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


@contextmanager
def blaming(name: str) -> Iterator[Moment]:
    """What an environment does wrong raises InputError, and what it prints avoids the result."""
    moment = Moment()
    try:
        with redirect_stdout(sys.stderr), _watchdog(moment):
            yield moment
    except InputError as error:
        raise InputError(f"{name} cannot be used{moment}: {error}") from error
    except Hang as error:
        cause = f"it gave no answer for {HANG_SECONDS:g} seconds{_place(error, 2)}"
        raise InputError(f"{name} hangs{moment}: {cause}.") from None
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}{_place(error, 1)}"
        raise InputError(f"{name} raised {cause}{moment}.") from error


def _place(error: BaseException, depth: int) -> str:
    """The line at fault, if it is the user's own."""
    last = traceback.extract_tb(error.__traceback__)[-depth]
    own = Path(last.filename).is_file() and "site-packages" not in last.filename
    return f" ({Path(last.filename).name}, line {last.lineno})" if own else ""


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
    if math.isnan(readings.dot(readings)):
        entry = np.isnan(readings).argmax()
        raise InputError(f"entry {entry} of its observation is not a number (NaN).")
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
