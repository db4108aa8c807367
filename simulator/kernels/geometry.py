"""Tests on boxes, voxels and line segments, and the cells of the ground."""

from __future__ import annotations

import taichi as ti

from simulator.constants import PARALLEL_CROSS_PRODUCT
from simulator.kernels.memory import Pack
from simulator.kernels.values import Value, Vec, clamp, greatest, inline, least, let

NO_GROUND = -1e9


def boxes_meet(low: Vec, high: Vec, other_low: Vec, other_high: Vec) -> Value:
    """Whether two axis-aligned boxes overlap or touch."""
    across = (low.x <= other_high.x) & (other_low.x <= high.x)
    return let(across & (low.y <= other_high.y) & (other_low.y <= high.y))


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


def ground_cells(pack: Pack, lane: Value, low: Vec, high: Vec) -> list[tuple[Value, Value]]:
    """The ranges of columns and of rows of the ground's cells that meet a box in one lane."""
    origin = pack.status.lane(lane).origin
    ranges = []
    for axis, cells in zip("xy", pack.launch.ground.shape, strict=True):
        size = ti.cast(cells, ti.f32)
        first = ti.ceil(getattr(low, axis)) - 1.0 + getattr(origin, axis)
        end = ti.floor(getattr(high, axis)) + 1.0 + getattr(origin, axis)
        first, end = (let(ti.cast(clamp(bound, 0.0, size), ti.i32)) for bound in (first, end))
        ranges.append((first, end))
    return ranges


@inline
def ground_level(pack: Pack, lane: Value, low: Vec, high: Vec) -> Value:
    """The top of the highest ground voxel that meets a box in one lane, or NO_GROUND."""
    columns, rows = ground_cells(pack, lane, low, high)
    top = 0
    for row in range(rows[0], rows[1]):
        for column in range(columns[0], columns[1]):
            top = ti.select(pack.launch.ground[column, row] != 0, row + 1, top)
    return ti.select(top > 0, top - pack.status.lane(lane).origin.y, NO_GROUND)
