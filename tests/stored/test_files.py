"""The files that release 0.1 gave its users."""

import csv
import io
import json
import shutil
from zipfile import ZipFile

import numpy as np
import pytest

import simulator
from mlpie import Estimator, Formula, Taste
from mlpie.cli import main
from mlpie.control.solution import Solution
from mlpie.regression.exports import from_json
from mlpie.regression.predictions import predict_file
from tests.stored.samples import EXPECTED, SAMPLES, predictions_in

needs_taichi = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")
SEARCHES = [
    pytest.param("voxels", marks=needs_taichi),
    pytest.param("network", marks=needs_taichi),
    pytest.param("walker", marks=needs_taichi),
    "cart-pole",
    "maze",
]


def test_a_taste_scores_as_it_did_and_goes_on_learning():
    estimator = Estimator(prior=Taste.load(SAMPLES / "taste.json"))
    formulas = [Formula.parse(text) for text in EXPECTED["taste_scores"]]
    expected = list(EXPECTED["taste_scores"].values())
    assert estimator.score(formulas).tolist() == pytest.approx(expected, rel=1e-4)
    before = estimator.probability(formulas[2], formulas[1])
    estimator.tell(formulas[2], formulas[1])
    assert estimator.probability(formulas[2], formulas[1]) > before


def test_an_exported_model_predicts_what_it_predicted(tmp_path):
    text = (SAMPLES / "model.json").read_text()
    model, variables, target = from_json(text)
    assert (str(model.whole), target) == (json.loads(text)["text"], "price")
    predict_file(model, variables, target, SAMPLES / "new.csv", tmp_path / "out.csv")
    expected = EXPECTED["predictions"][EXPECTED["exported_model"]]
    assert predictions_in((tmp_path / "out.csv").read_bytes()) == pytest.approx(expected, rel=1e-12)


def test_the_formulas_of_a_studys_export_read_back():
    with ZipFile(SAMPLES / "study-export.zip") as export:
        rows = list(csv.DictReader(io.StringIO(export.read("answers.csv").decode("utf-8-sig"))))
    whole = json.loads((SAMPLES / "study-export.json").read_text())["answers"]
    assert len(rows) == len(whole) > 0
    for row, twin in zip(rows, whole, strict=True):
        assert Formula.parse(twin["left"]).size == int(row["left_size"])


@pytest.mark.parametrize("name", SEARCHES)
def test_a_controller_is_the_same_and_earns_what_it_earned(name):
    folder = SAMPLES / "evolve" / name
    best = json.loads((folder / "result.json").read_text())["best"]
    solution = Solution.from_detail(json.loads((folder / "controller.json").read_text()))
    summary = solution.summary()
    assert [summary[key] for key in ("formulas", "size", "body")] == [
        best[key] for key in ("formulas", "size", "body")
    ]
    # No processor rounds exactly like another.
    then = np.mean if name == "maze" else np.median  # How 0.1 summed up the fresh episodes.
    assert then(solution.fresh.rewards) == pytest.approx(best["checked_reward"], abs=0.02)
    assert "policy.py" in solution.files()


@pytest.mark.parametrize("name", SEARCHES)
def test_a_checkpoint_goes_on(name, tmp_path, capsys):
    folder = shutil.copytree(SAMPLES / "evolve" / name, tmp_path / name)
    then = json.loads((folder / "result.json").read_text())
    budget = then["evaluations"] + 32
    options = [f"--out={folder}", f"--evaluations={budget}", "--threads=1", "--json"]
    assert main(["evolve", str(folder / "spec.toml"), *options]) == 0
    printed = capsys.readouterr()
    now = json.loads(printed.out)
    assert f"Going on from {then['evaluations']:,} evaluations" in printed.err
    assert now["evaluations"] == budget
    assert now["front"][-1]["reward"] >= then["best"]["search_reward"]
