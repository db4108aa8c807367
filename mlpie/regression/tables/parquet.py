"""The table of a Parquet file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from mlpie.errors import InputError
from mlpie.regression.portable.cells import quoted, tidy
from mlpie.regression.tables import limits
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.source import Block, Source

_UNPACKS = "The file unpacks to at least"


def read_parquet(path: Path) -> Grid:
    """Lines are numbered as if the table were saved with a header."""
    try:
        table, schema, nested = _read(path)
    except (pa.ArrowException, OSError):
        raise InputError("The Parquet file is damaged or encrypted.") from None
    if not table.num_rows or not table.num_columns:
        raise InputError("The table has no rows or no columns.")
    # Pandas stores an index that has no name as the last columns. A CSV file has it first.
    index = [name.startswith("__index_level_") for name in table.column_names]
    order = sorted(range(len(index)), key=lambda position: not index[position])
    header = ["" if index[position] else table.column_names[position] for position in order]
    arrays = [_plain(table.column(p).combine_chunks(), schema.field(p)) for p in order]
    categories = {
        place: tuple(map(tidy, array.dictionary.to_pylist())) * kind.ordered
        for place, array in enumerate(arrays)
        if pa.types.is_dictionary(kind := schema.field(order[place]).type)
        and pa.types.is_dictionary(array.type)
    }
    columns, lines = [Cells.from_arrow(array) for array in arrays], np.arange(table.num_rows) + 2
    source, blocks = Source("a Parquet file"), [Block(lines, columns)]
    notes = [f"Skipped the column {quoted(name)}, which holds lists or records." for name in nested]
    return Grid(source, header, blocks, notes, categories=categories)


def _plain(values: pa.Array, field: pa.Field) -> pa.Array:
    """Pandas stores months, quarters and other periods as counts. They become their first days."""
    about = field.metadata or {}
    if isinstance(values, pa.ExtensionArray):  # It is one only once pandas has written such a file.
        frequency, values = getattr(values.type, "freq", None), values.storage
    else:
        periods = about.get(b"ARROW:extension:name") == b"pandas.period"
        frequency = json.loads(about[b"ARROW:extension:metadata"])["freq"] if periods else None
    if frequency is None:
        return values
    counts = values.fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(counts, freq=frequency).to_timestamp())


def _read(path: Path) -> tuple[pa.Table, pa.Schema, list[str]]:
    """The plain columns with their stored types, and the names of the others.

    Texts are read as dictionaries, so that their size is known before they are repeated.
    """
    with pyarrow.parquet.ParquetFile(path) as file:
        about, schema = file.metadata, file.schema_arrow
    limits.check_shape(about.num_rows, len(schema))
    size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
    limits.check_size(_UNPACKS, size, limits.MAX_BYTES)
    nested = [f.name for f in schema if pa.types.is_nested(getattr(f.type, "storage_type", f.type))]
    schema = pa.schema([field for field in schema if field.name not in nested])
    with pyarrow.parquet.ParquetFile(path, read_dictionary=schema.names) as file:
        table = file.read(schema.names if nested else None, use_threads=False)
    size = 0
    for chunk in (chunk for column in table.columns for chunk in column.chunks):
        if pa.types.is_dictionary(chunk.type) and not pa.types.is_primitive(chunk.type.value_type):
            size += pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
    limits.check_size(_UNPACKS, size, limits.MAX_BYTES)
    return table, schema, nested
