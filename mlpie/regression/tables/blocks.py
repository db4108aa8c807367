"""Split many lines of a text file at once, with Arrow."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from mlpie.regression.tables import limits
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.dialect import split_line
from mlpie.regression.tables.source import Block, Source


def split_block(text: str, first_line: int, source: Source) -> Block | None:
    """The cells that the ``csv`` module would find, if each line is a row of the same length."""
    separator, data = source.separator, text.encode()
    if '"' in text:  # Arrow is more lenient with these.
        cell = rf'(?:"(?:[^"\r\n]|"")*"|[^" {separator}\r\n][^"{separator}\r\n]*|)'
        regular = rf"^{cell}(?:[{separator}\r\n]{cell})*$"
        if not pc.match_substring_regex(pa.scalar(data), regular).as_py():
            return None
    width = len(split_line(text[: text.find("\n") + 1 or None].partition("\r")[0], separator))
    if not 0 < width <= limits.MAX_COLUMNS:
        return None
    bare = source.plain_columns and source.decimal == "." and '"' not in text and " " not in text
    if bare and (columns := _split_bare(data, width, source)):
        return Block(first_line + np.arange(len(columns[0])), columns)
    codes = np.frombuffer(data, np.uint8)
    lines = max(np.count_nonzero(codes == ord(ending)) for ending in "\r\n")
    if lines * width > len(data):  # Arrow would make a whole row of each empty line.
        return None
    table = _parse(data, width, source)
    if table is None and source.plain_columns:  # They are not so plain after all.
        source.plain_columns = frozenset()
        table = _parse(data, width, source)
    if table is None:
        return None
    blank, padded = pa.repeat("", len(table)), " " in text and '"' not in text
    columns = []
    for column in (c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table):
        if column.type == pa.float64():
            columns.append(Cells(blank, column.to_numpy(zero_copy_only=False)))
        else:
            columns.append(Cells(pc.ascii_ltrim(column, " ") if padded else column))
    return Block(first_line + np.arange(len(table)), columns)


def _split_bare(data: bytes, width: int, source: Source) -> list[Cells] | None:
    """For lines without quotation marks or spaces, whose cells need not be copied to be read.

    Arrow's parser spends more time on that copy than on the numbers.
    """
    codes = np.frombuffer(data, np.uint8)
    breaks = codes == ord("\n")
    ends = np.flatnonzero((codes == ord(source.separator)) | breaks)
    last, lines = ends[width - 1 :: width], np.count_nonzero(breaks)
    if len(ends) != lines * width or not breaks[-1] or not breaks[last].all():
        return None
    bounds = np.zeros(2 * len(ends) + 1, np.int32)  # Of each cell, and of what follows it.
    bounds[1::2], bounds[2::2] = ends, ends + 1
    if b"\r" in data:
        if np.count_nonzero(codes == ord("\r")) != lines or np.any(codes[last - 1] != ord("\r")):
            return None
        bounds[2 * width - 1 :: 2 * width] -= 1
    plain = np.zeros((lines, width, 2), bool)
    plain[:, [c for c in source.plain_columns if c < width], 0] = True
    plain = plain.ravel() & (bounds[1:] > bounds[:-1])
    if b"N" in data:  # R's NA.
        pairs = 2 * np.flatnonzero(np.diff(bounds)[::2] == 2)
        firsts, seconds = codes[bounds[pairs]], codes[bounds[pairs] + 1]
        plain[pairs[(firsts == ord("N")) & (seconds == ord("A"))]] = False
    parts = len(plain), pa.py_buffer(bounds), pa.py_buffer(data)
    try:
        wanted = pa.py_buffer(np.packbits(plain, bitorder="little"))
        numbers = pa.StringArray.from_buffers(*parts, wanted).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    values = np.frombuffer(numbers.buffers()[1], np.float64, len(plain))
    values = np.where(plain[::2], values[::2], np.nan).reshape(lines, width).T.copy()
    texts, blank = pa.StringArray.from_buffers(*parts), pa.repeat("", lines)
    return [
        Cells(blank, values[column])
        if column in source.plain_columns
        else Cells(texts.take(np.arange(2 * column, len(plain), 2 * width)))
        for column in range(width)
    ]


def _parse(data: bytes, width: int, source: Source) -> pa.Table | None:
    types = {
        str(c): pa.float64() if c in source.plain_columns else pa.string() for c in range(width)
    }
    with suppress(pa.ArrowInvalid):
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(data) + 1, column_names=types
            ),
            pyarrow.csv.ParseOptions(delimiter=source.separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=types,
                null_values=["", "NA"],
                decimal_point=source.decimal,
            ),
        )
    return None
