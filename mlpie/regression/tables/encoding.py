"""Turn a column into the variables of a formula, and compute their values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.data import FileFormat, Variable
from mlpie.regression.portable.cells import YES
from mlpie.regression.portable.dates import EPOCH
from mlpie.regression.portable.inputs import InputColumn
from mlpie.regression.portable.notation import ColumnNotation, Levels
from mlpie.regression.tables.column import Column
from mlpie.regression.unit import Unit

Mask = NDArray[np.bool_]


def variables_of(
    column: Column, values: Array, keep: Mask, file: FileFormat, meaning: str
) -> list[Variable]:
    """The variables that ``column`` gives on the rows in ``keep``, where none is missing."""
    name = column.name
    plain = Variable(name, name, position=column.position, file=file)
    if not column.levels:
        kept = values if keep.all() else values[keep]
        low, high = float(kept.min()), float(kept.max())
        plain = replace(plain, notation=_notation(column), span=(low, high))
        if column.kind != "date":
            return [replace(plain, meaning=meaning or column.meaning, unit=column.unit)]
        origin = date((EPOCH + timedelta(days=low // 1)).year, 1, 1).isoformat()
        unit = Unit("days", ((f"days since {origin}", 1.0),), affine=True)
        dated = replace(plain, name=f"{name}_days", origin=origin, unit=unit)
        span = (low - _origin(dated), high - _origin(dated))
        return [replace(dated, meaning=f"days from {origin} to {meaning or name}", span=span)]
    seen = [
        column.levels[code] for code in np.flatnonzero(np.bincount(values[keep].astype(np.intp)))
    ]
    levels = seen
    if column.kind == "yes/no":
        levels = [level for level in seen if level.lower() in YES][-1:]
    return [
        replace(
            plain,
            name=f"[{name} = {level}]",
            level=level,
            meaning=f"1 if {meaning or name} is {level}, otherwise 0",
            unit=Unit("1"),
            levels=tuple(level for level in column.order or seen if level in seen),
            ordered=bool(column.order),
            match_case=column.match_case,
            yes_no=column.kind == "yes/no",
        )
        for level in levels
    ]


def _notation(column: Column) -> ColumnNotation:
    """New rows may write the column's unit beside their numbers, as in 20% under "share (%)"."""
    notation = column.notation
    if not column.unit or notation.affix or notation.kind != "number":
        return notation
    percent = "points" if column.unit.same(Unit("%", scale=0.01)) else notation.percent
    return replace(notation, unit=column.unit.symbol, percent=percent)


def uniquely_named(variables: list[Variable], taken: Iterable[str]) -> Iterator[Variable]:
    """Rename any derived variable whose name is ``taken`` by a column, or by another variable."""
    names = set(taken)
    for variable in variables:
        name = variable.name
        while name != variable.column and name in names:
            name += "_"
        names.add(name)
        yield replace(variable, name=name)


def inputs_of(variables: Sequence[Variable]) -> list[InputColumn]:
    """How each column of ``variables`` is read in new rows."""
    inputs = []
    for column, v in {variable.column: variable for variable in variables}.items():
        notation = v.notation if v.level is None else v.known_levels
        names = {each.name: each.level for each in variables if each.column == column}
        inputs.append(InputColumn(column, notation, names, _origin(v), v.span))
    return inputs


def _origin(variable: Variable) -> float:
    return float((date.fromisoformat(variable.origin) - EPOCH).days if variable.origin else 0)


def encode(variable: Variable, column: Column, values: Array) -> Array:
    """The variable's values from the column's. A missing value stays NaN."""
    if variable.level is None:
        return values - _origin(variable) if variable.origin else values
    own = Levels((variable.level,), variable.match_case, variable.yes_no)
    codes = [code for code, level in enumerate(column.levels) if own.read(level) == 0]
    return np.where(np.isnan(values), np.nan, np.isin(values, codes))


def describe(variables: list[Variable]) -> list[str]:
    """A sentence for each column that was encoded."""
    derived = {v.column: v for v in reversed(variables) if v.name != v.column}
    return [
        f"“{column}” became {v.name}, the days since {v.origin}."
        if v.origin
        else f"“{column}” has {len(v.levels)} levels. {v.name} is 1 where that holds, and else 0."
        for column, v in reversed(derived.items())
    ]
