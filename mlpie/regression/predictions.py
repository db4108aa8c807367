"""Predictions for a new file."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mlpie.errors import InputError
from mlpie.regression.data import Variable
from mlpie.regression.model import Model
from mlpie.regression.tables.cells import Cell, counted, guard_cell, on_lines, quoted, tidy
from mlpie.regression.tables.inference import Read
from mlpie.regression.tables.inputs import compute_variables, read_as
from mlpie.regression.tables.options import Options
from mlpie.regression.tables.reader import read_grid


def predict_file(
    model: Model,
    variables: Sequence[Variable],
    target: str,
    source: str | Path,
    destination: str | Path,
    *,
    filename: str | None = None,
    **options: Any,
) -> list[str]:
    """Write the rows of ``source`` as CSV with a column of predictions added, and return notes.

    ``source`` needs only the columns that the model uses, in any order. ``options`` are those
    of ``read_table``. A row without a finite prediction gets an empty cell.
    """
    grid = read_grid(source, filename, Options(**options))
    reader = grid.reader()

    def read(position: int, variable: Variable) -> Read:
        cells = grid.cells.column(position)
        column, values = read_as(variable, cells, reader)
        if np.isnan(values).all():
            wanted = "category" if variable.level else column.kind
            raise InputError(
                f"The column “{column.name}” has no {wanted} that can be read: "
                f"line {grid.lines[0]} has {quoted(cells[0])}."
            )
        return column, values

    columns, notes = compute_variables(model.uses(variables), grid.names, read)
    predicted = np.broadcast_to(model.predict(columns), len(grid.lines))
    incomplete = np.zeros(len(predicted), bool)
    for values in columns.values():
        incomplete |= np.isnan(values)
    for rows, cause in [
        (incomplete, "a value is missing"),
        (~incomplete & ~np.isfinite(predicted), "the formula has no finite value"),
    ]:
        if len(lines := grid.lines[rows]):
            notes.append(
                f"No prediction for {counted(len(lines), 'row')} where {cause} ({on_lines(lines)})."
            )
    heading = f"predicted {target}"
    while heading in grid.names:
        heading += " (new)"
    # The file keeps its conventions, so that the spreadsheet that wrote it can open the result.
    commas = reader.decimal == "," and grid.source.separator is not None
    separator = ";" if grid.source.separator == ";" or commas else ","
    with Path(destination).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        header = grid.header if any(grid.header) else grid.names
        writer.writerow([*map(_written, header), heading])
        for cells, value in zip(grid.cells.rows(), predicted.tolist(), strict=True):
            number = repr(value) if math.isfinite(value) else ""
            writer.writerow([*map(_written, cells), number.replace(".", ",") if commas else number])
    done = int(np.count_nonzero(np.isfinite(predicted)))
    return [f"Predicted {done:,} of {counted(len(predicted), 'row')}.", *grid.notes, *notes]


def _written(cell: Cell) -> str:
    return tidy(cell) if isinstance(cell, float) else guard_cell(cell)
