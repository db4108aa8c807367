"""Read new rows as a fit read its own, from a file or from a DataFrame."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from mlpie.errors import InputError
from mlpie.regression.data import Variable
from mlpie.regression.portable.cells import Cell, find_name, quoted
from mlpie.regression.portable.inputs import InputColumn, Inputs, OpenQuestion, gather_inputs
from mlpie.regression.portable.notation import ColumnNotation, Readout
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.encoding import inputs_of
from mlpie.regression.tables.files import read_grid
from mlpie.regression.tables.grid import Grid
from mlpie.regression.tables.options import AmbiguousTable, NewRowOptions
from mlpie.regression.tables.table import no_such_column
from mlpie.regression.tables.units import unit_for
from mlpie.regression.unit import CALENDAR_YEAR


def read_new_grid(
    path: str | Path, filename: str | None, variables: Sequence[Variable], options: NewRowOptions
) -> Grid:
    """The cells of a file that has the columns of ``variables``.

    Where the file does not state its encoding, the fitted file's is the answer.
    """
    names = [variable.column for variable in variables]
    try:
        return read_grid(path, filename, options, names)
    except AmbiguousTable as doubt:
        fitted = variables[0].file.encoding if variables else ""
        if doubt.option != "encoding" or options.encoding or fitted not in doubt.choices:
            raise
    return read_grid(path, filename, replace(options, encoding=fitted), names)


def read_inputs(
    grid: Grid, variables: Sequence[Variable], options: NewRowOptions, by_row: bool = False
) -> Inputs:
    """The values of ``variables`` on the grid's rows. Raises InputError or AmbiguousTable.

    Messages name a file's lines or, ``by_row``, count the rows from 1.
    """
    units = {variable.column: variable.unit for variable in variables}

    def read(needed: InputColumn) -> tuple[Readout, list[Cell]]:
        name, notation = needed.column, needed.notation
        # "Weight" may stand in for "weight", unless the model uses both.
        found = find_name(name, [n for n in grid.names if n == name or n not in units])
        if found is None:
            raise no_such_column(name, grid.names)
        position = grid.names.index(found)
        if isinstance(notation, ColumnNotation) and notation.kind == "number":
            stated, fitted = grid.units.get(position, ""), units[name]
            stated = stated if fitted != CALENDAR_YEAR else ""
            if fitted and (unit := stated and unit_for(name, stated)) and not unit.same(fitted):
                needs = f"but the model needs {quoted(fitted.symbol)}"
                raise InputError(f"“{name}” is in {quoted(stated)}, {needs}.")
        cells = grid.column(position)
        if cells.percentages and isinstance(notation, ColumnNotation):
            return _read_percentages(cells, notation, needed.span), []
        return cells.read(notation), cells.sample

    lines = np.arange(len(grid.lines)) + 1 if by_row else grid.lines
    given = {name: value for name, value in asdict(options).items() if value is not None}
    given["separator"] = grid.source.separator
    try:
        return gather_inputs(inputs_of(variables), read, lines, "row" if by_row else "line", given)
    except OpenQuestion as question:
        raise AmbiguousTable(str(question), question.option) from None


def _read_percentages(cells: Cells, notation: ColumnNotation, span: Sequence[float]) -> Readout:
    """A sheet's 0.2 that shows as 20% counts as the text "20%", unless the fit had fractions."""
    if notation.affix == "%":
        return cells.read(replace(notation, percent="fraction"))
    if not notation.percent and max(map(abs, span), default=0) <= 1:
        return cells.read(notation)
    shown = [
        f"{cell * 100:.15g}%".replace(".", notation.decimal) if isinstance(cell, float) else cell
        for cell in cells.tolist()
    ]
    return Cells.of(shown).read(replace(notation, doubtful=""))
