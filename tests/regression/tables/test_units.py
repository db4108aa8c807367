"""Units and categories, from the file to the data that a search sees."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from mlpie.errors import InputError
from mlpie.regression.data import Data
from mlpie.regression.tables.frames import table_from_frame
from mlpie.regression.tables.table import Table
from mlpie.regression.tables.units import unit_for, with_units
from tests.regression.sample_tables import beside_y, read, said, save

ROWS = [[n, n * n + 0.5] for n in range(1, 6)]


@pytest.mark.parametrize(
    "rows",
    [
        [["mass (kg)", "force (N)"], *ROWS],
        [["mass[kg]", "force [N]"], *ROWS],
        [["mass", "force"], ["kg", "N"], *ROWS],
        [["mass", "force"], ["[kg]", "(N)"], *ROWS],
        [["mass", "force"], *([f"{a} kg", f"{b}N"] for a, b in ROWS)],
    ],
)
def test_units_are_read_from_five_rows_and_stored(tmp_path, rows):
    read(tmp_path, rows).save(tmp_path / "table")
    Table.load(tmp_path / "table").prepare("force").save(tmp_path / "data")
    data = Data.load(tmp_path / "data")
    (mass,) = data.variables
    assert (mass.label, mass.unit.symbol, mass.unit.dimensions) == ("mass", "kg", (("mass", 1),))
    assert data.target_unit.dimensions == (("length", 1), ("mass", 1), ("time", -2))
    assert data.take(np.array([4])).lines.tolist() == [len(rows)]


@pytest.mark.parametrize(
    "spellings",
    [
        ("N", "kg·m/s²", "kg m s-2", "kg*m/s^2", "kg.m.s-2", "newtons"),
        ("°C", "degC", "deg C", "Deg C", "ºC", "℃", "C", "Celsius"),
        ("W/m2", "W m⁻²", "W/m**2"),
        ("J", "Nm"),
        ("mg/dL", "mg/100 mL"),
        ("µg/m³", "ug/m3", "μg/m^3"),
        ("$1,000", "1000 USD", "kUSD"),
        ("%", "percent", "pct"),
        ("1", "-", "dimensionless"),
        ("Hz", "1/s", "/s", "per second"),
        ("J/(kg K)", "J/kg/K"),
    ],
)
def test_spellings_of_one_unit(spellings):
    first, *others = (unit_for("temperature", spelling) for spelling in spellings)
    assert [other and first.same(other) for other in others] == [True] * len(others)


def test_alike_and_unlike_units():
    g, kg, kelvin, celsius, coulomb = (unit_for("q", s) for s in ("g", "kg", "K", "°C", "C"))
    assert (g.alike(kg), g.same(kg), g.scale) == (True, False, pytest.approx(0.001))
    assert (celsius.alike(kelvin), celsius.affine, kelvin.affine) == (False, True, False)
    assert coulomb.same(unit_for("q", "A s"))
    assert not unit_for("q", "$").alike(unit_for("q", "€"))


@pytest.mark.parametrize("symbol", ["zorgs", "m^9^9^9", "9**9**9", "m/", "(m", "m+s"])
def test_an_unknown_unit_is_named(tmp_path, symbol):
    table = read(tmp_path, [[f"x [{symbol}]", "y"], *ROWS])
    assert table.columns[0].unit is None
    assert f"“{symbol}” is not a known unit" in said(table)
    with pytest.raises(InputError, match="of “y” is not known"):
        table.declared({"y": symbol})


def test_a_declared_unit_comes_before_the_files(tmp_path):
    table = read(tmp_path, [["x (kg)", "y (m)"], *ROWS])
    data = table.declared({"x": "g", "y": ""}).prepare("y")
    assert (data.variables[0].unit.symbol, data.target_unit) == ("g", None)
    assert with_units(data, {"y (m)": "s"}).target_unit.symbol == "s"
    with pytest.raises(InputError, match="no column of numbers “z”"):
        with_units(data, {"z": "s"})


def test_a_table_without_units_does_not_load_pint(tmp_path):
    code = (
        "import sys; from mlpie.regression.tables.reader import read_table\n"
        "read_table(sys.argv[1]).prepare('y'); print('pint' in sys.modules)"
    )
    path = save(tmp_path, [["x (2024)", "y"], *ROWS])
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "False\n"


@pytest.mark.parametrize(
    ("levels", "ordered"),
    [
        (("Low", "Medium", "High"), True),
        (("<5", "5-9", "10-19", "20+"), True),
        (("disagree", "neutral", "agree", "strongly agree"), True),
        (("blue", "green", "red"), False),
    ],
)
def test_a_category_is_one_input_in_its_order(tmp_path, levels, ordered):
    data = beside_y(tmp_path, levels[::-1] * 4).prepare("y")
    (category,) = data.categories
    assert (category.name, category.levels, category.ordered) == ("x", levels, ordered)
    assert category.indicators == tuple(f"[x = {level}]" for level in levels)
    assert data.columns[category.indicators[0]].tolist() == ([0] * (len(levels) - 1) + [1]) * 4


def test_a_frame_states_its_own_order():
    levels = ("ice", "water", "steam")
    frame = pd.DataFrame({"x": pd.Categorical(levels * 3, levels, ordered=True), "y": range(9)})
    (category,) = table_from_frame(frame).prepare("y").categories
    assert (category.levels, category.ordered) == (levels, True)


def test_codes_are_pointed_out_and_can_be_marked(tmp_path):
    table = beside_y(tmp_path, [10, 2, 30, ""] * 5, name="region")
    assert "“region” looks like codes" in said(table.prepare("y"))
    data = table.declared(categories=["region"]).prepare("y")
    assert data.categories[0].levels == ("2", "10", "30")
    assert data.columns["[region = 10]"].tolist() == [1, 0, 0] * 5
    assert "looks like codes" not in said(data)
    assert beside_y(tmp_path, [1, 2, 3] * 5, name="maker").columns[0].looks_coded
    assert not beside_y(tmp_path, [1, 2, 3] * 5, name="rooms").columns[0].looks_coded
    with pytest.raises(InputError, match="60 different values"):
        beside_y(tmp_path, range(60)).declared(categories=["x"])
