from dataclasses import replace

import numpy as np
import pytest

from mlpie import Formula, SymbolicRegressor
from mlpie.errors import InputError
from mlpie.regression import searching
from mlpie.regression.data import Data
from mlpie.regression.editing import Editor
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.explain.fit import ModelOnRows
from mlpie.regression.explain.linearised import Linearised
from mlpie.regression.model import Model
from mlpie.regression.outcome import YES_NO, Outcome
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.searching import engine_for, refit
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.terms import has_term, shape_of, split_weight
from mlpie.search.limit import Limit
from mlpie.search.readability import by_size
from mlpie.search.steering import Step, changes_between, steered
from mlpie.stored import pack, unpack

RNG = np.random.default_rng(0)
X = RNG.uniform(1, 4, (150, 3))
Y = 3 * X[:, 0] + 4 * np.log(X[:, 1]) - 1.3 * X[:, 2] + 5 + RNG.normal(0, 0.3, 150)
DATA, SETTINGS = Data.from_arrays(X, Y), SearchSettings(errors="absolute")
MODEL = Model(Formula.parse("3.01 * x0 + 4.02 * log(x1) - 1.29 * x2 + 4.9"))
POINTS = dict(zip(DATA.names, RNG.uniform(X.min(0), X.max(0), (500, 3)).T, strict=True))


def least_squares(y, *columns):
    design = np.column_stack([*columns, np.ones(len(y))])
    return design @ np.linalg.lstsq(design, y)[0]


def step_to(settings):
    return Step("A step.", changes_between(SETTINGS, settings))


def searched(engine, evaluations=1500):
    engine.advance(evaluations, by_size)
    engine.finish(by_size)
    return [Model.of(each) for each in engine.front(by_size)]


@pytest.fixture(scope="module")
def finished():
    engine = RegressionEngine(DATA, SETTINGS, 0)
    searched(engine)
    return pack(engine.state())


def steered_engine(finished, *steps):
    """Through a checkpoint, which must hold the steps."""
    engine = RegressionEngine(DATA, SETTINGS, 0, 1, unpack(finished))
    engine.steer(steps)
    return RegressionEngine(DATA, SETTINGS, 0, 1, unpack(pack(engine.state())))


def test_the_rest_is_fitted_by_least_squares_after_each_edit():
    editor, (a, b, c) = Editor(MODEL, DATA, SETTINGS), X.T
    for edited, expected in [
        (editor.without_term(1), least_squares(Y, a, c)),
        (editor.without_column("x2"), least_squares(Y, a, np.log(b))),
        (editor.without_operator("log"), least_squares(Y, a, b, c)),
        (editor.with_number(2, 2.0), least_squares(Y + 2 * c, a, np.log(b)) - 2 * c),
    ]:
        assert edited.model.predict(DATA.columns) == pytest.approx(expected, abs=0.01)


def test_what_is_left_gains_an_intercept_unless_that_was_removed():
    first = Editor(MODEL, DATA, SETTINGS).without_term(3)
    for settings, columns in ((SETTINGS, 3), (first.settings, 2)):
        left = Editor(first.model, DATA, settings).without_term(0).model
        design = np.c_[np.log(X[:, 1]), X[:, 2], np.ones(150)][:, :columns]
        assert left.predict(DATA.columns) == pytest.approx(design @ np.linalg.lstsq(design, Y)[0])


def test_a_fixed_number_outlasts_later_edits():
    first = Editor(MODEL, DATA, SETTINGS).with_number(0, 2.5)
    second = Editor(first.model, DATA, first.settings, first.given).without_column("x2")
    assert has_term(second.model.whole, Formula.parse("x0"), 2.5, DATA.columns)


def test_a_term_with_a_fixed_number_is_refitted_and_kept_through_later_edits():
    edited = Editor(Model(Formula.parse("3 * x0 + 9 / (2 + x2 - 0.3 * x1)")), DATA, SETTINGS)
    edited, offsets = edited.with_number(1, 40.0), []
    for edit in (lambda e: e.with_number(0, 2.5), lambda e: e.without_column("x1")):
        edited = edit(Editor(edited.model, DATA, edited.settings, edited.given))
        kept = SearchSpace(edited.settings, sources_of(DATA.variables)).kept_terms()
        assert sorted(kept.values()) == [2.5, 40]
        assert all(has_term(edited.model.whole, *each, DATA.columns) for each in kept.items())
        offsets.append(next(term for term, weight in kept.items() if weight == 40))
    assert [set(term.variables) for term in offsets] == [{"x1", "x2"}, {"x2"}]


def test_a_banned_division_gives_way_to_the_columns_that_it_divided_by():
    model = Model(Formula.parse("3 * x0 + 9 * x1 / (2 + x2)"))
    edited = Editor(model, DATA, SETTINGS).without_operator("div").model
    assert edited.predict(DATA.columns) == pytest.approx(least_squares(Y, *X.T), abs=0.02)


def test_an_edit_that_breaks_a_promise_is_refused():
    editor = Editor(MODEL, DATA, replace(SETTINGS, increasing=("x0",)))
    with pytest.raises(InputError, match="promise that the prediction never falls as x0 rises"):
        editor.with_number(0, -1.0)


def test_the_estimate_is_that_of_leaving_each_row_out():
    design = np.c_[X[:, 0], np.log(X[:, 1]), X[:, 2], np.ones(150)]
    errors = [
        Y[k] - design[k] @ np.linalg.lstsq(np.delete(design, k, 0), np.delete(Y, k))[0]
        for k in range(150)
    ]
    fitted = refit(MODEL, DATA, SETTINGS)
    expected = 1 - np.mean(np.square(errors)) / Y.var()
    assert Linearised(ModelOnRows(fitted, DATA)).left_out == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("term", "bare", "weight"),
    [
        ("4 / x", "1 / x", 4),
        ("1 / x", "1 / x", np.nan),
        ("1 * (1 / x)", "1 / x", 1),
        ("y^2 * (3 / x)", "y^2 / x", 3),
        ("log(2 * x)", "log(2 * x)", np.nan),
    ],
)
def test_a_terms_weight_is_found_wherever_it_is_written(term, bare, weight):
    found = split_weight(Formula.parse(str(Formula.parse(term))))
    assert found == (Formula.parse(bare), pytest.approx(weight, nan_ok=True))


def shapes(model):
    return [shape_of(term) for _, term in model.whole.parts("add", "sub")]


@pytest.mark.parametrize(
    ("edit", "holds"),
    [
        (lambda e: e.without_term(0), lambda m: shape_of(Formula.parse("x0")) not in shapes(m)),
        (lambda e: e.without_term(3), lambda m: shape_of(Formula.parse("1")) not in shapes(m)),
        (lambda e: e.without_column("x0"), lambda m: "x0" not in m.whole.variables),
        (lambda e: e.without_operator("log"), lambda m: "log" not in str(m.whole)),
        (
            lambda e: e.keeping_term(1),
            lambda m: has_term(m.whole, Formula.parse("log(x1)"), np.nan, DATA.columns),
        ),
        (
            lambda e: e.with_number(2, 2.0),
            lambda m: has_term(m.whole, Formula.parse("x2"), -2.0, DATA.columns),
        ),
    ],
)
def test_the_search_goes_on_under_an_edit(finished, edit, holds):
    engine = steered_engine(finished, step_to(edit(Editor(MODEL, DATA, SETTINGS)).settings))
    assert all(holds(Model.of(each)) for each in engine.pool(by_size))
    front = searched(engine)
    assert len(front) > 1
    assert all(map(holds, front))


def test_a_promise_made_late_holds_between_the_rows_and_its_undoing_restores_the_front(finished):
    before = steered_engine(finished).front(by_size)
    engine = steered_engine(finished, step_to(replace(SETTINGS, increasing=("x2",), highest=18)))
    front, moved = searched(engine), POINTS | {"x2": np.minimum(POINTS["x2"] + 0.1, X[:, 2].max())}
    assert len(front) > 1
    for model in front:
        assert np.all(model.predict(moved) >= model.predict(POINTS) - 1e-9)
        assert model.predict(POINTS).max() <= 18
    engine.steer([])
    assert engine.front(by_size)[-1].quality >= before[-1].quality


def test_later_changes_apply_when_an_earlier_one_is_undone():
    one = replace(SETTINGS, forbidden=("x0",))
    second = Step("", changes_between(one, replace(one, forbidden=("x0", "x1"), lowest=0)))
    assert steered(SETTINGS, [second]) == replace(SETTINGS, forbidden=("x1",), lowest=0)


@pytest.mark.parametrize(
    ("limit", "admitted"),
    [
        (Limit(within=0.1), [False, True, True]),
        (Limit(least_quality=-200), [True, True, True]),
        (Limit(0.1, -105), [False, False, True]),
        (Limit(least_quality=0), [False, False, True]),
    ],
)
def test_a_limit_on_rewards_below_zero(limit, admitted):
    assert limit.admits([-150, -109, -100]).tolist() == admitted


def test_the_estimator_suggests_the_most_readable_within_the_limit():
    found = SymbolicRegressor(evaluations=1500, within=0.3, errors="relative", random_state=0)
    scores = [entry.train_r2 for entry in found.fit(X, Y).front_]
    assert found.front_.suggested == np.argmax(np.array(scores) >= 0.7 * max(scores))
    assert 0 < found.front_.suggested < len(scores) - 1


def test_the_estimator_warns_of_a_promise_that_the_data_contradict():
    with pytest.warns(UserWarning, match="plainly falls"):
        SymbolicRegressor(evaluations=200, increasing=["x2"], random_state=0).fit(X, Y)


@pytest.mark.parametrize(
    ("outcome", "promise", "reason"),
    [
        (YES_NO, {"lowest": 1.5}, "No formula can keep"),
        (YES_NO, {"highest": 0}, "No formula can keep"),
        (DATA.outcome, {"highest": 0.4}, "the mean of the target is 0.5"),
        (YES_NO, {"lowest": 0.6}, "the share of “yes” is 0.5"),
        (Outcome("class", ("a", "b", "c")), {"increasing": ("x0",)}, "several classes"),
    ],
)
def test_a_promise_that_cannot_be_kept_is_refused(outcome, promise, reason):
    rows = replace(DATA, y=np.arange(150.0) % max(len(outcome.classes), 2), outcome=outcome)
    with pytest.raises(InputError, match=reason):
        engine_for(rows, SearchSettings(**promise), 0)


@pytest.mark.parametrize(
    ("rules", "reason"),
    [
        ({"grammar": "<f> ::= <const> * sin(x0)"}, "has the grammar’s form, and whose"),
        ({"kept": ["-9 * x0"], "max_size": 5}, "has the term -9 . x0, and whose"),
        (
            {
                "preset": "thesis",
                "forbidden": ["x0", "x1"],
                "operators": ["add"],
                "increasing": ["x2"],
            },
            "that is built with only addition.*plainly falls",
        ),
    ],
)
def test_a_promise_that_the_other_rules_leave_no_room_for_is_refused(rules, reason, monkeypatch):
    monkeypatch.setattr(searching, "TRIAL", dict.fromkeys(searching.TRIAL, 300))
    with pytest.raises(InputError, match=reason):
        SymbolicRegressor(**{"increasing": ["x0"]} | rules, evaluations=300).fit(X, Y)
