"""Find out whether a column holds numbers, dates, durations or categories, and read it so."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.portable.cells import (
    MISSING,
    MISSING_NUMBER,
    NO,
    UNCALCULATED,
    YES,
    Cell,
    counted,
    level_key,
    listed,
    quoted,
    tidy,
)
from mlpie.regression.portable.dates import is_date, is_duration
from mlpie.regression.portable.notation import Readout
from mlpie.regression.portable.numbers import is_number
from mlpie.regression.tables import limits
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.conventions import Conventions
from mlpie.regression.tables.levels import natural_order

_STRAY_SHARE = 0.1  # A column with more unreadable cells than this is not simply numbers.
_FEW_LEVELS = 12
_FEW_YEARS = 7
_WORDS_LIKE_MONTHS = {"set", "gen", "out", "mag", "ago", "lug", "abr", "dic", "ene"}
_SORTED_SPELLINGS = 10_000  # More are ids, whose order does not matter.
_UNCALCULATED = (
    "its formulas have no saved values. Open the workbook in a spreadsheet program, and save it"
)

Read = tuple[Column, Array]


@dataclass(frozen=True)
class ColumnReader:
    """Reads the columns of one table, whose rows are on ``lines``."""

    lines: NDArray[np.int64]
    conventions: Conventions

    def read(self, name: str, cells: Cells) -> Read:
        sample = cells.sample
        few = sample[:: len(sample) // 60 + 1]
        if sum(map(is_date, few)) > len(few) / 2 and not _only_look_like_dates(sample):
            return self._dates(name, cells)
        if sum(map(is_duration, few)) > 0.8 * len(few) and _are_durations(sample):
            return self._durations(name, cells)
        if (few and all(map(is_number, few))) or sum(map(is_number, sample)) > len(sample) / 2:
            column, values = self._numbers(name, cells)
            # Such as 2, 3, 4 and "5 or more", or 1st, 2nd and 3rd.
            labels = len(set(sample)) <= min(_FEW_LEVELS, len(sample) / 2)
            if not column.not_numeric or not (labels or np.isnan(values).all()):
                return column, values
        return self.categories(name, cells)

    def _numbers(self, name: str, cells: Cells) -> Read:
        notation, readout = self.conventions.numbers(cells)
        affix, notes = notation.affix, []
        grouped = rf"\D*[1-9]\d{{0,2}}[{'.' if notation.decimal == ',' else ','}]\d{{3}}\D*"
        texts = (cell for cell in cells.sample if isinstance(cell, str))
        example = next(filter(re.compile(grouped).fullmatch, texts), "")
        if example and isinstance(value := notation.read(example), float):
            notes.append(f"In “{name}”, {quoted(example)} was read as {tidy(value)}.")
        meaning = affix and f"in {affix}"
        if affix == "%":
            notes.append(f"“{name}” has percentages, read as fractions: 50% is 0.5.")
            meaning = "as a fraction: 50% is 0.5"
        elif affix:
            notes.append(f"“{name}” was read as numbers in {quoted(affix)}.")
        column = Column(name, "number", meaning=meaning, notation=notation, notes=tuple(notes))
        return self._with_faults(column, cells, readout), readout.values

    def _dates(self, name: str, cells: Cells) -> Read:
        notation, readout = self.conventions.dates(cells)
        column = self._with_faults(Column(name, "date", notation=notation), cells, readout)
        row = int(np.argmin(np.isnan(readout.values)))
        day = str(np.datetime64(int(np.nan_to_num(readout.values[row]) // 1), "D"))
        if not (column.question or tidy(cells[row]).startswith(day)):
            note = f"In “{name}”, {quoted(cells[row])} was read as {day}."
            column = replace(column, notes=(note, *column.notes))
        return replace(column, not_numeric="it holds dates"), readout.values

    def _durations(self, name: str, cells: Cells) -> Read:
        notation, readout = self.conventions.durations(cells)
        unit = "minutes" if notation.clock == "m:s" else "hours"
        row = int(np.argmin(np.isnan(readout.values)))
        note = f"In “{name}”, {quoted(cells[row])} was read as {readout.values[row]:.6g} {unit}."
        column = Column(name, "number", meaning=f"in {unit}", notation=notation, notes=(note,))
        return self._with_faults(column, cells, readout), readout.values

    def categories(self, name: str, cells: Cells) -> Read:
        distinct, places = cells.distinct()
        texts = [tidy(cell) for cell in distinct]
        spellings = set(texts)
        if markers := {text for text in spellings if text.lower() in MISSING}:
            markers -= _markers_meant_literally(spellings - markers)
        present = spellings - markers if markers else spellings
        match_case = _case_matters(present)
        keys = [None if text in markers else level_key(text, match_case) for text in texts]
        codes: dict[str | None, float] = {}
        if len(present) <= _SORTED_SPELLINGS:
            codes = {k: i for i, k in enumerate(sorted(set(filter(None, keys)), key=_alphabetical))}
        coded = [np.nan if key is None else codes.setdefault(key, len(codes)) for key in keys]
        values, known = np.array(coded, np.float64)[places], [*filter(None, codes)]
        notes = _marker_notes(name, markers)
        if not present:
            reason = _UNCALCULATED if UNCALCULATED in spellings else "it is empty"
            return Column(name, "empty", not_numeric=reason), values
        named = np.flatnonzero(~np.isnan(coded))
        example = next((place for place in named if not is_number(distinct[place])), named[0])
        line = self.lines[np.argmax(places == example)]
        column = Column(name, "text", not_numeric=f"line {line} has {quoted(distinct[example])}")
        if len(known) > limits.MAX_CATEGORIES or max(map(len, known)) > limits.MAX_NAME_LENGTH:
            return replace(column, notes=notes), values
        labels: dict[str | None, str] = {}
        for place in np.argsort(-np.bincount(places, minlength=len(keys)), kind="stable"):
            labels.setdefault(keys[place], texts[place])  # A level is named by its usual spelling.
        levels = tuple(labels[key] for key in known)
        if merged := sorted(present - set(levels)):
            notes += (f"In “{name}”, letter case is ignored, as in {quoted(merged[0])}.",)
        return replace(
            column,
            kind="yes/no" if _is_yes_no(present) else "category",
            levels=levels,
            order=natural_order(levels),
            match_case=match_case,
            notes=notes + _look_alike_notes(name, levels, match_case),
        ), values

    def _with_faults(self, column: Column, cells: Cells, readout: Readout) -> Column:
        """Account for each cell without a value: it is a mark for "missing", or it is reported."""
        name, strays = column.name, []
        for fault, written, rows in readout.faults:
            if not fault.option:
                strays += rows.tolist()
            elif not column.question:
                where = f"In “{name}”, {quoted(written[0])} on line {self.lines[rows[0]]}"
                question = f"{where} {fault.reason}, or leave that column out."
                column = replace(column, question=question, option=fault.option)
        gaps = np.flatnonzero(np.isnan(readout.values))
        texts = set(map(tidy, cells.take(gaps).distinct()[0]))
        notes = _marker_notes(name, {text for text in texts if text.lower() in MISSING_NUMBER})
        if strays:
            example = f"line {self.lines[min(strays)]} has {quoted(cells[min(strays)])}"
            notes += (
                f"“{name}” has {counted(len(strays), 'cell')} that could not be read as a "
                f"{column.notation.kind}, taken as missing: {example}.",
            )
            if len(strays) > max(1, _STRAY_SHARE * (len(cells) - len(gaps) + len(strays))):
                column = replace(column, not_numeric=example)
        return replace(column, notes=column.notes + notes)


def _are_durations(sample: Sequence[Cell]) -> bool:
    """Neither ratios, as 1:10 and 1:20, nor numbers in one unit, as "3 h" and "4 h"."""
    texts = [tidy(cell) for cell in sample]
    if all(re.fullmatch(r"1:\d*0", text) for text in texts):
        return False
    units = {text.lstrip("0123456789. ")[:1] for text in texts if is_number(text)} - {""}
    return len(units) > 1 or any(is_duration(text) and not is_number(text) for text in texts)


def _only_look_like_dates(sample: Sequence[Cell]) -> bool:
    """In Jan-20, Jan-21, Jan-22 the numbers are days: years would not count up within a month.

    And Set 10, Set 11, Set 12 are no Italian Septembers.
    """
    words = {re.sub(r"[-/ _]?\d+$", "", tidy(cell)).lower() for cell in sample}
    if len(words) == 1 and words <= _WORDS_LIKE_MONTHS:
        return True
    found = [re.fullmatch(r"([A-Za-z]+)[-/ ](0[1-9]|[12]\d|3[01])", tidy(c)) for c in sample]
    pairs = [match.groups() for match in found if match]
    in_month = sum(a[0] == b[0] and a[1] != b[1] for a, b in pairwise(pairs))
    numbers = {number for _, number in pairs}
    return len(pairs) == len(sample) and in_month > len(pairs) / 2 and len(numbers) > _FEW_YEARS


def _alphabetical(key: str) -> tuple[str, str]:
    return key.lower(), key


def _marker_notes(name: str, markers: set[str]) -> tuple[str, ...]:
    written = [quoted(marker) for marker in sorted(markers - {"", UNCALCULATED})]
    notes = (f"In “{name}”, missing values are written as {listed(written)}.",) * bool(written)
    return notes + (f"In “{name}”, some of {_UNCALCULATED}.",) * (UNCALCULATED in markers)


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
        len(text) == 2
        and text.isalpha()
        and text.istitle()
        and {text.upper(), text.lower()} & spellings
        for text in spellings
    ) and not _is_yes_no(spellings)


def _markers_meant_literally(others: set[str]) -> set[str]:
    """Beside + the sign - is a category; so is NA beside EU and APAC, and Na beside anything."""
    codes = others and all(
        text.isalpha() and text.isupper() and 1 < len(text) < 6 for text in others
    )
    literal = {"Na", "Nan", "Nat"}
    if "+" in others:
        literal.add("-")
    if codes and not _is_yes_no(others):
        literal.add("NA")
    return literal
