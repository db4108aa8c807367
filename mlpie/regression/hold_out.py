"""Which rows a search never sees, so that its models can be scored on them."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.options import NAME, Domain
from mlpie.regression.data import Data
from mlpie.regression.portable.cells import counted, on_lines
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.defaults import words_of
from mlpie.regression.tables.table import Table

SHARE = 0.3
MIN_ROWS, MIN_GROUPS = 50, 10  # With fewer, a table is cross-validated.
FEWEST = 4  # Groups or moments, without which not even that can be done.

_MEMBERS = "subject|patient|participant|respondent|person|individual|animal|mouse|rat|chick|id"
_CLUSTERS = "household|family|customer|user|student|school|hospital|clinic|batch|cluster|firm|plant"
_MOMENTS = r"(.* )?(year|quarter|month|week|day|date|time|timestamp|period)( .*)?"


@dataclass(frozen=True)
class HoldOut:
    """``kind`` is auto, none, random, group, time or file, with a column or a path as ``source``.

    An estimator's held-out rows are "given".
    """

    kind: str = "random"
    source: str = ""

    def __str__(self) -> str:
        return f"{self.kind}:{self.source}" if self.source else self.kind

    def sentence(self, train: Data, test: Data | None) -> str:
        """Says how models are scored. Without ``test``, that is by cross-validation."""
        if test is None:
            how = {
                "group": f", with all rows of one “{self.source}” in the same fold",
                "time": f", always on later values of “{self.source}” than it saw",
            }
            return (
                "The table is too small to hold rows out, so the whole search was repeated on "
                f"parts of it and scored on the rest{how.get(self.kind, '')}."
            )
        rows = f"{test.rows:,} of {train.rows + test.rows:,} rows"
        if test.groups is not None:
            groups = counted(len(np.unique(test.groups)), "whole group")
            return f"The search never saw {groups} of “{self.source}”: {rows}."
        if test.times is not None:
            return f"The search never saw the latest {rows}, by “{self.source}”."
        if self.kind == "given":
            return f"It is scored on {counted(test.rows, 'row')} that you gave apart."
        if self.kind == "file":
            return f"The search never saw the {counted(test.rows, 'row')} of the second file."
        return f"The search never saw a random {rows}."

    def labels(self, table: Table) -> Array:
        """Each row's group or time, or NaN. Raises InputError if there are too few."""
        column = table.column(self.source)
        column.require_settled()
        if self.kind == "time" and (column.kind not in ("date", "number") and not column.order):
            raise InputError(f"“{column.name}” holds no dates or numbers to order the rows by.")
        values = table.values_of(column)
        if self.kind == "time" and column.order:
            ranks = np.array([*map(column.order.index, column.levels), np.nan])
            values = ranks[np.nan_to_num(values, nan=-1).astype(np.intp)]
        self._require_enough(values)
        return values

    def labelled(self, data: Data, table: Table) -> Data:
        """Rows that were prepared from ``table``, with their groups or times."""
        if self.kind not in ("group", "time"):
            return data
        assert data.lines is not None
        labels = self.labels(table)[np.searchsorted(table.lines, data.lines)]
        self._require_enough(labels)
        if (missing := np.isnan(labels)).any():
            rows, lines = counted(int(missing.sum()), "row"), on_lines(data.lines[missing])
            note = f"Left out {rows} with a missing value in “{self.source}” ({lines})."
            data = replace(data.take(np.flatnonzero(~missing)), notes=(*data.notes, note))
        if self.kind == "time":
            return replace(data, times=labels[~missing])
        return replace(data, groups=np.unique(labels[~missing], return_inverse=True)[1])

    def _require_enough(self, labels: Array) -> None:
        if (count := distinct(labels)) < FEWEST:
            noun = "group" if self.kind == "group" else "different time"
            raise InputError(
                f"Too few {noun}s to hold some out: “{self.source}” has {counted(count, noun)}, "
                f"and at least {FEWEST} are needed."
            )


class HoldOuts(Domain):
    allowed = "auto, none, random, group:COLUMN, time:COLUMN or file:PATH"

    def read(self, value: Any) -> HoldOut:
        kind, _, source = NAME.read(str(value)).partition(":")
        if kind not in (("group", "time", "file") if source else ("auto", "none", "random")):
            raise self.refusal(value)
        return HoldOut(kind, source)

    def write(self, value: HoldOut) -> str:
        return str(value)


def split(data: Data, seed: int) -> tuple[Data, Data]:
    """(training rows, held-out rows): the latest, whole groups, or a share of every class."""
    rng = np.random.default_rng(seed)
    if data.times is not None:
        start = np.quantile(data.times, 1 - SHARE, method="higher")
        held = data.times >= start if start > data.times.min() else data.times > start
    elif data.groups is not None:
        groups = rng.permutation(np.unique(data.groups))
        held = np.isin(data.groups, groups[: max(round(SHARE * len(groups)), 1)])
    elif data.outcome.classes:
        held = np.zeros(data.rows, bool)
        for place in range(len(data.outcome.classes)):
            rows = rng.permutation(np.flatnonzero(data.y == place))
            held[rows[: round(SHARE * len(rows))]] = True
    else:
        return data.split(seed, SHARE)
    return data.take(np.flatnonzero(~held)), data.take(np.flatnonzero(held))


def suggest_hold_out(table: Table, target: str) -> tuple[HoldOut, str]:
    """The split that does not flatter a model of this table, and a sentence that says why."""
    goal = table.column(target)
    others = [each for each in table.columns if each is not goal and not each.question]
    for column in others:
        if groups := _groups(table, column, others):
            return HoldOut("group", column.name), (
                f"“{column.name}” sorts the rows into {groups:,} groups. Rows of one group are "
                "alike, so a fair test is on groups that the search never saw."
            )
    for column in others:
        if _orders_in_time(table, column):
            return HoldOut("time", column.name), (
                f"“{column.name}” orders the rows in time. Neighbours in time are alike, so a "
                "fair test is on the latest rows."
            )
    return HoldOut(), "No column seems to group the rows or to order them in time."


def distinct(values: Array) -> int:
    return len(np.unique(values[~np.isnan(values)]))


def _groups(table: Table, column: Column, others: list[Column]) -> int:
    """How many groups the column identifies: by its name, its labels or what they settle."""
    name, texts = words_of(column.name), column.kind in ("category", "text")
    members, clusters = (
        re.fullmatch(rf"(.* )?({nouns})( ?(id|no|nr|number|code))?|id .*", name)
        for nouns in (_MEMBERS, _CLUSTERS)
    )
    if not (texts or (column.kind == "number" and (members or clusters))):
        return 0
    values = table.values_of(column)
    count = distinct(values)
    if not (5 if members else MIN_GROUPS) <= count <= 0.8 * table.rows or np.any(values % 1 > 0):
        return 0
    stems = {re.sub(r"\d+$", "#", level) for level in column.levels}
    even = np.unique(values, return_counts=True)[1].max() < 2.5 * table.rows / count
    numbered = len(stems) == 1 and even and not re.fullmatch(_MOMENTS, name)
    if members or clusters or numbered:
        return count
    order = np.argsort(values[:5000], kind="stable")
    same = np.diff(values[order]) == 0
    steps = (np.diff(table.values_of(c)[order]) for c in others if c.kind == "number")
    settled = sum(not step[same].any() and np.count_nonzero(step) > 3 for step in steps)
    return count if settled and same.any() else 0


def _orders_in_time(table: Table, column: Column) -> bool:
    name = words_of(column.name)
    if column.kind == "date":
        born = re.search(r"birth|born|\bdob\b", name)
        return not born and distinct(table.values_of(column)) >= MIN_GROUPS
    if column.kind != "number" or not re.fullmatch(_MOMENTS, name):
        return False
    values = table.values_of(column)
    steps = np.diff(values[~np.isnan(values)])
    in_order = np.all(steps >= 0) or np.all(steps <= 0)
    return bool(in_order and np.count_nonzero(steps) >= min(table.rows / 2, 2 * MIN_GROUPS))
