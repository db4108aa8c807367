"""A file saved in any usual way gives the clean file's numbers, or a message naming the cause."""

import csv
import pickle
import unicodedata
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie.errors import InputError
from mlpie.regression.tables import delimited, limits
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.reader import read_table
from tests.regression.sample_tables import (
    CITIES,
    HEADER,
    as_csv,
    houses,
    read,
    said,
    save,
    save_workbook,
)

ROWS = houses()
CLEAN = [HEADER, *ROWS]
TEXT = as_csv(CLEAN)
SUMS = [round(sum(row[column] for row in ROWS), 2) for column in (4, 5, 6)]


def respelled(kind, spell):
    return [HEADER, *([spell(c) if type(c) is kind else c for c in row] for row in ROWS)]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def assert_houses(data):
    expected = {
        "sold_days": [(row[1] - date(2023, 1, 1)).days for row in ROWS],
        **{f"[city = {city}]": [row[2] == city for row in ROWS] for city in sorted(CITIES)},
        "[garden = yes]": [row[3] == "yes" for row in ROWS],
        "area": [row[4] for row in ROWS],
        "change": [row[5] for row in ROWS],
    }
    assert {name: values.tolist() for name, values in data.columns.items()} == expected
    assert data.y.tolist() == [row[6] for row in ROWS]


# Each with words that the notes must have. These are saved both as CSV and as xlsx.
LAYOUTS = {
    "clean": (CLEAN, "24 rows and 7 columns"),
    "title": ([["Houses sold, 2023"], [], *CLEAN], "Houses sold, 2023"),
    "padded title": ([["Houses", *[""] * 6], *CLEAN], "Skipped line 1"),
    "details": ([["Rate", 100], ["Gain", 2], ["Day", date(2024, 1, 1)], *CLEAN], "1, 2 and 3"),
    "groups": ([["a", "a", "a", "a", "b", "b", "b"], *CLEAN], "Skipped line 1"),
    "descriptions": ([HEADER, [f"the {name}" for name in HEADER], *ROWS], "Line 2"),
    "units": ([HEADER, ["no.", "day", "name", "y/n", "m2", "%", "$"], *ROWS], "units"),
    "empty rows": ([*CLEAN[:5], [], [""] * 7, [" "], *CLEAN[5:]], "3 empty lines"),
    "empty columns": ([["", *row[:3], "", *row[3:]] for row in CLEAN], "A and E"),
    "total": ([*CLEAN, ["Total", "", "", "", *SUMS]], "line 26, a summary"),
    "bare sums": ([*CLEAN, ["", "", "", "", *SUMS]], "line 26, which holds the sums"),
    "statistics": ([*CLEAN, *(["", "", w, "", 1, 2, 3] for w in ("Mean", "Max"))], "line 27"),
    "footnotes": ([*CLEAN, ["Total", "", "", "", *SUMS], ["Source: a", 2020]], "a remark"),
    "subtotal": ([*CLEAN[:9], ["Oslo Total", "", "", "", 1, 2, 3], *CLEAN[9:]], "a subtotal"),
    "two files joined": ([*CLEAN[:9], HEADER, *CLEAN[9:]], "header is repeated"),
    "constant column": ([[*HEADER, "k"], *([*row, 7] for row in ROWS)], "“k” is left out"),
    "spaces": (respelled(str, lambda text: f" {text.replace(' ', chr(160))} "), ""),
    "accents": (respelled(str, lambda text: unicodedata.normalize("NFD", text)), ""),
    "thousands": (respelled(float, lambda number: f"{number:,}"), ""),
    "decimal commas": (respelled(float, german), "decimal commas"),
    "day first": (respelled(date, lambda day: f"{day:%d/%m/%Y}"), "read as 2023-01-20"),
}
TEXTS = {
    "byte-order mark": "\ufeff" + TEXT,
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "tabs": as_csv(CLEAN, "\t"),
    "bars": as_csv(CLEAN, "|"),
    "spaces": as_csv(CLEAN, " "),
    "semicolons": as_csv(respelled(float, german), ";"),
    "semicolons and a title": "Houses, sold\n" + as_csv(respelled(float, german), ";"),
    "declared separator": "sep=;\n" + as_csv(CLEAN, ";"),
    "all quoted": as_csv(CLEAN, quoting=csv.QUOTE_ALL),
    "space after commas": TEXT.replace(",", ", "),
    "trailing commas": TEXT.replace("\n", ",\n"),
    "NUL padding": TEXT.replace("Oslo", "Oslo\0").replace("area", "area\0"),
    "code fence": f"```csv\n{TEXT}```\n",
    "row names from R": as_csv([HEADER, *([f"r{row[0]}", *row] for row in ROWS)]),
    "index from pandas": as_csv([["", *HEADER], *([row[0] - 1, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("workbook", [False, True], ids=["csv", "xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_clean_result_and_say_so(tmp_path, layout, workbook):
    rows, words = LAYOUTS[layout]
    table = read_table(save_workbook(tmp_path, {"a": rows}) if workbook else save(tmp_path, rows))
    data = table.prepare("price")
    assert_houses(data)
    assert words in said(table, data)


@pytest.mark.parametrize("form", TEXTS)
def test_text_forms_give_the_clean_result(tmp_path, form):
    assert_houses(read(tmp_path, TEXTS[form]).prepare("price"))


def test_preview_has_the_first_rows_as_text(tmp_path):
    table = read(tmp_path, [["Title"], *CLEAN])
    assert table.preview[0] == tuple(map(str, ROWS[0]))
    assert table.names == tuple(HEADER)


def test_a_long_file_keeps_its_rows_and_line_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 5000)
    rows = [[row, row / 4] for row in range(2000)]
    rows[1500][1] = "oops"
    table = read(tmp_path, [["x", "y"], *rows, ["Total", 1]])
    assert table.values[0].tolist() == list(range(2000))
    assert "line 1502 has “oops”" in said(table)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (["x", "x", "x.1", "y"], ("x", "x.2", "x.1", "y")),
        (["x", "", " two\nlines ", "y"], ("x", "column_2", "two lines", "y")),
        ([0, 1, 2, 3], ("0", "1", "2", "3")),
        ([400, 410, 420, "y"], ("400", "410", "420", "y")),
        ([2018, 2019, 2020, 2021], ("2018", "2019", "2020", "2021")),
        (["2B", "3B", "2020-01", "5G"], ("2B", "3B", "2020-01", "5G")),
        (None, ("column_1", "column_2", "column_3", "column_4")),
    ],
)
def test_headers(tmp_path, header, names):
    values = np.random.default_rng(0).normal(size=(12, 4))
    table = read(tmp_path, [header] * bool(header) + values.tolist())
    assert table.names == names
    np.testing.assert_array_equal(table.values.T, values)


@pytest.mark.parametrize(
    "top",
    [
        "Station,Oslo\nOperator,Kari\nx,y",
        "Made in March, final\n\nx,y",
        "x,y\nm,kg",
        "In,Out\nx,y\n(feet),(stone)",
        "# x y",
    ],
)
def test_the_header_of_a_narrow_table(tmp_path, top):
    rows = as_csv([[n, n * n] for n in range(12)], "," if "," in top else " ")
    table = read(tmp_path, f"{top}\n{rows}")
    assert (table.names, table.rows) == (("x", "y"), 12)


def test_a_first_row_without_numbers_is_not_the_header(tmp_path):
    table = read(tmp_path, [["c", "y"], ["a", "pending"], *(["ab"[n % 2], n] for n in range(12))])
    assert table.names == ("c", "y")
    assert "line 2 has “pending”" in said(table)


def test_the_header_line_can_be_given(tmp_path):
    rows = [[5, 3], *([row, row * row] for row in range(12))]
    assert read(tmp_path, rows).rows == 13
    assert read(tmp_path, rows, header=1).names == ("5", "3")
    assert read(tmp_path, [[0, 1], *rows], header=0).rows == 14


@pytest.mark.parametrize("last", ["Max", "Total Recall", "Average"])
def test_a_last_row_of_data_is_no_footer(tmp_path, last):
    labels = ["Average", *(f"name {letter}" for letter in "abcdefghijk"), last]
    rows = [[label, row, row * row] for row, label in enumerate(labels)]
    assert read(tmp_path, [["name", "x", "y"], *rows]).rows == 13


def test_a_value_beyond_the_named_columns_is_reported(tmp_path):
    table = read(tmp_path, "x,y,\n1,900,\n2,1,600\n3,800,\n")
    assert "Column C has no name, but has a value on line 3" in said(table)


def test_short_rows_are_reported(tmp_path):
    table = read(tmp_path, [*CLEAN[:3], ROWS[2][:5], *CLEAN[4:]])
    assert "The last cells of line 4 are absent" in said(table)
    assert table.prepare("price").rows == 23


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n,,\n \n", "is empty"),
        ("a,b\n", "no rows of data"),
        ("#", "empty but for comments"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells, but the header has 2"),
        ("city,y\nOslo,1,5\nRome,2,5\nBern,3,5\n", "Line 2 has 3 cells"),
        ("a,b\n1,2\n3,4\n5,6\n\nMore\nc,d\n7,8\n9,0\n1,2", "Line 7 looks like the header"),
        ('a,b\n1,2\n3,"4\n5,6\n', "Line 3 has a quotation mark"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not text"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "damaged or has a password"),
        (b"PK\x03\x04 and no more", "damaged"),
        ('[{"a": 1, "b": 2}]', "not a table"),
        ("<!DOCTYPE html>", "not a table"),
        (b"$FL2@(#) IBM SPSS", "SPSS data"),
        (b"\x1f\x8b\x08 and no more", "gzip file is damaged"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        ("a," * limits.MAX_COLUMNS + "b\n1,2\n", "limit is 1,000"),
        ("a,b\n" + "1," * limits.MAX_ROW_CHARACTERS, "Line 2 is longer than the limit"),
        ("a" * 201 + ",b\n1,2\n", "limit of 200 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unreadable_files_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"“mine.csv”.*{cause}"):
        read(tmp_path, content, filename="mine.csv")


def test_absent_files_folders_and_bad_options(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be opened"):
            read_table(path)
    with pytest.raises(InputError, match="date_order: must be one of"):
        read(tmp_path, TEXT, date_order="ymd")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_BYTES", 100, "has 1 MB, and the limit is 0 MB"),
        ("MAX_ROWS", 23, "more than 23 rows"),
        ("MAX_CELLS", 70, "more than 10 rows"),
        ("MAX_VARIABLES", 6, "7 variables"),
        ("MAX_VALUES", 100, "the limit is 4"),
    ],
)
def test_limits_are_enforced(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, TEXT).check("price")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_asked_for(tmp_path, encoding):
    with pytest.raises(AmbiguousTable, match="CSV UTF-8") as caught:
        read(tmp_path, TEXT.encode(encoding))
    question = pickle.loads(pickle.dumps(caught.value))
    assert question.option == "encoding"
    assert "Zürich" in question.choices[encoding]
    assert "Zürich" in str(question)
    assert_houses(read(tmp_path, TEXT.encode(encoding), encoding=encoding).prepare("price"))


PIECES = [
    *',,;\t"\n\n\r 019.-e%$()\0é²',
    "NA",
    "Total",
    "1,234",
    "01/02/2020",
    "9999-12-31",
    "1e999",
]
JUNK = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, len(TEXT)), JUNK), max_size=4), st.integers(0, 2000))
def test_damaged_files_raise_only_input_errors(tmp_path_factory, damage, length):
    text = TEXT
    for place, junk in damage:
        text = text[:place] + junk + text[place:]
    with suppress(InputError):
        table = read(tmp_path_factory.getbasetemp(), text[:length])
        data = table.prepare(table.names[-1])
        assert np.isfinite(data.x).all()
        assert "\0" not in "".join([said(table, data), *table.names, *data.names])
