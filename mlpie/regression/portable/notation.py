"""How a column writes its values. A cell's value depends on the cell and its notation alone."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.regression.portable.cells import (
    MISSING,
    MISSING_NUMBER,
    NO,
    YES,
    Cell,
    level_key,
    tidy,
)
from mlpie.regression.portable.dates import FIRST_YEAR, parse_date, parse_duration
from mlpie.regression.portable.numbers import CURRENCY, parse_number

# For each option, the end of a sentence about a cell that needs it.
QUESTIONS = {
    "decimal": "could have a decimal mark or a thousands separator. "
    "Say whether the decimal mark is a point or a comma",
    "date_order": "could have the day or the month first. Say which date order the file has",
    "percent": "may be a percentage or a fraction, as only some numbers have a % sign. "
    "Say what a number without the sign means",
    "clock": "could be hours and minutes, or minutes and seconds. Say which it is",
}
UNKNOWN_LEVEL = "is a category that the fit never saw"


class Fault(NamedTuple):
    """Why a cell has no value: the end of a sentence, and any option that would settle it."""

    reason: str
    option: str = ""


def _question(option: str) -> Fault:
    return Fault(QUESTIONS[option], option)


@dataclass(frozen=True)
class ColumnNotation:
    """The conventions of a column of numbers, dates or durations. An empty one is not known."""

    kind: str = "number"
    affix: str = ""  # What stands beside its numbers, such as "kg" or "%".
    unit: str = ""  # Its stated unit, which may stand there too.
    decimal: str = "."
    doubtful: str = ""  # The marks that leave a number such as 1,234 open.
    percent: str = ""  # Without its sign, 20% is 20 ("points") or 0.2 ("fraction").
    date_order: str = ""
    first_year: int = FIRST_YEAR
    clock: str = "h:m"  # Durations count in hours, or with "m:s" in minutes.
    fractions_below: float = 0.0  # A sheet keeps 20% as 0.2, so a number this small is no question.

    @property
    def takes_plain_numbers(self) -> bool:
        """Whether any number with nothing beside it is its own value."""
        return self.kind == "number" and self.read(1e300) == 1e300

    def read(self, cell: Cell) -> float | Fault:
        """The cell's value, which is NaN if the cell is a mark for "missing"."""
        text = tidy(cell)
        if text.lower() in MISSING_NUMBER:
            return math.nan
        if self.kind == "number":
            value = self._number(cell)
        else:
            value = self._date(text) if self.kind == "date" else self._duration(text)
        if value is None or (isinstance(value, float) and math.isinf(value)):
            return Fault(f"is not a {self.kind}")
        return value

    def _number(self, cell: Cell) -> float | Fault | None:
        value, affix = cell, ""
        if isinstance(value, str):
            if (written := parse_number(value)) is None:
                return None
            readings, affix = written
            if len(set(readings.values())) > 1 and any(mark in value for mark in self.doubtful):
                return _question("decimal")
            value = readings.get(self.decimal, next(iter(readings.values())))
        if value and (affix == "%") != (self.affix == "%") and affix in ("", "%"):
            if not self.percent:
                return value if abs(value) < self.fractions_below else _question("percent")
            if self.percent == "points":
                return float(f"{value * (100 if affix else 0.01):.15g}")
        elif value and affix not in ("", self.affix, self.unit):
            expected = self.affix or self.unit
            if expected or not re.fullmatch(CURRENCY, affix):
                return Fault(f"is not in “{expected}”") if expected else None
        return value

    def _date(self, text: str) -> float | Fault | None:
        read = partial(parse_date, text, first_year=self.first_year)
        if not self.date_order:
            possible = {read("dmy"), read("mdy")} - {None}
            return _question("date_order") if len(possible) > 1 else next(iter(possible), None)
        other, first = ("mdy", "day") if self.date_order == "dmy" else ("dmy", "month")
        if (day := read(self.date_order)) is None and read(other) is not None:
            return Fault(f"is not a date with the {first} first")
        return day

    def _duration(self, text: str) -> float | Fault | None:
        seconds = 0.0 if text == "0" else parse_duration(text, self.clock)
        if not self.clock and seconds != parse_duration(text, "m:s") and seconds:
            return _question("clock")
        return None if seconds is None else seconds / (60 if self.clock == "m:s" else 3600)


@dataclass(frozen=True)
class Levels:
    """The notation of a category, whose value is a cell's place in ``levels``."""

    levels: tuple[str, ...]
    match_case: bool = False
    yes_no: bool = False  # Whether "yes", "Y", "TRUE" and 1 are all one level.

    @cached_property
    def places(self) -> dict[str, int]:
        """By the key of each spelling. See ``level_key``."""
        places = {level_key(level, self.match_case): i for i, level in enumerate(self.levels)}
        for words in (YES | {"1"}, NO | {"0"}) if self.yes_no else ():
            places |= dict.fromkeys(words, max(places.get(word, -1) for word in words))
        return {key: place for key, place in places.items() if place >= 0}

    def read(self, cell: Cell) -> float | Fault:
        text = tidy(cell)
        if text.lower() in MISSING and text not in self.levels:
            return math.nan
        keys = [level_key(text, self.match_case)]
        if re.fullmatch(r"-?\d+[.,]0{1,2}", text):  # A code, saved as a fraction.
            keys.append(re.split("[.,]", text)[0])
        known = [self.places[key] for key in keys if key in self.places]
        return float(known[0]) if known else Fault(UNKNOWN_LEVEL)


class Faulty(NamedTuple):
    """The cells of a column that share a fault."""

    fault: Fault
    cells: list[Cell]  # Each different one, in the order of their first rows.
    rows: NDArray[np.intp]


class Readout(NamedTuple):
    """A column's values, with NaN for each cell that is missing or faulty."""

    values: NDArray[np.float64]
    faults: list[Faulty]


def read_distinct(
    notation: ColumnNotation | Levels, distinct: Sequence[Cell], codes: NDArray[np.intp]
) -> Readout:
    """Read the column whose cells are ``distinct`` at the places ``codes``."""
    values = np.full(len(distinct), np.nan)
    faulty: dict[Fault, list[int]] = {}
    for place, value in enumerate(map(notation.read, distinct)):
        if isinstance(value, Fault):
            faulty.setdefault(value, []).append(place)
        else:
            values[place] = value
    faults = [
        Faulty(fault, [distinct[i] for i in places], np.flatnonzero(np.isin(codes, places)))
        for fault, places in faulty.items()
    ]
    return Readout(values[codes], faults)
