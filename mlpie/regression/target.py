"""Recognise what kind of outcome a table's target is."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Data, Variable
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO, Outcome
from mlpie.regression.portable.cells import YES, counted, listed, quoted, tidy
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.defaults import words_of
from mlpie.regression.tables.encoding import variables_of
from mlpie.regression.tables.table import Table

MAX_CLASSES = 10
MIN_CLASS_ROWS = 5
_COUNTING_NAME = r"(n|num|number of|no of) .*|(.* )?(counts?|cases|visits|events|claims|deaths)"
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Target:
    """A target column as an outcome. In ``table`` it is a column of numbers, as ``Data.y`` is."""

    table: Table
    column: Column  # As it was read.
    outcome: Outcome
    codes: tuple[float, ...] = ()  # The table's value for each class.

    @staticmethod
    def of(table: Table, name: str, kind: str = "auto") -> "Target":
        """The column as an outcome of this kind. Raises InputError if it cannot be one."""
        column = table.column(name)
        column.require_settled()
        kind = recognised(table, column) if kind == "auto" else kind
        if kind == "number":
            return Target(table, column, NUMBER)
        values = _present(table, column)
        if kind == "count":
            if column.kind != "number" or np.any(values < 0) or np.any(values % 1):
                raise InputError(f"“{column.name}” is no count: not all of it is 0, 1, 2, ...")
            return Target(table, column, COUNT)
        if column.kind == "yes/no" and column.usable:
            return Target(table, column, YES_NO)
        codes = np.unique(values)
        most = 2 if kind == "yes-no" else MAX_CLASSES
        if len(codes) > most or column.kind not in ("number", "category", "yes/no"):
            raise InputError(
                f"The target “{column.name}” has {counted(len(codes), 'different value')}. "
                f"{'A yes/no outcome has' if most == 2 else 'The limit is'} {most} classes."
            )
        labels = [column.levels[int(code)] if column.levels else tidy(code) for code in codes]
        if len(codes) < 2:
            raise InputError(
                f"The target “{column.name}” has only one class, {listed([*map(quoted, labels)])}, "
                "so there is nothing to predict."
            )
        if column.coded:
            codes = np.array(labels, np.float64)
        plain = Column(column.name, "number", column.position, column.missing)
        columns = tuple(plain if each is column else each for each in table.columns)
        outcome = Outcome("yes-no" if len(labels) == 2 else "class", tuple(labels))
        return Target(replace(table, columns=columns), column, outcome, tuple(codes))

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def variables(self) -> list[Variable]:
        """How the target is read from another file; ``read`` takes their values."""
        values = self.table.values_of(self.table.column(self.name))
        column = self.table.column(self.name) if self.column.coded else self.column
        return variables_of(column, values, ~np.isnan(values), self.table.file, "")

    def read(self, inputs: Mapping[str, Array]) -> Array:
        """``Data.y`` for other rows, with NaN for a class that this table lacks."""
        values = np.array([inputs[variable.name] for variable in self.variables])
        if len(values) > 1:
            return np.where(values.sum(axis=0) == 1, values.argmax(axis=0), np.nan)
        known = np.isin(values[0], self.codes) if self.codes else True
        return np.where(known, self.places(values[0]), np.nan)

    @property
    def values(self) -> Array:
        """The target on each row that has one, as ``Data.y`` would hold it."""
        column = self.table.column(self.name)
        values = _present(self.table, column)
        if column.levels:
            return np.isin(np.char.lower(column.levels), list(YES))[values.astype(np.intp)].astype(
                np.float64
            )
        return self.places(values)

    def places(self, values: Array) -> Array:
        return np.searchsorted(self.codes, values).astype(np.float64) if self.codes else values

    def encoded(self, data: Data) -> Data:
        """Rows that were prepared from ``table``, with their outcome."""
        return replace(data, y=self.places(data.y), outcome=self.outcome)


def recognised(table: Table, column: Column) -> str:
    """The kind of outcome that a column most likely is."""
    if column.kind in ("yes/no", "category"):
        return "class"
    values = _present(table, column)
    if column.kind != "number" or column.not_numeric or not column.usable or np.any(values % 1):
        return "number"
    distinct = len(np.unique(values))
    labels = column.looks_coded and _names_labels(column.name) and distinct <= MAX_CLASSES
    if distinct == 2 or labels:
        return "class"
    return "count" if _is_count(table, column, values) else "number"


def describe(outcome: Outcome, target: str) -> str:
    """A sentence that states the outcome, and what the formula gives."""
    if outcome.kind == "count":
        return f"“{target}” is taken as a count: the formula gives the log of the expected count."
    if outcome.kind == "yes-no":
        yes = quoted(outcome.classes[1])
        return f"“{target}” is taken as yes or no: the formula gives the log-odds of {yes}."
    if outcome.kind == "class":
        return (
            f"“{target}” is taken as one of {len(outcome.classes)} classes: each formula gives "
            "the log-odds of one class against those that are left."
        )
    return f"“{target}” is taken as a number."


def require_learnable(
    outcome: Outcome, y: Array, target: str, rows: str = "", least: int = MIN_CLASS_ROWS
) -> None:
    """Raise InputError if a class has fewer than ``least`` rows. ``rows`` says among which."""
    classes = outcome.classes
    if not classes:
        return
    counts = np.bincount(y.astype(np.intp), minlength=len(classes))
    if (fewest := int(counts.min())) < least:
        raise InputError(
            f"The class {quoted(classes[counts.argmin()])} of “{target}” is too rare to "
            f"learn: it has {counted(fewest, 'row')}{rows}, and at least {least} are needed. "
            "Add rows, merge it with another class or leave its rows out."
        )


def _present(table: Table, column: Column) -> Array:
    values = table.values_of(column)
    return values[~np.isnan(values)]


def _names_labels(name: str) -> bool:
    """Whole numbers from 1 to 5 are more often a rating, unless their name says otherwise."""
    labels = {"class", "label", "species", "type", "category", "group", "variety", "cultivar"}
    return bool(labels.intersection(words_of(name).split()))


def _is_count(table: Table, column: Column, values: Array) -> bool:
    """Counts start near zero, lean to the right, and scatter at least as Poisson's do."""
    if values.min() < 0 or column.unit or len(values) < 20:
        return False
    centred = values - values.mean()
    leaning = np.mean(centred**3) > 0.3 * values.std() ** 3
    tied = len(np.unique(values)) < 0.7 * len(values)
    named = re.fullmatch(_COUNTING_NAME, words_of(column.name))
    if not (named or (leaning and tied and values.min() <= 5)):
        return False
    return _scatter(table, column) > 0.4 * values.mean()


def _scatter(table: Table, column: Column) -> float:
    """The variance that a quadratic in the other columns leaves, which an exact law does not."""
    others = [c for c in table.columns if c.kind == "number" and c.default and c is not column]
    places = [table.names.index(each.name) for each in (column, *others[:8])]
    sample = table.values[places, :_SAMPLE_ROWS]
    y, *inputs = sample[:, ~np.isnan(sample).any(axis=0)]
    if len(y) < 20:
        return np.inf
    factors = [np.ones_like(y), *(x / (np.abs(x).max() or 1) for x in inputs)]
    terms = [a * b for a, b in combinations_with_replacement(factors, 2)][: len(y) // 3]
    design = np.column_stack(terms)
    residuals = y - design @ np.linalg.lstsq(design, y)[0]
    return float(residuals @ residuals) / (len(y) - len(terms))
