"""Yes/no, classes and counts, from the estimators."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlpie import SymbolicClassifier, SymbolicRegressor
from mlpie.errors import InputError

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1200, 3)), columns=["a", "b", "noise"])
LINE = "<f> ::= <const> + <const> * a + <const> * b"


def quick(**parameters):
    return SymbolicClassifier(**{"evaluations": 2000, "random_state": 0, **parameters})


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([quick(evaluations=200)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_fixed_form_is_the_generalised_linear_model():
    design, odds = sm.add_constant(X[["a", "b"]]), 0.5 + X.a - 0.7 * X.b
    yes, counts = RNG.random(1200) < expit(odds), RNG.poisson(np.exp(odds))
    chances = quick(grammar=LINE, evaluations=200).fit(X, yes).predict_proba(X)[:, 1]
    assert chances == pytest.approx(sm.Logit(yes, design).fit(disp=0).predict(), abs=5e-4)
    model = SymbolicRegressor(outcome="count", grammar=LINE, evaluations=200).fit(X, counts)
    expected = sm.Poisson(counts, design).fit(disp=0).predict()
    assert model.predict(X) == pytest.approx(expected, rel=1e-3)


def test_it_finds_what_logistic_regression_cannot():
    y = np.where(RNG.random(1200) < expit(2 * X.a * X.b), "sick", "well")
    model, peer = (each.fit(X[:600], y[:600]) for each in (quick(), LogisticRegression()))
    losses = [log_loss(y[600:], each.predict_proba(X[600:])) for each in (model, peer)]
    assert losses[0] < losses[1] - 0.1
    assert set(model.model_.whole.variables) == {"a", "b"}


def test_several_classes_keep_their_order_on_every_route():
    chances = softmax(np.c_[np.zeros(1200), 3 * X.a - 2, -3 * X.a - 2], axis=1)
    y = np.array([5, 30, 100])[(chances.cumsum(axis=1) < RNG.random((1200, 1))).sum(axis=1)]
    model = quick().fit(X[:600], y[:600])
    predicted = model.predict_proba(X[600:])
    assert log_loss(y[600:], predicted) < log_loss(y[600:], chances[600:]) + 0.03
    row = X.iloc[600]
    values = [each.subs({s: row[s.name] for s in each.free_symbols}) for each in model.sympy()]
    assert np.array(values, float) == pytest.approx(predicted[0])
    best = model.front_[model.front_.suggested]
    assert best.train.log_loss == pytest.approx(log_loss(y[:600], model.predict_proba(X[:600])))
    assert f"{log_loss(y[600:], predicted):.3f}" in model.summary(X[600:], y[600:])


def test_one_class_is_refused_and_a_rare_one_is_named():
    with pytest.raises(InputError, match="only one class, “a”"):
        quick().fit(X, ["a"] * 1200)
    with pytest.warns(UserWarning, match="class “b” .* too rare"):
        quick(evaluations=100).fit(X, ["a"] * 1198 + ["b"] * 2)
