import io
import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from mlpie.cli import main
from mlpie.formula import Formula
from mlpie.loop.unattended import STEP, Budget
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

FUNCTIONS = {name: getattr(np, name) for name in ("log", "abs", "sqrt", "exp", "sin", "cos")}
FUNCTIONS |= {"max": np.maximum, "min": np.minimum}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b, w = rng.uniform(1, 5, (3, 100))
    fuel = rng.choice(["diesel", "petrol"], 100)
    y = np.log(a) * b - 2 * (fuel == "diesel") + 0.1 * rng.normal(size=100)
    return pd.DataFrame({"[red]a, b": a, "lambda": b, "w": w, "fuel": fuel, "y": y})


@pytest.fixture
def fit(frame, tmp_path, capsys):
    def run(*options, **saving):
        frame.to_csv(tmp_path / "cars.csv", index=False, **saving)
        arguments = [str(tmp_path / "cars.csv"), "--target", "y", "--evaluations", "3000"]
        return main(["fit", *arguments, *options]), *capsys.readouterr()

    return run


def result_of(ran):
    assert ran[0] == 0, ran[2]
    return json.loads(ran[1])


def predicted_by(entry, result, rows):
    columns = {f"[fuel = {kind}]": rows["fuel"] == kind for kind in ("diesel", "petrol")}
    columns |= dict(rows.items())
    x = {f"x{i}": columns[name].to_numpy(float) for i, name in enumerate(result["columns"])}
    return np.array(eval(entry["expression"], FUNCTIONS | x)) + np.zeros(len(rows))


def test_held_out_scores_are_those_of_the_future_and_a_refit_keeps_them(fit, frame):
    frame["week"] = np.arange(100)[::-1]
    options = ["--json", "--hold-out", "time:week", "--evaluations", "1000"]
    result, refitted = result_of(fit(*options)), result_of(fit(*options, "--refit"))
    future = frame[frame.week >= 70]
    for entry, again in zip(result["front"], refitted["front"], strict=True):
        expected = r2_score(future.y, predicted_by(entry, result, future))
        assert entry["held_out_r2"] == again["held_out_r2"] == pytest.approx(expected)
        assert again["train_r2"] == pytest.approx(
            r2_score(frame.y, predicted_by(again, refitted, frame))
        )
    assert "add --hold-out time:week" in fit("--evaluations", "100")[2]


def test_a_small_table_is_cross_validated_with_its_search(fit, frame):
    frame.loc[25:, "lambda"] = frame.loc[25:, "w"] = np.nan
    frame["y"] = np.random.default_rng(1).normal(size=100)
    result = result_of(
        fit("--json", "--hold-out", "random", "--use=w", "--use=lambda", "--evaluations=500")
    )
    assert result["cross_validated"]
    assert max(entry["held_out_r2"] for entry in result["front"]) < 0.2


def test_the_saved_model_predicts_from_a_terminal_and_the_report_repeats_it(
    fit, frame, tmp_path, capsys
):
    result = result_of(fit("--json", "--out", str(tmp_path / "out"), "--evaluations", "600"))
    assert any("fuel" in sentence or "lambda" in sentence for sentence in result["meaning"])
    assert main(["predict", str(tmp_path / "out/model.json"), str(tmp_path / "cars.csv")]) == 0
    written = pd.read_csv(io.StringIO(capsys.readouterr().out))
    expected = predicted_by(result["front"][result["suggested"]], result, frame)
    assert written["predicted y"].to_numpy() == pytest.approx(expected)
    assert frame.y.between(written["lower 90% limit"], written["upper 90% limit"]).mean() > 0.8
    assert "--target y --json --evaluations 600" in (tmp_path / "out/report.html").read_text()


def test_each_expression_is_the_whole_model(fit, frame):
    frame.loc[7, "lambda"] = np.nan
    code, out, err = fit("--json", "--weights", "w")
    result, rows = json.loads(out), frame.dropna()
    assert code == 0
    assert "line 9" in err
    columns = {f"[fuel = {kind}]": rows["fuel"] == kind for kind in ("diesel", "petrol")}
    columns |= dict(rows.items())
    for model in result["front"]:
        predicted = predicted_by(model, result, rows)
        assert model["train_r2"] == pytest.approx(r2_score(rows.y, predicted, sample_weight=rows.w))
        assert Formula.parse(model["text"]).evaluate(columns) == pytest.approx(predicted)
    assert result["front"][result["suggested"]]["train_r2"] > 0.99


def test_a_promise_names_its_column_without_the_unit_and_a_doubt_is_in_the_notes(fit, frame):
    frame["span (m)"] = frame.pop("lambda")
    result = result_of(fit("--json", "--decreasing", "span", "--evaluations", "500"))
    assert "with “span (m)”, but in the data it plainly rises" in result["notes"][0]
    for entry in result["front"]:
        widest = predicted_by(entry, result, frame.assign(**{"span (m)": frame["span (m)"].max()}))
        assert np.all(widest <= predicted_by(entry, result, frame) + 1e-9)


def test_another_dialect_and_other_threads_give_the_same_front(fit):
    assert fit("--threads", "1")[1] == fit("--threads", "2", sep=";", decimal=",")[1]


def test_the_table_shows_names_as_they_are_and_the_limits_hold(fit):
    options = ["--require", "[red]a, b", "--forbid", "LAMBDA", "--operators", "add, mul"]
    code, out, err = fit(*options, "--start", "`[red]a, b` + 5 * w", "--max-size", "7")
    models = [line for line in out.splitlines() if re.match(r"[ *]+\d+ +-?0\.", line)]
    assert code == 0
    assert len(models) > 1
    assert all(
        "[red]a, b" in line and "lambda" not in line and "log" not in line for line in models
    )
    assert "Your formula fits with R²" in err
    assert "“lambda” is left out" in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "z"], "no column “z”"),
        (["--operators", "add,tan"], "no operator 'tan'"),
        (["--operators", ""], "no operator ''"),
        (["--seconds", "nan"], "seconds"),
        (["--seed", "-1"], "seed"),
        (["--start", "w +"], "formula ends"),
        (["--nested", "exp"], "exp:exp:0"),
        (["--require", "w", "--forbid", "w"], "both required and forbidden"),
        (["--hold-out", "group:fuel"], "Too few groups"),
        (["--hold-out", "file:absent.csv"], "second file"),
        (["--hold-out", "later"], "--hold-out must be auto, none, random, group:COLUMN"),
        (["--save", "."], "Cannot write"),
        (["--taste", "no-such-file"], "Cannot read"),
    ],
)
def test_bad_input_exits_with_one_line(fit, options, cause):
    code, out, err = fit(*options)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_it_goes_on_from_its_checkpoint_to_the_same_front(fit, tmp_path):
    out = ["--out", str(tmp_path / "out")]
    fit(*out, "--evaluations", str(STEP))
    _, resumed, err = fit(*out, "--json", "--evaluations", str(2 * STEP))
    assert f"Going on from {STEP:,} evaluations" in err
    assert (
        json.loads(resumed)["front"] == result_of(fit("--json", "--evaluations", "2048"))["front"]
    )
    assert "a search with another table" in fit(*out, "--forbid", "w")[2]


def test_a_budget_of_time_ends_by_the_clock():
    engine = RegressionEngine(Data.from_arrays([[1], [2], [4]], [1, 2, 3]), SearchSettings(), 0)
    shares = []
    Budget(seconds=2.5).spend(engine, by_size, shares.append, itertools.count().__next__)
    assert (shares, engine.evaluations) == ([0.4, 0.8, 1], 3 * STEP)


def test_a_grammar_file_fixes_the_form_or_is_refused_in_one_line(fit, tmp_path):
    path = tmp_path / "form.bnf"
    path.write_text("<f> ::= <const> * log(`[red]a, b`) * lambda + <const> * fuel")
    code, out, _ = fit("--grammar", str(path), "--evaluations", "200")
    assert code == 0
    found = re.search(r"(\S+) \* log\(.+\) \* lambda - (\S+) \* \[fuel = diesel\]", out)
    assert [*map(float, found.groups())] == pytest.approx([1, 2], rel=0.05)
    path.write_text("<f> ::= <const> * <term>")
    code, out, err = fit("--grammar", str(path))
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "no rule <term>" in err
