"""A recorded episode, as JSON for a player."""

from typing import Any

import numpy as np

import simulator
from mlpie.control.tasks.voxels.rewards import Reward
from simulator.constants import STEPS_PER_SECOND
from simulator.quantities import QUANTITIES
from simulator.scene import scene_of

SCALE = 100
FINISHED = simulator.Ending.FINISHED


def to_json(
    episode: simulator.Episode, course: simulator.Task, body: simulator.Body, reward: Reward
) -> dict[str, Any]:
    """Lengths are in voxels, and y points up.

    ========  =============================================================================
    frames    For each step and the start, x and y of each point in turn, times ``scale``.
    corners   For each voxel, its points clockwise from the top left.
    kinds     Each voxel's code. The first ``robot_voxels`` are the robot's; the rest move too.
    ground    The column and row of each voxel that never moves.
    centres   The robot's centre of mass in each frame.
    rewards   The total so far in each frame.
    package   The numbers of the package's voxels, and ``packages`` its centre in each frame.
    goals     The x of the goal in each frame, if the task has goals.
    finish    The x of the finish line, or None.
    ========  =============================================================================
    """
    trajectory = episode.trajectory
    assert trajectory is not None
    frames = np.rint(trajectory.points * SCALE).astype(int)
    scene, at = scene_of(course), {name: episode.states[name].astype(float) for name in QUANTITIES}
    package = np.flatnonzero(scene.mesh_with(body).owner == scene.package_owner)
    return {
        "kind": "voxels",
        "reward": reward.of(episode),
        "ending": [str(flag.name).lower() for flag in episode.ending],
        "rate": STEPS_PER_SECOND,
        "scale": SCALE,
        "frames": frames.reshape(len(frames), -1).tolist(),
        "corners": trajectory.corners.tolist(),
        "kinds": trajectory.kinds.tolist(),
        "robot_voxels": trajectory.robot_voxels,
        "ground": trajectory.ground.tolist(),
        "centres": episode.com.round(2).tolist(),
        "rewards": reward.so_far(episode).round(3).tolist(),
        "package": package.tolist() if course.package else [],
        "packages": np.c_[at["package_x"], at["package_y"]].round(2).tolist()
        if course.package
        else [],
        "goals": at["goal"].round(2).tolist() if course.goals else [],
        "finish": finish_line(course),
    }


def finish_line(course: simulator.Task) -> float | None:
    finishes = (each.allowed for each in course.all_limits if each.ending == FINISHED)
    return next((each.high for each in finishes if each.quantity == "x"), None)
