"""The rows of a text file: CSV, TSV, or columns between spaces."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import IO, TextIO

import numpy as np

from mlpie.errors import InputError
from mlpie.regression.portable.cells import quoted, shortened
from mlpie.regression.portable.numbers import is_number
from mlpie.regression.portable.rows import Row
from mlpie.regression.tables import limits
from mlpie.regression.tables.aligned import Alignment
from mlpie.regression.tables.blocks import split_block
from mlpie.regression.tables.dialect import (
    comment_pattern,
    find_separator,
    late,
    separator_between,
    split_line,
    table_lines,
)
from mlpie.regression.tables.options import CHOICES, AmbiguousTable, Options
from mlpie.regression.tables.source import Block, Comment, Source

_SNIFFED_CHARACTERS = 300_000
_BLOCK_CHARACTERS = limits.MAX_ROW_CHARACTERS  # So no whole line in a block is past that limit.
_HEADER_LABEL = r"(?i)^(columns?|fields|variables|header) ?[:=] *|^!? ?FIELDS "
_OTHER_MARK = re.compile(r"(//|%|!) (?=[^\W\d])")
_WORDED_LINE = re.compile(r"\n[ \t]*[-+.]?\w")
_NO_DATA_LINES = 1000  # More than titles, headers and footers take.
_RUN = 2
_PREVIEWS_IN_MESSAGE = 3

Opener = Callable[[], IO[bytes]]


def read_delimited(opener: Opener, options: Options, encoding: str, names: Sequence[str]) -> Source:
    """``names`` are those that the header is known to have."""
    return _Text(opener, options, encoding, names).source


class _Text:
    """Reads a block of lines at a time. Arrow splits a block in which each line is one row of
    the same length, and the ``csv`` module any other, into the same cells.
    """

    def __init__(
        self, opener: Opener, options: Options, encoding: str, names: Sequence[str]
    ) -> None:
        self._opener, self._encoding, self._header = opener, encoding, options.header
        with self._open() as file:
            start = self._decoded(file.read, _SNIFFED_CHARACTERS)
        if start.count("\0") > len(start) / 4:
            raise self._not_text()
        if re.match(r'\s*(\[\s*[{\[]|\{\s*"|<[?!]|<html|<table|%PDF)', start):
            raise InputError(f"The file is not a table. Save it as one: {limits.FORMATS}.")
        lines = list(filter(str.strip, start.replace("\0", "").replace("\r", "\n").split("\n")))
        lines = lines[: -1 if len(start) == _SNIFFED_CHARACTERS and len(lines) > 1 else None]
        declared = re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0]) if lines else None
        plain = table_lines(lines)
        separator = options.separator or (declared[1] if declared else None)
        if separator not in CHOICES["separator"]:
            separator = separator_between(names, plain) or find_separator(plain)
        self._alignment = Alignment(plain, late(plain)) if separator == " " else None
        kind = f"text separated by {CHOICES['separator'][separator].lower()}"
        comment = comment_pattern(lines, separator)
        self.source = Source(kind, self._pieces(), separator, encoding, comment)
        self._comment = re.compile(rf" *(?:{comment})+")
        self._line = 1  # The number of the next line.
        self._valued_rows = 0  # So far, up to the number that shows that the data has begun.

    def _open(self) -> TextIO:
        encoding = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(self._opener(), encoding, newline="")

    def _decoded(self, read: Callable[[int], str], characters: int) -> str:
        try:
            return read(characters)
        except UnicodeError:
            raise self._not_text() from None

    def _not_text(self) -> AmbiguousTable:
        """The question, with the first line that tells the encodings apart as each reads it."""
        with self._opener() as file:
            start = file.read(limits.MAX_ROW_CHARACTERS)
        previews = {}
        for encoding in CHOICES["encoding"]:
            text = start.decode(encoding, "replace")[:-1]
            if encoding != self._encoding and not {"\ufffd", "\0"} & set(text) and "\n" in text:
                odd = re.search(r"[^\r\n]{0,25}[^\0-\x7f][^\r\n]*", text)
                previews[encoding] = shortened(odd[0] if odd else text.splitlines()[0], 50)
        labels = {name: f"{CHOICES['encoding'][name]}: {text}" for name, text in previews.items()}
        shown = [f"In {name} it has {quoted(text)}." for name, text in previews.items()]
        message = (
            f"The file is not text in the encoding {CHOICES['encoding'][self._encoding]}. "
            "Save it as “CSV UTF-8” or xlsx, or say which encoding it has."
        )
        sentences = [message, *shown[:_PREVIEWS_IN_MESSAGE]]
        return AmbiguousTable(" ".join(sentences), "encoding", labels or None)

    def _check_length(self, width: int) -> None:
        """Splitting lines at spaces is slow, so they are counted first."""
        rows = -_NO_DATA_LINES
        with self._open() as file:
            while text := self._decoded(file.read, _BLOCK_CHARACTERS):
                rows += len(_WORDED_LINE.findall(text))
                limits.check_shape(rows, min(width, limits.MAX_COLUMNS))

    def _pieces(self) -> Iterator[Row | Block]:
        if self._alignment:
            self._check_length(self._alignment.width)
        # Once glibc has freed this much at once, it reuses each block's memory for the next.
        np.empty(16 * _BLOCK_CHARACTERS, np.uint8)
        with self._open() as file:
            while text := self._decoded(file.read, _BLOCK_CHARACTERS):
                text += self._decoded(file.readline, limits.MAX_ROW_CHARACTERS + 1)
                if "\0" in text:
                    text = text.replace("\0", "")
                if block := self._block(text):
                    self._line += len(block.lines)
                    self._valued_rows = _RUN
                    yield block
                else:
                    yield from self._rows(deque(io.StringIO(text, newline="")), file)

    def _block(self, text: str) -> Block | None:
        last = max(text.rfind(ending, -limits.MAX_ROW_CHARACTERS, -2) for ending in "\r\n")
        mark = self.source.comment.lstrip("\\")[0]
        if self._alignment or len(text) - last > limits.MAX_ROW_CHARACTERS or "sep=" in text[:9]:
            return None
        if mark in text and re.search(rf"(?:^|[\r\n]){self._comment.pattern}|\d #", text):
            return None
        return split_block(text, self._line, self.source)

    def _rows(self, waiting: deque[str], file: TextIO) -> Iterator[Row]:
        """The rows that start in the ``waiting`` lines. The last may go on in the file."""
        first, room = self._line, 0

        def next_line() -> str:
            nonlocal room
            text = waiting.popleft() if waiting else self._decoded(file.readline, room + 1)
            room -= len(text)
            if room < 0:
                raise InputError(
                    f"Line {first} is longer than the limit of "
                    f"{limits.MAX_ROW_CHARACTERS:,} characters."
                )
            self._line += 1
            return text.replace("\0", "")

        separator = self.source.separator
        lines = iter(next_line, "")
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        while waiting:
            first, room = self._line, limits.MAX_ROW_CHARACTERS
            if first == 1 and re.match('"?sep=.', waiting[0]):
                self.source.declares_separator = True
                next_line()
            elif mark := self._comment_mark(waiting[0]):
                yield from self._pass_comment(first, next_line()[mark.end() :].strip())
            elif self._alignment:
                cells = self._alignment.split(next_line())
                self._count(cells)
                yield first, cells
            else:
                try:
                    cells = next(reader)
                except csv.Error:
                    raise InputError(
                        f"Line {first} has a quotation mark that is not closed at the end of its "
                        f"cell, or a cell of more than {csv.field_size_limit():,} characters."
                    ) from None
                if " #" in "".join(cells):
                    cells = _without_comment(cells)
                self._count(cells)
                self.source.folded_lines += range(first + 1, self._line)
                yield first, cells

    def _count(self, cells: Sequence[str]) -> None:
        if self._valued_rows < _RUN:
            self._valued_rows += any(map(is_number, cells))

    def _comment_mark(self, line: str) -> re.Match[str] | None:
        """Between spaces, words would pass for cells, so any usual mark counts in the data."""
        if mark := self._comment.match(line):
            return None if self._names_columns(line) else mark
        return _OTHER_MARK.match(line) if self._alignment and self._valued_rows else None

    def _names_columns(self, line: str) -> bool:
        """Whether the # is a column's name, or starts one such as "# of rooms"."""
        separator = re.escape(self.source.separator)
        named = re.match(rf"#( of .*)?{separator}(?!{separator}|\s*$)", line)
        return bool(named) and not self._alignment and not self._valued_rows

    def _pass_comment(self, line: int, text: str) -> Iterator[Row]:
        source = self.source
        if line == self._header or self._valued_rows < _RUN:
            text = re.sub(_HEADER_LABEL, "", text)
            if self._alignment:
                cells = self._alignment.split(re.sub(r", ?| ?\| ?", "  ", text))
            else:
                cells = split_line(text, source.separator)
                cells = cells if len(cells) > 1 else re.split(r"[,\s]+(?![(\[\s])", text)
            if line == self._header:
                yield line, cells
                return
            source.comments.append(Comment(line, text, cells))
        source.comment_lines.append(line)
        if len(source.comment_lines) > limits.MAX_ROWS:
            raise InputError(f"The file has more than {limits.MAX_ROWS:,} lines of comments.")


def _without_comment(cells: list[str]) -> list[str]:
    """A # after a number starts one. Before the last cell it needs a space, unlike "5 #3"."""
    for place, cell in enumerate(cells, 1):
        value, mark, _ = cell.partition(" #" if place == len(cells) else " # ")
        if mark and is_number(value):
            return [*cells[: place - 1], value]
    return cells
