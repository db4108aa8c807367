"""Read a DataFrame by the rules for files."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Variable
from mlpie.regression.portable.cells import as_cell, tidy
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.conventions import Conventions
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.new_rows import read_inputs
from mlpie.regression.tables.options import NewRowOptions, Options
from mlpie.regression.tables.reader import table_of
from mlpie.regression.tables.source import Block, Source
from mlpie.regression.tables.table import Table


def grid_of_frame(frame: pd.DataFrame) -> Grid:
    """Lines are numbered as if the frame were saved with a header."""
    if frame.empty:
        raise InputError("The table has no rows or no columns.")
    columns = [frame.iloc[:, position] for position in range(frame.shape[1])]
    categories = {
        position: tuple(tidy(as_cell(level)) for level in series.cat.categories)
        * bool(series.cat.ordered)
        for position, series in enumerate(columns)
        if isinstance(series.dtype, pd.CategoricalDtype)
    }
    header, lines = [tidy(name) for name in frame.columns], np.arange(len(frame)) + 2
    cells = [_cells(series) for series in columns]
    return Grid(Source("a DataFrame"), header, [Block(lines, cells)], categories=categories)


def _cells(series: pd.Series) -> Cells:
    if types.is_integer_dtype(series) or types.is_float_dtype(series):
        return Cells.from_arrow(pa.array(series.to_numpy(np.float64, na_value=np.nan)))
    if types.is_datetime64_any_dtype(series):
        return Cells.from_arrow(pa.chunked_array(pa.array(series)).combine_chunks())
    return Cells.of([as_cell(None if value is pd.NA else value) for value in series.tolist()])


def table_from_frame(frame: pd.DataFrame) -> Table:
    grid = grid_of_frame(frame)
    return table_of(grid, Conventions.of(grid, Options()))


def frame_variables(frame: pd.DataFrame) -> list[Variable]:
    """The variables of an estimator's input: every numeric column, and the rest if suitable."""
    table = table_from_frame(frame)
    defaults = table.default_features()
    columns = [
        column
        for column in table.columns
        if column.name in defaults or (column.kind == "number" and not column.not_numeric)
    ]
    for column in table.columns:
        if column not in columns:
            warnings.warn(f"“{column.name}” is left out: {column.reason}.", stacklevel=3)
            continue
        column.require_settled()
        for note in column.notes:
            warnings.warn(note, stacklevel=3)
        if column.missing:
            raise InputError(f"The column “{column.name}” contains NaN, infinity or empty cells.")
    return table.variables(columns, np.ones(table.rows, bool), {})


def frame_columns(
    frame: pd.DataFrame, variables: Sequence[Variable], **options: Any
) -> dict[str, Array]:
    """Each variable's values on the frame's rows, by name. Every note becomes a warning.

    ``options`` are those of ``NewRowOptions``. Raises InputError unless each row is complete.
    """
    inputs = read_inputs(grid_of_frame(frame), variables, NewRowOptions(**options), by_row=True)
    if inputs.problems:
        raise InputError(" ".join([*inputs.problems, "NaN and unknown values have no prediction."]))
    for note in inputs.notes:
        warnings.warn(note, stacklevel=3)
    return inputs.values
