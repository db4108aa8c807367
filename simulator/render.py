"""Pictures of a simulation, without a display."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from simulator.constants import Voxel
from simulator.episodes import Trajectory
from simulator.mesh import CORNER_OFFSETS

BACKGROUND, OUTLINE = "#f7f7f5", "#2b2b2b"
COLOURS = {
    Voxel.RIGID: "#3d3d3d",
    Voxel.SOFT: "#bfbfbf",
    Voxel.HORIZONTAL: "#f28e3c",
    Voxel.VERTICAL: "#6baed6",
    Voxel.FIXED: "#6f6a62",
}
SIZE = (600, 300)
LEAST_VIEW = 14  # voxels from the bottom of the picture to its top
OVERSAMPLING = 2  # Pillow's polygons have no smoothing of their own


def draw(
    outlines: NDArray[np.floating],
    kinds: NDArray[np.int64],
    robot_voxels: int,
    ground: NDArray[np.int64],
    size: tuple[int, int] = SIZE,
) -> NDArray[np.uint8]:
    """Return a picture, shape (height, width, 3), centred on the robot.

    `outlines` has shape (voxels, 4, 2), the robot's first; `ground` lists fixed cells.
    """
    robot = outlines[:robot_voxels].reshape(-1, 2)
    view = max(LEAST_VIEW, 2.5 * np.sqrt(robot_voxels))
    canvas = np.multiply(size, OVERSAMPLING)
    squares = ground[:, None] + np.array(CORNER_OFFSETS)
    offsets = np.concatenate([squares, outlines]) - robot.mean(axis=0)
    pixels = canvas / 2 + offsets * (1, -1) * canvas[1] / view
    visible = ((pixels.max(axis=1) >= 0) & (pixels.min(axis=1) <= canvas)).all(axis=1)
    codes = np.r_[np.full(len(ground), Voxel.FIXED), kinds]

    image = Image.new("RGB", tuple(canvas.tolist()), BACKGROUND)
    pen = ImageDraw.Draw(image)
    for corners, code in zip(pixels[visible], codes[visible], strict=True):
        pen.polygon(corners.ravel().tolist(), fill=COLOURS[code], outline=OUTLINE)
    return np.array(image.reduce(OVERSAMPLING))


def draw_step(trajectory: Trajectory, step: int, size: tuple[int, int] = SIZE) -> NDArray[np.uint8]:
    """Return a picture of a recorded episode after `step` steps."""
    outlines = trajectory.points[step][trajectory.corners]
    return draw(outlines, trajectory.kinds, trajectory.robot_voxels, trajectory.ground, size)
