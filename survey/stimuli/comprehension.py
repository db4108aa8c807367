"""Tasks that have one right answer, made from any formula.

Each is a choice among options. Which option is right follows from the formula as it is printed,
and the options are made so that they give it away as little as possible without the formula.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.operators import Array
from survey.stimuli.inputs import Grids, Point, TaskInputs, round_step, written

KINDS = {
    "value": "Work out a value",
    "direction": "Say which way the result moves",
    "graph": "Pick the graph",
    "importance": "Find the input that matters most",
}
DIRECTIONS = ["rises", "falls", "stays"]
OPTIONS = 4
TRIES = 30
POINTS = 41  # On a graph.
UNLIKE = 0.2  # Two graphs differ somewhere by at least this share of their height.
LEAD = 1.3  # The input that matters most does so by at least this factor.
LARGEST = 1e12


@dataclass(frozen=True)
class TaskContent:
    """All that a task's page shows besides its formula."""

    given: list[list[str]]  # Each input's name and value.
    options: list[Any]  # Numbers as text, DIRECTIONS, heights from 0 to 1, or [name, low, high].
    varied: list[str] = field(default_factory=list)  # The name, low and high of the input to vary.
    axis: list[float] = field(default_factory=list)  # A graph's least and greatest result.


Made = tuple[TaskContent, int]  # With the index of the right option.


def make_task(kind: str, formula: Formula, grids: Grids, rng: random.Random) -> Made | None:
    """None if the formula has no clear task of that kind, as a constant has no graph."""
    inputs = TaskInputs(formula, grids)
    with np.errstate(all="ignore"):
        tries = (_MAKERS[kind](inputs, inputs.draw(rng), rng) for _ in range(TRIES))
        return next(filter(None, tries), None)


def _value(inputs: TaskInputs, point: Point, rng: random.Random) -> Made | None:
    """The options are evenly spaced, and the right one is equally often in each place."""
    value = float(inputs.result(point))
    others = np.array([inputs.result(inputs.draw(rng)) for _ in range(12)])
    if not _sound(value) or not _sound(spread := np.ptp(np.nanpercentile(others, [25, 75]))):
        return None
    step = round_step(max(spread, abs(value) / 10) or 1)
    first, right = round(value, 1 - math.floor(math.log10(step))), rng.randrange(OPTIONS)
    options = [round(first / step + place - right, 9) * step for place in range(OPTIONS)]
    return TaskContent(_given(point), list(map(written, options))), right


def _direction(inputs: TaskInputs, point: Point, rng: random.Random) -> Made | None:
    """Only over a stretch on which the result never turns."""
    if not (names := [name for name in inputs.numbers if len(inputs.grids[name]) > 1]):
        return None
    low, high = _stretch(inputs.grids[name := rng.choice(names)], rng)
    results = inputs.along(point, name, np.linspace(low, high, 4 * POINTS))
    steps = np.diff(results)
    steps[np.abs(steps) <= 1e-12 * np.abs(results).max()] = 0
    if not _sound(results) or steps.min() < 0 < steps.max():
        return None
    right = "rises" if steps.max() > 0 else "falls" if steps.min() < 0 else "stays"
    varied = [name, written(low), written(high)]
    return TaskContent(_given(point, name), DIRECTIONS, varied), DIRECTIONS.index(right)


def _graph(inputs: TaskInputs, point: Point, rng: random.Random) -> Made | None:
    """Two curves, and each upside down, all between the same least and greatest result."""
    if not (names := [name for name in inputs.numbers if len(inputs.grids[name]) > 2]):
        return None
    values = inputs.grids[name := rng.choice(names)]
    fine = np.linspace(0, 1, 7 * (POINTS - 1) + 1)
    results = inputs.along(point, name, values[0] + fine * (values[-1] - values[0]))
    if not _sound(results) or np.ptp(results) <= 1e-6 * np.abs(results).max():
        return None
    heights = (results - results.min()) / np.ptp(results)
    across, true = fine[::7], heights[::7]
    if np.abs(np.interp(fine, across, true) - heights).max() > UNLIKE / 2:
        return None  # It has a pole, or wiggles faster than the graph can show.
    bend = rng.uniform(2.5, 4)
    usual = [across, across**bend, 1 - (1 - across) ** bend]
    decoys = [each for each in (true[::-1], *usual) if _unlike(each, true, 1 - true)]
    straight = [each for each in decoys if each is across]
    other = straight[0] if straight and rng.random() < 0.5 else rng.choice(decoys)
    curves, order = [true, 1 - true, other, 1 - other], rng.sample(range(OPTIONS), OPTIONS)
    content = TaskContent(
        _given(point, name),
        [np.round(curves[index], 3).tolist() for index in order],
        [name, written(values[0]), written(values[-1])],
        [float(results.min()), float(results.max())],
    )
    return content, order.index(0)


def _importance(inputs: TaskInputs, point: Point, rng: random.Random) -> Made | None:
    """Inputs that the formula lacks fill up the options, so that a guess is worth the same."""
    own = [name for name in inputs.formula.names if len(inputs.values(name)) > 1]
    spare = [name for name, values in inputs.grids.items() if len(values) > 2 and name not in own]
    names = [*rng.sample(own, len(own)), *rng.sample(spare, len(spare))][:OPTIONS]
    if not own or len(names) < 2:
        return None
    rng.shuffle(names)
    options, ends, widest = [], [], []
    for name in names:
        values: Sequence[Any] = inputs.values(name)
        low, high = (values[0], values[-1]) if name in inputs.levels else _stretch(values, rng)
        way = [low, high] if name in inputs.levels else np.linspace(low, high, POINTS)
        results = inputs.along(point, name, way)
        options.append([name, written(low), written(high)])
        ends.append(abs(results[-1] - results[0]))
        widest.append(np.ptp(results))
    # It must win whether a reader compares the two ends, or the most and the least on the way.
    right = int(np.argmax(ends))
    if not _sound(widest) or ends[right] <= LEAD * np.delete(widest, right).max():
        return None
    return TaskContent(_given(point) if len(point) > 1 else [], options), right


_MAKERS: dict[str, Callable[[TaskInputs, Point, random.Random], Made | None]] = {
    "value": _value,
    "direction": _direction,
    "graph": _graph,
    "importance": _importance,
}


def _stretch(values: Sequence[Any], rng: random.Random) -> tuple[Any, Any]:
    """One of the lowest third of the values, and one of the highest."""
    third = max(len(values) // 3, 1)
    return rng.choice(values[:third]), rng.choice(values[-third:])


def _given(point: Point, but: str = "") -> list[list[str]]:
    return [[name, written(value)] for name, value in point.items() if name != but]


def _sound(results: Any) -> bool:
    return bool(np.all(np.abs(results) < LARGEST))


def _unlike(curve: Array, *others: Array) -> bool:
    return all(np.abs(curve - other).max() >= UNLIKE for other in others)
