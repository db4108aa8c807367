"""Episodes in a maze. Each step costs the distance to the goal."""

from typing import Any

import numpy as np


@np.errstate(all="ignore")
def play(
    act: Any, move: Any, goal: tuple, side: float, starts: list, working: list, steps: int
) -> float:
    """The mean reward from these poses. ``working`` has 0 for each input that reads zero."""
    total = 0.0
    for start in starts:
        pose, observation = np.array(start), np.zeros(len(working))
        memory: dict = {}
        move(pose, [0.0, 0.0], observation)
        for _ in range(steps):
            move(pose, act(observation * working, memory), observation)
            total -= np.hypot(*(pose[:2] - goal))
            if np.abs(pose[:2] - goal).max() <= side / 2:
                break
    return total / len(starts)
