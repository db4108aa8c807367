"""Pick the table from a file's rows, leaving out titles, empty lines, subtotals and footers."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import pyarrow.compute as pc

from mlpie.errors import InputError
from mlpie.regression.portable.cells import Cell, counted, on_lines, quoted, tidy
from mlpie.regression.portable.dates import is_date
from mlpie.regression.portable.numbers import is_number
from mlpie.regression.portable.rows import (
    Row,
    are_codes,
    cut_footer,
    filled,
    is_header,
    is_remark,
    is_rule,
    is_subtotal,
)
from mlpie.regression.tables import limits
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.conventions import shown_marks
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.layout import TableLayout, find_layout
from mlpie.regression.tables.options import Options
from mlpie.regression.tables.source import Block, Source
from mlpie.regression.tables.units import are_units, unit_for

_HEAD_ROWS = 200
_TITLE_ROWS = 3
_BLOCK_ROWS = 2000


def grid_of(source: Source, options: Options, names: Sequence[str] | None = None) -> Grid:
    """The table among the rows of ``source``.

    New rows have the ``names`` of a fit in their header, and their cells stay as they are written.
    """
    return _Assembly(source).grid(options, names)


def _quoted_row(cells: Sequence[Cell]) -> str:
    return quoted(" ".join(map(tidy, cells)))


class _Assembly:
    """Passes the rows through the rules for what is data, and stores those that are."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.notes: list[str] = []
        self.header: list[Cell] = []
        self.numeric: set[int] = set()
        self._described: list[Sequence[Cell]] = []  # The lines below the header.
        self._odd_lines: dict[str, array[int]] = defaultdict(lambda: array("q"))
        self._empty_rows = 0
        self._last_empty = -_TITLE_ROWS - 1
        self._second_header = 0
        self._blocks: list[Block] = []
        self._count = 0

    def grid(self, options: Options, names: Sequence[str] | None) -> Grid:
        head, rest = self._head()
        layout = find_layout(head, self.source, options.header, names or ())
        if layout.above:
            self.notes.append(
                f"Skipped {on_lines([line for line, _ in layout.above])} above the table, "
                f"starting with {_quoted_row(layout.above[0][1])}."
            )
        self.header, self.numeric = self._header(layout), layout.numeric
        self._described = [cells for _, cells in layout.descriptions]
        units, meanings = self._descriptions(layout)
        if names is None and len(head) == _HEAD_ROWS and self.source.separator:
            self._name_plain_columns(layout.body, options.decimal)
        self._store(chain(self._with_gaps(layout.body), rest))
        if not self._count:
            raise InputError("The table has a header but no rows of data.")
        used = {line for line, _ in (layout.header or (0, ()), *layout.descriptions)}
        if comments := [line for line in self.source.comment_lines if line not in used]:
            self.notes.append(f"Skipped {counted(len(comments), 'comment')}: {on_lines(comments)}.")
        if self._empty_rows:
            self.notes.append(f"Skipped {counted(self._empty_rows, 'empty line')}.")
        self.notes += [what % on_lines(lines) for what, lines in self._odd_lines.items()]
        notes = self.source.notes + self.notes
        return Grid(self.source, self.header, self._blocks, notes, units, meanings)

    def _head(self) -> tuple[list[Row], Iterator[Row | Block]]:
        """The first rows that are not empty, and all that follows them."""
        head: list[Row] = []
        pieces = self.source.pieces
        while len(head) < _HEAD_ROWS and (piece := next(pieces, None)):
            if isinstance(piece, Block):
                rest = [piece.take(slice(_HEAD_ROWS, None))] * (len(piece.lines) > _HEAD_ROWS)
                unread: list[Row | Block] = [*piece.take(slice(_HEAD_ROWS)).rows(), *rest]
                pieces = chain(unread, self.source.pieces)
            elif row := self._filled(piece):
                head.append(row)
        if not head:
            only = " but for comments" * bool(self.source.comment_lines)
            raise InputError(f"The file is empty{only}.")
        return head, pieces

    def _filled(self, row: Row) -> Row | None:
        line, cells = row
        if any(cell != "" for cell in cells[limits.MAX_COLUMNS :]):
            raise InputError(
                f"Line {line} has {len(cells):,} columns, and the limit is {limits.MAX_COLUMNS:,}."
            )
        if is_rule(cells):
            self._odd_lines["Skipped %s: a ruled line."].append(line)
            return None
        if any(map(tidy, cells)):
            return line, cells[: limits.MAX_COLUMNS]
        self._empty_rows += 1
        self._last_empty = line
        if self._empty_rows > limits.MAX_ROWS:
            raise InputError(f"The file has more than {limits.MAX_ROWS:,} empty lines.")
        return None

    def _with_gaps(self, body: Sequence[Row]) -> Iterator[Row]:
        """The first rows of data, as if their empty lines were being read now."""
        last, self._last_empty = self._last_empty, -_TITLE_ROWS - 1
        for (previous, _), row in pairwise([*body[:1], *body]):
            if row[0] > previous + 1:
                self._last_empty = row[0] - 1
            yield row
        if body and last > body[-1][0]:
            self._last_empty = last

    def _header(self, layout: TableLayout) -> list[Cell]:
        body = layout.body
        if layout.header is None:
            self.notes.append("No header was found, so the columns are named by their numbers.")
            return [""] * max(len(cells) for _, cells in body)
        cells = list(layout.header[1])
        label = re.fullmatch("#|.+:", tidy(cells[0]))  # As in "Data: x y".
        if label and 2 * sum(len(row) == len(cells) - 1 for _, row in body) > len(body):
            return cells[1:]
        # R and pandas write no name above the row names, which differ from row to row.
        firsts = [tidy(row[0]) for _, row in body]
        counting = firsts == [str(i + 1) for i in range(len(body))]
        grouped = all(re.match(r"\d{3}(?!\d)", tidy(c)) for _, row in body for c in row[1:2])
        whole = all(map(str.isdigit, firsts)) and not (self.source.separator == "," and grouped)
        row_names = counting or (
            len(set(firsts)) == len(body) and (whole or not any(map(is_number, firsts)))
        )
        longer = all(len(row) == len(cells) + 1 for _, row in body)
        # Decimal commas without quotation marks would also make each row longer.
        sound = self.source.separator != "," or any("." in tidy(c) for _, r in body for c in r[1:])
        if len(body) > 2 and row_names and longer and sound and any(r[-1] != "" for _, r in body):
            self.notes.append("The header is one name short: the first column names the rows.")
            return ["", *cells]
        return cells

    def _name_plain_columns(self, body: Sequence[Row], told: str | None) -> None:
        """Those with too many different numbers to be categories, if the decimal mark is sure."""
        rows = [cells for _, cells in body if len(cells) == len(self.header)]
        columns = [Cells.of(cells) for cells in zip(*rows, strict=True)]
        marks = shown_marks(columns) | {told} - {None} or {"." * (self.source.separator == ",")}
        if len(marks) == 1 and (mark := marks.pop()):
            self.source.decimal = mark
            self.source.plain_columns = frozenset(
                position
                for position, cells in enumerate(columns)
                if len(set(cells.sample)) > limits.MAX_CATEGORIES
                and np.isfinite(cells.plain_numbers(mark)).sum() == len(cells.sample)
                and not any(map(is_date, cells.sample))
            )

    def _descriptions(self, layout: TableLayout) -> tuple[dict[int, str], dict[int, str]]:
        """The units and the meanings that the lines below the header give."""
        units: dict[int, str] = {}
        meanings: dict[int, str] = {}
        for line, cells in layout.descriptions:
            texts = dict(enumerate(map(tidy, self._fitted(line, cells))))
            texts = {c: text for c, text in texts.items() if text not in ("", tidy(self.header[c]))}
            words = sum(len(text.split()) for text in texts.values())
            alone = len(layout.descriptions) == 1 and words == len(texts) and not are_codes(cells)
            what = "a part of the header"
            known = alone and any(unit_for("", _unbracketed(text)) for text in texts.values())
            usual = are_units([texts.get(c, "") for c in self.numeric]) and not are_codes(cells)
            if not units and (known or usual):
                units = {c: _unbracketed(text) for c, text in texts.items() if text not in "-–"}
                what = "units"
            elif not meanings and (alone or words > len(texts)) and "{" not in str(cells):
                meanings, what = texts, "the columns' meanings"
            self.notes.append(f"Line {line} was taken for {what}, not data: {_quoted_row(cells)}.")
        return units, meanings

    def _store(self, pieces: Iterator[Row | Block]) -> None:
        waiting: list[Row] = []  # The last rows wait until it is known whether they are a footer.
        held: Block | None = None
        for piece in pieces:
            if isinstance(piece, Block) and len(piece.columns) == len(self.header):
                self._add(held, waiting)
                held, waiting = self._data_of(piece), []
                continue
            for row in piece.rows() if isinstance(piece, Block) else [piece]:
                if (kept := self._filled(row)) and self._is_data(kept):
                    waiting.append(kept)
            if len(waiting) >= _BLOCK_ROWS + _HEAD_ROWS:
                self._add(held, waiting[:-_HEAD_ROWS])
                held, waiting = None, waiting[-_HEAD_ROWS:]
        if held:
            waiting[:0] = held.take(slice(-_HEAD_ROWS, None)).rows()
            held = held.take(slice(-_HEAD_ROWS))
        for (line, cells), kind in cut_footer(waiting, self.numeric):
            self.notes.append(
                f"Left out line {line}, {kind} below the table: {_quoted_row(cells)}."
            )
        self._add(held, waiting)

    def _is_data(self, row: Row) -> bool:
        """Refuses another header, with numbers below it, that follows closely on an empty line."""
        line, cells = row
        if self._second_header and any(map(is_number, cells)):
            raise InputError(
                f"Line {self._second_header} looks like the header of a second table. "
                "Save each table as a file or a sheet of its own."
            )
        if cells == self.header or cells in self._described:
            self._odd_lines["Left out %s, where the header is repeated."].append(line)
            return False
        if len(cells) != len(self.header) and is_remark(cells, self.numeric):
            self._odd_lines["Left out %s: a remark, and no row of the table."].append(line)
            return False
        if line <= self._last_empty + _TITLE_ROWS and is_header(cells, self.numeric):
            self._second_header = line
        if is_subtotal(cells):
            self._odd_lines["Left out %s: a subtotal."].append(line)
            return False
        return True

    def _data_of(self, block: Block) -> Block:
        """Only rows that may be empty, a header or a subtotal, or follow one, meet the rules."""
        texts = [cells.texts for cells in block.columns]
        repeated = pc.and_(*(pc.equal(texts[c], str(self.header[c])) for c in (0, -1)))
        total = pc.match_substring(pc.ascii_lower(texts[0]), "total")
        odd = pc.or_(repeated, total).to_numpy(zero_copy_only=False)
        empty = np.arange(len(odd))
        for cells in block.columns:
            if empty.size and cells.numbers is not None:
                empty = empty[np.isnan(cells.numbers[empty])]
            elif empty.size:
                written = pc.match_substring_regex(cells.texts.take(empty), "^[0-9A-Za-z.+-]")
                empty = empty[~written.to_numpy(zero_copy_only=False)]
        pending = bool(self._second_header) or block.lines[0] <= self._last_empty + _TITLE_ROWS
        for start in [*empty.tolist(), *[0] * bool(pending)]:
            odd[start : start + 2 * _TITLE_ROWS] = True
        if not (places := np.flatnonzero(odd)).size:
            return block
        rows = block.take(places).rows()
        odd[places] = [not (self._filled(row) and self._is_data(row)) for row in rows]
        return block.take(np.flatnonzero(~odd))

    def _add(self, block: Block | None, rows: Sequence[Row]) -> None:
        blocks = [block] if block else []
        if rows:
            width = len(self.header)
            fitted = [row[1] if len(row[1]) == width else self._fitted(*row) for row in rows]
            columns = [Cells.of(cells) for cells in zip(*fitted, strict=True)]
            blocks.append(Block(np.array([line for line, _ in rows], np.int64), columns))
        self._blocks += [each for each in blocks if len(each.lines)]
        self._count += sum(len(each.lines) for each in blocks)
        limits.check_shape(self._count, len(self.header))

    def _fitted(self, line: int, cells: Sequence[Cell]) -> Sequence[Cell]:
        width = len(self.header)
        if (surplus := filled(cells[width:])) and not surplus[0].startswith("# "):
            raise InputError(
                f"Line {line} has {len(cells)} cells, but the header has {width}. "
                "Put quotation marks around any value that contains the separator."
            )
        if len(cells) < width and filled(self.header[len(cells) :]):
            if self.source.separator == " " and any(map(is_number, cells)):
                raise InputError(
                    f"Line {line} has {len(cells)} cells, but the header has {width}, and spaces "
                    "do not show which is missing. Write NA for a missing value."
                )
            self._odd_lines["The last cells of %s are absent, and count as missing."].append(line)
        return [*cells[:width], *[""] * (width - len(cells))]


def _unbracketed(text: str) -> str:
    return text[1:-1].strip() if text[0] + text[-1] in ("()", "[]") else text
