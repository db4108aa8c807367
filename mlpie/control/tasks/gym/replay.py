"""A recorded episode, as JSON for a player."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.base import Controller
from mlpie.control.brains.formulas import terms_of
from mlpie.control.tasks.gym import figures
from mlpie.control.tasks.gym.episodes import Rollout, steps_of
from mlpie.formula import Formula
from mlpie.search.genomes.base import Ports

USUAL_RATE = 30
MOST_FRAMES = 2000
MOST_TRACES = 8  # In one view.


class Recording(NamedTuple):
    """Each array has a row for the start and for each step."""

    inputs: NDArray[np.float64]
    rewards: NDArray[np.float64]
    poses: NDArray[np.float64]
    rate: float


def recorded(rollout: Rollout) -> Recording:
    rows = []
    for env, inputs, reward, _ in steps_of(rollout):
        rows.append((inputs, reward, figures.pose(env)))
    inputs, rewards, poses = map(np.array, zip(*rows, strict=True))
    return Recording(inputs, rewards, poses, float(env.metadata.get("render_fps") or USUAL_RATE))


def _terms(formula: Formula, columns: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """If there are too many for a view, the smallest are taken together."""
    values: dict[str, NDArray[Any]] = {}
    for term in terms_of(formula):
        values[str(term)] = values.get(str(term), 0) + term.evaluate(columns)
    if len(values) >= MOST_TRACES:
        rest = sorted(values, key=lambda text: -np.abs(values[text]).mean())[MOST_TRACES - 2 :]
        values[f"{len(rest)} smaller terms"] = reduce(np.add, map(values.pop, rest))
    return values


def to_json(
    recording: Recording, ports: Ports, controller: Controller, outputs: NDArray[Any]
) -> dict[str, Any]:
    """A long episode keeps only every so many frames.

    ========  ==========================================================================
    stride    The steps from one frame to the next.
    scenery   The rods that never move; see `figures`.
    frames    For each frame, the other rods.
    floor     Whether there is a floor at y = 0.
    traces    Pairs of a name and its value in each frame: outputs first, then inputs.
    terms     For each output's formula, such pairs: the sum, and then terms that add up to it.
    rewards   The total so far in each frame.
    ========  ==========================================================================
    """
    count = len(recording.rewards)
    stride = 1 + count // MOST_FRAMES
    kept = np.unique(np.r_[0:count:stride, count - 1])

    def plain(values: NDArray[np.float64]) -> list[Any]:
        return np.nan_to_num(values[kept], posinf=0, neginf=0).round(4).tolist()

    def pairs(traces: dict[str, NDArray[Any]]) -> list[list[Any]]:
        shown = list(traces.items())[:MOST_TRACES]
        return [
            [name, plain(np.broadcast_to(values, count).astype(float))] for name, values in shown
        ]

    columns, terms = dict(zip(ports.inputs, recording.inputs.T, strict=True)), {}
    for name, formula in zip(ports.outputs, controller.formulas, strict=False):
        terms[name] = pairs({name: formula.evaluate(columns)} | _terms(formula, columns))
    read = {name: columns[name] for name in controller.reads}
    rods, floor = figures.flattened(recording.poses)
    moving = (rods != rods[0]).any(axis=(0, 2))
    totals = recording.rewards.cumsum()
    return {
        "kind": "gymnasium",
        "reward": float(totals[-1]),
        "rate": recording.rate / stride,
        "stride": stride,
        "scenery": plain(rods[:, ~moving])[0],
        "frames": plain(rods[:, moving]),
        "floor": floor,
        "traces": pairs(dict(zip(ports.outputs, outputs.T, strict=True)) | read),
        "terms": terms,
        "rewards": plain(totals),
    }
