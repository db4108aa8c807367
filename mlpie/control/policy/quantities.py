"""What a voxel robot's reward formula can use, from the log of an episode.

A log has arrays of "x", "y", "tilt", "effort", "touching", "package_x" and "package_y", at the
start and after each step; each step's "rewards"; and whether it "finished" or "failed".
"""

from typing import Any

import numpy as np


def change(values: Any) -> Any:
    return values - np.float64(values[0])


def running_mean(values: Any) -> Any:
    return np.cumsum(values, dtype=float) / np.arange(1, len(values) + 1)


def running_sum(steps: Any) -> Any:
    return np.r_[0, np.cumsum(steps, dtype=float)]


# Each gives what has come about so far: at the start, and after each step.
SERIES = {
    "distance": lambda log: change(log["x"]),
    "height": lambda log: change(log["y"]),
    "peak_height": lambda log: np.maximum.accumulate(change(log["y"])),
    "mean_height": lambda log: running_mean(change(log["y"])),
    "energy": lambda log: change(log["effort"]),
    "tilt": lambda log: running_mean(np.abs(log["tilt"])),
    "peak_tilt": lambda log: np.maximum.accumulate(np.abs(log["tilt"])),
    "airtime": lambda log: running_sum(log["touching"][1:] == 0) / 50,
    "time": lambda log: np.arange(len(log["x"])) / 50,
    "package_distance": lambda log: change(log["package_x"]),
    "package_height": lambda log: change(log["package_y"]),
    "package_gap": lambda log: running_mean(
        np.hypot(log["package_x"] - log["x"], log["package_y"] - log["y"])
    ),
    "finished": lambda log: np.r_[np.zeros_like(log["rewards"]), log["finished"]],
    "failed": lambda log: np.r_[np.zeros_like(log["rewards"]), log["failed"]],
    "task_reward": lambda log: running_sum(log["rewards"]),
}
