import ast
import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from mlpie.cli import main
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


def nodes_of(node):
    """Counted by the published rule, on Python's own syntax tree."""
    if isinstance(node, ast.BinOp):
        return 1 + nodes_of(node.left) + (not isinstance(node.op, ast.Pow) and nodes_of(node.right))
    if isinstance(node, ast.Call):
        barred = node.func.id in ("log", "sqrt") and ast.unparse(node.args[0]).startswith("abs(")
        return 1 - barred + sum(map(nodes_of, node.args))
    return 1


def test_each_expression_is_the_whole_model(fit, frame):
    frame.loc[7, "lambda"] = np.nan
    code, out, err = fit("--json", "--weights", "w")
    result, rows = json.loads(out), frame.dropna()
    assert code == 0
    assert "line 9" in err
    columns = {f"[fuel = {kind}]": rows["fuel"] == kind for kind in ("diesel", "petrol")}
    columns |= dict(rows.items())
    x = {f"x{i}": columns[name].to_numpy(float) for i, name in enumerate(result["columns"])}
    for model in result["front"]:
        predicted = eval(model["expression"], FUNCTIONS | x)
        assert model["train_r2"] == pytest.approx(r2_score(rows.y, predicted, sample_weight=rows.w))
        assert model["size"] == nodes_of(ast.parse(model["expression"]).body[0].value.right.right)
    assert result["front"][result["suggested"]]["train_r2"] > 0.99


def test_another_dialect_and_other_threads_give_the_same_front(fit):
    assert fit("--threads", "1")[1] == fit("--threads", "2", sep=";", decimal=",")[1]


def test_the_table_shows_names_as_they_are_and_the_limits_hold(fit):
    options = ["--require", "[red]a, b", "--forbid", "LAMBDA", "--operators", "add, mul"]
    code, out, err = fit(*options, "--start", "`[red]a, b` + 5 * w", "--max-size", "7")
    models = [line for line in out.splitlines() if "0." in line]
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
    _, resumed, err = fit(*out, "--evaluations", str(2 * STEP))
    assert f"Going on from {STEP:,} evaluations" in err
    assert resumed == fit("--evaluations", str(2 * STEP))[1]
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
