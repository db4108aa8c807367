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
from simulator.kernels.values import Value, Vec, greatest, inline, let, tanh


@inline
def integrate(pack: Pack, island: Row) -> Value:
    """Advance an island by one substep, and return a bound on how far its points have moved.

    Contact forces hold throughout.
    """
    pull_at_stages_1_and_2(pack, island)
    for member in ti.ndrange(pack.share(island.last_member, island.first_member)):
        point = pack.points[pack.members[member].row]
        if point.near_plane:
            _stages_1_and_2(pack, point, near_plane=True)
        else:
            _stages_1_and_2(pack, point, near_plane=False)
    pack.sync()

    pull_at_stages_3_and_4(pack, island)
    square = pack.filled(0.0)
    for member in ti.ndrange(pack.share(island.first_anchor, island.first_member)):
        index = pack.members[member].row
        point, details = pack.points[index], pack.point_details[index]
        if point.near_plane:
            square = greatest(_stages_3_and_4(pack, point, details, near_plane=True), square)
        else:
            square = greatest(_stages_3_and_4(pack, point, details, near_plane=False), square)
    pack.sync()
    return pack.most(ti.sqrt(square))


def _stages_1_and_2(pack: Pack, point: Row, *, near_plane: bool) -> None:
    forces = _Forces(pack, point, near_plane)
    velocity = point.velocity
    acceleration_1 = forces.total(point.pull, velocity, 0.0)
    velocity_2 = velocity + acceleration_1 * (SUBSTEP / 2)
    acceleration_2 = forces.total(point.next_pull, velocity_2, velocity.y * (SUBSTEP / 2))
    point.velocity_2 = velocity_2
    point.velocity_3 = velocity + acceleration_2 * (SUBSTEP / 2)
    point.pull = point.next_pull = 0.0


def _stages_3_and_4(pack: Pack, point: Row, details: Row, *, near_plane: bool) -> Value:
    """Finish a point's substep, and return the square of the distance that it has moved."""
    forces, mobile = _Forces(pack, point, near_plane), let(details.mobile)
    velocity, velocity_2, velocity_3 = point.velocity, point.velocity_2, point.velocity_3
    acceleration_3 = forces.total(point.pull, velocity_3, velocity_2.y * (SUBSTEP / 2))
    velocity_4 = velocity + acceleration_3 * SUBSTEP
    acceleration_4 = forces.total(point.next_pull, velocity_4, velocity_3.y * SUBSTEP)

    # The accelerations of stages 1 and 2 are still there in the velocities that they gave.
    early_gain = ((velocity_2 - velocity) + (velocity_3 - velocity) * 2.0) * (1 / 3)
    late_gain = (acceleration_3 * 2.0 + acceleration_4) * (SUBSTEP / 6)
    travel = velocity + (velocity_2 + velocity_3) * 2.0 + velocity_4
    moved = travel * (mobile * (SUBSTEP / 6))
    move(point, details, moved)
    point.velocity = velocity + (early_gain + late_gain) * mobile
    point.moved = moved
    point.pull = point.next_pull = point.contact = 0.0
    return moved.dot(moved)


def move(point: Row, details: Row, distance: Vec) -> None:
    """Add to a position by Kahan's summation, which doubles the time that EvoGym is followed."""
    before, owed = point.position, distance + details.position_error
    after = before + owed
    point.position, details.position_error = after, owed - (after - before)


class _Forces:
    """The forces on a point. The plane's are compiled in only if it is `near_plane`."""

    def __init__(self, pack: Pack, point: Row, near_plane: bool) -> None:
        self._pack, self._contact = pack, point.contact
        self._height = let(point.position.y + pack.status.origin.y) if near_plane else None

    def total(self, pull: Vec, velocity: Vec, rise: Value) -> Vec:
        """Their sum at a stage at which the point has risen by `rise`."""
        total = pull + self._contact - velocity * DRAG
        total = Vec(total.x, total.y - self._pack.gravity)
        if self._height is None:
            return total
        support = greatest(-PLANE_STIFFNESS * (self._height + rise), 0.0)
        grip = self._pack.friction * -PLANE_FRICTION * support
        return total + Vec(grip * tanh(PLANE_GRIP * support * velocity.x), support)
