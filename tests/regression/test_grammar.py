"""An analyst fixes the form of the formula."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from sklearn.metrics import r2_score

from mlpie import SymbolicRegressor
from mlpie.errors import InputError

SUMS = "<f> ::= <const> | <f> + <const> * <term>\n<term> ::= <var> | log(<var>)"
TERM = r"(t|T|dose|\[fuel = \w+\])"
A_SUM = rf"-?[\d.e-]+( [+-] [\d.e-]+ \* ({TERM}|log\((abs\()?{TERM}\)?\)))+"


def table(rows=100):
    rng = np.random.default_rng(0)
    t, dose, kelvin = rng.uniform([0.1, 1, 280], [10, 500, 400], (rows, 3)).T
    fuel = rng.choice(["diesel", "gas", "petrol"], rows)
    return pd.DataFrame({"t": t, "dose": dose, "T": kelvin, "fuel": fuel})


X = table()
Y = 5 - 2 * X["t"] + 3 * np.log(X["dose"]) + 4 * (X["fuel"] == "gas")


def fitted(grammar, y=Y, x=X, evaluations=600, **options):
    model = SymbolicRegressor(grammar=grammar, evaluations=evaluations, random_state=0, **options)
    return model.fit(x, y)


def suggested(model):
    return str(model.front_[model.front_.suggested].shown.whole)


@pytest.mark.parametrize(
    ("form", "law"),
    [
        ("<const> * exp(-<const> * t) + <const>", "40 * exp(-0.35 * t) + 7"),
        ("<const> * dose / (<const> + dose)", "12 * dose / (45 + dose)"),
        ("<const> * exp(<const> * log(<var>))", "3 * exp(0.7 * log(dose))"),
        ("<const> * exp(<const> / T)", "2000000000 * exp(-6000 / T)"),
        ("<const> / (1 + exp(<const> * (T - <const>)))", "80 / (1 + exp(-0.1 * (T - 340)))"),
        ("<const> + <const> * max(t - <const>, 0)", "2 - 3 * max(t - 6, 0)"),
    ],
)
def test_the_constants_of_a_known_law_are_recovered(form, law):
    y = eval(law, {"exp": np.exp, "log": np.log, "max": np.maximum}, dict(X.items()))
    assert suggested(fitted(f"<f> ::= {form}", y)) == law


@pytest.mark.parametrize(("taste", "rows"), [("size", 100), ("phi", 5000)])
def test_every_model_has_the_form_and_the_score_that_it_predicts_with(taste, rows):
    x = table(rows)
    y = 5 - 2 * x["t"] + 3 * np.log(x["dose"]) + np.random.default_rng(1).normal(0, 0.5, rows)
    model = fitted(SUMS, y, x, taste=taste)
    assert len(model.front_) > 1
    for index, entry in enumerate(model.front_):
        assert re.fullmatch(A_SUM, str(entry.shown.whole))
        assert entry.train_r2 == pytest.approx(r2_score(y, model.predict(x, index)))
    assert model.score(x, y) > 0.99


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1e200), (1, 1e-200), (1e-200, 1), (1e200, 1)])
def test_the_units_of_the_columns_do_not_matter(x_unit, y_unit):
    x, y = X[["t"]] * x_unit, (40 * np.exp(-0.35 * X["t"]) + 7) * y_unit
    model = fitted("<f> ::= <const> * exp(<const> * t) + <const>", y, x)
    assert model.predict(x) / y.to_numpy() == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_a_logistic_curve_over_calendar_years_reaches_the_least_squares_ceiling(seed):
    year = np.arange(1790.0, 2001, 10)
    people = 450 / (1 + np.exp((1975 - year) / 46)) + 4 * np.sin(year / 22)
    best = curve_fit(
        lambda t, a, b, c: a / (1 + np.exp(b * (t - c))), year, people, [450, -0.02, 1975]
    )
    grammar = "<f> ::= <const> / (1 + exp(<const> * (year - <const>)))"
    model = SymbolicRegressor(grammar=grammar, evaluations=600, random_state=seed)
    model.fit(pd.DataFrame({"year": year}), people)
    assert model.model_.whole.args[0].value == pytest.approx(best[0][0], rel=1e-4)


def test_a_form_without_an_intercept_gets_none_and_weights_count():
    weights = X["dose"].to_numpy()
    model = SymbolicRegressor(grammar="<f> ::= <const> * t", evaluations=10)
    model.fit(X, Y, sample_weight=weights)
    slope = np.sum(weights * X["t"] * Y) / np.sum(weights * X["t"] ** 2)
    assert model.predict(X) == pytest.approx(slope * X["t"].to_numpy())


def test_numbers_that_are_written_out_are_neither_fitted_nor_rounded():
    model = fitted("<f> ::= 9.80665 * t + <const> * fuel", 9.8 * X["t"] + 40 * (X["fuel"] == "gas"))
    assert re.fullmatch(r"9\.80665 \* t \+ [\d.]+ \* \[fuel = gas\]", suggested(model))


def test_a_formula_can_be_typed_as_it_was_shown():
    mixed = "<f> ::= <const> + <const> * t - <const> * log(dose)"
    for grammar in (SUMS, mixed):
        shown = suggested(fitted(grammar))
        assert " - " in shown
        assert suggested(fitted(grammar, evaluations=1, start=[shown])) == shown


def test_columns_and_limits_hold_and_a_seed_repeats():
    options = {"required": ["T"], "forbidden": ["dose"], "max_size": 10}
    model = fitted(SUMS, **options)
    assert repr(model.front_) == repr(fitted(SUMS, **options).front_)
    for entry in model.front_:
        assert {"T", "dose"} & set(entry.model.formula.variables) == {"T"}
        assert entry.size <= 10


def test_a_warm_start_loses_nothing():
    model = fitted(SUMS, evaluations=128, warm_start=True)
    before = model.front_[-1].train_r2
    assert model.fit(X, Y).front_[-1].train_r2 >= before
    assert model.evaluations_ == 256


@pytest.mark.parametrize(
    ("grammar", "options", "cause"),
    [
        ("<f> ::= <const>", {}, "uses no column"),
        ("<f> ::= (t < 1)", {}, "comparisons"),
        ("<f> ::= log(t - t)", {}, "No formula was found"),
        ("<f> ::= t + T + dose", {"max_size": 3}, "has 5 nodes"),
        ("<f> ::= t", {"required": ["T"]}, "never uses the required column"),
        ("<f> ::= <const> * <var>", {"required": ["t", "T"]}, "can hold all of 't', 'T'"),
        (SUMS, {"required": ["t", "T", "dose"], "max_size": 9}, "within the size limit of 9"),
        (SUMS, {"start": ["t * T"]}, "grammar's form"),
        (SUMS, {"operators": ["add"]}, "its own operators"),
        (SUMS, {"preset": "thesis"}, "its own search"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(grammar, options, cause):
    with pytest.raises(InputError, match=cause):
        fitted(grammar, evaluations=50, **options)
