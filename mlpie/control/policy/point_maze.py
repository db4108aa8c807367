"""A point in a square with two shelves. The measures are those of QDax's PointMaze."""

import numpy as np

LOW, HIGH = -1.0, 1.0  # Of x and of y.
GOAL, GOAL_SIDE = (-0.5, 0.8), 0.1
SHELVES = ((-0.5, -0.5, 1.0, -0.5), (-1.0, 0.2, 0.5, 0.2))  # From (x, y) to (x, y).
THICKNESS = 0.01  # Above each shelf's y.
SPEED = 0.1


def move(pose: np.ndarray, action: np.ndarray, observation: np.ndarray) -> None:
    """One step, in place. A point that meets a shelf or the border slides along it."""
    x, y = pose[0], pose[1]
    new_x, new_y = x + SPEED * action[0], y + SPEED * action[1]
    for left, under, right, _ in SHELVES:
        over = under + THICKNESS
        if y <= under < new_y or new_y < over <= y:
            face = under if new_y > y else over
            crossing = min(max(x + (face - y) / (new_y - y) * (new_x - x), LOW), HIGH)
            if left <= crossing <= right:
                new_y = face
    pose[0] = observation[0] = min(max(new_x, LOW), HIGH)
    pose[1] = observation[1] = min(max(new_y, LOW), HIGH)


def step(
    poses: np.ndarray, actions: np.ndarray, observations: np.ndarray, rows: np.ndarray
) -> None:
    for row in rows:
        move(poses[row], actions[row], observations[row])
