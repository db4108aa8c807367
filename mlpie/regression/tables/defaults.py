"""Which columns can be used, and which are chosen unless the user says otherwise."""

import re
from dataclasses import replace

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.portable.cells import tidy
from mlpie.regression.tables import limits
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.levels import looks_coded
from mlpie.regression.unit import CALENDAR_YEAR

# A column of 1, 2, 3, ... can be a real input (a day, a dose), so its name has to agree.
_ID_NAME = r"(.* )?(id|uid|uuid|identifier)|id .*"
_COUNTER_NAME = (
    r"(.* )?(no|nr|key|code)|index|idx|rownames|number|num|serial|column \d+|"
    r"(row|record|obs|observation|sample|case|subject|patient|participant|respondent|customer"
    r"|order|invoice|serial|item|entry)( number| num)?|"
)
_YEAR_NAME = r"(.* )?(year|yr|jahr|baujahr|année|annee|año|ano|anno|jaar)( (built|sold|of .*))?"
_SAMPLE = 10_000
_SENTINELS = (-999, -9999, -99999)


def assess(column: Column, values: Array) -> Column:
    """Fill in ``missing``, ``usable``, ``default`` and ``reason``."""
    gaps = np.isnan(values)
    present = values[~gaps] if gaps.any() else values
    column = replace(column, missing=len(values) - len(present))
    if reason := _why_unusable(column, present):
        return replace(column, usable=False, default=False, reason=reason)
    if column.kind == "number" and (doubt := _doubt(column.name, present)):
        column = replace(column, notes=tuple(dict.fromkeys((*column.notes, doubt))))
    if column.kind == "number" and not column.unit:
        column = replace(column, looks_coded=looks_coded(words_of(column.name).split(), present))
        column = replace(column, unit=CALENDAR_YEAR if _is_year(column.name, present) else None)
    reason = _why_not_default(column, present)
    return replace(column, default=not reason, reason=reason)


def _doubt(name: str, values: Array) -> str:
    """A note on numbers that may stand for something else."""
    least = values.min()
    if least in _SENTINELS:
        return (
            f"“{name}” has {tidy(least)}, which was read as a number. "
            "If it stands for a missing value, empty those cells."
        )
    if "date" in words_of(name).split() and least > 10_000:
        return f"“{name}” has numbers such as {tidy(least)}, which are not read as dates."
    return ""


def _is_year(name: str, values: Array) -> bool:
    """Whole numbers such as 1987, or such as 87 in a column that is called a year."""
    low, high = values.min(), values.max()
    named = bool(re.fullmatch(_YEAR_NAME, words_of(name)))
    short = named and low >= 40 and high < 100
    long = (1000 if named else 1700) <= low and (1000 if named else 1950) <= high <= 2100
    return bool(short or long) and not np.any(values[:_SAMPLE] % 0.25)


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _why_unusable(column: Column, present: Array) -> str:
    if not present.size:
        return column.not_numeric if column.kind == "empty" else "it is empty"
    if present.min() == present.max():
        return "it is constant"
    if column.kind != "text":
        return ""
    distinct = int(present.max()) + 1
    if distinct == len(present):
        return "it has a different text in every row, like an id"
    if distinct > limits.MAX_CATEGORIES:
        return f"it has {distinct:,} categories, and the limit is {limits.MAX_CATEGORIES}"
    return f"it has texts of more than {limits.MAX_NAME_LENGTH} characters"


def _why_not_default(column: Column, present: Array) -> str:
    if column.kind == "number" and column.not_numeric:
        return f"it mixes numbers and text ({column.not_numeric})"
    if column.missing > len(present):
        return f"it is mostly empty ({column.missing:,} of {column.missing + len(present):,} rows)"
    if column.kind == "category" and len(column.levels) > max(2, len(present) / 2):
        return "it has a different text in most rows, like an id"
    if column.kind == "number" and column.index and _are_row_names(present):
        return "it looks like a saved row index"
    if column.kind == "number" and _is_id(column.name, present):
        return "it looks like an id"
    return ""


def _are_row_names(values: Array) -> bool:
    """R calls the repeats of row 7 by 7.1, 7.2 and so on."""
    parts = np.round(values % 1, 6)
    repeats = parts[parts > 0]
    return not repeats.size or bool(len(repeats) <= len(parts) / 2 and np.median(repeats) <= 0.2)


def _is_id(name: str, values: Array) -> bool:
    words = words_of(name)
    named = re.fullmatch(_ID_NAME, words)
    if not (named or re.fullmatch(_COUNTER_NAME, words)) or np.any(values % 1):
        return False
    if words.startswith("column"):  # It had no name, so only counting the rows gives it away.
        return bool(np.all(np.diff(values) == 1))
    return bool(named) or len(np.unique(values)) == len(values)
