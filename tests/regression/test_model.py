import json
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.operators import PLAIN_OPERATORS
from mlpie.formula.sampling import random_formula
from mlpie.regression.data import Data
from mlpie.regression.measures import mae, r2, rmse
from mlpie.regression.model import Model
from mlpie.regression.report import Scores

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 3, (60, 2))
Y = 2 + 3 * X[:, 0] + RNG.normal(0, 0.3, 60)
WEIGHTS = RNG.uniform(0.1, 5, 60)
X0 = Formula.parse("x0")


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_fit_and_scores_agree_with_numpy_and_scikit_learn(weights):
    data = Data.from_arrays(X, Y, weights=weights)
    model = Model.fit(X0, data)
    line = np.polyfit(X[:, 0], Y, 1, w=None if weights is None else np.sqrt(weights))
    assert [model.slope, model.intercept] == pytest.approx(line)
    predicted = model.predict(data.columns)
    for ours, theirs in [
        (r2, metrics.r2_score),
        (rmse, metrics.root_mean_squared_error),
        (mae, metrics.mean_absolute_error),
    ]:
        expected = theirs(Y, predicted, sample_weight=weights)
        assert ours(Y, predicted, weights) == pytest.approx(expected)


def report(formula, train, test):
    model = Model.fit(formula, train).rounded(train, test).marked(train, test)
    train, test = (Scores.of(data, model.predict(data.columns)) for data in (train, test))
    return SimpleNamespace(model=model, train=train, test=test)


@pytest.mark.parametrize(
    ("x_scale", "y_scale", "offset"),
    [(1e150, 1e-150, 0), (1e-150, 1e150, 0), (1e300, 1e300, 0), (1e-300, 1e-300, 0), (1, 1, 1e9)],
)
def test_extreme_magnitudes_change_no_score(x_scale, y_scale, offset):
    plain = report(X0, *Data.from_arrays(X, Y, weights=WEIGHTS).split(0))
    data = Data.from_arrays(X * x_scale + offset, Y * y_scale - offset, weights=WEIGHTS * x_scale)
    scaled = report(X0, *data.split(0))
    assert scaled.test.r2 == pytest.approx(plain.test.r2, abs=3e-4)
    assert scaled.test.rmse / y_scale == pytest.approx(plain.test.rmse, rel=2e-3)


def test_constant_and_undefined_formulas():
    data = Data.from_arrays(X, Y)
    for text in ("0.1", "x0 - x0"):
        predicted = Model.fit(Formula.parse(text), data).predict(data.columns)
        assert predicted.tolist() == pytest.approx([Y.mean()] * 60)
    with pytest.raises(InputError, match="no finite value on 60 of 60 rows"):
        Model.fit(Formula.parse("1 / (x0 - x0)"), data)


@pytest.mark.parametrize(
    ("intercept", "slope", "formula", "whole"),
    [
        (2, -3, "x", "2 - 3 * x"),
        (-2, 3, "x * z", "3 * x * z - 2"),
        (0, 1, "x + z", "x + z"),
        (2, -1, "x + z", "2 - (x + z)"),
        (0, -3, "1 / x", "-3 / x"),
        (2, 0, "x", "2"),
    ],
)
def test_the_whole_is_tidy(intercept, slope, formula, whole):
    assert str(Model(Formula.parse(formula), float(intercept), float(slope)).whole) == whole


def test_an_exact_law_gets_its_round_constants():
    data = Data.from_arrays(X, 2.5 * X[:, 0] * np.sin(3 * X[:, 1]))
    model = Model.fit(Formula.parse("x0 * sin(3.0000000001 * x1)"), data)
    assert str(model.rounded(data).whole) == "2.5 * x0 * sin(3 * x1)"


def test_rounding_keeps_the_digits_that_only_a_rare_row_needs():
    x = np.linspace(2, 3, 50_000)
    x[1] = 1.23457
    formula = Formula.parse("1 / (x0 - 1.23456789)")
    data = Data.from_arrays(x[:, None], 1 / (x - 1.23456789) + np.sin(1e3 * x))
    assert r2(data.y, Model.fit(formula, data).rounded(data).predict(data.columns)) > 0.9999


def test_reported_scores_are_those_of_the_printed_formula_and_close_to_the_fit():
    rng = np.random.default_rng(1)
    train, test = Data.from_arrays(X, Y, weights=WEIGHTS).split(0)
    formulas = [random_formula(rng, train.names, PLAIN_OPERATORS, 3) for _ in range(40)]
    finite = [f for f in formulas if np.isfinite(f.evaluate({"x0": X[:, 0], "x1": X[:, 1]})).all()]
    assert len(finite) > 25
    for formula in finite:
        result, exact = report(formula, train, test), Model.fit(formula, train)
        assert Model.from_json(json.loads(json.dumps(result.model.to_json()))) == result.model
        printed = Model(Formula.parse(str(result.model.whole)))
        for data, scores in ((train, result.train), (test, result.test)):
            assert scores.r2 == r2(data.y, printed.predict(data.columns), data.weights)
            unrounded = r2(data.y, exact.predict(data.columns), data.weights)
            assert scores.r2 == pytest.approx(unrounded, abs=1.01e-4)


def test_held_out_rows_without_a_value_are_counted():
    test = Data.from_arrays([[0, 0], [1, 0], [-2, 0]], [1, 2, 3])
    result = report(Formula.parse("log(x0)"), Data.from_arrays(X, Y), test)
    assert (result.test.r2, result.test.undefined, result.test.rmse) == (None, 1, None)
    assert "abs" in str(result.model.whole)
