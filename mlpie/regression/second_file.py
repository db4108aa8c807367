"""Held-out rows that come in a file of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mlpie.errors import InputError
from mlpie.regression.data import Data
from mlpie.regression.portable.cells import counted, on_lines
from mlpie.regression.tables.new_rows import read_inputs, read_new_grid
from mlpie.regression.tables.options import NewRowOptions
from mlpie.regression.target import Target


def second_file(train: Data, path: Path, target: Target) -> Data:
    """The file's complete rows, read as the training rows were. They have no weights."""
    variables = [*train.variables, *target.variables]
    try:
        grid = read_new_grid(path, None, variables, NewRowOptions())
        inputs = read_inputs(grid, variables, NewRowOptions())
    except InputError as error:
        raise InputError(f"The second file cannot be used. {error}") from error
    values, notes = inputs.values, [*inputs.problems, *inputs.notes]
    x, y = np.array([values[name] for name in train.names]), target.read(values)
    complete = np.isfinite(x).all(axis=0) & np.isfinite(y)
    if np.count_nonzero(complete) < 2:
        found = counted(int(complete.sum()), "complete row")
        raise InputError(" ".join([f"The second file has {found}; a score needs 2.", *notes]))
    if len(lines := grid.lines[~complete]):
        rows = counted(len(lines), "row")
        notes.append(f"Left out {rows} with a missing or unknown value ({on_lines(lines)}).")
    said = tuple(f"In the second file: {note}" for note in notes)
    rows_read = replace(train, x=x, y=y, weights=None, lines=grid.lines, notes=said)
    return rows_read.take(np.flatnonzero(complete))
