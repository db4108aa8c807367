"""Turn a column into the variables of a formula, and compute their values."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.data import Variable
from mlpie.regression.tables.cells import YES, level_key, listed
from mlpie.regression.tables.column import Column
from mlpie.regression.unit import Unit

EPOCH = date(1970, 1, 1)  # A table keeps a date as the days since then.

Mask = NDArray[np.bool_]


def variables_of(
    column: Column, values: Array, keep: Mask, first_row: int, meaning: str
) -> list[Variable]:
    """The variables that ``column`` gives on the rows in ``keep``, where none is missing."""
    name = column.name
    plain = Variable(name, name, position=column.position, first_row=first_row)
    if column.kind == "date":
        year = (EPOCH + timedelta(days=float(np.floor(values[keep].min())))).year
        origin = date(year, 1, 1).isoformat()
        meaning = f"days from {origin} to {meaning or name}"
        unit = Unit("days", ((f"days since {origin}", 1.0),), affine=True)
        dated = replace(plain, origin=origin, unit=unit, date_formats=column.date_formats)
        return [replace(dated, name=f"{name}_days", meaning=meaning)]
    if not column.levels:
        written = replace(plain, affix=column.affix, decimal=column.decimal)
        return [replace(written, meaning=meaning or column.meaning, unit=column.unit)]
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


def uniquely_named(variables: list[Variable], taken: Iterable[str]) -> Iterator[Variable]:
    """Rename any derived variable whose name is ``taken`` by a column, or by another variable."""
    names = set(taken)
    for variable in variables:
        name = variable.name
        while name != variable.column and name in names:
            name += "_"
        names.add(name)
        yield replace(variable, name=name)


def matching_keys(variable: Variable) -> frozenset[str]:
    """The keys (see ``level_key``) of the texts for which an indicator is 1."""
    if variable.yes_no:
        return YES | {"1"}
    return frozenset({level_key(str(variable.level), variable.match_case)})


def encode(variable: Variable, column: Column, values: Array) -> Array:
    """The variable's values from the column's. A missing value stays NaN."""
    if variable.origin is not None:
        return values - (date.fromisoformat(variable.origin) - EPOCH).days
    if variable.level is None:
        return values
    keys = matching_keys(variable)
    codes = [
        code
        for code, level in enumerate(column.levels)
        if level_key(level, variable.match_case) in keys
    ]
    return np.where(np.isnan(values), np.nan, np.isin(values, codes))


def describe(variables: list[Variable]) -> list[str]:
    """A sentence for each column that was encoded."""
    derived: dict[str, list[Variable]] = {}
    for variable in variables:
        if variable.name != variable.column:
            derived.setdefault(variable.column, []).append(variable)
    return [
        f"“{column}” became {group[0].name}, the days since {group[0].origin}."
        if group[0].origin
        else f"“{column}” became {listed([variable.name for variable in group])}: "
        "1 where that holds, and otherwise 0."
        for column, group in derived.items()
    ]
