"""Compute a fitted model's variables from new rows, reading each column as the fit did."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Variable
from mlpie.regression.tables.cells import NO, YES, Cell, level_key, listed, quoted
from mlpie.regression.tables.dates import order_of
from mlpie.regression.tables.encoding import encode
from mlpie.regression.tables.inference import ColumnReader, Read
from mlpie.regression.tables.table import find_name, no_such_column


def read_as(variable: Variable, cells: Sequence[Cell], reader: ColumnReader) -> Read:
    if variable.level is not None:
        return reader.categories(variable.column, cells, variable.levels)
    if variable.origin is not None:
        order = reader.date_order or order_of(variable.date_formats)
        return replace(reader, date_order=order).dates(variable.column, cells)
    return reader.numbers(variable.column, cells)


def compute_variables(
    variables: Sequence[Variable], names: Sequence[str], read: Callable[[int, Variable], Read]
) -> tuple[dict[str, Array], list[str]]:
    """Return the values by variable name, and notes. ``read`` takes a place in ``names``."""
    by_column = {variable.column: variable for variable in variables}
    values: dict[str, Array] = {}
    notes: list[str] = []
    for name, example in by_column.items():
        # "Weight" may stand in for "weight", unless the model uses both.
        found = find_name(
            name, [other for other in names if other == name or other not in by_column]
        )
        if found is None:
            raise no_such_column(name, names)
        column, raw = read(names.index(found), example)
        column.require_settled()
        notes += column.notes
        if column.affix != example.affix:
            units = [quoted(unit) if unit else "no unit" for unit in (column.affix, example.affix)]
            if column.affix and example.affix:
                raise InputError(f"“{name}” is in {units[0]}, but the model needs {units[1]}.")
            notes.append(f"“{name}” has {units[0]} here, and had {units[1]} in the fit.")
        known = {level_key(level, example.match_case) for level in example.levels}
        if example.yes_no:
            known |= YES | NO | {"0", "1"}
        unseen = [lv for lv in column.levels if level_key(lv, example.match_case) not in known]
        if unseen:
            notes.append(
                f"“{name}” has categories that the fit never saw: "
                f"{listed([quoted(level) for level in unseen])}. "
                "They count as none of the categories in the formula."
            )
        values |= {v.name: encode(v, column, raw) for v in variables if v.column == name}
    return values, notes
