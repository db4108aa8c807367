"""The rows of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from mlpie.errors import InputError
from mlpie.regression.tables import limits
from mlpie.regression.tables.dates import is_date
from mlpie.regression.tables.layout import Row, Source
from mlpie.regression.tables.numbers import is_number
from mlpie.regression.tables.options import CHOICES, AmbiguousTable, Options

_SNIFFED_CHARACTERS = 100_000
_SNIFFED_LINES = 100


def read_delimited(path: Path, options: Options) -> Source:
    with _open(path, options) as file:
        start = _decoded(file, _SNIFFED_CHARACTERS)
    lines = list(islice(filter(str.strip, re.split("\r\n?|\n", start)), _SNIFFED_LINES))
    if start.count("\0") > len(start) / 4:
        raise _not_text()
    if re.match(r'\s*(\[\s*[{\[]|\{\s*"|<[?!]|<html|<table|%PDF)', start):
        raise InputError("The file is not a CSV, TSV or xlsx table. Save it as one of those.")
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0]) if lines else None
    separator = options.separator or (declared[1] if declared else None)
    if separator not in CHOICES["separator"]:
        separator = _find_separator(lines)
    kind = f"text separated by {CHOICES['separator'][separator].lower()}"
    return Source(_rows(path, options, separator), kind, separator)


def _open(path: Path, options: Options) -> TextIO:
    encoding = "utf-8-sig" if options.encoding in (None, "utf-8") else options.encoding
    return path.open(encoding=encoding, newline="")


def _not_text() -> AmbiguousTable:
    return AmbiguousTable(
        "The file is not text in the expected encoding (UTF-8 unless another is chosen). "
        "Save it as “CSV UTF-8” or xlsx, or say which encoding it has.",
        "encoding",
    )


def _decoded(file: TextIO, characters: int) -> str:
    try:
        return file.read(characters)
    except UnicodeError:
        raise _not_text() from None


def _find_separator(lines: list[str]) -> str:
    """The separator that splits most lines and leaves the most numbers and dates whole."""
    scores: dict[str, tuple[int, int]] = {}
    for separator in CHOICES["separator"]:
        rows = [_split(line, separator) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() <= len(rows) / 2:
            continue
        if separator == " " and (scores or max(widths.values()) < 0.9 * len(rows)):
            continue
        if separator in ", " and len(rows[0]) == 1 and all(map(is_number, lines[1:])):
            continue  # One column, with decimal commas.
        whole = sum(len(cell) for row in rows for cell in row if is_number(cell) or is_date(cell))
        scores[separator] = (whole, max(widths.values()))
    if scores:
        return max(scores, key=scores.__getitem__)
    # No separator is on most lines: a long preamble, cells of many lines, or a single column.
    headed = [s for s in "\t;|," if any(s in line and not is_number(line) for line in lines)]
    return max(headed, key=lambda s: sum(s in line for line in lines), default="\t")


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))


def _rows(path: Path, options: Options, separator: str) -> Iterator[Row]:
    """Yield each row with the line on which it starts."""
    room = limits.MAX_ROW_CHARACTERS
    line = 1

    def bounded_lines(file: TextIO) -> Iterator[str]:
        nonlocal room
        while text := file.readline(room + 1):
            room -= len(text)
            if room < 0:
                raise InputError(
                    f"Line {line} is longer than the limit of "
                    f"{limits.MAX_ROW_CHARACTERS:,} characters."
                )
            yield text.replace("\0", "")

    with _open(path, options) as file:
        reader = csv.reader(
            bounded_lines(file), delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                yield line, cells
                line, room = reader.line_num + 1, limits.MAX_ROW_CHARACTERS
        except UnicodeError:
            raise _not_text() from None
        except csv.Error:
            raise InputError(
                f"Line {line} has a quotation mark that is not closed at the end of its cell, "
                f"or a cell of more than {csv.field_size_limit():,} characters."
            ) from None
