"""Find the header among titles, metadata and the lines that describe the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from mlpie.errors import InputError
from mlpie.regression.portable.cells import Cell, column_letters, quoted, tidy
from mlpie.regression.portable.numbers import is_number
from mlpie.regression.portable.rows import (
    Row,
    describes_columns,
    filled,
    has_names,
    sort_of,
)
from mlpie.regression.tables import limits
from mlpie.regression.tables.comments import commented_header
from mlpie.regression.tables.dialect import past_preamble
from mlpie.regression.tables.source import Source
from mlpie.regression.tables.units import are_units

_RUN = 3  # So many rows of values in a row are the data, and no longer a preamble.
_NARROW = 3  # Columns.
_MOST_DESCRIPTIONS = 4  # Lines below the header.
# A logger's processing codes, types, a survey's questions and its import ids.
_DESCRIPTION = (
    r"(?i:avg|max|min|smp|tot|std|ts|rn|(open-ended )?response|int(eger)?|float|double|string"
    r"|numeric)|\d+[snd]|.*\?|\{.*\}|(\S+ ){4,}\S+"
)


class TableLayout(NamedTuple):
    """The parts of the first rows that are not empty."""

    above: Sequence[Row]
    header: Row | None
    descriptions: Sequence[Row]  # Units, question texts or processing codes.
    body: Sequence[Row]
    numeric: set[int]  # The columns that hold numbers or dates.


def find_layout(
    head: Sequence[Row], source: Source, header_line: int | None, names: Sequence[str]
) -> TableLayout:
    """The header is on ``header_line``, or is the first row with all ``names``, or looks like one.

    Failing that, it may be among the comments above the table.
    """
    rows, comments = _SortedRows(head, source.separator == " "), source.comments
    if header_line is None:
        header = next((i for i, (_, cells) in enumerate(head) if has_names(cells, names)), None)
        if header is None:
            header = rows.find_header()
            first = rows.first_wide() if header is None else header
            if (header is None or rows.is_data(header)) and (
                commented := commented_header(comments, head[first])
            ):
                return TableLayout(
                    head[:first], commented[0], commented[1:], head[first:], rows.numeric
                )
    else:
        header = next((i for i, (line, _) in enumerate(head) if line == header_line), None)
        if header is None and header_line != 0:
            raise InputError(f"Line {header_line} cannot be the header: it is empty or too far in.")
    if header is None:
        first = 0 if header_line == 0 else rows.first_wide()
        return TableLayout(head[:first], None, [], head[first:], rows.numeric)
    first = header + 1
    while first < min(len(head) - 1, header + 1 + _MOST_DESCRIPTIONS) and rows.describes(first):
        first += 1
    line, cells = head[header]
    units = [(n, row) for n, _, row in comments if n == line + 1 and len(row) == len(cells)]
    descriptions = [*(row for row in units if are_units(row[1])), *head[header + 1 : first]]
    return TableLayout(head[:header], head[header], descriptions, head[first:], rows.numeric)


class _SortedRows:
    """The first rows, with each cell sorted as "missing", "text" or "value".

    A value is of its column's sort, so a header such as 2B or 2024-01 above numbers is text.
    """

    def __init__(self, head: Sequence[Row], spaced: bool) -> None:
        self.head, self.spaced = head, spaced
        self.sorts = [[sort_of(cell) for cell in cells] for _, cells in head]
        begun = past_preamble([bool(set(row) - {"missing", "text"}) for row in self.sorts])
        # Metadata is seldom as long as the data's rows, or as full of values.
        weights: Counter[int] = Counter()
        for row in self.sorts[begun:]:
            weights[len(row)] += 1 + sum(sort not in ("missing", "text") for sort in row)
        length = weights.most_common(1)[0][0]
        self.typical = [i for i in range(begun, len(head)) if len(head[i][1]) == length]
        usual = {}
        for column, sorts in enumerate(zip_longest(*(self.sorts[i] for i in self.typical))):
            tally = Counter(sort for sort in reversed(sorts) if sort != "missing")
            if tally and (commonest := tally.most_common(1)[0][0]) != "text":
                usual[column] = commonest
        for row in self.sorts:
            for column, sort in enumerate(row):
                if sort not in ("missing", "text"):
                    row[column] = "value" if usual.get(column, sort).startswith(sort) else "text"
        self.numeric = set(usual)
        self.counts = [Counter(s for c, s in enumerate(row) if c in usual) for row in self.sorts]
        self.extent = max(map(self._extent, self.typical))

    def is_data(self, i: int) -> bool:
        return self.counts[i]["value"] > self.counts[i]["text"]

    def first_wide(self) -> int:
        widths = [len(filled(cells)) for _, cells in self.head]
        usual = sorted(widths[i] for i in self.typical)[len(self.typical) // 2]
        return next(i for i, width in enumerate(widths) if width > usual / 2)

    def describes(self, i: int) -> bool:
        """A row of data can have no readable number, but its categories come again below."""
        below = (self._texts(j) for j in range(i + 1, len(self.head)) if self.is_data(j))
        repeated = (self._texts(i) & texts for texts in below)
        return describes_columns(self.head[i][1], self.numeric) and not any(repeated)

    def find_header(self) -> int | None:
        head, wide = self.head, self.first_wide()
        data = [self.is_data(i) for i in range(len(head))]
        runs = [i for i in range(wide, len(head)) if all(data[i : i + _RUN])]
        if not runs:
            return wide
        # Metadata has runs of values too, but beside labels or in fewer columns.
        like_data = (
            i for i in runs if self._extent(i) == self.extent and not self.counts[i]["text"]
        )
        start = next(like_data, runs[0])
        if not any(self._is_full_header(i) for i in range(runs[0], start)):
            start = runs[0]
        above = [i for i in range(wide, start) if "text" in self.sorts[i]]
        below = {pair for i in range(start, len(head)) if data[i] for pair in self._texts(i)}
        above = [i for i in above if not self._texts(i) & below] or above
        while len(above) > 1 and self._continues(above[-1], above[-2]):
            above.pop()
        if above:
            return max(above, key=lambda i: self._likeness(i, start))
        if self.counts[start]["text"] or _counts_up(head[start][1]):
            return start  # Some columns are named by numbers, such as years.
        return start - 1 if start and head[start][0] == head[start - 1][0] + 1 else None

    def _likeness(self, i: int, start: int) -> tuple[bool, bool, bool, int, bool, int]:
        """How much a row is like the header of the data that begins at ``start``."""
        remark = re.fullmatch("# .*|.*:", filled(self.head[i][1])[0])
        names = len({text for _, text in self._texts(i)})
        fits = self._extent(i) <= len(self.head[self.typical[0]][1]) or len(self.typical) < _RUN
        last = not any(map(self.is_data, range(i, start)))
        complete = last and names >= self.extent - (not tidy(self.head[i][1][0]))
        leads = self._leads(i, names, start)
        return (
            not remark,
            complete,
            fits,
            self.extent if complete else names,
            leads,
            -i if leads else i,
        )

    def _leads(self, i: int, names: int, start: int) -> bool:
        """Whether the full lines after this one describe its columns, rather than name them.

        In a narrow table, or between spaces, a title can have as many cells as the header by
        chance. With three columns, the names are the shorter line.
        """
        (line, cells), (next_line, next_cells) = self.head[i : i + 2]
        if next_line != line + 1 or start - i > 1 + _MOST_DESCRIPTIONS or names < _NARROW:
            return False
        if self.spaced or any(len(self.head[j][1]) < self.extent - 1 for j in range(i, start)):
            return False
        shorter = len(set(cells)) == names and len(str(cells)) < len(str(next_cells))
        return names > _NARROW or (shorter and i + 1 < start)

    def _is_full_header(self, i: int) -> bool:
        return (
            self._extent(i) >= self.extent - 1 and self.counts[i]["text"] > self.counts[i]["value"]
        )

    def _continues(self, i: int, previous: int) -> bool:
        """Whether a row describes the columns that the one before it names."""
        texts = filled(self.head[i][1])
        if self.head[i][0] != self.head[previous][0] + 1 or self.counts[previous]["value"]:
            return False
        if self._extent(previous) < self._extent(i):
            return False
        described = sum(bool(re.fullmatch(_DESCRIPTION, text)) for text in texts)
        names = filled(self.head[previous][1])
        spelt_out = len(set(names)) >= _NARROW and not any(" " in name for name in names)
        spelt_out = spelt_out and all(" " in text for text in texts)
        return spelt_out or described >= len(texts) / 2 or are_units(texts)

    def _extent(self, i: int) -> int:
        """The place after a row's last filled cell."""
        return max(c for c, cell in enumerate(self.head[i][1], 1) if tidy(cell))

    def _texts(self, i: int) -> set[tuple[int, Cell]]:
        return {(c, cell) for c, cell in enumerate(self.head[i][1]) if self.sorts[i][c] == "text"}


def _counts_up(cells: Sequence[Cell]) -> bool:
    """Whether the numbers are 0, 1, 2, ... or rising years, as in a header."""
    texts = [tidy(cell) for cell in cells if is_number(cell)]
    if len(texts) < 2 or not all(re.fullmatch("[0-9]{1,4}", text) for text in texts):
        return False
    values = [int(text) for text in texts]
    years = all(1800 <= a < b <= 2200 for a, b in pairwise(values))
    return years or values == list(range(len(values)))


def name_columns(header: Sequence[object]) -> tuple[list[str], list[str]]:
    """Distinct names for the cells of a header, and notes. Repeats are named as by pandas."""
    given = [tidy(cell) for cell in header]
    taken = set(given)
    names: list[str] = []
    notes = []
    for position, text in enumerate(given):
        if len(text) > limits.MAX_NAME_LENGTH:
            raise InputError(
                f"The name of column {column_letters(position)}, {quoted(text)}, is longer "
                f"than the limit of {limits.MAX_NAME_LENGTH} characters."
            )
        name = stem = text or f"column_{position + 1}"
        repeat = 0
        while name in names or (name != text and name in taken):
            repeat += 1
            name = f"{stem}.{repeat}"
        if text and repeat:
            notes.append(f"More than one column is named “{text}”: the next is called “{name}”.")
        names.append(name)
    return names, notes
