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
    codes = np.frombuffer(data, np.uint8)
    lines = max(np.count_nonzero(codes == ord(ending)) for ending in "\r\n")
    # Arrow would make a whole row of each empty line, however many there are.
    if not 0 < width <= limits.MAX_COLUMNS or lines * width > len(data):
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
