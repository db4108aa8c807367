"""What a reader of one kind of file hands on: its rows, in the file's order."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.regression.portable.rows import Row
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.limits import MAX_COLUMNS


class Comment(NamedTuple):
    """One of the last above the table, which may name its columns. It is without its mark."""

    line: int
    text: str
    cells: list[str]


@dataclass(frozen=True)
class Block:
    """Rows of one length, column by column. Long files come in these, which is much faster."""

    lines: NDArray[np.int64]
    columns: list[Cells]

    def take(self, rows: NDArray[np.intp] | slice) -> "Block":
        return Block(self.lines[rows], [cells.take(rows) for cells in self.columns])

    def rows(self) -> Iterator[Row]:
        cells = zip(*(column.tolist() for column in self.columns), strict=True)
        return zip(self.lines.tolist(), map(list, cells), strict=True)


@dataclass
class Source:
    """The lists grow while ``pieces`` is read.

    Its reader may name ``plain_columns``, whose cells it takes as numbers with the mark
    ``decimal`` just as well as in writing. A long file then needs half the time and memory.
    """

    kind: str  # For people, as in "text separated by commas".
    pieces: Iterator[Row | Block] = field(default_factory=lambda: iter(()))
    separator: str = ""  # This and the next two are empty unless the file is text.
    encoding: str = ""
    comment: str = ""  # A pattern for the start of a comment.
    plain_columns: frozenset[int] = frozenset()
    decimal: str = "."
    declares_separator: bool = False  # With a first line such as "sep=;".
    notes: list[str] = field(default_factory=list)
    comment_lines: list[int] = field(default_factory=list)
    comments: deque[Comment] = field(default_factory=lambda: deque(maxlen=MAX_COLUMNS))
    folded_lines: list[int] = field(default_factory=list)  # Those that start no row of a sheet.
    percentages: Counter[int] = field(default_factory=Counter)  # A sheet's 20% cells, by column.
