"""The quantities that are measured after every step, over which rewards and endings are stated."""

import numpy as np
from numpy.typing import NDArray

# Lengths are in voxels. The kernels know a quantity by its place here.
QUANTITIES = {
    "x": "the robot's centre of mass, to the right",
    "y": "the robot's centre of mass, upwards",
    "tilt": "how far the robot has turned anticlockwise, in radians from -π to π",
    "span_x": "from the robot's leftmost point to its rightmost",
    "span_y": "from the robot's lowest point to its highest",
    "hull": "the area of the robot's convex hull; not a number unless the task uses it",
    "touching": "1 if any voxel's touch sensor would read 1, else 0",
    "effort": "the sum of all changes so far in the goal lengths of the actuators' sides",
    "package_x": "the package's centre of mass, to the right; the robot's if there is none",
    "package_y": "the package's centre of mass, upwards; the robot's if there is none",
    "goal": "the x of the goal that the robot should now go to; its own if there is none",
    "goals_left": "the number of goals that it has yet to reach",
}

STATE = np.dtype([(name, np.float32) for name in QUANTITIES])
States = NDArray[np.void]  # of dtype STATE, so that `states["x"]` is an array


def quantity_code(name: str) -> int:
    return list(QUANTITIES).index(name)
