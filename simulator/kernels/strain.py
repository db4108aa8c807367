"""Strain limits: springs that are too long or too short move their ends, not their velocities."""

from __future__ import annotations

import taichi as ti

from simulator.constants import (
    RIGID_STRAIN_CORRECTION,
    RIGID_STRAIN_LIMIT,
    STRAIN_CORRECTION,
    STRAIN_LIMIT,
)
from simulator.kernels.integration import move
from simulator.kernels.memory import Pack, Row
from simulator.kernels.neighbours import DRIFT
from simulator.kernels.springs import TINY, inverse_length
from simulator.kernels.values import Value, Vec, any_lane, clamp, greatest, inline

ROUNDING = 1e-3  # more than the error in a spring's length or its square, anywhere in a world


def _excess(span: Vec, shortest: Value, longest: Value) -> Value:
    """The share of a spring's length that is past its limits; negative if it is too short."""
    inverse = inverse_length(span)
    return 1.0 - clamp(1.0, shortest * inverse, longest * inverse)


@inline
def limit_strain(pack: Pack, island: Row, travel: Value) -> None:
    """Correct all springs at once, from the same positions, and see how far points have drifted.

    No point has moved by more than `travel` since the springs' inverse lengths were stored.
    """
    change = 2.0 * travel + ROUNDING
    for group in range(island.first_group, island.last_group):
        shortest = pack.groups[group].natural_length * (1 - STRAIN_LIMIT)
        longest = pack.groups[group].natural_length * (1 + STRAIN_LIMIT)
        least_safe, most_safe = 1.0 / greatest(longest - change, TINY), 1.0 / (shortest + change)
        for index in ti.ndrange(pack.share(pack.groups[group].last, pack.groups[group].first)):
            spring = pack.springs[index]
            inverse, present = spring.inverse_length, spring.stiffness > 0.0
            if any_lane(present & ((inverse < least_safe) | (inverse > most_safe))):
                start, end = pack.points[spring.start], pack.points[spring.end]
                span = end.position - start.position
                square = span.dot(span)
                strained = present & ((square < shortest * shortest) | (square > longest * longest))
                correction = span * ti.select(strained, _excess(span, shortest, longest), 0.0)
                start.pull, end.pull = start.pull + correction, end.pull - correction
        pack.sync()

    drift = pack.filled(0.0)
    for member in ti.ndrange(pack.share(island.first_anchor, island.first_member)):
        index = pack.members[member].row
        point, details = pack.points[index], pack.point_details[index]
        correction = point.pull * (STRAIN_CORRECTION * details.mobile)
        away = point.position + correction - details.surveyed_at
        drift = greatest(away.x * away.x, away.y * away.y, drift)
        move(point, details, correction)
        point.moved += correction
        point.pull = 0.0
    for member in ti.ndrange(pack.share(island.last_member, island.first_anchor)):
        anchor = pack.points[pack.members[member].row]
        anchor.pull = anchor.next_pull = anchor.contact = 0.0
    if any_lane(drift * pack.status.active > DRIFT * DRIFT):
        pack.status.stale = 1
    pack.sync()


@inline
def limit_rigid_strain(pack: Pack) -> None:
    """Correct the sides of rigid voxels one after another; work for the leader alone."""
    shortest, longest = 1 - RIGID_STRAIN_LIMIT, 1 + RIGID_STRAIN_LIMIT
    for index in range(pack.rigid_sides.count):
        side = pack.rigid_sides[index]
        start, end = pack.points[side.start], pack.points[side.end]
        span = end.position - start.position
        square = span.dot(span)
        strained = (square < shortest**2 + ROUNDING) | (square > longest**2 - ROUNDING)
        if any_lane(strained & (side.rigid > 0.0)):
            gain = RIGID_STRAIN_CORRECTION * side.rigid
            correction = span * (gain * _excess(span, shortest, longest))
            start.position, end.position, start.moved, end.moved = (
                start.position + correction,
                end.position - correction,
                start.moved + correction,
                end.moved - correction,
            )
