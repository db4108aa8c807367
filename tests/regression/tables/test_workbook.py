import zipfile
from datetime import datetime

import openpyxl
import pytest

from mlpie.errors import InputError
from mlpie.regression.tables import limits
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.reader import read_table
from tests.regression.sample_tables import HEADER, houses, said, save_workbook

CLEAN = [HEADER, *houses()]


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    path = save_workbook(tmp_path, {"Notes": [["Made in", 2024]], "Blank": [], "Data": CLEAN})
    table = read_table(path.rename(tmp_path / "upload"))
    assert table.rows == 24
    assert "not read: “Notes” and “Blank”" in said(table)


def test_two_tables_are_a_question(tmp_path):
    path = save_workbook(tmp_path, {"2023": CLEAN, "2024": CLEAN[:13]})
    for sheet in (None, "2025"):
        with pytest.raises(AmbiguousTable) as caught:
            read_table(path, sheet=sheet)
        assert (caught.value.option, list(caught.value.choices)) == ("sheet", ["2023", "2024"])
    assert read_table(path, sheet="2024").rows == 12


def test_typed_cells_keep_their_values_beside_text_with_decimal_commas(tmp_path):
    rows = [[1.234, "2,5", True, datetime(1970, 1, 2, 12)], [5.678, "3,5", False, None]]
    table = read_table(save_workbook(tmp_path, {"a": [list("abcd"), *rows]}))
    assert table.values[:, 0].tolist() == [1.234, 2.5, 1, 1.5]
    assert [column.kind for column in table.columns] == ["number", "number", "yes/no", "date"]


def test_a_far_cell_is_refused_before_the_grid_is_made(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ20000"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="reaches to cell ZZ20000"):
        read_table(tmp_path / "far.xlsx")


def test_a_workbook_that_unpacks_hugely_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    path = save_workbook(tmp_path, {"a": CLEAN})
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2_000_000))
    with pytest.raises(InputError, match="unpacks to 3 MB"):
        read_table(path)


def test_copies_of_a_shared_text_count_as_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1_000_000)
    with zipfile.ZipFile(tmp_path / "shared.xlsx", "w") as archive:
        sheet = '<sheet xmlns:r="r" name="a" r:id="1"/>'
        link = '<Relationship Id="1" Type="worksheet" Target="worksheets/sheet1.xml"/>'
        archive.writestr("xl/workbook.xml", f"<workbook><sheets>{sheet}</sheets></workbook>")
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{link}</Relationships>")
        archive.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 30_000}</t></si></sst>")
        cells = "".join(f'<c r="A{row}" t="s"><v>0</v></c>' for row in range(1, 101))
        archive.writestr("xl/worksheets/sheet1.xml", f"<sheetData>{cells}</sheetData>")
    with pytest.raises(InputError, match="unpacks to 4 MB"):
        read_table(tmp_path / "shared.xlsx")


def test_another_archive_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("table.csv", "a,b")
    with pytest.raises(InputError, match="no xlsx or ods workbook"):
        read_table(tmp_path / "a.zip")
