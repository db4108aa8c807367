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
from simulator.kernels.memory import Pack
from simulator.kernels.neighbours import DRIFT
from simulator.kernels.springs import inverse_length
from simulator.kernels.values import Value, Vec, any_lane, clamp, greatest, inline


def _excess(span: Vec, shortest: Value, longest: Value) -> Value:
    """The share of a spring's length that is past its limits; negative if it is too short."""
    inverse = inverse_length(span)
    return 1.0 - clamp(1.0, shortest * inverse, longest * inverse)


@inline
def limit_strain(pack: Pack) -> None:
    """Correct all springs at once, from the same positions, and see how far points have drifted."""
    for group in range(pack.groups.count):
        shortest = pack.groups[group].natural_length * (1 - STRAIN_LIMIT)
        longest = pack.groups[group].natural_length * (1 + STRAIN_LIMIT)
        for index in ti.ndrange(pack.share(pack.groups[group].last, pack.groups[group].first)):
            spring = pack.springs[index]
            start, end = pack.points[spring.start], pack.points[spring.end]
            span = end.position - start.position
            square = span.dot(span)
            strained = (square < shortest * shortest) | (square > longest * longest)
            strained = strained & (spring.stiffness > 0.0)
            if any_lane(strained):
                correction = span * ti.select(strained, _excess(span, shortest, longest), 0.0)
                start.pull += correction
                end.pull -= correction
        pack.sync()

    drift = pack.filled(0.0)
    for index in ti.ndrange(pack.share(pack.points.count)):
        point = pack.points[index]
        correction = point.pull * (STRAIN_CORRECTION * point.mobile)
        away = point.position + correction - point.surveyed_at
        drift = greatest(away.x * away.x, away.y * away.y, drift)
        move(point, correction)
        point.moved += correction
        point.pull = 0.0
    if any_lane(drift * pack.status.active > DRIFT * DRIFT):
        pack.status.stale = 1
    pack.sync()


@inline
def limit_rigid_strain(pack: Pack) -> None:
    """Correct the sides of rigid voxels one after another; work for the leader alone."""
    for index in range(pack.rigid_voxels.count):
        voxel = pack.rigid_voxels[index]
        gain = RIGID_STRAIN_CORRECTION * voxel.rigid
        corners = pack.corners(voxel)
        for side in ti.static(range(4)):
            start, end = corners[side], corners[(side + 1) % 4]
            span = end.position - start.position
            excess = _excess(span, 1 - RIGID_STRAIN_LIMIT, 1 + RIGID_STRAIN_LIMIT)
            correction = span * (gain * excess)
            start.position += correction
            end.position -= correction
            start.moved += correction
            end.moved -= correction
