import csv
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie.csv_files import csv_cell, csv_line


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-1+2", "@SUM(A1)", "  =1", "＝1", "-E1", "-3*A1"])
def test_a_formula_gets_an_apostrophe_wherever_a_cell_may_start(text):
    assert csv_cell(text) == f"'{text}"
    assert csv_cell(f"x;{text};") == f"x;'{text};"
    assert csv_cell(f"x,{text},", ";") == f"x,'{text},"


@pytest.mark.parametrize(
    "text", ["", "a=b", "-1.5", "+3", "-1e-05", "-5%", "-", "-3 °C", "-2 m/s²", "a;-3", "-$4"]
)
def test_numbers_and_plain_text_stay_as_they_are(text):
    assert csv_cell(text) == text


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text('=a;,\t\n" ', max_size=5), min_size=2, max_size=3), st.sampled_from(",;"))
def test_no_separator_makes_a_cell_a_formula(row, separator):
    line = csv_line(row, separator)
    assert [cell.replace("'", "") for cell in next(csv.reader([line], delimiter=separator))] == row
    for assumed in ",;\t":
        for cells in csv.reader(line.splitlines(keepends=True), delimiter=assumed):
            assert not any(re.match(" *=", cell) for cell in cells)
