"""Find out the notation of a column of numbers, dates or durations from its cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlpie.regression.portable.cells import Cell, tidy
from mlpie.regression.portable.dates import FIRST_YEAR, parse_date
from mlpie.regression.portable.notation import ColumnNotation, Readout
from mlpie.regression.portable.numbers import CURRENCY, is_number, parse_number, shown_mark
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.options import Options

_FIRST_ROWS = 200
_EARLY_FIRST_YEAR = 1930  # Excel's.


@dataclass(frozen=True)
class Conventions:
    """Those of a whole file. What a column itself shows comes before them."""

    options: Options
    decimal: str | None
    doubtful: str  # Without ``decimal``, 1,234 is a question and 1.234 may be.

    @staticmethod
    def of(grid: Grid, options: Options) -> "Conventions":
        marks = shown_marks(grid.blocks[0].take(slice(_FIRST_ROWS)).columns)
        doubtful = ",." if grid.source.separator == ";" or "," in marks else ","
        decimal = options.decimal or (marks.pop() if len(marks) == 1 else None)
        return Conventions(options, decimal, doubtful)

    def numbers(self, cells: Cells) -> tuple[ColumnNotation, Readout]:
        affix = "%" if cells.percentages else _shared_affix(cells.sample)
        notation = ColumnNotation(affix=affix, percent=self.options.percent or "")
        if affix == "%" and cells.numbers is not None:
            largest = float(np.nanmax(np.abs(cells.numbers), initial=0))
            if cells.percentages or (largest <= 1 and not notation.percent):
                notation = replace(notation, percent="", fractions_below=max(1.0, 2 * largest))
        if not (mark := usual_mark(cells.sample) or self.decimal):
            unsure = replace(notation, doubtful=self.doubtful)
            readout = cells.read(unsure)
            if all(each.fault.option != "decimal" for each in readout.faults):
                return replace(unsure, doubtful=","), readout
            if not (mark := usual_mark(cells.distinct()[0]) or _mark_by_zeros(cells.sample)):
                return unsure, readout._replace(values=cells.read(notation).values)
        notation = replace(notation, decimal=mark)
        return notation, cells.read(notation)

    def dates(self, cells: Cells) -> tuple[ColumnNotation, Readout]:
        notation = ColumnNotation("date", first_year=_first_year(cells.sample))
        readout = cells.read(notation)
        unsure = any(each.fault.option for each in readout.faults)
        if not unsure and not any(re.match(r"\d\d?[-/.]\d\d?[-/.]", tidy(c)) for c in cells.sample):
            return notation, readout
        readouts = {o: cells.read(replace(notation, date_order=o)) for o in ("dmy", "mdy")}
        gaps = {order: np.isnan(each.values).sum() for order, each in readouts.items()}
        if gaps["dmy"] != gaps["mdy"]:
            order = min(gaps, key=gaps.__getitem__)
        elif self.options.date_order or not unsure:
            dotted = any(re.match(r"\d\d?\.", tidy(cell)) for cell in cells.sample)
            order = self.options.date_order or "dmy" * dotted
        else:
            return notation, readout._replace(values=readouts["dmy"].values)
        return replace(notation, date_order=order), readouts.get(order, readout)

    def durations(self, cells: Cells) -> tuple[ColumnNotation, Readout]:
        """Beside 1:02:03, 59:30 may be minutes and seconds. Beside 1:23.4, it is."""
        texts = [tidy(cell) for cell in cells.sample]
        clock = self.options.clock or "h:m"
        if any(re.fullmatch(r"\d+:\d\d[.,]\d+", text) for text in texts):
            clock = "m:s"
        elif not self.options.clock and any(text.count(":") == 2 for text in texts):
            clock = "" if any(re.fullmatch(r"\d+:\d\d", text) for text in texts) else clock
        notation = ColumnNotation("duration", clock=clock)
        values = cells.read(replace(notation, clock=clock or "h:m")).values
        return notation, cells.read(notation)._replace(values=values)


def shown_marks(columns: Iterable[Cells]) -> set[str]:
    """The decimal marks of those columns that hold numbers."""
    samples = (cells.sample for cells in columns)
    numeric = (sample for sample in samples if sum(map(is_number, sample)) > len(sample) / 2)
    return set(filter(None, map(usual_mark, numeric)))


def usual_mark(cells: Iterable[Cell]) -> str | None:
    """The decimal mark of most cells that can be read in one way only."""
    marks = Counter(filter(None, map(shown_mark, cells)))
    return marks.most_common(1)[0][0] if marks else None


def _shared_affix(sample: Sequence[Cell]) -> str:
    """What may be dropped from beside a column's numbers.

    All but currencies and % must stand on nearly all of them: the k of "5k" beside "900" is no
    unit.
    """
    written = (parse_number(cell) for cell in sample if isinstance(cell, str))
    for affix, count in Counter(each.affix for each in written if each).most_common(2):
        optional = affix == "%" or re.fullmatch(CURRENCY, affix)
        if affix and (optional or count >= 0.9 * sum(map(is_number, sample))):
            return affix
    return ""


def _mark_by_zeros(sample: Sequence[Cell]) -> str | None:
    """With 950 beside 1,230 the comma groups thousands: decimals would be 950,000 or 1,23."""
    texts = [cell for cell in sample if isinstance(cell, str) and parse_number(cell)]
    if any(re.fullmatch(r"[^\d.,]*[1-9]\d{0,2}[^\d.,]*", text) for text in texts):
        for mark, other in (".,", ",."):
            if any(re.search(rf"[{other}]\d\d0(?!\d)", text) for text in texts):
                return mark
    return None


def _first_year(sample: Sequence[Cell]) -> int:
    """The century for years of two digits that keeps the dates together, as from 60 to 75."""

    sample = [cell for cell in sample if not re.search(r"\d{4}", tidy(cell))]

    def days(first_year: int) -> list[float]:
        read = (parse_date(tidy(cell), o, first_year) for cell in sample for o in ("dmy", "mdy"))
        return [day for day in read if day is not None] or [0.0]

    usual, early = days(FIRST_YEAR), days(_EARLY_FIRST_YEAR)
    closer = usual != early and np.ptp(early) <= np.ptp(usual) + 1
    return _EARLY_FIRST_YEAR if closer else FIRST_YEAR
