"""A recorded episode, as JSON for a player."""

from typing import Any

import numpy as np

import simulator
from simulator.constants import STEPS_PER_SECOND

SCALE = 100


def to_json(episode: simulator.Episode) -> dict[str, Any]:
    """Lengths are in voxels, and y points up.

    ========  =============================================================================
    frames    For each step and the start, x and y of each point in turn, times ``scale``.
    corners   For each voxel, its points clockwise from the top left.
    kinds     Each voxel's code. The first ``robot_voxels`` are the robot's; the rest move too.
    ground    The column and row of each voxel that never moves.
    centres   The robot's centre of mass in each frame.
    rewards   The total so far in each frame.
    ========  =============================================================================
    """
    trajectory = episode.trajectory
    assert trajectory is not None
    frames = np.rint(trajectory.points * SCALE).astype(int)
    return {
        "kind": "voxels",
        "reward": episode.reward,
        "ending": [str(flag.name).lower() for flag in episode.ending],
        "rate": STEPS_PER_SECOND,
        "scale": SCALE,
        "frames": frames.reshape(len(frames), -1).tolist(),
        "corners": trajectory.corners.tolist(),
        "kinds": trajectory.kinds.tolist(),
        "robot_voxels": trajectory.robot_voxels,
        "ground": trajectory.ground.tolist(),
        "centres": episode.com.round(2).tolist(),
        "rewards": np.r_[0, episode.rewards.cumsum()].round(3).tolist(),
    }
