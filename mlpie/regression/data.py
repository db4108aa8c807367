"""The numbers that a search sees, and how each variable comes from the user's columns."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.outcome import NUMBER, Outcome
from mlpie.regression.portable.notation import ColumnNotation, Levels
from mlpie.regression.unit import Unit, split_unit
from mlpie.stored import Format, map_array

FORMAT = Format("table", 2)
_ARRAYS = ("x", "y", "weights", "lines", "groups", "times")  # The last axis is the rows.


@dataclass(frozen=True)
class FileFormat:
    """How the fitted table was saved. The texts are empty unless it was a text file."""

    first_row: int | None = 2  # The row of a spreadsheet on which its data starts, if known.
    separator: str = ""
    encoding: str = ""
    comment: str = ""  # A pattern for the start of a comment.


@dataclass(frozen=True)
class Variable:
    """One input of a formula, with all that is needed to compute it from the raw ``column``.

    It is the column itself; or, with a ``level``, 1 where the column holds that text and 0
    elsewhere; or, with an ``origin`` (an ISO date), the days from then to the column's date.
    """

    name: str
    column: str
    level: str | None = None
    meaning: str = ""
    origin: str | None = None
    position: int | None = None  # The column's place in the user's sheet; 0 is A.
    file: FileFormat = field(default_factory=FileFormat)
    levels: tuple[str, ...] = ()  # Every level that the column had.
    ordered: bool = False  # Whether ``levels`` runs from least to most.
    match_case: bool = False  # Whether "Aa" and "aa" are different levels.
    yes_no: bool = False  # Whether "yes", "Y" and "TRUE" are all this level.
    unit: Unit | None = None  # None for a unit of its own.
    notation: ColumnNotation = field(default_factory=ColumnNotation)  # Unless it has a ``level``.
    span: tuple[float, ...] = ()  # Its least and greatest value in the fitted table.

    @property
    def label(self) -> str:
        """The name without its unit: "mass" for "mass (kg)"."""
        return label_of(self.name, self.unit)

    @property
    def known_levels(self) -> Levels:
        return Levels(self.levels, self.match_case, self.yes_no)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(data: dict[str, Any]) -> Variable:
        return Variable(**fields_from_json(data))


@dataclass(frozen=True)
class Category:
    """A column of labels as one input, which a formula can give a number for each level.

    ``indicators`` names the 0/1 variable of each level. A yes/no column is no category.
    """

    name: str
    levels: tuple[str, ...]
    ordered: bool
    indicators: tuple[str, ...]


def categories_of(variables: Sequence[Variable]) -> tuple[Category, ...]:
    """The categories of which ``variables`` has every level's indicator."""
    names = {(v.column, v.level): v.name for v in variables}
    labelled = {v.column: v for v in variables if v.level is not None and not v.yes_no}
    return tuple(
        Category(column, v.levels, v.ordered, tuple(names[column, level] for level in v.levels))
        for column, v in labelled.items()
        if all((column, level) in names for level in v.levels)
    )


def label_of(name: str, unit: Unit | None) -> str:
    """A column's name without the unit that it ends in."""
    label, symbol = split_unit(name)
    return label if unit and symbol in (unit.symbol, unit.symbol.lstrip("°"), "%") else name


@dataclass(frozen=True, eq=False)
class Data:
    """Finite rows to fit. ``x`` is C-contiguous float64 of shape (variables, rows).

    ``y`` has shape (rows,), as has ``weights``, which is positive or None. ``notes`` are
    sentences on what was encoded and which rows were left out. ``lines`` gives each row's line in
    the file, if there was one. Rows that are not independent have ``groups``, a number for each
    group, or ``times``.
    """

    variables: tuple[Variable, ...]
    x: Array
    y: Array
    weights: Array | None = None
    target: str = "y"
    notes: tuple[str, ...] = ()
    target_unit: Unit | None = None
    lines: NDArray[np.int64] | None = None
    outcome: Outcome = NUMBER
    groups: NDArray[np.int64] | None = None
    times: Array | None = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def rows(self) -> int:
        return len(self.y)

    @cached_property
    def categories(self) -> tuple[Category, ...]:
        return categories_of(self.variables)

    @property
    def columns(self) -> dict[str, Array]:
        """A view of each variable's values by name, for ``Formula.evaluate``."""
        return dict(zip(self.names, self.x, strict=True))

    def take(self, rows: NDArray[np.intp]) -> Data:
        return replace(self, **{name: a.take(rows, axis=-1) for name, a in self._arrays().items()})

    def without(self, columns: Collection[str]) -> Data:
        places = [k for k, variable in enumerate(self.variables) if variable.column not in columns]
        if len(places) == len(self.variables):
            return self
        return replace(self, variables=tuple(self.variables[k] for k in places), x=self.x[places])

    def followed_by(self, other: Data) -> Data:
        """These rows and then those of ``other``, which has the same variables."""
        own, more = self._arrays(), other._arrays()
        both = {n: np.concatenate([own[n], more[n]], axis=-1) if n in more else None for n in own}
        return replace(self, **cast(Any, both)).spanned()

    def spanned(self) -> Data:
        """With the range of these rows as each number's ``span``, beyond which a row is new."""
        variables = (
            v if v.level is not None else replace(v, span=(float(row.min()), float(row.max())))
            for v, row in zip(self.variables, self.x, strict=True)
        )
        return replace(self, variables=tuple(variables))

    def digest(self) -> str:
        """A text that differs between any two sets of rows."""
        digest = hashlib.sha256(repr((self.names, self.outcome)).encode())
        for array in self._arrays().values():
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _arrays(self) -> dict[str, Any]:
        return {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}

    def sample(self, most: int, seed: int = 0) -> Data:
        """At most ``most`` rows, drawn at random and kept in their order."""
        if self.rows <= most:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(self.rows, most, False)))

    def split(self, seed: int, held_out: float = 0.3) -> tuple[Data, Data]:
        """Return (training rows, held-out rows). Each has at least one row."""
        if not 0 < held_out < 1:
            raise InputError("The share of rows to hold out must be between 0 and 1.")
        order = np.random.default_rng(seed).permutation(self.rows)
        cut = min(max(round(self.rows * (1 - held_out)), 1), self.rows - 1)
        return self.take(np.sort(order[:cut])), self.take(np.sort(order[cut:]))

    def save(self, folder: str | Path) -> None:
        record = {
            "variables": [variable.to_json() for variable in self.variables],
            "target": self.target,
            "arrays": list(self._arrays()),
            "notes": self.notes,
            "target_unit": self.target_unit and asdict(self.target_unit),
            "outcome": self.outcome.to_json(),
        }
        FORMAT.save(Path(folder, "data.json"), record, self._arrays())

    @staticmethod
    def load(folder: str | Path) -> Data:
        """Read what ``save`` wrote. The arrays are memory-mapped."""
        record = FORMAT.load(Path(folder, "data.json"))
        names = record.get("arrays") or ["x", "y", *["weights"] * record["weighted"]]
        arrays = {name: map_array(folder, name) for name in _ARRAYS if name in names}
        return Data(
            tuple(Variable.from_json(variable) for variable in record["variables"]),
            target=record["target"],
            notes=tuple(record["notes"]),
            target_unit=Unit.from_json(record.get("target_unit")),
            outcome=Outcome.from_json(record.get("outcome")),
            **arrays,
        )

    @staticmethod
    def from_arrays(
        X: ArrayLike,
        y: ArrayLike,
        names: Sequence[str] | None = None,
        weights: ArrayLike | None = None,
        target: str = "y",
    ) -> Data:
        """``X`` has shape (rows, variables). Rows of weight zero are left out."""
        x = np.ascontiguousarray(np.asarray(X, np.float64).T)
        values = np.ascontiguousarray(y, np.float64)
        if x.ndim != 2 or values.shape != x.shape[1:]:
            raise InputError("X must have two dimensions, and y one value for each row of X.")
        if not (np.isfinite(x).all() and np.isfinite(values).all()):
            raise InputError("X and y must not contain NaN or infinity.")
        names = [f"x{i}" for i in range(len(x))] if names is None else list(names)
        if len(names) != len(x) or len(set(names)) != len(x):
            raise InputError(f"X needs {len(x)} different names, one for each column.")
        variables = tuple(Variable(name, name, position=i) for i, name in enumerate(names))
        data = Data(variables, x, values, None, target)
        if weights is None:
            return data
        checked = check_weights(weights, data.rows)
        data = replace(data, weights=checked)
        return data if checked.all() else data.take(np.flatnonzero(checked))


def check_weights(weights: ArrayLike, rows: int) -> Array:
    result = np.ascontiguousarray(weights, np.float64)
    if result.shape != (rows,):
        raise InputError("There must be one weight for each row.")
    if not np.all(np.isfinite(result) & (result >= 0)):
        raise InputError("Weights must be finite and not negative.")
    if not result.any():
        raise InputError("All weights are zero: at least one weight must be above zero.")
    return result


def fields_from_json(record: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a stored variable or column."""
    fields = {key: tuple(item) if isinstance(item, list) else item for key, item in record.items()}
    if "notation" not in fields:
        return _from_version_1(fields)
    nested = {"file": FileFormat(**record["file"])} if "file" in fields else {}
    notation, unit = ColumnNotation(**record["notation"]), Unit.from_json(record["unit"])
    return fields | nested | {"notation": notation, "unit": unit}


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """It has the affix as its "unit", strptime formats, and a point where no mark was shown."""
    affix, decimal = fields.pop("unit", ""), fields.pop("decimal", ".")
    starts = {form[:2] for form in fields.pop("date_formats", ()) if form[3:5] in ("%d", "%m")}
    if fields.get("origin") or fields.get("kind") == "date":
        order = "mdy" if "%m" in starts else "dmy" if "%d" in starts else ""
        fields["notation"] = ColumnNotation("date", date_order=order)
    else:
        fields["notation"] = ColumnNotation(
            affix=affix, decimal=decimal, doubtful="," * (decimal == ".")
        )
    if "first_row" in fields:
        fields["file"] = FileFormat(fields.pop("first_row"))
    return fields
