"""The rows of one sheet of an xlsx workbook."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from mlpie.errors import InputError
from mlpie.regression.tables import limits
from mlpie.regression.tables.cells import Cell, listed, quoted, tidy
from mlpie.regression.tables.layout import Row, Source
from mlpie.regression.tables.numbers import is_number
from mlpie.regression.tables.options import AmbiguousTable

_DAMAGED = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    UnicodeError,
)
_TOO_LARGE = "Save the table as CSV, which can be larger."


def read_workbook(path: Path, sheet: str | None) -> Source:
    try:
        _check_size(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            name, others = _choose_sheet(book, sheet)
            rows = _rows(_load(book, name))
    except _DAMAGED:
        raise InputError("The workbook is damaged or locked. Save it again, or as CSV.") from None
    skipped = listed([quoted(other) for other in others])
    notes = (f"The workbook's other sheets were not read: {skipped}.",) * bool(others)
    return Source(rows, f"the sheet {quoted(name)}", None, notes)


def _check_size(path: Path) -> None:
    """Refuse a small file that would fill memory once it is unpacked and laid out as a grid."""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("The file is an archive but no xlsx workbook. Save it as xlsx or CSV.")
        unpacked = sum(part.file_size for part in archive.infolist())
        _check_unpacked(unpacked)
        lengths = []
        for part in archive.infolist():
            if part.filename.lower() == "xl/sharedstrings.xml":
                lengths = [
                    len(text) for text in re.split(rb"</(?:\w+:)?si>", _unpack(archive, part))
                ]
        for part in archive.infolist():
            xml = _unpack(archive, part)
            if b"sheetData" in xml:
                _check_extent(xml)
                # Each cell gets its own copy of a shared text.
                shared = map(int, re.findall(rb't="s"[^<]*<(?:\w+:)?v>(\d{1,9})<', xml))
                _check_unpacked(sum(lengths[i] for i in shared if i < len(lengths)))


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """A part that is larger than it claims fails its checksum, without being unpacked in full."""
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(part) as file:
        return file.read(part.file_size + 1)


def _check_unpacked(size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"The workbook unpacks to {size // 10**6:,} MB, and the limit is "
            f"{limits.MAX_UNPACKED_BYTES // 10**6} MB. {_TOO_LARGE}"
        )


def _check_extent(xml: bytes) -> None:
    rows, letters = 0, set()
    for cell in re.finditer(rb' r="([A-Z]{1,7})(\d{1,12})"[^>]*(?<!/)>', xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    last = max(letters, key=lambda name: (len(name), name), default=b"")
    columns = sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(last)))
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet reaches to cell {last.decode()}{rows}, and the limit is "
            f"{limits.MAX_SHEET_CELLS:,} cells. {_TOO_LARGE}"
        )


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> tuple[str, list[str]]:
    """The sheet to read and the others. Sheets of notes are passed over without a question."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is None:
        candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if len(candidates) > 1:
            ranks = {name: _likeness_to_table(_load(book, name)) for name in candidates}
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


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    if sheet.start is None:
        return
    # The rows start at the top of the sheet, but their cells at the first column in use.
    margin: list[Cell] = [""] * sheet.start[1]
    for line, values in enumerate(sheet.iter_rows(), 1):
        yield line, margin + [as_cell(value) for value in values]


def as_cell(value: object) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    return str(value).replace("\0", "")
