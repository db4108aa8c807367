"""What the sensors of `simulator.sensors` read."""

from __future__ import annotations

import math

import taichi as ti

from simulator.constants import STEPS_PER_SECOND, UNITS_PER_VOXEL
from simulator.kernels.geometry import boxes_meet, ground_cells, may_meet_ground, meeting
from simulator.kernels.memory import Pack, Row, Span
from simulator.kernels.neighbours import in_play
from simulator.kernels.values import Value, Vec, inline, lane_bits, let, take_lowest_bit
from simulator.quantities import quantity_code
from simulator.scene import ROBOT_OWNER
from simulator.sensors import BEARINGS, PROXIMITY_RANGE, RAYS, TOUCH_RANGE, sensor_code


@inline
def feel(pack: Pack) -> None:
    """Work out the area, velocity and touch of the robots' voxels, in all lanes at once."""
    for index in ti.ndrange(pack.share(pack.voxels.count)):
        voxel = pack.voxels[index]
        if voxel.owner == ROBOT_OWNER:
            a, b, c, d = pack.corners(voxel)
            voxel.area = 0.5 * (c.position - a.position).cross(b.position - d.position)
            total = a.velocity + b.velocity + c.velocity + d.velocity
            voxel.velocity = total * (UNITS_PER_VOXEL / 4)
            if index < pack.robot_surface:
                _feel_touch(pack, voxel)
    pack.sync()


@inline
def _feel_touch(pack: Pack, voxel: Row) -> None:
    """A surface voxel touches what comes within TOUCH_RANGE of its bounding box."""
    low, high = voxel.low.plus(-TOUCH_RANGE), voxel.high.plus(TOUCH_RANGE)
    touching = low.y + pack.status.origin.y <= 0.0
    for index in range(pack.robot_surface, pack.surface):
        other = pack.voxels[index]
        touching = touching | boxes_meet(low, high, other.low, other.high)
    voxel.touch = ti.select(touching, ti.min(voxel.surface, 1.0), 0.0)
    lanes = lane_bits(in_play(pack, voxel) & may_meet_ground(voxel, low, high))
    while lanes:
        lane = take_lowest_bit(lanes)
        own = voxel.lane(lane)
        reach = own.low.plus(-TOUCH_RANGE), own.high.plus(TOUCH_RANGE)
        columns, rows = ground_cells(pack, lane, *reach)
        for row in range(rows[0], rows[1]):
            for column in range(columns[0], columns[1]):
                own.touch = ti.select(pack.launch.ground[column, row] != 0, 1.0, own.touch)


@inline
def read(pack: Pack, lane: Value, reading: Row, step: Value) -> Value:
    voxel = pack.voxels[reading.voxel].lane(lane)
    sensor = reading.sensor
    value = 0.0
    if sensor == sensor_code("area"):
        value = voxel.area
    elif sensor == sensor_code("velocity_x"):
        value = voxel.velocity.x
    elif sensor == sensor_code("velocity_y"):
        value = voxel.velocity.y
    elif sensor == sensor_code("touch"):
        value = voxel.touch
    elif sensor == sensor_code("time"):
        value = step / STEPS_PER_SECOND
    elif sensor >= sensor_code("tilt"):
        value = _bearing(pack.status.lane(lane).quantities, sensor)
    else:
        value = _proximity(pack, lane, voxel, _ray_angle(sensor))
    return value


def _bearing(quantities: Span, sensor: Value) -> Value:
    """The reading of the tilt, or of one of the BEARINGS."""
    value = let(quantities[quantity_code("tilt")])
    for name, (there, here) in BEARINGS.items():
        gap = quantities[quantity_code(there)] - quantities[quantity_code(here)]
        value = let(ti.select(sensor == sensor_code(name), gap, value))
    return value


def _ray_angle(sensor: Value) -> Value:
    angle = let(0.0)
    for name, degrees in RAYS.items():
        angle = let(ti.select(sensor == sensor_code(name), math.radians(degrees), angle))
    return angle


@inline
def _proximity(pack: Pack, lane: Value, voxel: Row, angle: Value) -> Value:
    """The distance along a ray that turns with the voxel to the nearest thing but the robot."""
    a, b, c, d = pack.outline(voxel, lane)
    centre, ahead = (a + b + c + d) * 0.25, (b + c) - (a + d)
    turned = ahead * ti.cos(angle) + Vec(-ahead.y, ahead.x) * ti.sin(angle)
    ray = turned * (PROXIMITY_RANGE / turned.length())
    tip = centre + ray
    low = Vec(ti.min(centre.x, tip.x), ti.min(centre.y, tip.y))
    high = Vec(ti.max(centre.x, tip.x), ti.max(centre.y, tip.y))
    origin = pack.status.lane(lane).origin

    nearest = 1.0  # as a share of the ray
    if (tip.y + origin.y < 0.0) & (ray.y < 0.0):
        nearest = ti.max(0.0, -(centre.y + origin.y) / ray.y)
    columns, rows = ground_cells(pack, lane, low, high)
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            if pack.launch.ground[column, row] != 0:
                for side in range(4):
                    corner = Vec(column - origin.x, row - origin.y) + _unit_corner(side)
                    span = _unit_corner(side + 1) - _unit_corner(side)
                    nearest = _nearer(nearest, meeting(centre, ray, corner, span))
    for index in range(pack.robot_surface, pack.surface):
        other = pack.voxels[index].lane(lane)
        if boxes_meet(low, high, other.low, other.high):
            for side in range(4):
                corner = pack.corner(other, side, lane).position
                span = pack.corner(other, side + 1, lane).position - corner
                nearest = _nearer(nearest, meeting(centre, ray, corner, span))
    return nearest * PROXIMITY_RANGE


def _unit_corner(corner: Value) -> Vec:
    """A corner of the unit square, clockwise from the top left."""
    return Vec(ti.select((corner + 1) & 2, 1.0, 0.0), ti.select(corner & 2, 0.0, 1.0))


def _nearer(nearest: Value, crossing: tuple[Value, Value]) -> Value:
    crosses, share = crossing
    return ti.select(crosses, ti.min(nearest, share), nearest)
