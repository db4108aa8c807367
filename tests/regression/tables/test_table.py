import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlpie.errors import InputError
from mlpie.regression.tables.frames import frame_columns, frame_variables, table_from_frame
from mlpie.regression.tables.table import Table
from tests.regression.sample_tables import HEADER, beside_y, houses, read, said


@pytest.fixture
def table(tmp_path):
    extras = {
        "flat": [3] * 24,
        "blank": [""] * 24,
        "sparse": [1, 2, 3, 4, *[""] * 20],
        "mixed": [*range(18), *["high"] * 6],
        "w": [0, 1, 2] * 8,
    }
    rows = [[*row, *more] for row, *more in zip(houses(), *extras.values(), strict=True)]
    return read(tmp_path, [[*HEADER, *extras], *rows])


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (("prise",), "no column “prise”. Did you mean “price”"),
        (("flat",), "“flat” is constant"),
        (("blank",), "it is empty"),
        (("city",), "must hold numbers, but line 2 has “Zürich”"),
        (("mixed",), "line 20 has “high”"),
        (("sold",), "it holds dates"),
        (("price", ["sparse"]), "4 complete rows, after leaving out 20 with .* in “sparse”"),
        (("price", ["price"]), "is the target"),
        (("price", ["flat"]), "cannot be used: it is constant"),
        (("price", []), "no column to predict"),
        (("price", None, "change"), "cannot be negative, but line 2"),
        (("price", None, "city"), "weight column “city” must hold numbers"),
        (("price", None, "price"), "both the target and the weights"),
    ],
)
def test_bad_choices_name_the_cause(table, choice, cause):
    for step in (table.check, table.prepare):
        with pytest.raises(InputError, match=cause):
            step(*choice)


def test_every_column_is_used_or_accounted_for(table):
    data = table.prepare(" PRICE ")
    used = {variable.column for variable in data.variables}
    assert tuple(table.check("price")) == data.variables
    assert used == {"sold", "city", "garden", "area", "change", "w"}
    for name in set(table.names) - used - {"price"}:
        assert f"“{name}” is left out: it " in said(data)


def test_weights_and_meanings(table):
    data = table.prepare("price", ["area", "city", "id"], "w", {"area": "floor area"})
    assert data.weights.tolist() == [1, 2] * 8
    assert data.names == ("area", "[city = New York]", "[city = Oslo]", "id")
    assert data.variables[0].meaning == "floor area"
    assert "8 rows with a weight of zero" in said(data)
    assert "w" not in table.default_features("price", "w")


def test_a_yes_no_target_is_one_and_zero(table):
    assert table.prepare("garden", ["area"]).y.tolist() == [1, 0] * 12


def test_a_column_can_be_constant_on_the_rows_in_use(tmp_path):
    rows = [["a", "b", "y"], [9, 0, ""], *([1, n, n * n] for n in range(12))]
    data = read(tmp_path, rows).prepare("y")
    assert data.names == ("b",)
    assert "“a” is left out: it is constant on the rows in use" in said(data)


def test_an_id_is_used_if_nothing_else_is_there(tmp_path):
    assert beside_y(tmp_path, range(12), name="index").prepare("y").names == ("index",)


def test_a_name_may_differ_in_case_and_underscores_if_only_one_fits(tmp_path):
    table = read(tmp_path, [["Floor Area", "ab", "AB"], [1, 2, 3]])
    assert [table.column(name).name for name in ("floor_area", "AB")] == ["Floor Area", "AB"]
    with pytest.raises(InputError, match="no column “Ab”"):
        table.column("Ab")


def test_derived_names_avoid_the_columns(tmp_path):
    rows = [["d", "d_days", "y"], *([f"2020-01-{n + 10}", -n, n * n] for n in range(12))]
    assert read(tmp_path, rows).prepare("y").names == ("d_days_", "d_days")


def test_a_stored_table_is_the_same(table, tmp_path):
    table.save(tmp_path / "stored")
    loaded = Table.load(tmp_path / "stored")
    assert (loaded.columns, loaded.preview) == (table.columns, table.preview)
    assert loaded.notes == table.notes
    np.testing.assert_array_equal(loaded.prepare("price").x, table.prepare("price").x)


@pytest.mark.parametrize(
    "types", [{}, {"sold": "datetime64[ns]", "city": "category", "id": "Int64"}]
)
def test_a_frame_gives_what_its_file_gives(tmp_path, types):
    frame = pd.DataFrame(houses(), columns=HEADER).astype(types)
    expected = read(tmp_path, [HEADER, *houses()]).prepare("price")
    data = table_from_frame(frame).prepare("price")
    assert data.names == expected.names
    np.testing.assert_array_equal(data.x, expected.x)
    again = frame_columns(frame.iloc[5:6, ::-1], data.variables)
    assert [again[name][0] for name in data.names] == expected.x[:, 5].tolist()


def test_an_estimator_keeps_every_numeric_column():
    frame = pd.DataFrame({"id": [1, 2, 3], "k": 7, "on": [True, False, True], "t": list("abc")})
    frame["size"] = pd.Categorical([4, 4, 6])
    with pytest.warns(UserWarning, match="“t” is left out"):
        names = [variable.name for variable in frame_variables(frame)]
    assert names == ["id", "k", "[on = TRUE]", "[size = 4]", "[size = 6]"]
    with pytest.raises(InputError, match="NaN"):
        frame_variables(pd.DataFrame({"a": [1, None, 2]}))


def test_what_the_web_process_imports_is_light():
    modules = "data model report exports examples tables.table tables.limits portable.cells"
    code = (
        f"import sys, {', '.join(f'mlpie.regression.{name}' for name in modules.split())}\n"
        "print(*{'pandas', 'sympy', 'numba', 'pint', 'pyarrow', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
