"""Hold a file's cells so that they can be read again by column or by row."""

import weakref
from collections.abc import Iterator, Sequence
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from mlpie.regression.tables.cells import Cell

_MEMORY_BYTES = 20_000_000

# One column of a block of rows: the span of its text in the file, or a workbook's typed cells.
_Piece = range | tuple[Cell, ...]


class CellStore:
    """Texts are joined by NUL, which no cell has, and a large table's go to a temporary file.

    As separate objects in memory, they would take four times the size of the user's file.
    """

    def __init__(self, only_text: bool) -> None:
        self._only_text = only_text
        self._blocks: list[list[_Piece]] = []
        self._file = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def add(self, rows: Sequence[Sequence[Cell]]) -> None:
        """Add a block of rows of equal length. All are added before any is read."""
        self._blocks.append([self._write(cells) for cells in zip(*rows, strict=True)])

    def column(self, position: int) -> list[Cell]:
        return [*chain.from_iterable(self._read(block[position]) for block in self._blocks)]

    def column_starts(self) -> Iterator[Sequence[Cell]]:
        """Each column's cells in the first block."""
        return map(self._read, self._blocks[0])

    def rows(self) -> Iterator[tuple[Cell, ...]]:
        for block in self._blocks:
            yield from zip(*map(self._read, block), strict=True)

    def _write(self, cells: tuple[Any, ...]) -> _Piece:
        if not self._only_text:
            return cells
        start = self._file.tell()
        return range(start, start + self._file.write("\0".join(cells).encode()))

    def _read(self, piece: _Piece) -> Sequence[Cell]:
        if isinstance(piece, tuple):
            return piece
        self._file.seek(piece.start)
        return self._file.read(len(piece)).decode().split("\0")
