"""Strain limits: springs that are too long or too short move their ends, not their velocities.

They also find an island's leeway. While that lasts they would change nothing, so they are left out.
"""

from __future__ import annotations

import taichi as ti

from simulator.constants import (
    RIGID_STRAIN_CORRECTION,
    RIGID_STRAIN_LIMIT,
    STRAIN_CORRECTION,
    STRAIN_LIMIT,
)
from simulator.kernels.geometry import FAR
from simulator.kernels.integration import move
from simulator.kernels.memory import Pack, Row
from simulator.kernels.neighbours import DRIFT
from simulator.kernels.springs import TINY, inverse_length
from simulator.kernels.values import Value, Vec, any_lane, clamp, greatest, inline, least

ROUNDING = 1e-3  # more than the error in a spring's length or its square, anywhere in a world


def _excess(span: Vec, shortest: Value, longest: Value) -> Value:
    """The share of a spring's length that is past its limits; negative if it is too short."""
    inverse = inverse_length(span)
    return 1.0 - clamp(1.0, shortest * inverse, longest * inverse)


def is_due(pack: Pack, island: Row) -> Value:
    """Whether an island has used up its leeway in a running lane. A team's never has any."""
    return any_lane(ti.select(island.leeway > 0.0, 0.0, pack.status.active) > 0.0)


@inline
def limit_strain(pack: Pack, island: Row, travel: Value) -> None:
    """Correct all springs at once, from the same positions, and see how far points have drifted.

    No point has moved by more than `travel` since the springs' inverse lengths were stored.
    """
    change, spare = 2.0 * travel + ROUNDING, pack.filled(FAR)
    for group in range(island.first_group, island.last_group):
        shortest = pack.groups[group].natural_length * (1 - STRAIN_LIMIT)
        longest = pack.groups[group].natural_length * (1 + STRAIN_LIMIT)
        least_safe, most_safe = 1.0 / greatest(longest - change, TINY), 1.0 / (shortest + change)
        lowest, highest = most_safe, least_safe
        for index in ti.ndrange(pack.share(pack.groups[group].last, pack.groups[group].first)):
            spring = pack.springs[index]
            inverse, present = spring.inverse_length, spring.stiffness > 0.0
            lowest, highest = least(inverse, lowest), greatest(inverse, highest)
            if any_lane(present & ((inverse < least_safe) | (inverse > most_safe))):
                start, end = pack.points[spring.start], pack.points[spring.end]
                span = end.position - start.position
                square = span.dot(span)
                strained = present & ((square < shortest * shortest) | (square > longest * longest))
                correction = span * ti.select(strained, _excess(span, shortest, longest), 0.0)
                start.pull, end.pull = start.pull + correction, end.pull - correction
        spare = least(spare, longest - 1.0 / lowest, 1.0 / highest - shortest)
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
    if any_lane(drift * pack.status.active > DRIFT * DRIFT):
        pack.status.stale = 1
    island.leeway = least(0.5 * (spare - change), DRIFT - ti.sqrt(drift))
    pack.sync()


@inline
def limit_rigid_strain(pack: Pack, island: Row) -> None:
    """Correct the sides of rigid voxels one after another; work for the leader alone."""
    shortest, longest = 1 - RIGID_STRAIN_LIMIT, 1 + RIGID_STRAIN_LIMIT
    spare = pack.filled(FAR)
    for index in range(island.first_side, island.last_side):
        side = pack.rigid_sides[index]
        start, end = pack.points[side.start], pack.points[side.end]
        span = end.position - start.position
        square = span.dot(span)
        gap, rigid = least(square - shortest**2, longest**2 - square), side.rigid > 0.0
        spare = ti.select(rigid, least(gap, spare), spare)
        if any_lane(rigid & (gap < ROUNDING)):
            gain = RIGID_STRAIN_CORRECTION * side.rigid
            correction = span * (gain * _excess(span, shortest, longest))
            start.position, end.position, start.moved, end.moved = (
                start.position + correction,
                end.position - correction,
                start.moved + correction,
                end.moved - correction,
            )
    # Both ends may move, and the square changes at most 2 * longest times as fast as the length.
    island.leeway = least((spare - 2 * ROUNDING) / (4 * longest), island.leeway)
