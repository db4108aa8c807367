"""Tell rows of data from headers, totals and remarks."""

import re
from collections.abc import Sequence

from mlpie.regression.portable.cells import MISSING_NUMBER, Cell, find_name, tidy
from mlpie.regression.portable.dates import is_date, is_duration
from mlpie.regression.portable.numbers import parse_number

Row = tuple[int, Sequence[Cell]]  # Its line in the file, and its cells.

FOOTER_ROWS = 10
_AVERAGED_ROWS = 10  # Below fewer, a row called "Average" is taken for data.
_TOTAL = r"(grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|somme|suma|итого|合计|合計"
_AVERAGE = r"average|avg|mean|median|mittelwert|moyenne"
_SUMMARY = rf"{_TOTAL}|{_AVERAGE}|totals? .*|.* total|count|min(imum)?|max(imum)?|sd|std|stdev"
_OTHER_COMMENT = r"(//|%|--|!|;|\*+)( |$)"
_REMARK = r"[#*`].*|(sources?|notes?|quelle) ?:.*"


def sort_of(cell: Cell) -> str:
    """One of "missing", "text", "date", "duration" and "number", the last with any affix."""
    if isinstance(cell, float):
        return "number"
    if tidy(cell).lower() in MISSING_NUMBER:
        return "missing"
    written = parse_number(cell)
    if (not written or written.affix) and is_date(cell):
        return "date"
    if written:
        return "number" + written.affix
    return "duration" if is_duration(cell) else "text"


def filled(cells: Sequence[Cell]) -> list[str]:
    return [text for text in map(tidy, cells) if text]


def has_names(cells: Sequence[Cell], names: Sequence[str]) -> bool:
    texts = list(dict.fromkeys(filled(cells)))
    return bool(names) and all(find_name(name, texts) for name in names)


def is_header(cells: Sequence[Cell], numeric: set[int]) -> bool:
    """Whether a row has text in each of several columns that hold values."""
    return len(numeric) > 1 and all(c < len(cells) and sort_of(cells[c]) == "text" for c in numeric)


def are_codes(cells: Sequence[Cell]) -> bool:
    """Whether a row has the columns' numbers, as (1) (2), or an RDB file's widths and types."""
    numbered = list(cells) == [f"({n + 1})" for n in range(len(cells))]
    typed = re.fullmatch(r"(\d+[snd] )*\d+n( \d+[snd])*", " ".join(filled(cells)))
    return len(cells) > 1 and bool(numbered or typed)


def describes_columns(cells: Sequence[Cell], numeric: set[int]) -> bool:
    """Whether a row below the header has words, such as units, and no value.

    1 and 1000 t are units.
    """
    if are_codes(cells):
        return True
    sorts = [sort_of(cell) for cell in cells]
    texts = sum(sorts[c] == "text" for c in numeric if c < len(cells))
    values = [tidy(cells[c]) for c, sort in enumerate(sorts) if sort not in ("text", "missing")]
    values = [value for value in values if not re.fullmatch(r"100+ \D+", value)]
    return texts > 0 and (not values or (texts > 1 and set(values) == {"1"}))


def is_subtotal(cells: Sequence[Cell]) -> bool:
    label = cells[0].lower() if isinstance(cells[0], str) else ""
    return "total" in label and (
        label.startswith(("subtotal", "sub-total")) or (label.endswith(" total") and "" in cells)
    )


def is_remark(cells: Sequence[Cell], numeric: set[int]) -> bool:
    """Whether a row that is too short or too long for its table is a line of prose."""
    sorts = [sort_of(cell) for cell in cells]
    texts = sorts.count("text")
    values = len(sorts) - texts - sorts.count("missing")
    if not numeric or texts <= values:
        return False
    if re.match(_OTHER_COMMENT, tidy(cells[0])) or (0 in numeric and sorts[0] == "text"):
        return True
    return values < len(numeric) and sum(sorts[c] == "text" for c in numeric if c < len(sorts)) > 1


def is_rule(cells: Sequence[Cell]) -> bool:
    """Whether a row is a line drawn across the table, such as ------+------."""
    first = next((cell for cell in cells if cell != ""), 0.0)
    if isinstance(first, float) or first[-1].isalnum():  # The usual case, quickly.
        return False
    return bool(re.fullmatch(r"(?=.*(-{4}|={3}|_{3}))[-=_+|: ]+", " ".join(filled(cells))))


def _label(cells: Sequence[Cell]) -> tuple[int, str]:
    """The first filled cell's column and text."""
    return next((c, text.lower().rstrip(":")) for c, text in enumerate(map(tidy, cells)) if text)


def footer_kind(cells: Sequence[Cell], above: Sequence[Row], numeric: set[int]) -> str:
    """Say if a last row is "a summary" of the rows ``above`` or "a remark". Data gives ""."""
    column, label = _label(cells)
    if sort_of(label) != "text":
        return ""
    if any(_label(row) == (column, label) for _, row in above):
        return ""  # "Average" is one of this column's categories.
    previous, count = above[-1][1], len(filled(cells))
    sparse = count < len(filled(previous))
    if re.fullmatch(_SUMMARY, label) and (  # "Max" alone could be a person.
        re.fullmatch(_TOTAL, label)
        or (re.fullmatch(_AVERAGE, label) and len(above) >= _AVERAGED_ROWS)
        or re.fullmatch(_SUMMARY, _label(previous)[1])
        or column in numeric
        or sparse
    ):
        return "a summary"
    if count == 1 and numeric - {column}:
        return "a remark"
    marked = re.fullmatch(_REMARK, label) and not _label(above[0][1])[1].startswith("#")
    return "a remark" if marked and (sparse or column in numeric) else ""


def cut_footer(rows: list[Row], numeric: set[int]) -> list[tuple[Row, str]]:
    """Take the totals and remarks from the end of ``rows``, and return each with its kind."""
    footer: list[tuple[Row, str]] = []
    while len(footer) < FOOTER_ROWS and len(rows) > 1:
        if not (kind := footer_kind(rows[-1][1], rows[:-1], numeric)):
            break
        footer.insert(0, (rows.pop(), kind))
    return footer
