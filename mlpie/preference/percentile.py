"""Pick the models that the blind survey compares."""

from collections.abc import Sequence
from typing import Protocol, TypeVar


class Rated(Protocol):
    @property
    def quality(self) -> float: ...

    @property
    def readability(self) -> float: ...


Member = TypeVar("Member", bound=Rated)


def at_percentile(front: Sequence[Member], tau: float) -> Member:
    """The model at percentile τ of readability: 0 is the most accurate, 100 the most readable."""
    if not 0 <= tau <= 100:
        raise ValueError(f"A percentile is from 0 to 100, not {tau}.")
    ranked = sorted(front, key=lambda member: (member.readability, -member.quality))
    return ranked[int(tau / 100 * (len(ranked) - 1) + 0.5)]


def closest_in_quality(front: Sequence[Member], quality: float) -> Member:
    """The model whose quality is nearest; of two as near, the more readable."""
    return min(front, key=lambda member: (abs(member.quality - quality), -member.readability))
