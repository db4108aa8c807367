"""The unit of a column, as plain data. ``tables/units.py`` reads one from text."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

_BRACKETED = re.compile(r"(.*?\S)[ _]*(?:\(((?:[^()]|\([^()]*\))+)\)|\[([^\[\]]+)\])")


@dataclass(frozen=True)
class Unit:
    """One of this unit is ``scale`` times the product of SI base units in ``dimensions``.

    A pure number has no dimensions. A scale whose zero is a convention (°C, dB, a date) is
    ``affine`` and a dimension of its own, since no factor turns it into another unit.
    """

    symbol: str  # As the user wrote it.
    dimensions: tuple[tuple[str, float], ...] = ()  # Sorted, as (("length", 1), ("time", -2)).
    scale: float = 1.0
    affine: bool = False

    def alike(self, other: Unit) -> bool:
        """Whether a factor converts one to the other, as with g and kg."""
        return self.dimensions == other.dimensions

    def same(self, other: Unit) -> bool:
        """Whether that factor is 1, as with N and kg·m/s²."""
        return self.alike(other) and math.isclose(self.scale, other.scale)

    @staticmethod
    def from_json(data: dict[str, Any] | None) -> Unit | None:
        if data is None:
            return None
        dimensions = tuple((base, power) for base, power in data["dimensions"])
        return Unit(data["symbol"], dimensions, data["scale"], data["affine"])


# It has no symbol, as nobody writes "1987 year".
CALENDAR_YEAR = Unit("", (("calendar year", 1.0),), affine=True)


def split_unit(header: str) -> tuple[str, str]:
    """A header's name, and what it has in final brackets, which may be a unit.

    >>> split_unit("mass (kg)"), split_unit("v[m/s]"), split_unit("age")
    (('mass', 'kg'), ('v', 'm/s'), ('age', ''))
    """
    match = _BRACKETED.fullmatch(header)
    return (match[1], (match[2] or match[3]).strip()) if match else (header, "")
