"""Look into a workbook for what calamine does not tell.

That is its size once it is unpacked and laid out as a grid, which must be known beforehand, the
formulas that have no saved value, the cells shown as percentages, and the merged cells of ods.
"""

import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

import xlrd

from mlpie.errors import InputError
from mlpie.regression.portable.cells import column_letters
from mlpie.regression.tables import limits
from mlpie.regression.tables.xlsx_parts import XlsxParts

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


def inspect_archive(file: IO[bytes]) -> tuple[IO[bytes], dict[str, SheetDetails]]:
    """An xlsx or ods workbook as calamine can read it, and the details by sheet name.

    Raises InputError if it is past the limits.
    """
    with zipfile.ZipFile(file) as archive:
        _check_unpacked(sum(part.file_size for part in archive.infolist()))
        if "content.xml" in archive.namelist():
            return file, _inspect_ods(archive, archive.getinfo("content.xml"))
        parts = XlsxParts.of(archive)
    lengths = [len(text) for text in re.split(rb"</(?:\w+:)?si>", parts.texts)]
    percent_styles = _percent_styles(parts.styles) if parts.styles else []
    details = {}
    for sheet in parts.sheets:
        _check_xlsx_extent(sheet.xml)
        # Each cell gets its own copy of a shared text.
        shared = map(int, re.findall(rb't="s"[^<]*<(?:\w+:)?v>(\d{1,9})<', sheet.xml))
        _check_unpacked(sum(lengths[i] for i in shared if i < len(lengths)))
        percentages = _cells_by_column(sheet.xml, percent_styles)
        details[sheet.name] = SheetDetails(_uncalculated(sheet.xml), percentages=percentages)
    return parts.packed(), details


def inspect_xls(path: Path, name: str) -> SheetDetails:
    """Of one sheet. Xlrd is slow, so it reads the cells only if some style is a percentage."""
    content, log = path.read_bytes(), io.StringIO()
    try:
        book = xlrd.open_workbook(
            file_contents=content, logfile=log, formatting_info=True, on_demand=True
        )
        formats = {key for key, f in book.format_map.items() if _is_percent(f.format_str or "")}
        styles = {s.xf_index for s in book.xf_list if s.format_key in formats and not s.is_style}
        rows = book.sheet_by_name(name).get_rows() if styles else ()
        return SheetDetails(
            percentages=Counter(
                column
                for cells in rows
                for column, cell in enumerate(cells)
                if cell.xf_index in styles and cell.ctype == xlrd.XL_CELL_NUMBER
            )
        )
    except Exception:  # It raises errors of many kinds on odd files whose values calamine reads.
        return SheetDetails()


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


def _is_percent(format_code: str) -> bool:
    """A % that is quoted or escaped is mere text beside the number."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", format_code)


def _percent_styles(xml: bytes) -> list[int]:
    root = ElementTree.fromstring(xml)
    formats = _PERCENT_FORMATS | {
        each.attrib["numFmtId"]
        for each in root.iterfind("{*}numFmts/*")
        if _is_percent(each.get("formatCode", ""))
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
    sheet = SheetDetails()
    merged: list[tuple[Place, Place]] = []
    row = width = size = 0
    with archive.open(part) as file:
        for _, element in ElementTree.iterparse(file):
            if element.tag == f"{_TABLE}table":
                details[element.get(f"{_TABLE}name", "")] = replace(sheet, merged=merged)
                sheet, merged, row, width = SheetDetails(), [], 0, 0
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
                    if cell.get(f"{_TABLE}formula") and not (len(cell) or cell.get(_VALUE_TYPE)):
                        sheet.uncalculated.append((row, column - count))
                    if cell.get(_VALUE_TYPE) == "percentage":
                        sheet.percentages.update(dict.fromkeys(range(column - count, column), rows))
                _check_unpacked(size)
                row += rows
                element.clear()
    return details
