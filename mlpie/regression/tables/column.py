"""What is known about one column of a table."""

from dataclasses import dataclass, field
from typing import Literal

from mlpie.errors import InputError
from mlpie.regression.portable.notation import ColumnNotation
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.unit import Unit

Kind = Literal["number", "category", "yes/no", "date", "text", "empty"]


@dataclass(frozen=True)
class Column:
    """A column that is not ``usable`` cannot be chosen, and one that is not ``default`` is
    chosen only when asked for. ``reason`` says why, as in "it looks like an id".
    """

    name: str
    kind: Kind
    position: int = 0  # Its place in the user's sheet; 0 is A.
    missing: int = 0
    usable: bool = True
    default: bool = True
    reason: str = ""
    meaning: str = ""  # What the file says of it, as in "in kg".
    unit: Unit | None = None  # None for a unit of its own.
    notation: ColumnNotation = field(default_factory=ColumnNotation)
    index: bool = False  # Whether its place and name are those of a saved row index.
    levels: tuple[str, ...] = ()  # A category's value is its place in this list.
    order: tuple[str, ...] = ()  # The levels from least to most, if they have an order.
    looks_coded: bool = False  # Whether its numbers seem to be labels.
    coded: bool = False  # Whether it is a category whose levels the table stores as numbers.
    match_case: bool = False
    not_numeric: str = ""  # Why it cannot be a target, as in "line 7 has “abc”".
    question: str = ""  # Set if it can be read in two ways, until ``option`` settles which.
    option: str = ""
    notes: tuple[str, ...] = ()

    def require_settled(self) -> None:
        if self.question:
            raise AmbiguousTable(self.question, self.option)

    def require_usable(self) -> None:
        self.require_settled()
        if not self.usable:
            raise InputError(f"The column “{self.name}” cannot be used: {self.reason}.")
