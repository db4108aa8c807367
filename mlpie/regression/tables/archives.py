"""Look into an xlsx or ods workbook for what calamine does not tell.

That is its size once it is unpacked and laid out as a grid, which must be known beforehand, the
formulas that have no saved value, the cells shown as percentages, and the merged cells of ods.
"""

import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from mlpie.errors import InputError
from mlpie.regression.portable.cells import column_letters
from mlpie.regression.tables import limits

Place = tuple[int, int]  # A row and a column, from 0.

_ADVICE = " Save the table as CSV, which can be larger."
_FORMULA = re.compile(
    rb' r="([A-Z]{1,3})(\d{1,7})"([^>]*)><(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)'
    rb"(?:<(?:\w+:)?v>([^<]+))?"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_PERCENT_FORMATS = {"9", "10"}  # Those that xlsx has built in.


@dataclass
class SheetDetails:
    uncalculated: list[Place] = field(default_factory=list)
    merged: list[tuple[Place, Place]] | None = None  # None where calamine knows them.
    percentages: Counter[int] = field(default_factory=Counter)  # How many cells, by column.


def inspect_archive(path: Path) -> dict[str, SheetDetails]:
    """The details by sheet name. Raises InputError if the workbook is past the limits."""
    with zipfile.ZipFile(path) as archive:
        _check_unpacked(sum(part.file_size for part in archive.infolist()))
        parts = {PurePosixPath(part.filename).name.lower(): part for part in archive.infolist()}
        if "content.xml" in parts:
            return _inspect_ods(archive, parts["content.xml"])
        books = [name for name in parts if re.fullmatch(r"workbook\w*\.xml", name)]
        if not books:
            raise InputError("The file is an archive but no xlsx or ods workbook. Unpack it first.")
        strings = [part for name, part in parts.items() if name.startswith("sharedstrings")]
        texts = re.split(rb"</(?:\w+:)?si>", _unpack(archive, strings[0])) if strings else []
        lengths = [len(text) for text in texts]
        styles = parts.get("styles.xml")
        percent_styles = _percent_styles(_unpack(archive, styles)) if styles else []
        details = {}
        for part in archive.infolist():
            if b"sheetData" in (xml := _unpack(archive, part)):
                _check_xlsx_extent(xml)
                # Each cell gets its own copy of a shared text.
                shared = map(int, re.findall(rb't="s"[^<]*<(?:\w+:)?v>(\d{1,9})<', xml))
                _check_unpacked(sum(lengths[i] for i in shared if i < len(lengths)))
                details[PurePosixPath(part.filename).name] = SheetDetails(
                    _uncalculated(xml), percentages=_cells_by_column(xml, percent_styles)
                )
        if not any(sheet.uncalculated or sheet.percentages for sheet in details.values()):
            return {}
        book, links = (_unpack(archive, parts[books[0] + suffix]) for suffix in ("", ".rels"))
    files = {link.get("Id"): link.get("Target", "") for link in ElementTree.fromstring(links)}
    return {
        sheet.attrib["name"]: details.get(PurePosixPath(files[link]).name, SheetDetails())
        for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _unpack(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> bytes:
    """A part that is larger than it claims fails its checksum, without being unpacked in full."""
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    with archive.open(part) as file:
        return file.read(part.file_size + 1)


def _check_unpacked(size: int) -> None:
    limits.check_size("The workbook unpacks to", size, limits.MAX_UNPACKED_BYTES, _ADVICE)


def _check_extent(rows: int, columns: int) -> None:
    if rows * columns > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"A sheet reaches to cell {column_letters(columns - 1)}{rows}, and the limit is "
            f"{limits.MAX_SHEET_CELLS:,} cells.{_ADVICE}"
        )


def _column_count(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**i for i, letter in enumerate(reversed(letters)))


def _check_xlsx_extent(xml: bytes) -> None:
    rows, letters = 0, set()
    for cell in re.finditer(rb' r="([A-Z]{1,7})(\d{1,12})"[^>]*(?<!/)>', xml):
        letters.add(cell[1])
        rows = max(rows, int(cell[2]))
    _check_extent(rows, max(map(_column_count, letters), default=0))


def _uncalculated(xml: bytes) -> list[Place]:
    """A script saves a formula without a value or, as XlsxWriter does, every one with 0."""
    formulas = _FORMULA.findall(xml) if re.search(rb"[<:]f[ >]", xml) else []
    zeros = len(formulas) >= limits.MIN_ROWS and all(value == b"0" for *_, value in formulas)
    return [
        (int(row) - 1, _column_count(letters) - 1)
        for letters, row, attributes, value in formulas
        if zeros or not (value or b't="str"' in attributes)
    ]


def _percent_styles(xml: bytes) -> list[int]:
    """A % that is quoted or escaped is mere text beside the number."""
    root = ElementTree.fromstring(xml)
    formats = _PERCENT_FORMATS | {
        each.attrib["numFmtId"]
        for each in root.iterfind("{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", each.get("formatCode", ""))
    }
    styles = enumerate(root.iterfind("{*}cellXfs/*"))
    return [place for place, style in styles if style.get("numFmtId") in formats]


def _cells_by_column(xml: bytes, styles: list[int]) -> Counter[int]:
    """How many cells that are not empty have one of these styles."""
    if not styles:
        return Counter()
    any_style = "|".join(map(str, styles)).encode()
    cell = rb' r="([A-Z]{1,3})\d+"[^>]*? s="(?:%b)"[^>]*><(?!/)(?<!/><)' % any_style
    return Counter(_column_count(found[1]) - 1 for found in re.finditer(cell, xml))


def _inspect_ods(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> dict[str, SheetDetails]:
    """One element can stand for any number of equal rows or cells."""
    details: dict[str, SheetDetails] = {}
    merged: list[tuple[Place, Place]] = []
    percentages: Counter[int] = Counter()
    row = width = size = 0
    with archive.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_TABLE}table":
                details[element.get(f"{_TABLE}name", "")] = SheetDetails([], merged, percentages)
                merged, percentages, row, width = [], Counter(), 0, 0
            elif element.tag == f"{_TABLE}table-row":
                rows, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
                for cell in element:
                    count = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                    if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                        merged.append(((row, column), (row + span - 1, column)))
                    column += count
                    if len(cell) or any(key.endswith("value-type") for key in cell.attrib):
                        width = max(width, column)
                        size += rows * count * sum(map(len, cell.itertext()))
                        _check_extent(row + rows, width)
                    if cell.get(_VALUE_TYPE) == "percentage":
                        percentages.update(dict.fromkeys(range(column - count, column), rows))
                _check_unpacked(size)
                row += rows
                element.clear()
    return details
