"""A round robot on two wheels in Lehman and Stanley's hard maze, with Kheperax's measures."""

import math

import numpy as np

LOW, HIGH = 0.0, 1.0  # Of x and of y.
GOAL, GOAL_SIDE = (0.125, 0.9), 0.1
WALLS = (  # From (x, y) to (x, y). The last four are the border.
    (0.25, 0.25, 0.25, 0.75),
    (0.14, 0.45, 0.0, 0.65),
    (0.25, 0.75, 0.0, 0.8),
    (0.25, 0.75, 0.66, 0.875),
    (0.355, 0.0, 0.525, 0.185),
    (0.25, 0.5, 0.75, 0.215),
    (1.0, 0.25, 0.435, 0.55),
    (0.0, 0.0, 0.0, 1.0),
    (0.0, 1.0, 1.0, 1.0),
    (1.0, 1.0, 1.0, 0.0),
    (1.0, 0.0, 0.0, 0.0),
)
RADIUS, SPEED = 0.015, 0.025
LASERS, RANGE = (math.pi / 4, 0.0, -math.pi / 4), 0.2  # Left, centre and right.


def sight(x: float, y: float, angle: float) -> float:
    """How far the nearest wall is in this direction, up to RANGE."""
    along_x, along_y, nearest = math.cos(angle), math.sin(angle), RANGE
    for x0, y0, x1, y1 in WALLS:
        cross = along_x * (y1 - y0) - along_y * (x1 - x0)
        if cross != 0:
            distance = ((x0 - x) * (y1 - y0) - (y0 - y) * (x1 - x0)) / cross
            share = ((x0 - x) * along_y - (y0 - y) * along_x) / cross  # Of the wall's length.
            if 0 <= distance < nearest and 0 <= share <= 1:
                nearest = distance
    return nearest


def move(pose: np.ndarray, action: np.ndarray, observation: np.ndarray) -> None:
    """One step, in place. A step into a wall is not made, and the bumper on that side feels it."""
    left, right = SPEED * action[0], SPEED * action[1]
    half_turn = (right - left) / (4 * RADIUS)
    chord = (left + right) / 2 * (math.sin(half_turn) / half_turn if half_turn else 1.0)
    x = pose[0] + chord * math.cos(pose[2] + half_turn)
    y = pose[1] + chord * math.sin(pose[2] + half_turn)
    heading, free = pose[2] + 2 * half_turn, True
    observation[3] = observation[4] = -1.0
    for x0, y0, x1, y1 in WALLS:
        dx, dy = x1 - x0, y1 - y0
        share = min(max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        to_x, to_y = x0 + share * dx - x, y0 + share * dy - y
        if to_x * to_x + to_y * to_y < RADIUS * RADIUS:
            free = False
            # From where the robot is, as the step may have taken its centre through the wall.
            along = ((pose[0] - x0) * dx + (pose[1] - y0) * dy) / (dx * dx + dy * dy)
            share = min(max(along, 0.0), 1.0)
            side = math.atan2(y0 + share * dy - pose[1], x0 + share * dx - pose[0]) - pose[2]
            if math.cos(side) >= 0:  # There is no bumper behind.
                observation[3 if math.sin(side) >= 0 else 4] = 1.0
    if free:
        pose[0], pose[1], pose[2] = x, y, heading
    for laser, angle in enumerate(LASERS):
        observation[laser] = sight(pose[0], pose[1], pose[2] + angle)


def step(
    poses: np.ndarray, actions: np.ndarray, observations: np.ndarray, rows: np.ndarray
) -> None:
    for row in rows:
        move(poses[row], actions[row], observations[row])
