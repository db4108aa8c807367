"""A recorded episode, as JSON for a player."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.tasks.gym import figures
from mlpie.control.tasks.gym.environments import blaming
from mlpie.control.tasks.gym.episodes import Rollout, finite, steps_of

USUAL_RATE = 30
MOST_FRAMES = 2000


class Recording(NamedTuple):
    """Each array has a row for the start and for each step."""

    observations: NDArray[np.float64]
    rewards: NDArray[np.float64]
    poses: NDArray[np.float64]
    rate: float


def recorded(episode: Rollout) -> Recording:
    rows = []
    with blaming(episode.recipe):
        for env, observation, reward in steps_of(episode):
            pose = figures.pose(episode.recipe.name, env, observation)
            rows.append((np.array(observation, float).ravel(), reward, pose))
        rate = float(env.metadata.get("render_fps") or USUAL_RATE)
    observations, rewards, poses = map(np.array, zip(*rows, strict=True))
    return Recording(observations, rewards, poses, rate)


def to_json(recording: Recording, traces: dict[str, NDArray[np.float64]]) -> dict[str, Any]:
    """A long episode keeps only every so many frames.

    ========  ==========================================================================
    scenery   The rods that never move; see `figures`.
    frames    For each frame, the other rods.
    floor     Whether there is a floor at y = 0.
    traces    Pairs of a name and its value in each frame: outputs first, then inputs.
    rewards   The total so far in each frame.
    ========  ==========================================================================
    """
    count = len(recording.rewards)
    stride = 1 + count // MOST_FRAMES
    kept = np.unique(np.r_[0:count:stride, count - 1])

    def plain(values: NDArray[np.float64]) -> list[Any]:
        return np.nan_to_num(values[kept], posinf=0, neginf=0).round(4).tolist()

    rods, floor = figures.flattened(recording.poses)
    moving = (rods != rods[0]).any(axis=(0, 2))
    totals = recording.rewards.cumsum()
    return {
        "kind": "gymnasium",
        "reward": finite(float(totals[-1])),
        "rate": recording.rate / stride,
        "scenery": plain(rods[:, ~moving])[0],
        "frames": plain(rods[:, moving]),
        "floor": floor,
        "traces": [[name, plain(values)] for name, values in traces.items()],
        "rewards": plain(totals),
    }
