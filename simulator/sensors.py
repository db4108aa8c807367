"""The sensors that any voxel of a robot can have."""

from functools import cache

TOUCH_RANGE = 0.05  # in voxels; resting contact is a rapid chatter, which a range smooths over
PROXIMITY_RANGE = 10 / 3  # in voxels

# The angle of each ray in degrees, anticlockwise from the voxel's own x axis.
RAYS = {
    "proximity_below": -90.0,
    "proximity_down45": -45.0,
    "proximity_down22": -22.5,
    "proximity_ahead": 0.0,
    "proximity_up22": 22.5,
    "proximity_up45": 45.0,
}

# Readings that are one of `simulator.quantities` minus another.
BEARINGS = {
    "package_x": ("package_x", "x"),
    "package_y": ("package_y", "y"),
    "goal_x": ("goal", "x"),
}

# What each sensor reads. The kernels know a sensor by its place here.
SENSORS = {
    "area": "the voxel's area; 1 at rest",
    "touch": "1 if the voxel touches the terrain or another object, else 0",
    "velocity_x": "the voxel's speed to the right, in EvoGym's units",
    "velocity_y": "the voxel's speed upwards, in EvoGym's units",
    "time": "seconds since the start, at 50 steps a second",
    **{
        name: f"voxels from the voxel's centre to the nearest object at {angle:g}°, at most 10/3"
        for name, angle in RAYS.items()
    },
    # These are of the whole robot, and so the same in every voxel.
    "tilt": "how far the robot has turned anticlockwise, in radians from -π to π",
    "package_x": "voxels that the package lies to the right of the robot; 0 if there is none",
    "package_y": "voxels that the package lies above the robot; 0 if there is none",
    "goal_x": "voxels that the goal lies to the right of the robot; 0 if there is none",
}


@cache
def sensor_code(name: str) -> int:
    return list(SENSORS).index(name)
