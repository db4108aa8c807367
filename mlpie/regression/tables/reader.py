"""Read a user's file into a Table."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.tables import limits
from mlpie.regression.tables.cells import (
    column_letters,
    counted,
    listed,
    on_lines,
    quoted,
    shortened,
    tidy,
)
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.defaults import assess
from mlpie.regression.tables.grid import Grid, open_source
from mlpie.regression.tables.options import Options
from mlpie.regression.tables.table import PREVIEW_ROWS, Table, gaps_of
from mlpie.regression.tables.units import with_unit


def read_table(
    path: str | Path,
    *,
    filename: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
) -> Table:
    """Read CSV, TSV or xlsx. ``filename`` is the user's name for the file; see ``Options``.

    Raises InputError, or AmbiguousTable if the file as a whole needs an option. A single
    ambiguous column raises only when it is used, and is listed in ``Table.questions``.
    """
    options = Options(sheet, decimal, date_order, separator, encoding, header)
    grid = read_grid(path, filename, options)
    reader = grid.reader()
    values = np.empty((len(grid.names), len(grid.lines)))
    columns: list[Column] = []
    previews, blank = [], []
    for position, name in enumerate(grid.names):
        cells = grid.cells.column(position)
        column, values[len(columns)] = reader.read(name, cells)
        if column.kind == "empty" and not tidy(grid.header[position]):
            blank.append(column_letters(position))
            continue
        filled = np.flatnonzero(~np.isnan(values[len(columns)]))
        if not tidy(grid.header[position]) and 0 < len(filled) < len(cells) / 2:
            grid.notes.append(
                f"Column {column_letters(position)} has no name, but has a value on "
                f"{on_lines(grid.lines[filled])}. Check that no cells have slipped sideways."
            )
        if grid.units[position] and not column.meaning:
            column = replace(column, meaning=f"in {grid.units[position]}")
        columns.append(with_unit(replace(column, position=position), grid.units[position]))
        previews.append([shortened(cell) for cell in cells[:PREVIEW_ROWS]])
    if not columns:
        raise InputError("The file has no values.")
    values, lines, notes = values[: len(columns)], grid.lines, grid.notes
    if blank:
        notes.append(f"Skipped empty columns without a name: {listed(blank)}.")
    if _ends_in_sums(columns, values):
        notes.append(f"Left out line {lines[-1]}, which holds the sums of the rows above it.")
        values, lines = values[:, :-1], lines[:-1]
    summary = (
        f"Read {counted(len(lines), 'row')} and {counted(len(columns), 'column')} from "
        f"{grid.source.kind}{', with decimal commas' * (reader.decimal == ',')}."
    )
    assessed = tuple(map(assess, columns, values))
    preview = tuple(zip(*previews, strict=True))
    return Table(assessed, values, gaps_of(values), lines, preview, (summary, *notes))


def read_grid(path: str | Path, filename: str | None, options: Options) -> Grid:
    """An error names the file by the user's name for it."""
    try:
        return Grid(open_source(Path(path), options), options)
    except InputError as error:
        error.args = (f"Cannot read {quoted(filename or Path(path).name)}. {error}",)
        raise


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
