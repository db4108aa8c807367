import csv
from datetime import date

import pytest

from mlpie.errors import InputError
from mlpie.formula import Formula, var
from mlpie.regression.model import Model
from mlpie.regression.predictions import predict_file
from mlpie.regression.tables.options import AmbiguousTable
from tests.regression.sample_tables import HEADER, beside_y, houses, read, save, save_workbook

MODEL = Model(Formula.parse("1 / area + 10 * [city = Oslo] + 100 * [garden = yes] + sold_days"))
NEEDED = ["area", "city", "garden", "sold"]


@pytest.fixture
def predict(tmp_path):
    rows = [[row[0], f"{row[1]:%m/%d/%Y}", *row[2:]] for row in houses()]
    houses_data = read(tmp_path, [HEADER, *rows]).prepare("price")

    def run(content, model=MODEL, data=houses_data, delimiter=",", **options):
        source = content if hasattr(content, "suffix") else save(tmp_path, content)
        out = tmp_path / "out.csv"
        notes = predict_file(model, data.variables, data.target, source, out, **options)
        with out.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter)), " ".join(notes)

    return run


def test_columns_go_by_name_and_others_are_kept(predict):
    row = ["Oslo", "007", "2023-01-03", "yes", "4"]
    rows, _ = predict([["City", "code", "sold", "garden ", "area"], row])
    assert rows == [
        ["City", "code", "sold", "garden ", "area", "predicted price"],
        [*row, "112.25"],
    ]


def test_a_workbook_with_typed_cells(predict, tmp_path):
    path = save_workbook(tmp_path, {"a": [["New"], NEEDED, [4, "oslo", True, date(2023, 1, 3)]]})
    assert predict(path)[0][1] == ["4", "oslo", "TRUE", "2023-01-03", "112.25"]


def test_a_file_with_decimal_commas_keeps_them(predict):
    rows, _ = predict("area;city;garden;sold\n0,8;Zürich;no;02.01.2023\n", delimiter=";")
    assert rows[1] == ["0,8", "Zürich", "no", "02.01.2023", "2,25"]


def test_dates_follow_the_fitted_table_unless_told(predict):
    content = [NEEDED, [1, "Zürich", "no", "02/01/2023"]]
    assert predict(content)[0][1][-1] == "32.0"
    assert predict(content, date_order="dmy")[0][1][-1] == "2.0"


def test_gaps_poles_and_new_categories_are_reported(predict):
    cases = [("n/a", "Oslo"), (0, "Oslo"), (1, ""), (1, "Rome"), (1, "Oslo")]
    rows, notes = predict([NEEDED, *([*case, "no", "2023-01-01"] for case in cases)])
    assert [row[-1] for row in rows[1:]] == ["", "", "", "", "11.0"]
    assert "Predicted 1 of 5 rows" in notes
    assert "“area” is missing (line 2)" in notes
    assert "“city” is missing (line 4)" in notes
    assert "no finite value on line 3" in notes
    assert "“Rome” is a category that the fit never saw (line 5)" in notes


@pytest.mark.parametrize(("meaning", "value"), [("none", 1), ("average", 1 + 10 / 3)])
def test_an_unknown_level_has_a_prediction_when_asked(predict, meaning, value):
    rows, notes = predict([NEEDED, [1, "Rome", "no", "2023-01-01"]], unknown_levels=meaning)
    assert float(rows[1][-1]) == pytest.approx(value)
    assert f"{meaning} of the known ones" in notes


def test_a_single_column_and_a_constant_model(predict):
    assert predict("area\n1,5\n2,5\n", Model(var("area")), delimiter=";")[0][2] == ["2,5", "2,5"]
    assert predict("other\n1\n", Model(var("area"), 7.0, 0.0))[0][1] == ["1", "7.0"]


def test_a_single_column_is_not_split_or_taken_for_comments(predict, tmp_path):
    levels = ["New York", "#1", "Rome, Italy"]
    data = beside_y(tmp_path, levels * 4, name="home town").prepare("y")
    model = Model(var("[home town = #1]"))
    for level in levels:
        assert predict(f"home town\n{level}\n", model, data)[0][1] == [
            level,
            f"{level == '#1':.1f}",
        ]


def test_the_result_is_safe_in_a_spreadsheet(predict):
    rows, _ = predict([["area", "=A1"], [-2, "@SUM(1)"]], Model(var("area")))
    assert rows == [["area", "'=A1", "predicted price"], ["-2", "'@SUM(1)", "-2.0"]]


def test_unusable_files_name_the_cause(predict, tmp_path):
    area = Model(var("area"))
    with pytest.raises(InputError, match="no column “area”"):
        predict("size,city\n1,Oslo\n", area)
    with pytest.raises(InputError, match=r"“large” is not a number \(line 2"):
        predict("area,b\nlarge,1\n", area)
    whole_numbers = beside_y(tmp_path, range(12), name="area").prepare("y")
    with pytest.raises(AmbiguousTable, match="1,234"):
        predict('area,b\n"1,234",1\n', area, whole_numbers)
    kilos = beside_y(tmp_path, [f"{n} kg" for n in range(12)]).prepare("y")
    with pytest.raises(InputError, match="“500 g” is not in “kg”"):
        predict("x,b\n500 g,1\n", Model(var("x")), kilos)
    with pytest.raises(InputError, match="is in “g”, but the model needs “kg”"):
        predict("x,b\ng,s\n500,1\n", Model(var("x")), kilos)
