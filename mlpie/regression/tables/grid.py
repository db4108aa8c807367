"""The cells of a table, column by column, before anything is read as a number."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mlpie.regression.tables.cells import Cell
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.layout import name_columns
from mlpie.regression.tables.source import Source


@dataclass
class Grid:
    """``header``, ``names`` and ``columns`` have an entry for each column, ``lines`` for each row.

    The dictionaries are by a column's position.
    """

    source: Source
    header: Sequence[Cell]
    columns: list[Cells]
    lines: NDArray[np.int64]
    notes: list[str] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    meanings: dict[int, str] = field(default_factory=dict)
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # With any order.

    def __post_init__(self) -> None:
        self.names, notes = name_columns(self.header)
        self.notes += notes

    @property
    def first_row(self) -> int:
        """The row on which a spreadsheet shows the first line of data."""
        first = int(self.lines[0])
        return first - sum(line < first for line in self.source.folded_lines)
