"""Classical fourth-order Runge-Kutta, with gravity, drag and the plane y = 0."""

from __future__ import annotations

import taichi as ti

from simulator.constants import (
    DRAG,
    PLANE_FRICTION,
    PLANE_GRIP,
    PLANE_STIFFNESS,
    SUBSTEP,
)
from simulator.kernels.memory import Pack, Row
from simulator.kernels.springs import pull_at_stages_1_and_2, pull_at_stages_3_and_4
from simulator.kernels.values import Value, Vec, greatest, inline, tanh


@inline
def integrate(pack: Pack) -> None:
    """Advance positions and velocities by one substep. Contact forces hold throughout."""
    pull_at_stages_1_and_2(pack)
    for index in ti.ndrange(pack.share(pack.points.count)):
        point = pack.points[index]
        velocity = point.velocity
        acceleration_1 = _acceleration(pack, point, point.pull, velocity, 0.0)
        velocity_2 = velocity + acceleration_1 * (SUBSTEP / 2)
        rise_2 = velocity.y * (SUBSTEP / 2)
        acceleration_2 = _acceleration(pack, point, point.next_pull, velocity_2, rise_2)
        point.velocity_2 = velocity_2
        point.velocity_3 = velocity + acceleration_2 * (SUBSTEP / 2)
        point.pull = point.next_pull = 0.0
    pack.sync()

    pull_at_stages_3_and_4(pack)
    for index in ti.ndrange(pack.share(pack.points.count)):
        point = pack.points[index]
        velocity, velocity_2, velocity_3 = point.velocity, point.velocity_2, point.velocity_3
        rise_3, rise_4 = velocity_2.y * (SUBSTEP / 2), velocity_3.y * SUBSTEP
        acceleration_3 = _acceleration(pack, point, point.pull, velocity_3, rise_3)
        velocity_4 = velocity + acceleration_3 * SUBSTEP
        acceleration_4 = _acceleration(pack, point, point.next_pull, velocity_4, rise_4)

        # The accelerations of stages 1 and 2 are still there in the velocities that they gave.
        early_gain = ((velocity_2 - velocity) + (velocity_3 - velocity) * 2.0) * (1 / 3)
        late_gain = (acceleration_3 * 2.0 + acceleration_4) * (SUBSTEP / 6)
        travel = velocity + (velocity_2 + velocity_3) * 2.0 + velocity_4
        moved = travel * (point.mobile * (SUBSTEP / 6))
        point.velocity = velocity + (early_gain + late_gain) * point.mobile
        move(point, moved)
        point.moved = moved
        point.pull = point.next_pull = point.contact = 0.0
    pack.sync()


def move(point: Row, distance: Vec) -> None:
    """Add to a position by Kahan's summation, which doubles the time that EvoGym is followed."""
    before, owed = point.position, distance + point.position_error
    after = before + owed
    point.position, point.position_error = after, owed - (after - before)


@inline
def _acceleration(pack: Pack, point: Row, pull: Vec, velocity: Vec, rise: Value) -> Vec:
    """The sum of the forces on a point, at a stage at which it has risen by `rise`."""
    total = pull + point.contact - velocity * DRAG
    total.y = total.y - pack.gravity
    if point.near_plane:
        height = point.position.y + pack.status.origin.y + rise
        support = greatest(-PLANE_STIFFNESS * height, 0.0)
        friction = pack.friction * -PLANE_FRICTION
        total.x += friction * support * tanh(PLANE_GRIP * support * velocity.x)
        total.y += support
    return total
