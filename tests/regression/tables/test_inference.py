"""What a column's cells are read as."""

from datetime import date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie.regression.portable.cells import column_letters
from mlpie.regression.portable.notation import ColumnNotation
from mlpie.regression.tables.column_cells import Cells
from mlpie.regression.tables.options import AmbiguousTable
from tests.regression.sample_tables import beside_y, read, said
from tests.strategies import floats

NUMBERS = [
    (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
    (["1.234,5", "1.234", ",5"], [1234.5, 1234, 0.5]),
    (["1 234,5", "1\u202f000", "1\xa0000\xa0000"], [1234.5, 1000, 1e6]),
    (["1'234.5", "1’000"], [1234.5, 1000]),
    (["0,125", "1,234"], [0.125, 1.234]),
    (["950", "1,230", "4,567"], [950, 1230, 4567]),
    (["1.234", "5.678"], [1.234, 5.678]),
    (["−1.5", "(2.5)", "3.5-", "+4", "１２"], [-1.5, -2.5, -3.5, 4, 12]),
    (["$1,200.50", "-$3", "($4)", "$(5)", "6"], [1200.5, -3, -4, -5, 6]),
    (["1,5 €", "2 €"], [1.5, 2]),
    (["12.3%", "50 %"], [0.123, 0.5]),
    (["3 m²", "4.5m²"], [3, 4.5]),
    (["1,5E+300", "2,5e-300"], [1.5e300, 2.5e-300]),
]


@pytest.mark.parametrize(("cells", "values"), NUMBERS, ids=lambda case: str(case[0]))
def test_numbers(tmp_path, cells, values):
    assert beside_y(tmp_path, cells).values[0].tolist() == values


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(floats(allow_nan=False, allow_infinity=False), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_float_is_read_exactly(value, marks):
    text = f"{value:,}".translate(str.maketrans(",.", marks))
    notation = ColumnNotation(decimal=marks[1])
    assert Cells.of([text]).read(notation).values[0] == notation.read(text) == value


@pytest.mark.parametrize(
    "stray", ["1_2", "<0.5", "1,2,3", "5k", "inf", "1e999", "2020-01-31", "3-4"]
)
def test_a_stray_cell_is_reported_and_not_guessed(tmp_path, stray):
    table = beside_y(tmp_path, [*range(5), stray, *range(20)])
    assert np.flatnonzero(np.isnan(table.values[0])).tolist() == [5]
    assert f"line 7 has “{stray}”" in said(table)
    assert table.prepare("y").rows == 25


@pytest.mark.parametrize("marker", ["NA", "n/a", "NaN", "NULL", "?", "-", "#DIV/0!", "None", ""])
def test_missing_values_are_counted(tmp_path, marker):
    table = beside_y(tmp_path, [marker, *range(12), marker])
    assert (table.columns[0].kind, table.columns[0].missing) == ("number", 2)
    assert "2 rows with a missing value in “x” (lines 2 and 15)" in said(table.prepare("y"))


def test_numbers_that_may_be_something_else_are_pointed_out(tmp_path):
    assert "-999, which was read as a number" in said(beside_y(tmp_path, [1, -999, 2]))
    assert "not read as dates" in said(beside_y(tmp_path, [45000, 45001], name="Date"))


@pytest.mark.parametrize(
    ("separator", "text", "point", "comma"),
    [(",", "1,2%d4", 1204, 1.204), (";", "1.2%d4", 1.204, 1204)],
)
def test_a_mark_that_could_be_either_is_a_question(tmp_path, separator, text, point, comma):
    cells = [text % digit for digit in range(10)]
    table = beside_y(tmp_path, cells, separator)
    with pytest.raises(AmbiguousTable, match=f"“{cells[0]}” on line 2") as caught:
        table.check("y")
    assert (caught.value.option, set(caught.value.choices)) == ("decimal", {".", ","})
    for decimal, value in {".": point, ",": comma}.items():
        assert beside_y(tmp_path, cells, separator, decimal=decimal).values[0, 0] == value


def test_another_column_or_a_far_cell_settles_the_mark(tmp_path):
    assert read(tmp_path, "a;b\n1.234;0,5\n2.345;1,5\n").values[0].tolist() == [1234, 2345]
    assert beside_y(tmp_path, ["1,234"] * 1501 + ["2,5"]).values[0, 0] == 1.234


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"),
        *("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y %H:%M:%S"),
    ],
)
def test_dates(tmp_path, form):
    moments = [datetime(2021, 3, 1, 18) + timedelta(days=5 * step) for step in range(12)]
    data = beside_y(tmp_path, [moment.strftime(form) for moment in moments]).prepare("y")
    assert data.x[0].tolist() == [59 + 5 * step + 0.75 * ("%M" in form) for step in range(12)]
    assert data.variables[0].meaning == "days from 2021-01-01 to x"


def test_time_zones_and_mixed_spellings(tmp_path):
    cells = ["1970-01-02T06:00+06:00", "3 Jan 1970", "1970-01-04", "now", "0000-01-01"]
    np.testing.assert_array_equal(beside_y(tmp_path, cells).values[0], [1, 2, 3, np.nan, np.nan])


def test_an_ambiguous_date_stops_only_a_fit_that_uses_it(tmp_path):
    rows = [["day", "x", "y"], *([f"01/{n:02}/2024", n, n * n] for n in range(1, 13))]
    table = read(tmp_path, rows)
    assert [question.option for question in table.questions] == ["date_order"]
    assert table.prepare("y", ["x"]).rows == 12
    with pytest.raises(AmbiguousTable, match="“01/02/2024” on line 3"):
        table.check("y")
    for order, day in {"dmy": date(2024, 2, 1), "mdy": date(2024, 1, 2)}.items():
        data = read(tmp_path, rows, date_order=order).prepare("y")
        assert data.x[0, 1] == (day - date(2024, 1, 1)).days


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Yes", "no", "Y", "NO"], {"Yes": [1, 0, 1, 0]}),
        (["TRUE", "FALSE"], {"TRUE": [1, 0]}),
        (["M", "F", "m", "M"], {"F": [0, 1, 0, 0], "M": [1, 0, 1, 1]}),
        (["AA", "Aa", "aa"], {"AA": [1, 0, 0], "Aa": [0, 1, 0], "aa": [0, 0, 1]}),
        (["None", "Gas"], {"Gas": [0, 1], "None": [1, 0]}),
        (["NA", "EU"], {"EU": [0, 1], "NA": [1, 0]}),
        (["+", "-"], {"+": [1, 0], "-": [0, 1]}),
        (["red", "NA", "blue"], {"blue": [0, 1], "red": [1, 0]}),
        (["1st", "2nd"], {"1st": [1, 0], "2nd": [0, 1]}),
        (["2", "3", "4+"], {"2": [1, 0, 0], "3": [0, 1, 0], "4+": [0, 0, 1]}),
    ],
)
def test_categories(tmp_path, cells, expected):
    data = beside_y(tmp_path, cells * 6).prepare("y")
    columns = {name: values.tolist() for name, values in data.columns.items()}
    assert columns == {f"[x = {level}]": values * 6 for level, values in expected.items()}


@pytest.mark.parametrize(
    ("name", "cells", "usable", "reason"),
    [
        ("x", range(1, 121), True, ""),
        ("grade", [1, 2, 3] * 40, True, ""),
        ("amount paid", range(120), True, ""),
        ("NO", [3, 4, 5] * 40, True, ""),
        ("Reynolds number", range(1000, 1120), True, ""),
        ("No.", range(120), True, "like an id"),
        ("storeID", [3, 4, 5] * 40, True, "like an id"),
        ("x", [f"A{n}" for n in range(120)], False, "like an id"),
        ("x", [f"A{n}" for n in range(60)] * 2, False, "60 categories"),
        ("x", ["a" * 201, "b"] * 60, False, "more than 200 characters"),
        ("x", [5] * 120, False, "constant"),
        ("x", ["NA"] * 120, False, "empty"),
        ("x", [1, 2, "", "", ""] * 24, True, "mostly empty"),
        ("x", [*range(90), *["low"] * 30], True, "line 92 has “low”"),
    ],
)
def test_columns_chosen_by_default(tmp_path, name, cells, usable, reason):
    column = beside_y(tmp_path, cells, name=name).columns[0]
    assert (column.usable, column.default) == (usable, not reason)
    assert reason in column.reason


def test_categories_that_look_alike_are_pointed_out(tmp_path):
    for slip in ("diesel.", "ｄｉｅｓｅｌ"):
        table = beside_y(tmp_path, ["diesel", slip, "gas"])
        assert f"“diesel” and “{slip}” are separate categories" in said(table)


def test_column_letters():
    assert [column_letters(n) for n in (0, 25, 26, 701, 702)] == ["A", "Z", "AA", "ZZ", "AAA"]
