"""The rows of one sheet of an xlsx, xls or ods workbook."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mlpie.errors import InputError
from mlpie.regression.portable.cells import (
    UNCALCULATED,
    Cell,
    as_cell,
    listed,
    quoted,
    tidy,
)
from mlpie.regression.portable.numbers import is_number
from mlpie.regression.portable.rows import Row
from mlpie.regression.tables import limits
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.sheet_details import Place, SheetDetails, inspect_archive, inspect_xls
from mlpie.regression.tables.source import Source

_DAMAGED = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ParseError),
    *(EOFError, OSError, RuntimeError, LookupError, ValueError),
)


def read_workbook(path: Path, sheet: str | None) -> Source:
    try:
        with path.open("rb") as file:
            packed = file.read(2) == b"PK"
            if not packed:
                size, most = path.stat().st_size, limits.MAX_UNPACKED_BYTES
                limits.check_size("The workbook has", size, most)
            readable, archive = inspect_archive(file) if packed else (file, {})
            readable.seek(0)
            with CalamineWorkbook.from_filelike(readable) as book:
                name, others = _choose_sheet(book, sheet)
                details = archive.get(name, SheetDetails()) if packed else inspect_xls(path, name)
                chosen = book.get_sheet_by_name(name, load_merged_cells=details.merged is None)
        merged = chosen.merged_cell_ranges if details.merged is None else details.merged
    except InputError:
        raise
    except _DAMAGED:
        raise InputError(
            "The workbook is damaged or has a password. Save it again, or as CSV."
        ) from None
    skipped = listed([quoted(other) for other in others])
    notes = [f"The workbook's other sheets were not read: {skipped}."] * bool(others)
    if any(top < bottom for (top, _), (bottom, _) in merged):
        notes.append("A merged cell counts for each of its rows.")
    rows = _rows(chosen, merged, details.uncalculated)
    return Source(f"the sheet {quoted(name)}", rows, notes=notes, percentages=details.percentages)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, list[str]]:
    """The sheet to read and the others. Sheets of notes are passed over without a question."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if len(candidates) > 1:
            ranks = {
                name: _likeness_to_table(book.get_sheet_by_name(name, load_merged_cells=False))
                for name in candidates
            }
            candidates = [name for name in candidates if ranks[name] == max(ranks.values())]
        problem = "The workbook has more than one table." if candidates else "No sheet is visible."
    else:
        candidates = [name for name in names if tidy(name) == tidy(wanted)][:1]
        problem = f"The workbook has no sheet {quoted(wanted)}."
    if len(candidates) != 1:
        offered = [tidy(name) for name in candidates or names]
        message = f"{problem} Say which sheet to read: {listed([quoted(n) for n in offered])}."
        raise AmbiguousTable(message, "sheet", {name: name for name in offered})
    return candidates[0], [name for name in names if name != candidates[0]]


def _likeness_to_table(sheet: CalamineSheet) -> tuple[bool, bool, bool]:
    numeric = sum(any(map(is_number, cells)) for _, cells in islice(_rows(sheet), 100))
    return numeric >= limits.MIN_ROWS and sheet.width > 1, numeric > 0, sheet.height > 0


def _rows(
    sheet: CalamineSheet,
    merged: Sequence[tuple[Place, Place]] = (),
    uncalculated: Sequence[Place] = (),
) -> Iterator[Row]:
    if sheet.start is None:
        return
    starting: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for (top, column), (bottom, _) in merged:
        starting[top].append((column, bottom))
    for row, column in uncalculated:
        starting[row].append((column, -1))
    spanning: dict[int, tuple[Cell, int]] = {}  # By column: a merged cell, and its last row.
    # The rows start at the top of the sheet, but their cells at the first column in use.
    margin: list[Cell] = [""] * sheet.start[1]
    for row, values in enumerate(sheet.iter_rows()):
        cells = margin + [value if type(value) is float else as_cell(value) for value in values]
        if any(cell != "" for cell in cells):
            for column, (cell, bottom) in spanning.items():
                cells[column] = cell if row <= bottom else cells[column]
        for column, bottom in starting.get(row, ()):
            if bottom < 0 and column < limits.MAX_COLUMNS:
                cells += [""] * (column + 1 - len(cells))
                cells[column] = UNCALCULATED
            elif bottom >= 0 and column < len(cells):
                spanning[column] = cells[column], bottom
        yield row + 1, cells
