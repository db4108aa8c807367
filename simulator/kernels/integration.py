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
from simulator.kernels.values import (
    Handle,
    Value,
    Vec,
    any_lane,
    greatest,
    inline,
    least,
    let,
    tanh,
)


@inline
def integrate(pack: Pack, island: Row) -> Value:
    """Advance an island by one substep, and return a bound on how far its points have moved.

    That much is taken from its leeway. Contact forces hold throughout.
    """
    pull_at_stages_1_and_2(pack, island)
    for member in ti.ndrange(pack.share(island.last_member, island.first_member)):
        point = pack.points[pack.members[member].row]
        if _meets_plane(pack, point, False):
            _stages_1_and_2(pack, point, on_plane=True)
        else:
            _stages_1_and_2(pack, point, on_plane=False)
    pack.sync()

    pull_at_stages_3_and_4(pack, island)
    motion = _Motion(pack)
    for member in ti.ndrange(pack.share(island.first_anchor, island.first_member)):
        index = pack.members[member].row
        point, details = pack.points[index], pack.point_details[index]
        if _meets_plane(pack, point, True):
            motion.add(*_stages_3_and_4(pack, point, details, on_plane=True))
        else:
            motion.add(*_stages_3_and_4(pack, point, details, on_plane=False))
    travel = pack.most(ti.sqrt(motion.square))
    # The strain limit moves each point again, if only by 0, and that pays out what is still owed.
    island.leeway = ti.select(motion.owing > 0.0, 0.0, island.leeway - travel)
    pack.sync()
    return travel


@inline
def clear_anchors(pack: Pack, island: Row) -> None:
    """Forget the forces on the points that they do not move."""
    for member in ti.ndrange(pack.share(island.last_member, island.first_anchor)):
        anchor = pack.points[pack.members[member].row]
        anchor.pull = anchor.next_pull = anchor.contact = 0.0
    pack.sync()


@inline
def _meets_plane(pack: Pack, point: Row, late: Value) -> Value:
    """Whether a point is below the plane in any lane, at stage 1 or 2 or else at a `late` one."""
    meets = point.near_plane != 0
    if meets:
        rise = least(point.velocity.y * (SUBSTEP / 2), 0.0)
        if late:
            rise = least(point.velocity_2.y * (SUBSTEP / 2), point.velocity_3.y * SUBSTEP)
        meets = any_lane((_height(pack, point) + rise < 0.0) & (pack.status.active > 0.0))
    return meets


def _height(pack: Pack, point: Row) -> Value:
    return let(point.position.y + pack.status.origin.y)


def _stages_1_and_2(pack: Pack, point: Row, *, on_plane: bool) -> None:
    forces = _Forces(pack, point, on_plane)
    velocity = point.velocity
    acceleration_1 = forces.total(point.pull, velocity, 0.0)
    velocity_2 = velocity + acceleration_1 * (SUBSTEP / 2)
    acceleration_2 = forces.total(point.next_pull, velocity_2, velocity.y * (SUBSTEP / 2))
    point.velocity_2 = velocity_2
    point.velocity_3 = velocity + acceleration_2 * (SUBSTEP / 2)
    point.pull = point.next_pull = 0.0


def _stages_3_and_4(pack: Pack, point: Row, details: Row, *, on_plane: bool) -> tuple[Vec, Value]:
    """Finish a point's substep. Return how it has moved, and whether it is still owed a move."""
    forces, mobile = _Forces(pack, point, on_plane), let(details.mobile)
    velocity, velocity_2, velocity_3 = point.velocity, point.velocity_2, point.velocity_3
    acceleration_3 = forces.total(point.pull, velocity_3, velocity_2.y * (SUBSTEP / 2))
    velocity_4 = velocity + acceleration_3 * SUBSTEP
    acceleration_4 = forces.total(point.next_pull, velocity_4, velocity_3.y * SUBSTEP)

    # The accelerations of stages 1 and 2 are still there in the velocities that they gave.
    early_gain = ((velocity_2 - velocity) + (velocity_3 - velocity) * 2.0) * (1 / 3)
    late_gain = (acceleration_3 * 2.0 + acceleration_4) * (SUBSTEP / 6)
    travel = velocity + (velocity_2 + velocity_3) * 2.0 + velocity_4
    moved = travel * (mobile * (SUBSTEP / 6))
    owing = move(point, details, moved)
    point.velocity = velocity + (early_gain + late_gain) * mobile
    point.moved = moved
    point.pull = point.next_pull = point.contact = 0.0
    return moved, owing


def move(point: Row, details: Row, distance: Vec) -> Value:
    """Add to a position by Kahan's summation, which doubles the time that EvoGym is followed.

    Return whether a further move by 0 would change it, as may happen where a coordinate is near 0.
    """
    before, owed = point.position, distance + details.position_error
    after = before + owed
    error = owed - (after - before)
    point.position, details.position_error = after, error
    again = after + error
    return let((again.x != after.x) | (again.y != after.y))


class _Motion(Handle):
    """The square of the longest of some points' moves, and 1 if any point is still owed one."""

    def __init__(self, pack: Pack) -> None:
        self.square, self.owing = let(pack.filled(0.0)), let(pack.filled(0.0))

    def add(self, moved: Vec, owing: Value) -> None:
        self.square._assign(greatest(moved.dot(moved), self.square))
        self.owing._assign(ti.select(owing, 1.0, self.owing))


class _Forces:
    """The forces on a point. The plane's are compiled in only if it is `on_plane`."""

    def __init__(self, pack: Pack, point: Row, on_plane: bool) -> None:
        self._pack, self._contact = pack, point.contact
        self._height = _height(pack, point) if on_plane else None

    def total(self, pull: Vec, velocity: Vec, rise: Value) -> Vec:
        """Their sum at a stage at which the point has risen by `rise`."""
        total = pull + self._contact - velocity * DRAG
        total = Vec(total.x, total.y - self._pack.gravity)
        if self._height is None:
            return total
        support = greatest(-PLANE_STIFFNESS * (self._height + rise), 0.0)
        grip = self._pack.friction * -PLANE_FRICTION * support
        return total + Vec(grip * tanh(PLANE_GRIP * support * velocity.x), support)
