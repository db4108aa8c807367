"""Every download gives the probability or the expected count, and not the formula's own value."""

import csv
import subprocess
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.special import expit

from mlpie import Formula, load_model
from mlpie.regression.classes import ClassModel
from mlpie.regression.exports import FORMS
from mlpie.regression.model import Model
from mlpie.regression.outcome import COUNT, YES_NO, Outcome
from mlpie.regression.tables.frames import table_from_frame
from tests.programs import program

X = np.array([-900.0, -1, 0.5, 2, 900])
ROWS = pd.DataFrame({"x": X, "y": range(5)})
VARIABLES = table_from_frame(ROWS).prepare("y").variables
FIRST, SECOND = (Model(Formula.parse(text), outcome=YES_NO) for text in ("2 * x - 1", "0.5 - x"))
F, G = expit(2 * X - 1), expit(0.5 - X)
CASES = {
    "count": (Model(Formula.parse("x / 500"), outcome=COUNT), np.exp(X / 500)),
    "yes-no": (FIRST, F),
    "class": (
        ClassModel((FIRST, SECOND), Outcome("class", ('a"<', "b", "c"))),
        np.c_[F, (1 - F) * G, (1 - F) * (1 - G)],
    ),
}


def export(kind, form):
    return FORMS[form].write(CASES[kind][0], VARIABLES, "y")


def run(source):
    exec(source, namespace := {"__name__": __name__})
    return namespace


@pytest.mark.parametrize("kind", CASES)
def test_each_form_computes_the_prediction(kind, tmp_path):
    (tmp_path / "model.json").write_text(export(kind, "json"))
    saved, expected = load_model(tmp_path / "model.json"), CASES[kind][1]
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    saved.predict_file(tmp_path / "rows.csv", tmp_path / "out.csv")
    symbolic = run(export(kind, "sympy"))
    results = {
        "saved": saved.predict(ROWS),
        "file": pd.read_csv(tmp_path / "out.csv").filter(like="predicted"),
        "python": run(export(kind, "python"))["predict"](ROWS),
        "sympy": [symbolic["expression"].subs(symbolic["x"], x) for x in X],
        "text": np.transpose(
            [Formula.parse(line).evaluate({"x": X}) for line in export(kind, "text").splitlines()]
        ),
    }
    for form, result in results.items():
        assert np.array(result, float).squeeze() == pytest.approx(expected), form
    assert ElementTree.fromstring(export(kind, "mathml")).tag.endswith("math")
    assert export(kind, "latex").count("log") == (2 if kind == "class" else 1)


def test_the_spreadsheet_agrees_in_libreoffice_even_where_the_odds_overflow(tmp_path):
    formulas = [formula for kind in CASES for formula in export(kind, "spreadsheet").split("\t")]
    book = openpyxl.Workbook()
    book.active.append(["x"])
    for line, x in enumerate(X, 2):
        book.active.append([x, *(formula.replace("A2", f"A{line}") for formula in formulas)])
    book.save(tmp_path / "sheet.xlsx")
    command = [program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    command += ["--headless", "--convert-to", "csv", "--outdir", tmp_path, tmp_path / "sheet.xlsx"]
    subprocess.run(command, check=True, capture_output=True)
    _, *rows = csv.reader((tmp_path / "sheet.csv").read_text().splitlines())
    expected = np.column_stack([X, *(values for _, values in CASES.values())])
    assert np.array(rows, float) == pytest.approx(expected)
