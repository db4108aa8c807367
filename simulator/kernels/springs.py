"""Spring forces at the four Runge-Kutta stages.

Stage 2 is reached with the velocity at the start, and stages 3 and 4 with the velocities that
stages 1 and 2 yield. So the four stages need only two passes over the springs.
"""

from __future__ import annotations

import taichi as ti

from simulator.constants import RELAXATION, SUBSTEP
from simulator.kernels.memory import Pack, Row
from simulator.kernels.values import Handle, Value, Vec, inline, let

# Added to squared lengths: the ends of a spring that a lane lacks may lie at one place.
TINY = 1e-12


class Spring(Handle):
    """A spring at the start of a substep, whose rest length then holds for all four stages."""

    def __init__(self, pack: Pack, row: Row, span: Vec, inverse: Value) -> None:
        self.start, self.end = pack.points[row.start], pack.points[row.end]
        self.span, stiffness, inverse = span, let(row.stiffness), let(inverse)
        self._inverse_square = let(inverse * inverse)
        # With the rest length r = L + α (goal - L), the tension is k (L - r). Divided by L:
        self._tension = let(RELAXATION * stiffness * (1.0 - row.goal * inverse))
        self._rest_stiffness = let(stiffness - self._tension)  # k r / L

    def force(self) -> Vec:
        """The force on the start."""
        return self.span * self._tension

    def force_after(self, stretch: Vec) -> Vec:
        """The force on the start, once the span has changed by `stretch`.

        The length changes by about a hundredth at most, which a difference of lengths would blur
        in single precision. A series in the change of its square keeps it, and needs no root.
        """
        span = self.span + stretch
        growth = let((self.span + span).dot(stretch) * self._inverse_square)
        # 1 - L / (length now) is growth times this:
        series = (0.5 - 0.375 * growth) + 0.3125 * (growth * growth)
        return span * (self._tension + (self._rest_stiffness * growth) * series)

    def pull_ends(self, force: Vec, next_force: Vec) -> None:
        """Add two stages' forces to both ends. Reading all before writing any is faster."""
        self.start.pull, self.start.next_pull, self.end.pull, self.end.next_pull = (
            self.start.pull + force,
            self.start.next_pull + next_force,
            self.end.pull - force,
            self.end.next_pull - next_force,
        )


def span_of(pack: Pack, row: Row) -> Vec:
    return pack.points[row.end].position - pack.points[row.start].position


def inverse_length(span: Vec) -> Value:
    return let(1.0 / ti.sqrt(span.dot(span) + TINY))


@inline
def pull_at_stages_1_and_2(pack: Pack, island: Row) -> None:
    for group in range(island.first_group, island.last_group):
        first, last = pack.share(pack.groups[group].last, pack.groups[group].first)
        next_span = span_of(pack, pack.springs[first])
        next_inverse = inverse_length(next_span)
        for index in range(first, last):
            row = pack.springs[index]
            span, inverse = Vec(next_span.x, next_span.y), next_inverse
            # A root and a division take long, so they are begun one spring ahead.
            next_span = span_of(pack, pack.springs[index + 1])
            next_inverse = inverse_length(next_span)
            spring = Spring(pack, row, span, inverse)
            stretch = (spring.end.velocity - spring.start.velocity) * (SUBSTEP / 2)
            spring.pull_ends(spring.force(), spring.force_after(stretch))
            row.inverse_length = inverse
        pack.sync()


@inline
def pull_at_stages_3_and_4(pack: Pack, island: Row) -> None:
    for group in range(island.first_group, island.last_group):
        for index in ti.ndrange(pack.share(pack.groups[group].last, pack.groups[group].first)):
            row = pack.springs[index]
            spring = Spring(pack, row, span_of(pack, row), row.inverse_length)
            stretch_3 = (spring.end.velocity_2 - spring.start.velocity_2) * (SUBSTEP / 2)
            stretch_4 = (spring.end.velocity_3 - spring.start.velocity_3) * SUBSTEP
            spring.pull_ends(spring.force_after(stretch_3), spring.force_after(stretch_4))
        pack.sync()
