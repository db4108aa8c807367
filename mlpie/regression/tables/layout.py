"""Find the header among titles and units, and the totals and footnotes below the data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from mlpie.errors import InputError
from mlpie.regression.tables import limits
from mlpie.regression.tables.cells import MISSING_NUMBER, Cell, column_letters, quoted, tidy
from mlpie.regression.tables.dates import is_date
from mlpie.regression.tables.numbers import is_number, parse_number

Row = tuple[int, Sequence[Cell]]  # Its line in the file, and its cells.

_RUN = 3  # So many rows of values in a row are the data, and no longer a preamble.
_NARROW = 3  # Columns.
_TOTAL = r"(grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|somme|suma|итого|合计|合計"
_AVERAGE = r"average|avg|mean|median|mittelwert|moyenne"
_SUMMARY = rf"{_TOTAL}|{_AVERAGE}|totals? .*|.* total|count|min(imum)?|max(imum)?|sd|std|stdev"
_UNIT = (
    r"[-–]|[(\[].*[)\]]|.{0,6}[/%°$€£²³].{0,6}|[kMcmµμn]?(m[23]?|g|s|[lL]|W|Wh|J|N|V|A|Pa|Hz|mol)"
    r"|K|h|min|sec|bar|psi|ppm|rpm|deg ?[CF]?|ft|lbs?|USD|EUR|GBP|days|years"
)
_REMARK = r"[#*`].*|(sources?|notes?|quelle) ?:.*"


class Source(NamedTuple):
    rows: Iterator[Row]
    kind: str  # For people, as in "text separated by commas".
    separator: str | None  # None for a workbook.
    notes: tuple[str, ...] = ()


class Layout(NamedTuple):
    """Places in the list of the first rows."""

    header: int | None
    units: int | None
    first: int  # Of the data.
    numeric: set[int]  # The columns that hold numbers or dates.


def _sort(cell: Cell) -> str:
    """One of "missing", "text", "date" and "number", the last followed by any unit."""
    if isinstance(cell, float):
        return "number"
    if tidy(cell).lower() in MISSING_NUMBER:
        return "missing"
    if written := parse_number(cell):
        return "number" + written.unit
    return "date" if is_date(cell) else "text"


def _sort_cells(head: Sequence[Row]) -> tuple[list[list[str]], set[int]]:
    """Sort each cell as "missing", "text" or "value", and find the columns that hold values.

    A value is of its column's sort, so a header such as 2B or 2024-01 above numbers is text.
    """
    sorts = [[_sort(cell) for cell in cells] for _, cells in head]
    usual = {}
    for column, late in enumerate(zip_longest(*sorts[len(sorts) // 2 :], fillvalue="missing")):
        tally = Counter(sort for sort in reversed(late) if sort != "missing")
        if tally and (commonest := tally.most_common(1)[0][0]) != "text":
            usual[column] = commonest
    for row in sorts:
        for column, sort in enumerate(row):
            if sort not in ("missing", "text"):
                row[column] = "value" if usual.get(column, sort).startswith(sort) else "text"
    return sorts, set(usual)


def find_layout(head: Sequence[Row], header_line: int | None) -> Layout:
    """``head`` is the first rows that are not empty."""
    sorts, numeric = _sort_cells(head)
    counts = [Counter(sort for c, sort in enumerate(row) if c in numeric) for row in sorts]
    if header_line is None:
        header = _find_header(head, sorts, counts)
    else:
        header = next((i for i, (line, _) in enumerate(head) if line == header_line), None)
        if header is None and header_line != 0:
            raise InputError(f"Line {header_line} cannot be the header: it is empty or too far in.")
    if header is None:
        first = 0 if header_line == 0 else _first_wide(head)
        return Layout(None, None, first, numeric)
    below = header + 1
    has_digits = below < len(head) and any(map(is_number, head[below][1]))
    if below < len(head) - 1 and counts[below]["text"] and not has_digits:
        return Layout(header, below, below + 1, numeric)
    return Layout(header, None, below, numeric)


def _filled(cells: Sequence[Cell]) -> list[str]:
    return [text for text in map(tidy, cells) if text]


def _first_wide(head: Sequence[Row]) -> int:
    widths = [len(_filled(cells)) for _, cells in head]
    usual = sorted(widths)[len(widths) // 2]
    return next(i for i, width in enumerate(widths) if width > usual / 2)


def _find_header(
    head: Sequence[Row], sorts: list[list[str]], counts: list[Counter[str]]
) -> int | None:
    wide = _first_wide(head)
    is_data = [count["value"] > count["text"] for count in counts]
    start = next((i for i in range(wide, len(head)) if all(is_data[i : i + _RUN])), None)
    if start is None:
        return wide

    def likeness(i: int) -> tuple[bool, int, bool, int]:
        remark = re.fullmatch("# .*|.*:", _filled(head[i][1])[0])
        names = {text for _, text in _texts(head, sorts, i)}
        # Of two full lines, the first is a title in a narrow table. In a wide one the second
        # describes the columns, unless an empty line parts the two.
        leads = len(names) > _NARROW and head[i + 1][0] == head[i][0] + 1
        return not remark, len(names), leads, -i if leads else i

    above = [i for i in range(wide, start) if "text" in sorts[i]]
    # A row of data can have no readable number, but its categories come again below.
    below = {pair for i in range(start, len(head)) if is_data[i] for pair in _texts(head, sorts, i)}
    above = [i for i in above if not _texts(head, sorts, i) & below] or above
    if len(above) > 1 and _are_units(head[above[-1]], head[above[-2]]):
        above.pop()
    if above:
        return max(above, key=likeness)
    if counts[start]["text"] or _counts_up(head[start][1]):
        return start  # Some columns are named by numbers, such as years.
    return start - 1 if start and head[start][0] == head[start - 1][0] + 1 else None


def _texts(head: Sequence[Row], sorts: list[list[str]], i: int) -> set[tuple[int, Cell]]:
    return {(c, cell) for c, cell in enumerate(head[i][1]) if sorts[i][c] == "text"}


def _are_units(row: Row, previous: Row) -> bool:
    texts = _filled(row[1])
    units = sum(bool(re.fullmatch(_UNIT, text)) for text in texts)
    return row[0] == previous[0] + 1 and units > len(texts) / 2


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


def is_header(cells: Sequence[Cell], numeric: set[int]) -> bool:
    """Whether a row has text in each of several columns that hold values."""
    return len(numeric) > 1 and all(c < len(cells) and _sort(cells[c]) == "text" for c in numeric)


def is_subtotal(cells: Sequence[Cell]) -> bool:
    label = cells[0].lower() if isinstance(cells[0], str) else ""
    return "total" in label and (
        label.startswith(("subtotal", "sub-total")) or (label.endswith(" total") and "" in cells)
    )


def _label(cells: Sequence[Cell]) -> tuple[int, str]:
    """The first filled cell's column and text."""
    return next((c, text.lower().rstrip(":")) for c, text in enumerate(map(tidy, cells)) if text)


def footer_kind(cells: Sequence[Cell], above: Sequence[Row], numeric: set[int]) -> str:
    """Say if a last row is "a summary" of the rows ``above`` or "a remark". Data gives ""."""
    column, label = _label(cells)
    if _sort(label) != "text":
        return ""
    if any(_label(row) == (column, label) for _, row in above):
        return ""  # "Average" is one of this column's categories.
    previous, filled = above[-1][1], len(_filled(cells))
    sparse = filled < len(_filled(previous))
    if re.fullmatch(_SUMMARY, label) and (  # "Max" alone could be a person.
        re.fullmatch(_TOTAL, label)
        or (re.fullmatch(_AVERAGE, label) and len(above) >= limits.MIN_ROWS)
        or re.fullmatch(_SUMMARY, _label(previous)[1])
        or column in numeric
        or sparse
    ):
        return "a summary"
    if filled == 1 and numeric - {column}:
        return "a remark"
    return "a remark" if re.fullmatch(_REMARK, label) and (sparse or column in numeric) else ""
