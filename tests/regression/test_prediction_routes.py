"""A row's prediction depends on the row and the fit alone, and is the same on every route."""

import csv
import subprocess
import warnings
import zipfile
from dataclasses import dataclass
from datetime import date, time, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlpie.errors import InputError
from mlpie.formula import Formula, Level, category, var
from mlpie.regression.data import Data
from mlpie.regression.explain.calculator import read_case
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.exports import FORMS, from_json
from mlpie.regression.model import Model
from mlpie.regression.predictions import predict_file
from mlpie.regression.tables.frames import frame_columns
from mlpie.regression.tables.options import AmbiguousTable
from mlpie.regression.tables.reader import read_table
from tests.programs import program
from tests.regression.sample_tables import as_csv, beside_y, read, save, save_workbook

HEADER = ["plot\nsize", "town", "garden", "sold", "share", "at", "price"]
TOWNS = {"Bad Tölz": 3.0, "Köln": -2.0, "3+": 0.5, "2": 7.0}
FORMULA = "`plot size`^0.7 + 11 * [garden = %s] + sold_days / 9 + 13 * share + at^2"
ROWS = 12


@dataclass
class Case:
    """A fitted table in some conventions, and what its model must predict for each row."""

    path: Path
    separator: str
    encoding: str
    rows: list[list[str]]
    typed: list[list[object]]
    data: Data
    model: Model
    expected: np.ndarray

    def export(self, form):
        return FORMS[form].write(self.model, self.data.variables, self.data.target)

    def saved(self, rows, name="new.csv"):
        return save(self.path.parent, as_csv(rows, self.separator).encode(self.encoding), name)


def make_case(folder, seed):
    rng = np.random.default_rng(seed)
    separator, marks = [(";", ".,"), (",", ",."), ("\t", ".,"), (",", ".,")][seed % 4]
    encoding = ["cp1252", "utf-8", "utf-16"][seed % 3]
    dates = ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%d", "%m/%d/%Y"][seed % 5]
    yes_no = [("TRUE", "FALSE"), ("ja", "nein"), ("Yes", "No")][seed % 3]
    typed, rows, expected = [], [], []
    for n in range(ROWS):
        size = int(rng.integers(1001, 9999)) if n % 2 else int(rng.integers(101, 999)) + 0.5
        town, garden, share = [*TOWNS][n % 4], n % 3 == 0, int(rng.integers(1, 99))
        sold = date(2023, int(rng.integers(1, 13)), 25 if n == 0 else int(rng.integers(1, 13)))
        minutes = int(rng.integers(1, 1440))
        at, spelt = time(*divmod(minutes, 60)), town.replace(" ", "\xa0")
        typed.append([size, 2 if town == "2" else spelt, garden, sold, share / 100, at, n])
        written = f"{size:,}".translate(str.maketrans(",.", marks))
        rows.append(
            [
                written,
                spelt,
                yes_no[not garden],
                f"{sold:{dates}}",
                f"{share}%",
                f"{at:%H:%M}",
                str(n),
            ]
        )
        days = (sold - date(2023, 1, 1)) / timedelta(days=1)
        expected.append(
            size**0.7 + 11 * garden + days / 9 + 0.13 * share + (minutes / 60) ** 2 + TOWNS[town]
        )
    content = as_csv([["Houses"], [], HEADER, *rows, ["Total", "", "", "", "", "", 66]], separator)
    path = save(folder, content.encode(encoding))
    data = read_table(path, encoding=encoding).prepare("price")
    (town,) = data.categories
    pairs = zip(town.levels, town.indicators, strict=True)
    table = category("town", [Level(level, TOWNS[level], name) for level, name in pairs])
    model = Model(Formula("add", (Formula.parse(FORMULA % yes_no[0]), table)))
    return Case(path, separator, encoding, rows, typed, data, model, np.array(expected))


def downloaded(model, data):
    namespace = {"__name__": __name__}
    exec(FORMS["python"].write(model, data.variables, data.target), namespace)
    return namespace["predict"]


def by_file(model, variables, source, **options):
    out = source.with_name("out.csv")
    predict_file(model, variables, "price", source, out, **options)
    text = out.read_text("utf-8-sig")
    rows = csv.reader(text.splitlines(True), delimiter=text[text.index("predicted") - 1])
    return [float(row[-1].replace(",", ".") or "nan") for row in list(rows)[1:]]


def routes(case):
    """Each takes rows of text under a header."""
    model, variables = case.model, case.data.variables
    stored, stored_variables, _ = from_json(case.export("json"))
    predict = downloaded(model, case.data)

    def frame(rows):
        return pd.DataFrame(rows[1:], columns=rows[0])

    return {
        "file": lambda rows: by_file(model, variables, case.saved(rows)),
        "saved model": lambda rows: by_file(stored, stored_variables, case.saved(rows)),
        "estimator": lambda rows: model.predict(frame_columns(frame(rows), variables)),
        "download": lambda rows: predict(frame(rows)),
        "download's reader": lambda rows: predict(case.saved(rows)),
    }


@pytest.mark.parametrize("seed", range(6))
def test_every_route_agrees_row_by_row_and_in_a_batch(tmp_path, seed):
    case = make_case(tmp_path, seed)
    np.testing.assert_allclose(case.model.predict(case.data.columns), case.expected)
    np.testing.assert_allclose(downloaded(case.model, case.data)(case.path), case.expected)
    order = np.random.default_rng(seed).permutation(len(HEADER) - 1)
    header, *rows = ([row[c] for c in order] for row in [HEADER, *case.rows])
    for name, route in routes(case).items():
        np.testing.assert_allclose(route([header, *rows]), case.expected, err_msg=name)
        alone = [route([header, row])[0] for row in rows[:4]]
        np.testing.assert_allclose(alone, case.expected[:4], err_msg=name)


@pytest.mark.parametrize("seed", range(3))
def test_the_pages_calculator_agrees(tmp_path, seed):
    case = make_case(tmp_path, seed)
    explanation = Explanation(case.model, case.data)
    inputs, no_yes = explanation.effects.inputs, ["FALSE", "TRUE", "nein", "ja", "No", "Yes"]
    for typed, row, expected in zip(case.typed, case.rows, case.expected, strict=True):
        size, _, _, sold, share, at, _ = typed
        fields = {"plot size": size, "sold": sold, "share": share, "at": at.hour + at.minute / 60}
        fields["garden"] = no_yes.index(row[2]) % 2
        (town,) = (each for each in inputs if each.column == "town")
        fields["town"] = town.levels.index(row[1].replace("\xa0", " "))
        entered = read_case(inputs, [str(fields[each.column]) for each in inputs])
        (worked,) = explanation.calculate(entered).steps
        assert float(worked.total.replace(",", "")) == pytest.approx(expected, rel=5e-4)


def test_a_new_file_may_be_saved_in_another_way(tmp_path):
    case = make_case(tmp_path, 0)
    path = save(tmp_path, as_csv([HEADER, *case.rows], "\t"), "other.csv")
    np.testing.assert_allclose(by_file(case.model, case.data.variables, path), case.expected)
    np.testing.assert_allclose(downloaded(case.model, case.data)(path), case.expected)


def test_semicolons_leave_a_mark_open_that_the_fit_did_not_show(tmp_path):
    data, model = beside_y(tmp_path, range(900, 1300, 40)).prepare("y"), Model(var("x"))
    path = save(tmp_path, "x;other\n1.250;a\n", "new.csv")
    for route in (downloaded(model, data), lambda path: by_file(model, data.variables, path)):
        with pytest.raises(ValueError, match="decimal mark or a thousands separator"):
            route(path)


def test_no_route_has_a_number_for_an_unknown_level(tmp_path):
    case = make_case(tmp_path, 0)
    rows = [HEADER, case.rows[0], [case.rows[1][0], "Kölm", *case.rows[1][2:]]]
    for name, route in routes(case).items():
        if name == "estimator":
            with pytest.raises(InputError, match=r"“Kölm” is a category .* never saw \(row 2\)"):
                route(rows)
            continue
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            np.testing.assert_allclose(route(rows), [case.expected[0], np.nan])
        assert ("Kölm" in str([w.message for w in caught])) == name.startswith("download")


def test_the_spreadsheet_formula_agrees_in_libreoffice(tmp_path):
    """On typed cells, on text cells, and on a CSV file whose header has a line break."""
    expected = {}
    for seed in range(5):
        case = make_case(tmp_path, seed)
        formula = case.export("spreadsheet")
        for kind, cells in {"typed": case.typed, "text": case.rows}.items():
            if kind == "text" and seed % 4 == 1:
                continue  # Plain numbers as text are #N/A.
            rows = [[*row] for row in [*cells, cells[1], cells[1], cells[1]]]
            rows[-3][1], rows[-2][0], rows[-1][4] = "Kölm", None, 20
            book = openpyxl.load_workbook(
                save_workbook(tmp_path, {"a": [["Houses"], [], HEADER, *rows]})
            )
            filler = openpyxl.formula.translate.Translator(formula, "H4")
            for line in range(4, 4 + len(rows)):
                book.active[f"H{line}"] = filler.translate_formula(f"H{line}")
            if kind == "typed" or seed != 3:  # ISO dates as text are #N/A.
                book.save(tmp_path / f"{kind}{seed}.xlsx")
                expected[f"{kind}{seed}"] = [*case.expected, np.nan, np.nan, np.nan]
    rows = [["two\nlines", "on", "y"], *([n + 0.5, ["TRUE", "FALSE"][n % 2], n] for n in range(6))]
    data = read(tmp_path, rows).prepare("y")
    model = Model(Formula.parse("`two lines` + 10 * [on = TRUE]"))
    rows[1].append(FORMS["spreadsheet"].write(model, data.variables, "y"))
    sheets = [save(tmp_path, rows[:3], "broken.csv"), *(tmp_path / f"{n}.xlsx" for n in expected)]
    declared = "sep=,\nx,y\n" + as_csv([n + 0.5, n] for n in range(6))
    data = read(tmp_path, declared).prepare("y")
    formula = FORMS["spreadsheet"].write(Model(var("x")), data.variables, "y")
    sheets.append(save(tmp_path, f'{declared}9.5,7,"{formula}"\n', "declared.csv"))
    command = [program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    command += ["--headless", "--convert-to", "csv", "--outdir", tmp_path / "out", *sheets]
    subprocess.run(command, check=True, capture_output=True)

    def last_cells(name):
        with (tmp_path / "out" / f"{name}.csv").open(errors="replace", newline="") as file:
            return [row[-1] for row in csv.reader(file)]

    assert last_cells("broken")[1] == "10.5"
    assert last_cells("declared")[-1] == "9.5"
    for name, values in expected.items():
        computed = [float(cell.replace("#N/A", "nan")) for cell in last_cells(name)[3:]]
        np.testing.assert_allclose(computed, values, rtol=1e-9, err_msg=name)


def test_a_table_of_fifty_levels_fits_in_a_spreadsheets_cell(tmp_path):
    data = beside_y(tmp_path, [f"district number {n}" for n in range(50)] * 2).prepare("y")
    levels = [Level(v.level, n + 0.125, v.name) for n, v in enumerate(data.variables)]
    assert len(FORMS["spreadsheet"].write(Model(category("x", levels)), data.variables, "y")) < 4096


def x_routes(tmp_path, fitted, **saving):
    return routes_of_x(tmp_path, beside_y(tmp_path, fitted, **saving).prepare("y"))


def routes_of_x(tmp_path, data):
    """The routes of the model y = x, each taking a list of cells and options."""
    model, name = Model(var(data.names[0])), data.variables[0].column
    predict = downloaded(model, data)

    def saved(cells):
        return save(tmp_path, [[name], *([cell] for cell in cells)], "new.csv")

    return [
        lambda cells, **o: by_file(model, data.variables, saved(cells), **o),
        lambda cells, **o: model.predict(
            frame_columns(pd.DataFrame({name: cells}), data.variables, **o)
        ),
        lambda cells, **o: predict({name: cells}, **o),
    ]


@pytest.mark.filterwarnings("ignore:.*fitted range")
def test_the_fits_marks_apply_whatever_the_other_rows_show(tmp_path):
    for route in x_routes(tmp_path, [f"{n},5" for n in range(6)], separator=";"):
        assert [route(["1.250", *more])[0] for more in ([], ["2,5"], ["2.5"])] == [1250] * 3
        with pytest.raises(ValueError, match=r"“1\.5” has another decimal mark"):
            route(["1.250", "1.5", "2.5", "3.5"])
        assert route(["1.250", "1.5", "2.5", "3.5"], decimal=".")[0] == 1.25


def test_the_fits_date_order_applies_whatever_the_other_rows_show(tmp_path):
    by_a_file, by_estimator, by_download = x_routes(tmp_path, [f"25/{m}/2024" for m in range(1, 7)])
    cells = ["01/02/2024", "03/25/2024"]
    np.testing.assert_array_equal(by_a_file(cells), [31, np.nan])
    with pytest.warns(UserWarning, match="“03/25/2024” is not a date with the day first"):
        np.testing.assert_array_equal(by_download(cells), [31, np.nan])
    with pytest.raises(InputError, match="not a date with the day first"):
        by_estimator(cells)


@pytest.mark.parametrize(
    ("fitted", "new", "points", "fraction"),
    [([f"{n}%" for n in range(1, 30)], 20, 0.2, 20), (range(1, 30), "20%", 20, 0.2)],
)
@pytest.mark.filterwarnings("ignore:.*fitted range")
def test_a_percent_sign_on_one_side_only_is_a_question(tmp_path, fitted, new, points, fraction):
    for route in x_routes(tmp_path, fitted):
        with pytest.raises(ValueError, match="may be a percentage or a fraction"):
            route([new])
        assert [route([new], percent=p)[0] for p in ("points", "fraction")] == [points, fraction]


def percent_workbook(tmp_path, values, form="0%"):
    path = save_workbook(tmp_path, {"a": [["y", "x"], *map(list, enumerate(values))]})
    book = openpyxl.load_workbook(path)
    for cell in book.active["B"]:
        cell.number_format = form
    book.save(path)
    return path


def percent_ods(tmp_path, values):
    cell = '<table:table-cell office:value-type="%s" office:value="%s"/>'
    text = '<table:table-cell office:value-type="string" office:string-value="%s"/>'
    rows = [text % "y" + text % "x"]
    rows += [cell % ("float", y) + cell % ("percentage", x) for y, x in enumerate(values)]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table")
    )
    with zipfile.ZipFile(path := tmp_path / "table.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {" ".join(spaces)}><table:table table:name="a">{body}'
            "</table:table></office:document-content>",
        )
    return path


@pytest.mark.parametrize(
    "saved", [percent_workbook, partial(percent_workbook, form="0.0 %;-0.0 %"), percent_ods]
)
def test_a_sheets_percent_format_is_a_percent_sign(tmp_path, saved):
    shares = [0.05, 0.1, 0.25, 0.4, 0.3, 1.5]
    data = read_table(path := saved(tmp_path, shares)).prepare("y")
    assert by_file(Model(var("x")), data.variables, path) == shares
    for route in routes_of_x(tmp_path, data):
        assert [route([cell])[0] for cell in ("20%", 0.2, 1.5)] == [0.2, 0.2, 1.5]
        with pytest.raises(ValueError, match="may be a percentage or a fraction"):
            route([20])
        assert route([20], percent="points")[0] == pytest.approx(0.2)


def test_a_new_sheets_percent_format_is_a_percent_sign(tmp_path):
    def predicted(fitted, form="0%", **options):
        variables = beside_y(tmp_path, fitted).prepare("y").variables
        path = percent_workbook(tmp_path, [0.2] * 2, form)
        return by_file(Model(var("x")), variables, path, **options)[0]

    with pytest.raises(AmbiguousTable, match="may be a percentage or a fraction"):
        predicted(range(30))
    assert predicted(range(30), percent="points") == 20
    assert predicted(range(30), form='0.0"%"') == 0.2
    assert predicted([f"{n}%" for n in range(30)]) == 0.2
    assert predicted([n / 30 for n in range(30)]) == 0.2


def test_a_header_can_state_the_percent_sign(tmp_path):
    for route in x_routes(tmp_path, range(1, 30), name="share (%)"):
        assert list(route(["7%", "7"])) == [7, 7]


def test_a_fitted_column_with_and_without_percent_signs_is_a_question(tmp_path):
    cells = ["20%", "35", "0", "10%", "5%"]
    with pytest.raises(AmbiguousTable, match="“35” on line 3"):
        beside_y(tmp_path, cells).check("y")
    assert beside_y(tmp_path, cells, percent="points").values[0].tolist() == [
        0.2,
        0.35,
        0,
        0.1,
        0.05,
    ]


def test_what_pandas_took_for_a_fraction_is_far_outside_the_range(tmp_path):
    cells = ["593", "2.192", "1.662", "614", "1.339,5"]
    for route in x_routes(tmp_path, cells, separator=";")[1:]:
        with pytest.warns(UserWarning, match=r"far outside .* 593 to 2192 .* 1\.662 \(row 2\)"):
            route([593, 1.662])
