import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlpie import SymbolicRegressor
from mlpie.errors import InputError
from mlpie.preference.features import PLACES, SYMBOLS, TRAITS
from mlpie.preference.phi import phi
from mlpie.preference.taste import DETAILS, Taste


def cars(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "E": rng.uniform(1, 5, rows),
            "<b>mass</b> (kg)": rng.uniform(900, 2000, rows),
            "fuel": rng.choice(["diesel", "petrol"], rows),
            "exec": rng.normal(size=rows),
        }
    )
    y = 1000 * frame["E"] / frame["<b>mass</b> (kg)"] + 2 * (frame["fuel"] == "diesel")
    return frame, y + 0.05 * rng.normal(size=rows)


def quick(**parameters):
    return SymbolicRegressor(**{"evaluations": 4000, "random_state": 0, **parameters})


@pytest.fixture(scope="module")
def fitted():
    return quick().fit(*cars())


@parametrize_with_checks([quick(evaluations=300)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_each_stated_score_is_that_of_predict(fitted):
    frame, y = cars()
    for index, entry in enumerate(fitted.front_):
        error = np.mean((fitted.predict(frame, index) - y) ** 2)
        assert entry.train_r2 == pytest.approx(1 - error / np.var(y), abs=1e-10)
    assert fitted.score(*cars(seed=1)) > 0.99


def test_columns_are_found_by_name(fitted):
    frame, _ = cars(seed=1)
    expected = fitted.predict(frame)
    np.testing.assert_array_equal(fitted.predict(frame[frame.columns[::-1]]), expected)
    with pytest.warns(UserWarning, match="feature names"):
        np.testing.assert_array_equal(fitted.predict(frame.to_numpy()), expected)
    with pytest.raises(InputError, match="fuel"):
        fitted.predict(frame.drop(columns="fuel"))
    with pytest.raises(InputError, match="NaN"):
        fitted.predict(frame.assign(E=np.nan))


def test_sympy_computes_the_prediction_and_names_stay_text(fitted):
    frame, _ = cars(rows=1)
    row = frame.iloc[0].to_dict()
    row |= {f"[fuel = {kind}]": int(row["fuel"] == kind) for kind in ("diesel", "petrol")}
    value = fitted.sympy().subs({sympy.Symbol(k): v for k, v in row.items() if k != "fuel"})
    assert float(value) == pytest.approx(fitted.predict(frame)[0])
    assert r"\textless{}b" in fitted.latex()
    html = fitted.front_._repr_html_()
    assert "<b>" not in html
    assert html.count("<math") == len(fitted.front_) == len(fitted.front_.to_frame())
    assert repr(fitted.front_).count("\n*") == 1


def test_the_result_depends_on_the_seed_alone(fitted):
    assert quick(n_jobs=2).fit(*cars()).front_ == fitted.front_
    assert quick(random_state=1).fit(*cars()).front_ != fitted.front_


def test_a_warm_start_after_pickling_loses_nothing():
    frame, y = cars()
    y = y + np.random.default_rng(1).normal(size=len(y))
    model = quick(evaluations=500, warm_start=True).fit(frame, y)
    for fits in (2, 3, 4):
        score, best = model.score(frame, y), model.front_[-1].train_r2
        model = pickle.loads(pickle.dumps(model)).fit(frame, y)
        assert model.evaluations_ == 500 * fits
        assert model.score(frame, y) >= score - 1e-12
        assert model.front_[-1].train_r2 >= best


def test_a_warm_start_on_other_rows_starts_from_the_front():
    model = quick(warm_start=True).fit(*cars()).set_params(evaluations=1)
    assert model.fit(*cars(seed=1)).score(*cars(seed=2)) > 0.99


def test_in_a_pipeline():
    frame, y = cars()
    X = frame.assign(fuel=frame["fuel"] == "diesel").to_numpy(float)
    assert cross_val_score(make_pipeline(StandardScaler(), quick()), X, y, cv=2).min() > 0.9


def test_follows_a_saved_taste(tmp_path):
    count = len(TRAITS)
    places = np.zeros((PLACES, len(SYMBOLS)))
    taste = Taste(np.ones(count), np.eye(count), places, {}, np.ones(len(DETAILS)), 1.0)
    taste.save(tmp_path / "taste.json")
    for given, score in (tmp_path / "taste.json", lambda f: taste.score([f])[0]), ("phi", phi):
        for entry in quick(evaluations=500, taste=given).fit(*cars()).front_:
            assert entry.readability == pytest.approx(score(entry.model.formula))


def test_constant_columns_or_a_constant_target_give_the_mean():
    assert quick().fit(np.ones((9, 2)), np.arange(9)).predict([[5, 5]]) == [4]
    assert quick().fit(np.arange(9)[:, None], np.full(9, 3)).predict([[50]]) == [3]


@pytest.mark.parametrize(
    "wrong",
    [{"evaluations": None}, {"evaluations": 0}, {"seconds": -1}, {"taste": 3}, {"required": ["z"]}],
)
def test_refuses_wrong_parameters(wrong):
    with pytest.raises(InputError):
        quick(**wrong).fit(*cars())
