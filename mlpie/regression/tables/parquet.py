"""The table of a Parquet file."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from mlpie.errors import InputError
from mlpie.regression.portable.cells import tidy
from mlpie.regression.tables import limits
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.source import Block, Source

_UNPACKS = "The file unpacks to at least"


def read_parquet(path: Path) -> Grid:
    """Lines are numbered as if the table were saved with a header."""
    try:
        table, schema = _read(path)
    except (pa.ArrowException, OSError):
        raise InputError("The Parquet file is damaged or encrypted.") from None
    if not table.num_rows or not table.num_columns:
        raise InputError("The table has no rows or no columns.")
    # Pandas stores an index that has no name as the last columns. A CSV file has it first.
    index = [name.startswith("__index_level_") for name in table.column_names]
    order = sorted(range(len(index)), key=lambda position: not index[position])
    header = ["" if index[position] else table.column_names[position] for position in order]
    arrays = [table.column(position).combine_chunks() for position in order]
    categories = {
        place: tuple(map(tidy, array.dictionary.to_pylist())) * kind.ordered
        for place, array in enumerate(arrays)
        if pa.types.is_dictionary(kind := schema.field(order[place]).type)
        and pa.types.is_dictionary(array.type)
    }
    columns, lines = [Cells.from_arrow(array) for array in arrays], np.arange(table.num_rows) + 2
    return Grid(Source("a Parquet file"), header, [Block(lines, columns)], categories=categories)


def _read(path: Path) -> tuple[pa.Table, pa.Schema]:
    """Texts are read as dictionaries, so that their size is known before they are repeated."""
    with pyarrow.parquet.ParquetFile(path) as file:
        about, schema = file.metadata, file.schema_arrow
    limits.check_shape(about.num_rows, len(schema))
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    limits.check_size(_UNPACKS, size, limits.MAX_BYTES)
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise InputError(f"The column “{tidy(nested[0])}” holds lists or records. Leave it out.")
    with pyarrow.parquet.ParquetFile(path, read_dictionary=schema.names) as file:
        table = file.read(use_threads=False)
    size = 0
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type) and not pa.types.is_primitive(chunk.type.value_type):
            size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    limits.check_size(_UNPACKS, size, limits.MAX_BYTES)
    return table, schema
