"""Read a whole column as numbers, dates or categories, and find out which it is."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.tables import dates, limits, numbers
from mlpie.regression.tables.cells import (
    MISSING,
    MISSING_NUMBER,
    NO,
    YES,
    Cell,
    counted,
    level_key,
    listed,
    quoted,
    tidy,
)
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.levels import natural_order

_SAMPLE = 500
_STRAY_SHARE = 0.1  # A column with more unreadable cells than this is not simply numbers.
_FEW_LEVELS = 12

Read = tuple[Column, Array]


def sample_of(cells: Sequence[Cell]) -> list[Cell]:
    """Cells from all over the column that are not missing."""
    step = (len(cells) // _SAMPLE) | 1  # Odd, so that alternating rows are both seen.
    sample = [cell for cell in cells[::step] if tidy(cell).lower() not in MISSING_NUMBER]
    if step == 1 or len(sample) >= _SAMPLE // 10:
        return sample
    present = (cell for cell in dict.fromkeys(cells) if tidy(cell).lower() not in MISSING_NUMBER)
    return list(islice(present, _SAMPLE))


@dataclass(frozen=True)
class ColumnReader:
    """Reads the columns of one file. What a column itself shows comes before these settings."""

    lines: NDArray[np.int64]
    decimal: str | None = None
    date_order: str | None = None
    doubtful_marks: str = ","  # Without ``decimal``, 1,234 is a question and 1.234 may be.

    def read(self, name: str, cells: Sequence[Cell]) -> Read:
        sample = sample_of(cells)
        if sum(map(numbers.is_number, sample)) > len(sample) / 2:
            column, values = self.numbers(name, cells)
            # Such as 2, 3, 4 and "5 or more", or 1st, 2nd and 3rd.
            labels = len(set(sample)) <= min(_FEW_LEVELS, len(sample) / 2)
            if not column.not_numeric or not (labels or np.isnan(values).all()):
                return column, values
        few = sample[:: len(sample) // 30 + 1]
        if sum(map(dates.is_date, few)) > len(few) / 2:
            return self.dates(name, cells)
        return self.categories(name, cells)

    def numbers(self, name: str, cells: Sequence[Cell]) -> Read:
        sample = sample_of(cells)
        unit = numbers.shared_unit(sample)
        column = Column(name, "number", affix=unit, meaning=unit and f"in {unit}")
        mark = numbers.shown_mark(sample) or self.decimal
        if not mark and (place := numbers.two_way_number(cells, self.doubtful_marks)) is not None:
            mark = numbers.shown_mark(set(cells)) or numbers.mark_by_zeros(sample)
            if not mark:
                question = (
                    f"{self._at(name, cells, place)} could have a decimal mark or a thousands "
                    "separator. Say whether the decimal mark is a point or a comma."
                )
                column = replace(column, question=question, option="decimal")
        notes = []
        grouping = "." if mark == "," else ","
        grouped = [cell for cell in sample if isinstance(cell, str) and grouping in cell]
        if mark and (place := numbers.two_way_number(grouped, grouping)) is not None:
            value = numbers.to_numbers([grouped[place]], mark, unit)[0]
            notes.append(f"In “{name}”, {quoted(grouped[place])} was read as {tidy(value)}.")
        if unit == "%":
            notes.append(f"“{name}” has percentages, read as fractions: 50% is 0.5.")
            column = replace(column, meaning="as a fraction: 50% is 0.5")
        elif unit:
            notes.append(f"“{name}” was read as numbers in {quoted(unit)}.")
        column = replace(column, decimal=mark or ".", notes=tuple(notes))
        values = numbers.to_numbers(cells, column.decimal, unit)
        return self._with_strays(column, cells, values), values

    def dates(self, name: str, cells: Sequence[Cell]) -> Read:
        read = dates.to_dates(cells, "dmy")
        column = Column(name, "date")
        if dates.order_of(read.formats) or np.isnan(read.days).any():
            other = dates.to_dates(cells, "mdy")
            lead = np.isnan(other.days).sum() - np.isnan(read.days).sum()
            differing = np.flatnonzero(np.abs(read.days - other.days) > 0)
            if lead < 0 or (lead == 0 and self.date_order == "mdy"):
                read = other
            elif lead == 0 and differing.size and not self.date_order:
                question = (
                    f"{self._at(name, cells, int(differing[0]))} could have the day or the month "
                    "first. Say which date order the file has, or leave that column out."
                )
                column = replace(column, question=question, option="date_order")
        if read.formats and not column.question:
            place = int(np.argmin(np.isnan(read.days)))
            day = np.datetime64(int(read.days[place] // 1), "D")
            note = f"In “{name}”, {quoted(cells[place])} was read as {day}."
            column = replace(column, notes=(note,))
        column = replace(column, date_formats=read.formats)
        return self._with_strays(column, cells, read.days), read.days

    def categories(
        self, name: str, cells: Sequence[Cell], known: Sequence[str] | None = None
    ) -> Read:
        """With the levels ``known`` from a fit, each spelling is kept, however many there are."""
        texts = {cell: tidy(cell) for cell in dict.fromkeys(cells)}
        spellings = set(texts.values())
        literal = _markers_meant_literally(spellings) if known is None else set(known)
        present = {text for text in spellings if text.lower() not in MISSING or text in literal}
        match_case = known is not None or _case_matters(present)
        keys = sorted({level_key(text, match_case) for text in present}, key=_alphabetical)
        codes = {key: float(code) for code, key in enumerate(keys)}
        code_of = {
            cell: codes[level_key(text, match_case)] if text in present else np.nan
            for cell, text in texts.items()
        }
        values = np.fromiter(map(code_of.__getitem__, cells), np.float64, len(cells))
        if not present:
            return Column(name, "empty", not_numeric="it is empty"), values
        filled = np.flatnonzero(~np.isnan(values))
        place = next(
            (i for i in map(int, filled) if not numbers.is_number(cells[i])), int(filled[0])
        )
        column = Column(
            name,
            "text",
            not_numeric=f"line {self.lines[place]} has {quoted(cells[place])}",
            notes=_marker_notes(name, spellings - present),
        )
        many = len(keys) > limits.MAX_CATEGORIES or max(map(len, keys)) > limits.MAX_NAME_LENGTH
        if many and known is None:
            return column, values
        labels: dict[str, str] = {}
        for cell, _ in Counter(cells).most_common():  # A level is named by its usual spelling.
            labels.setdefault(level_key(texts[cell], match_case), texts[cell])
        levels = tuple(labels[key] for key in keys)
        notes = column.notes
        if merged := sorted(present - set(levels)):
            notes += (f"In “{name}”, letter case is ignored, as in {quoted(merged[0])}.",)
        if known is None:
            notes += _look_alike_notes(name, levels, match_case)
        order = natural_order(levels)
        column = replace(column, levels=levels, order=order, match_case=match_case, notes=notes)
        return replace(column, kind="yes/no" if _is_yes_no(present) else "category"), values

    def _at(self, name: str, cells: Sequence[Cell], place: int) -> str:
        return f"In “{name}”, {quoted(cells[place])} on line {self.lines[place]}"

    def _with_strays(self, column: Column, cells: Sequence[Cell], values: Array) -> Column:
        """Account for each cell without a value: it is a mark for "missing", or it is reported."""
        gaps = np.flatnonzero(np.isnan(values)).tolist()
        texts = {cell: tidy(cell) for cell in {cells[place] for place in gaps}}
        markers = {text for text in texts.values() if text.lower() in MISSING_NUMBER}
        strays = [place for place in gaps if texts[cells[place]] not in markers]
        notes = column.notes + _marker_notes(column.name, markers)
        not_numeric = "it holds dates" * (column.kind == "date")
        if strays:
            example = f"line {self.lines[strays[0]]} has {quoted(cells[strays[0]])}"
            notes += (
                f"“{column.name}” has {counted(len(strays), 'cell')} that could not be read as a "
                f"{column.kind}, taken as missing: {example}.",
            )
            if len(strays) > max(1, _STRAY_SHARE * (len(cells) - len(gaps) + len(strays))):
                not_numeric = not_numeric or example
        return replace(column, notes=notes, not_numeric=not_numeric)


def _alphabetical(key: str) -> tuple[str, str]:
    return key.lower(), key


def _marker_notes(name: str, markers: set[str]) -> tuple[str, ...]:
    written = [quoted(marker) for marker in sorted(markers) if marker]
    return (f"In “{name}”, missing values are written as {listed(written)}.",) * bool(written)


def _look_alike_notes(name: str, levels: Sequence[str], match_case: bool) -> tuple[str, ...]:
    """Point out "diesel" beside "diesel.", which may be a slip."""
    seen: dict[str, str] = {}
    for level in levels:
        plain = re.sub(r"[ .,;:_'’]", "", unicodedata.normalize("NFKC", level))
        if (other := seen.setdefault(level_key(plain, match_case), level)) != level:
            return (f"In “{name}”, {quoted(other)} and {quoted(level)} are separate categories.",)
    return ()


def _is_yes_no(spellings: set[str]) -> bool:
    words = {text.lower() for text in spellings}
    return words <= YES | NO and bool(words & YES) and bool(words & NO)


def _case_matters(spellings: set[str]) -> bool:
    """Short codes such as the genotypes AA, Aa and aa differ by case alone."""
    return any(
        len(text) == 2 and text.istitle() and {text.upper(), text.lower()} & spellings
        for text in spellings
    ) and not _is_yes_no(spellings)


def _markers_meant_literally(spellings: set[str]) -> set[str]:
    """Beside + the sign - is a category; so is NA beside EU and APAC, and Na beside anything."""
    others = {text for text in spellings if text.lower() not in MISSING}
    codes = others and all(
        text.isalpha() and text.isupper() and 1 < len(text) < 6 for text in others
    )
    literal = {"Na", "Nan", "Nat"}
    if "+" in others:
        literal.add("-")
    if codes and not _is_yes_no(others):
        literal.add("NA")
    return literal
