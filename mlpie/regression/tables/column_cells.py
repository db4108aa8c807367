"""The cells of one column, held by Arrow, and reading them all at once."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.portable.cells import MISSING_NUMBER, Cell, as_cell, tidy
from mlpie.regression.portable.dates import DAY
from mlpie.regression.portable.notation import ColumnNotation, Levels, Readout, read_distinct

_SAMPLE = 300
_PLAIN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,4})?$"
_YEAR_ONE = -719_162  # In days. Arrow also takes the year 0000, which is a placeholder.
_AT_ONCE = 30_000  # Cells. One that Arrow cannot convert slows down only so many.


@dataclass(frozen=True, eq=False)
class Cells:
    """``numbers`` has the cells that are numbers already, whose text is empty, and else NaN."""

    texts: pa.StringArray
    numbers: Array | None = None
    percentages: bool = False  # Whether a sheet shows those numbers so: 0.2 as 20%.

    @staticmethod
    def of(cells: Sequence[Cell]) -> Cells:
        if float not in map(type, cells):
            return Cells(pa.array(cells, pa.string()))
        texts = ["" if isinstance(cell, float) else cell for cell in cells]
        numbers = [cell if isinstance(cell, float) else np.nan for cell in cells]
        return Cells(pa.array(texts, pa.string()), np.array(numbers))

    @staticmethod
    def from_arrow(values: pa.Array) -> Cells:
        kind = values.type
        if pa.types.is_dictionary(kind):
            return Cells.from_arrow(values.dictionary_decode())
        if pa.types.is_integer(kind) or pa.types.is_floating(kind):
            numbers = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
            return Cells(pa.repeat("", len(values)), numbers)
        if pa.types.is_timestamp(kind):  # Dropping the zone leaves UTC.
            values = values.cast(pa.timestamp("us"), safe=False)
            with suppress(pa.ArrowInvalid):
                values = values.cast(pa.timestamp("s"))
        elif not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
            return Cells.of([as_cell(value) for value in values.to_pylist()])
        return Cells(values.cast(pa.string()).fill_null(""))

    @staticmethod
    def joined(parts: Sequence[Cells]) -> Cells:
        if len(parts) == 1:
            return parts[0]
        texts = pa.concat_arrays([part.texts for part in parts])
        if all(part.numbers is None for part in parts):
            return Cells(texts)
        numbers = [np.full(len(p), np.nan) if p.numbers is None else p.numbers for p in parts]
        return Cells(texts, np.concatenate(numbers))

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> Cell:
        return self.take(slice(row, row + 1)).tolist()[0]

    def take(self, rows: NDArray[np.intp] | slice) -> Cells:
        texts = self.texts[rows] if isinstance(rows, slice) else self.texts.take(rows)
        return Cells(texts, None if self.numbers is None else self.numbers[rows])

    def tolist(self) -> list[Cell]:
        texts: list[Cell] = self.texts.to_pylist()
        if self.numbers is None:
            return texts
        return [n if n == n else t for t, n in zip(texts, self.numbers.tolist(), strict=True)]

    def distinct(self) -> tuple[list[Cell], NDArray[np.intp]]:
        """The different cells, and each row's place among them."""
        encoded = self.texts.dictionary_encode()
        cells, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.intp)
        if self.numbers is None:
            return cells, codes
        typed = ~np.isnan(self.numbers)
        numbers, places = np.unique(self.numbers[typed], return_inverse=True)
        codes[typed] = len(cells) + places
        return cells + numbers.tolist(), codes

    @cached_property
    def sample(self) -> list[Cell]:
        """Cells from all over the column that are not missing."""
        step = (len(self) // _SAMPLE) | 1  # Odd, so that alternating rows are both seen.
        sample = [*filter(_is_present, self.take(np.arange(0, len(self), step)).tolist())]
        if step == 1 or len(sample) >= _SAMPLE // 10:
            return sample
        return list(islice(filter(_is_present, self.distinct()[0]), _SAMPLE))

    def read(self, notation: ColumnNotation | Levels) -> Readout:
        """What ``notation`` reads in each cell. Arrow converts the plainest, to the same value."""
        if isinstance(notation, ColumnNotation) and notation.kind == "date":
            values = _iso_dates(self.texts)
        elif isinstance(notation, ColumnNotation) and notation.takes_plain_numbers:
            values = self.plain_numbers("" if "." in notation.doubtful else notation.decimal)
        else:
            return read_distinct(notation, *self.distinct())
        rest = np.flatnonzero(~np.isfinite(values))
        if not rest.size:
            return Readout(values, [])
        some = self if len(rest) == len(self) else self.take(rest)
        values[rest], faults = read_distinct(notation, *some.distinct())
        return Readout(values, [each._replace(rows=rest[each.rows]) for each in faults])

    def plain_numbers(self, mark: str) -> Array:
        """The cells that are nothing but a number with this decimal ``mark``. The rest are NaN."""
        values = np.full(len(self), np.nan) if self.numbers is None else self.numbers.copy()
        for rows in (slice(i, i + _AT_ONCE) for i in range(0, len(self), _AT_ONCE)):
            if len(text_bytes(self.texts[rows])[1]):
                np.fmax(values[rows], _plain(self.texts[rows], mark), out=values[rows])
        return values


def _is_present(cell: Cell) -> bool:
    return isinstance(cell, float) or tidy(cell).lower() not in MISSING_NUMBER


def text_bytes(texts: pa.StringArray) -> tuple[NDArray[np.int32], Any]:
    """The texts end to end, and where each starts and the last ends."""
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    return starts - starts[0], data[starts[0] : starts[-1]]


def _plain(texts: pa.StringArray, mark: str) -> Array:
    starts, data = text_bytes(texts)
    if mark != ".":  # The mark becomes a point, and a point what no number has.
        swap = bytes.maketrans(f".{mark}".encode(), b"!."[: 1 + len(mark)])
        data = pa.py_buffer(data.to_pybytes().translate(swap))
    last = np.frombuffer(data, np.uint8).take(starts[1:] - 1)
    likely = (last - np.uint8(ord("0")) < 10) & (starts[1:] > starts[:-1])
    valid = pa.py_buffer(np.packbits(likely, bitorder="little"))
    texts = pa.StringArray.from_buffers(len(texts), pa.py_buffer(starts), data, valid)
    try:
        numbers = texts.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = pc.if_else(pc.match_substring_regex(texts, _PLAIN), texts, None)
        numbers = numbers.cast(pa.float64())
    return np.asarray(numbers.to_numpy(zero_copy_only=False))


def _iso_dates(texts: pa.StringArray) -> Array:
    texts = pc.if_else(pc.match_like(texts, "____-__-__%"), texts, None)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            micros = texts.cast(pa.timestamp("us", zone)).cast(pa.int64())
            days = micros.to_numpy(zero_copy_only=False) / (DAY * 10**6)
            return np.where(days < _YEAR_ONE, np.nan, days)
    return np.full(len(texts), np.nan)
