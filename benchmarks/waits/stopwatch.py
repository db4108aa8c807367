"""Time a step cold and warm."""

import json
import statistics
import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import psutil

T = TypeVar("T")

REPEATS = 3
QUICK_SECONDS = 0.5  # A slower step is repeated only once.


class Wait(NamedTuple):
    """CPU-seconds of a step's first time in its process, and the median of its next times."""

    label: str
    cold: float
    warm: float | None


def _children_seconds() -> float:
    """Of those that have ended, and of those that still run."""
    process = psutil.Process()
    running = (sum(child.cpu_times()[:4]) for child in process.children(recursive=True))
    return sum(process.cpu_times()[2:4]) + sum(running)


def clocked(step: Callable[[], T]) -> tuple[float, T]:
    children, begun = _children_seconds(), time.process_time()
    result = step()
    return time.process_time() - begun + _children_seconds() - children, result


def timed(label: str, step: Callable[[], T], again: bool = True) -> T:
    """Report the step's ``Wait`` as a line of JSON, and return its last result."""
    cold, result = clocked(step)
    later = []
    for _ in range(again * (REPEATS if cold < QUICK_SECONDS else 1)):
        seconds, result = clocked(step)
        later.append(seconds)
    report(Wait(label, cold, statistics.median(later) if later else None))
    return result


def report(wait: Wait) -> None:
    print(json.dumps(wait), flush=True)
