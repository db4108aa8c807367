"""Read a user's file into a Table."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import FileFormat
from mlpie.regression.portable.cells import (
    column_letters,
    counted,
    listed,
    on_lines,
    shortened,
    tidy,
)
from mlpie.regression.tables import limits
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.conventions import Conventions
from mlpie.regression.tables.defaults import assess
from mlpie.regression.tables.files import read_grid
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.inference import ColumnReader
from mlpie.regression.tables.options import Options
from mlpie.regression.tables.table import PREVIEW_ROWS, Table, gaps_of
from mlpie.regression.tables.units import with_unit

_INDEX_NAME = r"|\.\.\.\d|Unnamed: 0(\.\d)?|level_\d|__index_level_\d__|_row|(?i:row\.?(names?|id))"
_SAMPLED = 4  # An index of R may have gaps, as long as one row in so many is left.


def read_table(path: str | Path, *, filename: str | None = None, **options: Any) -> Table:
    """``filename`` is the user's name for the file, and ``options`` are those of ``Options``.

    Raises InputError, or AmbiguousTable if the file as a whole needs an option. A single
    ambiguous column raises only when it is used, and is listed in ``Table.questions``.
    """
    chosen = Options(**options)
    grid = read_grid(path, filename, chosen)
    conventions = Conventions.of(grid, chosen)
    table = table_of(grid, conventions)
    columns, values, lines, notes = list(table.columns), table.values, grid.lines, grid.notes
    if _ends_in_sums(columns, values):
        notes.append(f"Left out line {lines[-1]}, which holds the sums of the rows above it.")
        values, lines = values[:, :-1], lines[:-1]
        columns = list(map(assess, columns, values))
        table = replace(table, columns=tuple(columns), values=values, gaps=gaps_of(values))
    summary = (
        f"Read {counted(len(lines), 'row')} and {counted(len(columns), 'column')} from "
        f"{grid.source.kind}{', with decimal commas' * (conventions.decimal == ',')}."
    )
    return replace(table, lines=lines, file_notes=(summary, *notes))


def table_of(grid: Grid, conventions: Conventions) -> Table:
    """Read each column, and add to the grid's notes."""
    reader = ColumnReader(grid.lines, conventions)
    values = np.empty((len(grid.names), len(grid.lines)))
    columns: list[Column] = []
    previews, blank = [], []
    for position, name in enumerate(grid.names):
        cells, row = grid.column(position), values[len(columns)]
        read = reader.categories if position in grid.categories else reader.read
        column, row[:] = read(name, cells)
        unnamed = not tidy(grid.header[position])
        if unnamed and column.kind == "empty":
            blank.append(column_letters(position))
            continue
        if unnamed and 0 < len(filled := np.flatnonzero(~np.isnan(row))) < len(cells) / 2:
            grid.notes.append(
                f"Column {column_letters(position)} has no name, but has a value on "
                f"{on_lines(grid.lines[filled])}. Check that no cells have slipped sideways."
            )
        index = all(each.index for each in columns) and _names_an_index(grid, position, row)
        columns.append(assess(replace(_described(column, position, grid), index=index), row))
        previews.append([shortened(cell) for cell in cells.take(slice(PREVIEW_ROWS)).tolist()])
    if not columns:
        raise InputError("The file has no values.")
    if blank:
        grid.notes.append(f"Skipped empty columns without a name: {listed(blank)}.")
    source, values = grid.source, values[: len(columns)]
    saved = FileFormat(grid.first_row, source.separator, source.encoding, source.comment)
    preview = tuple(zip(*previews, strict=True))
    return Table(
        tuple(columns), values, gaps_of(values), grid.lines, preview, tuple(grid.notes), saved
    )


def _names_an_index(grid: Grid, position: int, values: Array) -> bool:
    """Pandas and R write no name above their row index, and make one up when they read it.

    Some of those names are also given to real columns, so the values must agree.
    """
    name = tidy(grid.header[position])
    if name == "index":
        return bool(np.any(values == 0))
    if re.fullmatch(r"X(\.\d)?|V1", name):
        kin = any(re.fullmatch(r"[A-WYZ]|X\d|V2", other) for other in grid.names)
        if kin or len(grid.names) < 3 or len(steps := np.unique(np.diff(values))) == 0:
            return False
        distinct = len(np.unique(values)) == len(values) and values.min() >= 1
        dense = values.max() <= _SAMPLED * len(values) and (len(steps) > 1 or steps[0] == 1)
        return bool(distinct and (position or dense))
    return any(grid.header) and bool(re.fullmatch(_INDEX_NAME, name))


def _described(column: Column, position: int, grid: Grid) -> Column:
    """The column with all that the grid states about it."""
    unit, order = grid.units.get(position, ""), grid.categories.get(position, ())
    meaning = grid.meanings.get(position) or column.meaning or (unit and f"in {unit}")
    if order and set(order) >= set(column.levels):
        column = replace(column, order=order)
    return with_unit(replace(column, position=position, meaning=shortened(meaning, 200)), unit)


def _ends_in_sums(columns: list[Column], values: Array) -> bool:
    """Whether the last row is a row of totals that has no label."""
    if values.shape[1] <= limits.MIN_ROWS:
        return False
    sums = 0
    for column, row in zip(columns, values, strict=True):
        if np.isnan(row[-1]):
            continue
        with np.errstate(over="ignore", invalid="ignore"):
            if column.kind != "number" or not np.isclose(row[-1], np.nansum(row[:-1]), 1e-4, 0):
                return False
        sums += int(np.count_nonzero(np.nan_to_num(row[:-1])) > 2)
    return sums > 0
