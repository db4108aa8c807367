"""Tests on boxes, voxels and line segments, and the cells of the ground."""

from __future__ import annotations

from collections.abc import Callable

import taichi as ti

from simulator.constants import PARALLEL_CROSS_PRODUCT
from simulator.kernels.memory import Pack, Row
from simulator.kernels.values import Value, Vec, clamp, greatest, least, let

FAR = 1e9


def boxes_meet(low: Vec, high: Vec, other_low: Vec, other_high: Vec) -> Value:
    """Whether two axis-aligned boxes overlap or touch."""
    across = (low.x <= other_high.x) & (other_low.x <= high.x)
    return let(across & (low.y <= other_high.y) & (other_low.y <= high.y))


def widened(low: Vec, high: Vec, point: Vec, wanted: Value) -> tuple[Vec, Vec]:
    """A box that has taken in a point, in the lanes in which that is `wanted`."""

    def bound(extreme: Callable[..., Value], old: Vec) -> Vec:
        x, y = extreme(point.x, old.x), extreme(point.y, old.y)
        return Vec(ti.select(wanted, x, old.x), ti.select(wanted, y, old.y))

    return bound(least, low), bound(greatest, high)


def lies_in(point: Vec, outline: list[Vec]) -> Value:
    """Whether a point is in a voxel or on its boundary, taking the voxel as two triangles."""
    top_left, top_right, bottom_right, bottom_left = (corner - point for corner in outline)
    diagonal = bottom_right.cross(top_left)
    upper = top_left.cross(top_right), top_right.cross(bottom_right), diagonal
    lower = bottom_left.cross(bottom_right), top_left.cross(bottom_left), diagonal
    return let(_same_sign(*upper) | _same_sign(*lower))


def _same_sign(*values: Value) -> Value:
    return (least(*values) >= 0.0) | (greatest(*values) <= 0.0)


def meeting(start: Vec, span: Vec, other_start: Vec, other_span: Vec) -> tuple[Value, Value]:
    """Whether two segments cross, ends included, and at what share of the first one's span."""
    turn = span.cross(other_span)
    gap = other_start - start
    share, other_share = let(gap.cross(other_span) / turn), let(gap.cross(span) / turn)
    within = (least(share, other_share) >= 0.0) & (greatest(share, other_share) <= 1.0)
    return let(within & (ti.abs(turn) >= PARALLEL_CROSS_PRODUCT)), share


def whole_cells(low: Vec, high: Vec) -> tuple[Vec, Vec]:
    """The box of all the cells that meet a box."""
    first = Vec(ti.ceil(low.x), ti.ceil(low.y))
    return first.plus(-1.0), Vec(ti.floor(high.x), ti.floor(high.y)).plus(1.0)


def ground_cells(pack: Pack, lane: Value, low: Vec, high: Vec) -> list[tuple[Value, ...]]:
    """The ranges of columns and of rows of the ground's cells that meet a box in one lane."""
    first, end = (bound + pack.status.lane(lane).origin for bound in whole_cells(low, high))
    return [
        tuple(let(ti.cast(clamp(bound, 0.0, ti.cast(size, ti.f32)), ti.i32)) for bound in bounds)
        for bounds, size in zip(
            ((first.x, end.x), (first.y, end.y)), pack.launch.ground.shape, strict=True
        )
    ]


def may_meet_ground(voxel: Row, low: Vec, high: Vec) -> Value:
    """Whether a box is not strictly inside a voxel's clear box."""
    clear_low, clear_high = voxel.clear_low, voxel.clear_high
    across = (low.x <= clear_low.x) | (high.x >= clear_high.x)
    return let(across | (low.y <= clear_low.y) | (high.y >= clear_high.y))
