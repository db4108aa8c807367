import pickle
import sys
from types import SimpleNamespace as Namespace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlpie import SymbolicRegressor, load_model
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


def test_a_frame_with_numbers_for_names_is_read_by_name_too():
    frame, y = cars()
    frame.columns = [7, 0, 1, 2]
    model = quick().fit(frame, y)
    np.testing.assert_array_equal(model.predict(frame[[2, 1, 0, 7]]), model.predict(frame))
    x = frame[[7, 0]].to_numpy()
    model = quick(evaluations=500).fit(x, y)
    np.testing.assert_array_equal(model.predict(pd.DataFrame(x)[[1, 0]]), model.predict(x))


def test_an_unknown_level_has_no_number_unless_asked_for_and_every_note_is_a_warning(fitted):
    frame, y = cars()
    with pytest.raises(InputError, match="Disel"):
        fitted.predict(frame.assign(fuel="Disel"))
    with pytest.warns(UserWarning, match="Disel"):
        average = fitted.predict(frame.assign(fuel="Disel"), unknown_levels="average")
    both = [fitted.predict(frame.assign(fuel=kind)) for kind in ("diesel", "petrol")]
    assert np.all((both[1] < average) & (average < both[0]))
    with pytest.warns(UserWarning, match="“E” is far outside"):
        fitted.predict(frame.assign(E=5000.0))
    with pytest.warns(UserWarning, match="“x0” is far outside"):
        quick(evaluations=300).fit(frame[["E"]].to_numpy(), y).predict([[5000.0]])
    with pytest.warns(UserWarning, match="“name” is left out"):
        quick(evaluations=300).fit(frame.assign(name=[f"car {k}" for k in range(80)]), y)


def test_a_saved_model_gives_the_same_predictions_and_intervals(fitted, tmp_path):
    frame, y = cars(400, seed=1)
    fitted.save(tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(frame), fitted.predict(frame))
    low, high = loaded.predict_interval(frame).T
    np.testing.assert_array_equal(fitted.predict_interval(frame).T, [low, high])
    assert 0.8 < np.mean((low <= y) & (y <= high)) < 0.97
    (tmp_path / "model.json").write_text("[]")
    with pytest.raises(InputError, match="not a model"):
        load_model(tmp_path / "model.json")


def test_a_notebook_gets_progress_a_rendered_model_a_summary_and_plots(monkeypatch, tmp_path):
    shown = []
    display = Namespace(HTML=str, display=lambda html, display_id: Namespace(update=shown.append))
    with monkeypatch.context() as patch:
        notebook = Namespace(display=display, get_ipython=lambda: Namespace(kernel=None))
        patch.setitem(sys.modules, "IPython", notebook)
        model = quick(evaluations=2000).fit(*cars())
    assert any("<progress value=" in html for html in shown)
    assert shown[-1] == ""
    for html in (model._repr_mimebundle_()["text/html"], model.summary()._repr_html_()):
        assert "&lt;b&gt;mass" in html
        assert "<b>mass" not in html
    assert "80 rows that you gave apart" in " ".join(model.summary(*cars(seed=1)).split())
    assert model.plot()._repr_png_().startswith(b"\x89PNG")
    model.report(tmp_path / "report.html", *cars(seed=1))
    assert "Gradient boosting" in (tmp_path / "report.html").read_text()


def test_predict_sympy_and_latex_are_one_model_and_names_stay_text(fitted):
    frame, _ = cars(rows=1)
    row = frame.iloc[0].to_dict()
    row |= {f"[fuel = {kind}]": int(row["fuel"] == kind) for kind in ("diesel", "petrol")}
    expression = fitted.sympy()
    value = expression.subs({symbol: row[symbol.name] for symbol in expression.free_symbols})
    assert float(value) == pytest.approx(fitted.predict(frame)[0], rel=1e-12)
    assert fitted.latex() == fitted.model_.whole.latex()
    assert fitted.model_ == fitted.front_[fitted.front_.suggested].shown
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
        best = model.front_[-1].train_r2
        model = pickle.loads(pickle.dumps(model)).fit(frame, y)
        assert model.evaluations_ == 500 * fits
        assert model.front_[-1].train_r2 >= best - 2e-4  # What rounding may change.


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
            # The model has fewer digits than when it was searched, and a taste counts them.
            spared = score(entry.model.formula) - entry.readability
            assert abs(spared) <= (1e-9 if given == "phi" else 0.4 * abs(entry.readability))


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
