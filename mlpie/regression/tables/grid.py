"""The cells of a table, column by column, before anything is read as a number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mlpie.regression.portable.cells import Cell
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.layout import name_columns
from mlpie.regression.tables.source import Block, Source


@dataclass
class Grid:
    """``header`` and ``names`` have an entry for each column, and ``lines`` one for each row.

    The dictionaries are by a column's position.
    """

    source: Source
    header: Sequence[Cell]
    blocks: list[Block]
    notes: list[str] = field(default_factory=list)
    units: dict[int, str] = field(default_factory=dict)
    meanings: dict[int, str] = field(default_factory=dict)
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)  # With any order.

    def __post_init__(self) -> None:
        self.names, notes = name_columns(self.header)
        self.notes += notes
        self.lines = np.concatenate([block.lines for block in self.blocks])

    def column(self, position: int) -> Cells:
        """A copy of the column in one piece. Only one at a time need take that memory."""
        cells = Cells.joined([block.columns[position] for block in self.blocks])
        if (shown := self.source.percentages[position]) and cells.numbers is not None:
            return replace(cells, percentages=2 * shown >= np.isfinite(cells.numbers).sum())
        return cells

    def batches(self, rows: int) -> Iterator[list[Cells]]:
        """All the columns, for about so many rows at a time."""
        pieces = [
            block.take(slice(start, start + rows))
            for block in self.blocks
            for start in range(0, len(block.lines), rows)
        ]
        step = max(1, rows * len(pieces) // len(self.lines))
        for start in range(0, len(pieces), step):
            parts = zip(*(piece.columns for piece in pieces[start : start + step]), strict=True)
            yield [Cells.joined(column) for column in parts]

    @property
    def first_row(self) -> int | None:
        """The row on which a spreadsheet shows the first line of data, if all agree."""
        if self.source.declares_separator:  # Excel hides that line, and LibreOffice shows it.
            return None
        first = int(self.lines[0])
        return first - sum(line < first for line in self.source.folded_lines)
