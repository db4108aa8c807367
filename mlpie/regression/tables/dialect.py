"""Tell a text file's separator and its mark for comments from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

from mlpie.regression.portable.rows import FOOTER_ROWS, has_names, sort_of
from mlpie.regression.tables import limits
from mlpie.regression.tables.aligned import words
from mlpie.regression.tables.options import CHOICES

_MARKS = ("#", "%", "//", "!", ";", "*")
_SAMPLE = 150
_HEADER_LINES = 10
_LONGEST_VALUE = 60
_HASH = r"#(?!N/?A\b|NV\b|[A-Z/0]+[!?])"  # Not a spreadsheet's error, such as #REF!.
_SPACED_HASH = r"#(?![^\s#])"


def table_lines(lines: Sequence[str]) -> Sequence[str]:
    """The first lines that are surely no comments."""
    plain = [line for line in lines if not line.lstrip().startswith(_MARKS)]
    return (plain if len(plain) > min(limits.MIN_ROWS - 1, len(lines) / 2) else lines)[:_SAMPLE]


def late(lines: Sequence[str]) -> Sequence[str]:
    """Those of the first lines that are probably past any prose above the table."""
    numeric = [sum(map(str.isdigit, line)) > len(line.strip()) / 5 for line in lines]
    return lines[past_preamble(numeric) :] if len(lines) > 9 else lines


def past_preamble(has_values: Sequence[bool]) -> int:
    """Where the table has surely begun: at half, or later if only the last rows have values."""
    half, end = len(has_values) // 2, len(has_values)
    while end > max(half, len(has_values) - FOOTER_ROWS) and not has_values[end - 1]:
        end -= 1
    start = end
    while start > half and has_values[start - 1]:
        start -= 1
    return start if end - start >= limits.MIN_ROWS else half


def separator_between(names: Sequence[str], lines: Sequence[str]) -> str | None:
    """The separator with which an early line has these ``names``. One row shows too little else."""
    pairs = product(lines[:_HEADER_LINES] if names else (), CHOICES["separator"])
    return next((s for line, s in pairs if has_names(split_line(line, s), names)), None)


def find_separator(lines: Sequence[str]) -> str:
    """The separator that splits most lines and leaves the most numbers and dates whole."""
    scores: dict[str, tuple[int, int]] = {}
    for separator in CHOICES["separator"]:
        rows = [split_line(line, separator) for line in late(lines)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() <= len(rows) / 2:
            continue
        unsplit = all(len(split_line(line, separator)) == 1 for line in lines[:1])
        if separator in ", " and unsplit and all(map(_is_value, lines[1:])):
            continue  # One column, of numbers with decimal commas or of dates with times.
        whole = sum(len(cell) for row in rows for cell in row if _is_value(cell))
        # Spaces count only alone, or where they split rows of nothing but values far better.
        best = max(scores.values(), default=(whole, 0))
        finer = whole >= best[0] and max(widths.values()) > 1.5 * best[1]
        mixed = bool(scores) and len(widths) == 1 and (finer or whole > 1.5 * best[0])
        mixed = mixed and sum(all(map(_is_value, row)) for row in rows) >= len(rows) - 1
        usual = min(0.9 * len(rows), max(len(rows) - 1, limits.MIN_ROWS))
        regular = max(widths.values()) >= usual or any("  " in s for s in late(lines))
        if separator != " " or mixed or (not scores and regular and (whole or not unsplit)):
            scores[separator] = (whole, max(widths.values()))
    if scores:
        return max(scores, key=scores.__getitem__)
    # No separator is on most lines: a long preamble, cells of many lines, or a single column.
    headed = [s for s in "\t;|," if any(s in line and not _is_value(line) for line in lines)]
    return max(headed, key=lambda s: sum(s in line for line in lines), default="\t")


def _is_value(cell: str) -> bool:
    return len(cell) < _LONGEST_VALUE and sort_of(cell) not in ("text", "missing")


def split_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        return words(line)
    line = line.strip(" ")[: csv.field_size_limit()]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def comment_pattern(lines: Sequence[str], separator: str) -> str:
    """What starts a comment: the mark that the file opens with, or # unless values start so."""
    opening = lines[0].lstrip() if lines else ""
    for mark in _MARKS[1:]:
        several = mark != separator and all(line.lstrip().startswith(mark) for line in lines[:2])
        if opening.startswith(mark) and (separator == " " or separator not in opening or several):
            return re.escape(mark)
    lines = lines[: 4 * _SAMPLE]
    if not any(line.lstrip(' "').startswith("#") for line in lines):
        return _HASH
    rows = [split_line(line, separator) for line in lines]
    width = len(rows[-1]) if rows else 0
    full = [row for row in rows[width == 1 :] if len(row) == width]
    firsts = [row[0] for row in full if width == 1 or any(map(_is_value, row[1:]))]
    hashed = Counter(first[1:] for first in firsts if re.match(_HASH + r"[^\s#]", first))
    others = {first for first in firsts if not first.startswith("#")}
    of_values = any(map(_is_value, others))
    level = any(n > 1 and text not in others and not of_values for text, n in hashed.items())
    return _SPACED_HASH if level or hashed.total() > len(firsts) / 2 else _HASH
