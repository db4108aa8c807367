"""The cells of a file's table, column by column, before anything is read as a number."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mlpie.errors import InputError
from mlpie.regression.tables import limits
from mlpie.regression.tables.cells import Cell, counted, on_lines, quoted, tidy
from mlpie.regression.tables.delimited import read_delimited
from mlpie.regression.tables.inference import ColumnReader, sample_of
from mlpie.regression.tables.layout import (
    Row,
    Source,
    find_layout,
    footer_kind,
    is_header,
    is_subtotal,
    name_columns,
)
from mlpie.regression.tables.numbers import is_number, shown_mark
from mlpie.regression.tables.options import Options
from mlpie.regression.tables.store import CellStore
from mlpie.regression.tables.workbook import read_workbook

_HEAD_ROWS = 200
_TITLE_ROWS = 3
_FOOTER_ROWS = 10
_BLOCK_ROWS = 500


def open_source(path: Path, options: Options) -> Source:
    """A file's kind is told from its first bytes, as its name can mislead."""
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from None
    if size > limits.MAX_BYTES:
        raise InputError(
            f"The file has {size / 1e6:,.0f} MB, and the limit is {limits.MAX_BYTES // 10**6} MB."
        )
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(
            "The file is an old xls workbook or has a password. Save it as xlsx or CSV."
        )
    if magic == b"PK\x03\x04":
        return read_workbook(path, options.sheet)
    return read_delimited(path, options)


def _quoted_row(cells: Sequence[Cell]) -> str:
    return quoted(" ".join(map(tidy, cells)))


class Grid:
    """``names`` and ``units`` have one entry for each column, and ``lines`` one for each row."""

    def __init__(self, source: Source, options: Options) -> None:
        self.source = source
        self.options = options
        self.notes = list(source.notes)
        self._odd_lines: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self.cells = CellStore(only_text=source.separator is not None)
        self._empty_rows = 0
        rows = self._filled_rows(source.rows)
        head = list(islice(rows, _HEAD_ROWS))
        if not head:
            raise InputError("The file is empty.")
        layout = find_layout(head, options.header)
        top = layout.first if layout.header is None else layout.header
        if top:
            self.notes.append(
                f"Skipped {on_lines([line for line, _ in head[:top]])} above the table, "
                f"starting with {_quoted_row(head[0][1])}."
            )
        body = head[layout.first :]
        self.header = self._header(None if layout.header is None else head[top], body)
        self.names, notes = name_columns(self.header)
        self.notes += notes
        self.units = [""] * len(self.names)
        if layout.units is not None:
            line, cells = head[layout.units]
            self.units = [tidy(cell).strip("-()[]") for cell in self._fitted(line, cells)]
            self.notes.append(f"Line {line} was taken for units, not data: {_quoted_row(cells)}.")
        self.lines = self._store(chain(body, rows), layout.numeric)
        if not len(self.lines):
            raise InputError("The table has a header but no rows of data.")
        if self._empty_rows:
            self.notes.append(f"Skipped {counted(self._empty_rows, 'empty line')}.")
        self.notes += [what % on_lines(lines) for what, lines in self._odd_lines.items()]

    def reader(self) -> ColumnReader:
        """A reader that knows the decimal mark, if the file's columns agree on one."""
        samples = (sample_of(cells)[:200] for cells in self.cells.column_starts())
        numeric = (sample for sample in samples if sum(map(is_number, sample)) > len(sample) / 2)
        marks = {shown_mark(sample) for sample in numeric} - {None}
        doubtful = ",." if self.source.separator == ";" or "," in marks else ","
        decimal = self.options.decimal or (marks.pop() if len(marks) == 1 else None)
        return ColumnReader(self.lines, decimal, self.options.date_order, doubtful)

    def _filled_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if len(cells) > limits.MAX_COLUMNS:
                if any(cell != "" for cell in cells[limits.MAX_COLUMNS :]):
                    raise InputError(
                        f"Line {line} has {len(cells):,} columns, "
                        f"and the limit is {limits.MAX_COLUMNS:,}."
                    )
                cells = cells[: limits.MAX_COLUMNS]
            if any(map(tidy, cells)):
                yield line, cells
            else:
                self._empty_rows += 1
                if self._empty_rows > limits.MAX_ROWS:
                    raise InputError(f"The file has more than {limits.MAX_ROWS:,} empty lines.")

    def _header(self, header: Row | None, body: Sequence[Row]) -> list[Cell]:
        if header is None:
            self.notes.append("No header was found, so the columns are named by their numbers.")
            return [""] * max(len(cells) for _, cells in body)
        cells = list(header[1])
        if body and cells[0] == "#" and all(len(row) == len(cells) - 1 for _, row in body):
            return cells[1:]  # As NumPy writes a header.
        # R writes no name above its row names, which are texts or count the rows.
        firsts = [tidy(row[0]) for _, row in body]
        row_names = firsts == [str(i + 1) for i in range(len(body))] or (
            len(set(firsts)) == len(body) and not any(map(is_number, firsts))
        )
        longer = all(len(row) == len(cells) + 1 for _, row in body)
        # Decimal commas without quotation marks would also make each row longer.
        sound = self.source.separator != "," or any("." in tidy(c) for _, r in body for c in r[1:])
        if len(body) > 2 and row_names and longer and sound and any(r[-1] != "" for _, r in body):
            self.notes.append("The header is one name short: the first column names the rows.")
            return ["", *cells]
        return cells

    def _fitted(self, line: int, cells: Sequence[Cell]) -> Sequence[Cell]:
        width = len(self.header)
        if any(map(tidy, cells[width:])):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but the header has {width}. "
                "Put quotation marks around any value that contains the separator."
            )
        if len(cells) < width and any(map(tidy, self.header[len(cells) :])):
            self._odd_lines["The last cells of %s are absent, and count as missing."].append(line)
        return [*cells[:width], *[""] * (width - len(cells))]

    def _one_table(self, rows: Iterator[Row], numeric: set[int]) -> Iterator[Row]:
        """Refuse another header, with numbers below it, that follows closely on an empty line."""
        last, gap, suspect = 0, -_TITLE_ROWS, 0
        for line, cells in rows:
            if suspect and any(map(is_number, cells)):
                raise InputError(
                    f"Line {suspect} looks like the header of a second table. "
                    "Save each table as a file or a sheet of its own."
                )
            last, gap = line, line if 0 < last < line - 1 else gap
            if line < gap + _TITLE_ROWS and cells != self.header and is_header(cells, numeric):
                suspect = line
            yield line, cells

    def _store(self, rows: Iterator[Row], numeric: set[int]) -> NDArray[np.int64]:
        most = min(limits.MAX_ROWS, limits.MAX_CELLS // len(self.header))
        lines = array("q")
        waiting: list[Row] = []  # The last rows wait until it is known whether they are a footer.
        for row in self._one_table(rows, numeric):
            cells = row[1]
            if cells == self.header:
                self._odd_lines["Left out %s, where the header is repeated."].append(row[0])
            elif is_subtotal(cells):
                self._odd_lines["Left out %s: a subtotal."].append(row[0])
            else:
                waiting.append(row)
            if len(waiting) == _BLOCK_ROWS + _HEAD_ROWS:
                lines.extend(self._pack(waiting[:_BLOCK_ROWS]))
                del waiting[:_BLOCK_ROWS]
            if len(lines) + len(waiting) > most:
                raise InputError(
                    f"The table has more than {most:,} rows, which is the limit "
                    f"for {len(self.header):,} columns."
                )
        self._drop_footer(waiting, numeric)
        if waiting:
            lines.extend(self._pack(waiting))
        return np.array(lines, np.int64)

    def _drop_footer(self, rows: list[Row], numeric: set[int]) -> None:
        notes: list[str] = []
        while len(notes) < _FOOTER_ROWS and len(rows) > 1:
            line, cells = rows[-1]
            if not (kind := footer_kind(cells, rows[:-1], numeric)):
                break
            notes.append(f"Left out line {line}, {kind} below the table: {_quoted_row(cells)}.")
            rows.pop()
        self.notes += reversed(notes)

    def _pack(self, rows: Sequence[Row]) -> list[int]:
        width = len(self.header)
        self.cells.add([row[1] if len(row[1]) == width else self._fitted(*row) for row in rows])
        return [line for line, _ in rows]
