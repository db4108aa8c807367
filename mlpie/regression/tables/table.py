"""A table that has been read, and the choice of a target and columns from it."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.data import Data, FileFormat, Variable, fields_from_json
from mlpie.regression.portable.cells import counted, find_name, listed, on_lines, quoted, tidy
from mlpie.regression.tables import limits
from mlpie.regression.tables.column import Column
from mlpie.regression.tables.encoding import Mask, describe, encode, uniquely_named, variables_of
from mlpie.regression.tables.levels import as_category
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.units import declared_unit
from mlpie.regression.unit import split_unit
from mlpie.stored import Format, map_array

FORMAT = Format("table", 2)
_ARRAYS = ("values", "gaps", "lines")
PREVIEW_ROWS = 8


def no_such_column(name: str, names: Sequence[str]) -> InputError:
    close = get_close_matches(tidy(name)[: limits.MAX_NAME_LENGTH], names, n=1)
    hint = f" Did you mean “{close[0]}”?" if close else ""
    known = listed([quoted(known) for known in names], most=15)
    return InputError(f"The table has no column {quoted(name)}.{hint} Its columns are {known}.")


def gaps_of(values: Array) -> NDArray[np.uint8]:
    """One bit for each value, set if it is missing."""
    return np.packbits(np.isnan(values), axis=1)


@dataclass(frozen=True, eq=False)
class Table:
    """``values`` has shape (columns, rows), with NaN for what is missing or unreadable.

    It holds numbers as they are, dates as days since 1970, and categories as their place in
    the column's ``levels``. ``lines`` gives each row's line in the file, for messages.
    ``gaps`` is ``gaps_of(values)``: with it, a check leaves most of a stored table on disk.
    """

    columns: tuple[Column, ...]
    values: Array
    gaps: NDArray[np.uint8]
    lines: NDArray[np.int64]
    preview: tuple[tuple[str, ...], ...]
    file_notes: tuple[str, ...] = ()
    file: FileFormat = field(default_factory=FileFormat)

    @property
    def rows(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how the file was read. ``prepare`` adds what was encoded and left out."""
        return (*self.file_notes, *(note for column in self.columns for note in column.notes))

    @property
    def questions(self) -> list[AmbiguousTable]:
        """One for each option that some column needs before it can be used."""
        asked = {column.option: column.question for column in reversed(self.columns)}
        return [AmbiguousTable(question, option) for option, question in asked.items() if option]

    def column(self, name: str) -> Column:
        """The column of that name, which may lack its unit. See also ``find_name``."""
        if (found := find_name(name, self.names)) is None:
            bare = [known for known in self.names if split_unit(known)[0] == tidy(name)]
            if len(bare) != 1:
                raise no_such_column(name, self.names)
            found = bare[0]
        return self.columns[self.names.index(found)]

    def values_of(self, column: Column) -> Array:
        values = self.values[self.names.index(column.name)]
        if not column.coded:
            return values
        places = np.searchsorted([float(level) for level in column.levels], values)
        return np.where(np.isnan(values), np.nan, places)

    def declared(
        self, units: Mapping[str, str] | None = None, categories: Sequence[str] = ()
    ) -> Table:
        """The table with the user's ``units``, by column, and with ``categories`` as categories.

        An empty unit gives the column a unit of its own. Raises InputError.
        """
        columns = {column.name: column for column in self.columns}
        for column in map(self.column, categories):
            columns[column.name] = as_category(column, self.values_of(column))
        for name, symbol in (units or {}).items():
            column = columns[self.column(name).name]
            if symbol == (column.unit.symbol if column.unit else ""):
                continue
            if column.kind != "number":
                raise InputError(f"“{column.name}” does not hold numbers, so it has no unit.")
            columns[column.name] = replace(column, unit=declared_unit(column.name, symbol))
        return replace(self, columns=tuple(columns.values()))

    def default_features(self, target: str | None = None, weights: str | None = None) -> list[str]:
        taken = [self.column(name).name for name in (target, weights) if name is not None]
        others = [column for column in self.columns if column.name not in taken]
        chosen = [column for column in others if column.default]
        return [column.name for column in chosen or others if column.usable]

    def check(
        self, target: str, features: Sequence[str] | None = None, weights: str | None = None
    ) -> list[Variable]:
        """Return the variables or raise the error that ``prepare`` would, in little memory."""
        return self._plan(target, features, weights, {})[0]

    def prepare(
        self,
        target: str,
        features: Sequence[str] | None = None,
        weights: str | None = None,
        meanings: Mapping[str, str] | None = None,
    ) -> Data:
        """The complete rows, encoded. ``weights`` names a column; ``meanings`` is by column."""
        variables, keep, notes = self._plan(target, features, weights, meanings or {})
        x = self._encoded(variables, keep)
        goal = self.column(target)
        shares = None if weights is None else self.values_of(self.column(weights))[keep]
        y, lines = self._target(goal, keep), self.lines[keep]
        return Data(tuple(variables), x, y, shares, goal.name, tuple(notes), goal.unit, lines)

    def variables(
        self, columns: Sequence[Column], keep: Mask, meanings: Mapping[str, str]
    ) -> list[Variable]:
        """The variables that ``columns`` give on the rows in ``keep``, where none is missing."""
        variables = []
        for column in columns:
            values, meaning = self.values_of(column), meanings.get(column.name, "")
            variables += variables_of(column, values, keep, self.file, meaning)
        rows = int(np.count_nonzero(keep))
        if len(variables) > (most := min(limits.MAX_VARIABLES, limits.MAX_VALUES // rows)):
            raise InputError(
                f"These columns give {len(variables):,} variables, counting one for each category. "
                f"With {rows:,} rows the limit is {most:,}: choose fewer columns."
            )
        return list(uniquely_named(variables, self.names))

    def _encoded(self, variables: Sequence[Variable], keep: Mask) -> Array:
        """A run of whole columns of numbers is shared with the table, and not copied."""
        first, whole = self.names.index(variables[0].column), bool(keep.all())
        run = slice(first, first + len(variables))
        if whole and tuple(variable.name for variable in variables) == self.names[run]:
            return np.ascontiguousarray(self.values[run])
        x = np.empty((len(variables), np.count_nonzero(keep)))
        for row, variable in zip(x, variables, strict=True):
            column = self.column(variable.column)
            values = self.values_of(column)
            row[:] = encode(variable, column, values if whole else values[keep])
        return x

    def _plan(
        self,
        target: str,
        features: Sequence[str] | None,
        weights: str | None,
        meanings: Mapping[str, str],
    ) -> tuple[list[Variable], Mask, list[str]]:
        goal = self._numeric(target, "target", ("number", "yes/no"))
        scale = [] if weights is None else [self._numeric(weights, "weight column", ("number",))]
        if goal in scale:
            raise InputError(f"“{goal.name}” cannot be both the target and the weights.")
        names = self.default_features(target, weights) if features is None else features
        chosen = list(dict.fromkeys(self.column(name) for name in names))
        if goal in chosen:
            raise InputError(f"“{goal.name}” is the target, so it cannot also be in the formula.")
        for column in chosen:
            column.require_usable()
        keep, notes = self._complete_rows([goal, *chosen, *scale], scale)
        y = self._target(goal, keep)
        if y.min() == y.max():
            raise InputError(
                f"The target “{goal.name}” is constant ({tidy(y[0])} in every row in use), "
                "so there is nothing to predict."
            )
        if goal.levels:
            notes.append(f"The target “{goal.name}” counts as 1 for yes and 0 for no.")
        used = {column.name for column in (goal, *chosen, *scale)}
        left_out = {
            column.name: column.reason or "it was not chosen"
            for column in self.columns
            if column.name not in used
        }
        rows = np.flatnonzero(keep)
        for column in chosen:
            values = self.values_of(column)
            # The first rows nearly always settle it, and the rest then stays on disk.
            if all(np.all(values[some] == values[rows[0]]) for some in (rows[:1000], rows)):
                left_out[column.name] = "it is constant on the rows in use"
        varying = [column for column in chosen if column.name not in left_out]
        reasons = [f"“{name}” is left out: {reason}." for name, reason in left_out.items()]
        if not (variables := self.variables(varying, keep, meanings)):
            problem = f"There is no column to predict “{goal.name}” from."
            raise InputError(" ".join([problem, *reasons[:3]]))
        notes += [
            f"“{column.name}” looks like codes. If its numbers are labels, mark it as a category."
            for column in varying
            if column.looks_coded
        ]
        return variables, keep, [*reasons, *describe(variables), *notes]

    def _numeric(self, name: str, role: str, kinds: Sequence[str]) -> Column:
        column = self.column(name)
        column.require_settled()
        if column.kind not in kinds or (column.kind == "number" and column.not_numeric):
            raise InputError(
                f"The {role} “{column.name}” must hold numbers, but {column.not_numeric}."
            )
        return column

    def _target(self, goal: Column, keep: Mask) -> Array:
        yes = Variable(goal.name, goal.name, "yes" if goal.levels else None, yes_no=True)
        return encode(yes, goal, self.values_of(goal)[keep])

    def _complete_rows(self, used: list[Column], scale: list[Column]) -> tuple[Mask, list[str]]:
        keep = np.ones(self.rows, bool)
        causes = []

        def leave_out(rows: Mask, cause: str) -> None:
            if len(lines := self.lines[rows & keep]):
                causes.append((len(lines), f"{cause} ({on_lines(lines)})"))
                keep[rows] = False

        for column in used:
            missing = np.unpackbits(self.gaps[self.names.index(column.name)], count=self.rows)
            leave_out(missing.view(bool), f"a missing value in “{column.name}”")
        for column in scale:
            weights = self.values_of(column)
            if (negative := np.flatnonzero(weights < 0)).size:
                raise InputError(
                    f"Weights cannot be negative, but line {self.lines[negative[0]]} has "
                    f"{tidy(weights[negative[0]])} in “{column.name}”."
                )
            leave_out(weights == 0, "a weight of zero")
        if (rows := int(np.count_nonzero(keep))) < limits.MIN_ROWS:
            count, cause = max(causes, default=(0, ""))
            why = f", after leaving out {count:,} with {cause}" if count else ""
            raise InputError(
                f"Too few rows: at least {limits.MIN_ROWS} are needed, and the table has "
                f"{counted(rows, 'complete row')}{why}."
            )
        return keep, [f"Left out {counted(count, 'row')} with {cause}." for count, cause in causes]

    def digest(self) -> str:
        """Equal for tables that give a fit the same columns and values."""
        named = [(column.name, column.kind, column.levels) for column in self.columns]
        digest = hashlib.sha256(repr(named).encode())
        for values in self.values:
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).tobytes())
        return digest.hexdigest()

    def save(self, folder: str | Path) -> None:
        record = {
            "columns": [asdict(column) for column in self.columns],
            "preview": self.preview,
            "notes": self.file_notes,
            "file": asdict(self.file),
        }
        FORMAT.save(Path(folder, "table.json"), record, {n: getattr(self, n) for n in _ARRAYS})

    @staticmethod
    def load(folder: str | Path) -> Table:
        """Read what ``save`` wrote. The arrays are memory-mapped."""
        record = FORMAT.load(Path(folder, "table.json"))
        values, gaps, lines = (map_array(folder, name) for name in _ARRAYS)
        return Table(
            tuple(Column(**fields_from_json(column)) for column in record["columns"]),
            values,
            gaps,
            lines,
            tuple(map(tuple, record["preview"])),
            tuple(record["notes"]),
            FileFormat(**record.get("file", {"first_row": int(lines[0])})),
        )
