"""Read a DataFrame by the rules for files, and compute a model's variables on new rows."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Variable
from mlpie.regression.tables.cells import Cell, shortened, tidy
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.dates import days_since_epoch
from mlpie.regression.tables.defaults import assess
from mlpie.regression.tables.inference import ColumnReader, Read
from mlpie.regression.tables.inputs import compute_variables, read_as
from mlpie.regression.tables.layout import name_columns
from mlpie.regression.tables.table import PREVIEW_ROWS, Table, gaps_of
from mlpie.regression.tables.units import with_unit
from mlpie.regression.tables.workbook import as_cell


def table_from_frame(frame: pd.DataFrame) -> Table:
    """Lines in messages are numbered as if the frame were saved with a header."""
    if frame.empty:
        raise InputError("The table has no rows or no columns.")
    names, notes = name_columns(list(frame.columns))
    reader = _reader(frame)
    values = np.empty(frame.shape[::-1])
    columns = []
    for position, name in enumerate(names):
        series = frame.iloc[:, position]
        asked = isinstance(series.dtype, pd.CategoricalDtype)
        column, values[position] = _read(name, series, reader.categories if asked else reader.read)
        if asked and series.cat.ordered:
            order = [tidy(_cell(level)) for level in series.cat.categories]
            if set(order) >= set(column.levels):
                column = replace(column, order=tuple(order))
        columns.append(assess(with_unit(replace(column, position=position)), values[position]))
    head = frame.head(PREVIEW_ROWS).itertuples(index=False)
    preview = tuple(tuple(shortened(_cell(value)) for value in row) for row in head)
    return Table(tuple(columns), values, gaps_of(values), reader.lines, preview, tuple(notes))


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
        if column.missing:
            raise InputError(f"The column “{column.name}” contains NaN, infinity or empty cells.")
    return table.variables(columns, np.ones(table.rows, bool), {})


def frame_columns(frame: pd.DataFrame, variables: Sequence[Variable]) -> dict[str, Array]:
    """Each variable's values on the frame's rows, by name. What is missing is NaN."""
    reader = _reader(frame)

    def read(position: int, variable: Variable) -> Read:
        series = frame.iloc[:, position]
        if variable.level is not None or variable.origin is not None:
            series = series.astype(object)
        return _read(variable.column, series, lambda _, cells: read_as(variable, cells, reader))

    return compute_variables(variables, name_columns(list(frame.columns))[0], read)[0]


def _reader(frame: pd.DataFrame) -> ColumnReader:
    return ColumnReader(np.arange(2, len(frame) + 2))


def _cell(value: object) -> Cell:
    if value is None or value is pd.NA or value is pd.NaT or value != value:
        return ""
    return as_cell(value.item() if isinstance(value, np.number | np.bool_) else value)


def _read(name: str, series: pd.Series, read: Callable[[str, Sequence[Cell]], Read]) -> Read:
    if types.is_datetime64_any_dtype(series):
        return Column(name, "date", not_numeric="it holds dates"), days_since_epoch(series)
    if types.is_integer_dtype(series) or types.is_float_dtype(series):
        values = series.to_numpy(np.float64, na_value=np.nan)
        return Column(name, "number"), np.where(np.isinf(values), np.nan, values)
    return read(name, [_cell(value) for value in series])
