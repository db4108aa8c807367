"""The quantities of `simulator.quantities`, for all lanes at once: work for the team's leader."""

from __future__ import annotations

import math

import taichi as ti

from simulator.constants import BLOW_UP_SPEED
from simulator.kernels.geometry import FAR, widened
from simulator.kernels.memory import Pack
from simulator.kernels.values import Value, Vec, angle_of, any_lane, greatest, inline
from simulator.quantities import quantity_code


def _record(pack: Pack, **quantities: Value) -> None:
    for name, value in quantities.items():
        pack.status.quantities[quantity_code(name)] = value


@inline
def measure(pack: Pack) -> None:
    """Find all quantities but effort and the goals, and the lanes that have blown up."""
    centre = Vec(pack.filled(0.0), pack.filled(0.0))
    package = Vec(pack.filled(0.0), pack.filled(0.0))
    sound = pack.filled(1.0)
    for index in range(pack.points.count):
        point, details = pack.points[index], pack.point_details[index]
        centre += point.position * details.robot_share
        package += point.position * details.package_share
        sound = ti.select(point.velocity.dot(point.velocity) < BLOW_UP_SPEED**2, sound, 0.0)
    touch = pack.filled(0.0)
    for index in range(pack.robot_surface):
        touch = greatest(touch, pack.voxels[index].touch)
    pack.status.centre, pack.status.sound = centre, sound
    robot_at, package_at = centre + pack.status.origin, package + pack.status.origin
    _record(pack, x=robot_at.x, y=robot_at.y, package_x=package_at.x, package_y=package_at.y)
    _record(pack, touching=touch, tilt=_tilt(pack, centre))
    _measure_outline(pack)


@inline
def _tilt(pack: Pack, centre: Vec) -> Value:
    """The mean angle by which points have turned about the centre, weighted by their distance.

    As in EvoGym, the mean is of unsigned angles, and takes the sign of the sum of their sines.
    """
    total, weight, sines = pack.filled(0.0), pack.filled(0.0), pack.filled(0.0)
    for index in range(pack.robot_points):
        first = pack.point_details[index].first_offset
        offset = pack.points[index].position - centre
        distance, sine = first.length(), first.cross(offset)
        lengths = distance * offset.length()
        angle = angle_of(first.dot(offset), greatest(sine, 0.0 - sine))
        total = ti.select(lengths > 1e-5, total + distance * angle, total)
        sines = ti.select(lengths > 1e-5, sines + sine / lengths, sines)
        weight = weight + distance
    return ti.select(sines < 0.0, 0.0 - total, total) / weight


@inline
def _measure_outline(pack: Pack) -> None:
    low, high = Vec(pack.filled(FAR), pack.filled(FAR)), Vec(pack.filled(-FAR), pack.filled(-FAR))
    for index in range(pack.robot_points):
        at, own = pack.points[index].position, pack.point_details[index].robot_share > 0.0
        low, high = widened(low, high, at, own)
    hull = pack.filled(math.nan)
    if pack.rules.wants_hull:
        hull = pack.filled(0.0)
        for side in range(2):
            hull = hull + _under_hull(pack, low.x, 1.0 - 2.0 * side)
    _record(pack, span_x=high.x - low.x, span_y=high.y - low.y, hull=hull)


@inline
def _under_hull(pack: Pack, left: Value, sign: Value) -> Value:
    """The area under the top of the convex hull of the robot, with y multiplied by `sign`.

    From the leftmost point on, the top goes to the further point that lies at the steepest slope.
    """
    corner = Vec(left, pack.filled(-FAR))
    for index in range(pack.robot_points):
        at, own = pack.points[index].position, pack.point_details[index].robot_share > 0.0
        corner.y = ti.select(own & (at.x == left), greatest(at.y * sign, corner.y), corner.y)
    area = pack.filled(0.0)
    for _ in range(pack.robot_points):
        best, slope = Vec(corner.x, corner.y), pack.filled(-math.inf)
        for index in range(pack.robot_points):
            at, own = pack.points[index].position, pack.point_details[index].robot_share > 0.0
            rise = (at.y * sign - corner.y) / (at.x - corner.x)
            better = own & (at.x > corner.x) & (rise > slope)
            best = Vec(ti.select(better, at.x, best.x), ti.select(better, at.y * sign, best.y))
            slope = ti.select(better, rise, slope)
        if not any_lane(best.x > corner.x):
            break
        area = area + (best.x - corner.x) * (best.y + corner.y) * 0.5
        corner = best
    return area
