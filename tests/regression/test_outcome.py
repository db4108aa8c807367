from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from mlpie.formula import Formula
from mlpie.regression.data import Data
from mlpie.regression.dependence import design_effect, folds
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO, Outcome
from mlpie.regression.report import Scores

RNG = np.random.default_rng(0)
X = RNG.normal(size=600)
WEIGHTS = RNG.uniform(0.5, 2, 600)
ROWS = Data.from_arrays(X[:, None], X)


@pytest.mark.parametrize(
    ("outcome", "y", "score"),
    [
        (NUMBER, X + RNG.normal(size=600), metrics.r2_score),
        (COUNT, RNG.poisson(np.exp(X)), metrics.d2_tweedie_score),
        (YES_NO, RNG.logistic(X) > 0, metrics.d2_log_loss_score),
    ],
)
def test_links_and_likelihoods_are_scikit_learns(outcome, y, score):
    predicted = outcome.predict(X)
    power = {"power": 1} if outcome is COUNT else {}
    expected = score(y, predicted, sample_weight=WEIGHTS, **power)
    assert outcome.explained(1.0 * y, predicted, WEIGHTS) == pytest.approx(expected)
    assert outcome.link(predicted) == pytest.approx(X)
    assert outcome.response(Formula.parse("x")).evaluate({"x": X}) == pytest.approx(predicted)


def test_several_classes_are_scored_as_scikit_learn_does():
    y, predicted = RNG.integers(3, size=600), RNG.dirichlet([1, 1, 1], 600)
    scores = Scores.of(replace(ROWS, y=1.0 * y, outcome=Outcome("class", tuple("abc"))), predicted)
    assert scores.explained == pytest.approx(metrics.d2_log_loss_score(y, predicted))
    assert scores.log_loss == pytest.approx(metrics.log_loss(y, predicted))
    assert scores.auc == pytest.approx(metrics.roc_auc_score(y, predicted, multi_class="ovr"))
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(y, predicted.argmax(axis=1)))


def test_yes_or_no_is_scored_as_scikit_learn_does_with_weights_and_ties():
    y, predicted = 1.0 * (RNG.logistic(X) > 0), YES_NO.predict(X.round())
    scores = Scores.of(replace(ROWS, y=y, weights=WEIGHTS, outcome=YES_NO), predicted)
    measures = (metrics.log_loss, metrics.roc_auc_score, metrics.r2_score)
    expected = [measure(y, predicted, sample_weight=WEIGHTS) for measure in measures]
    assert [scores.log_loss, scores.auc, scores.r2] == pytest.approx(expected)


def test_the_outcome_and_the_groups_are_stored_with_the_rows(tmp_path):
    replace(ROWS, outcome=YES_NO, groups=np.arange(600) // 7).take(np.array([0, 599])).save(
        tmp_path
    )
    loaded = Data.load(tmp_path)
    assert (loaded.outcome, loaded.groups.tolist(), loaded.times) == (YES_NO, [0, 85], None)


def test_folds_keep_groups_apart_score_only_the_future_and_share_out_a_rare_class():
    groups, times = RNG.integers(40, size=600), RNG.integers(50, size=600).astype(float)
    by_group = folds(replace(ROWS, groups=groups))
    assert sorted(np.concatenate([scored for _, scored in by_group])) == list(range(600))
    assert all(set(groups[fitted]).isdisjoint(groups[scored]) for fitted, scored in by_group)
    in_time = folds(replace(ROWS, times=times))
    assert all(times[fitted].max() < times[scored].min() for fitted, scored in in_time)
    assert sum(len(scored) for _, scored in in_time) == np.sum(times >= 25)
    rare = replace(ROWS, y=1.0 * (np.arange(600) < 5), outcome=YES_NO)
    assert [rare.y[scored].sum() for _, scored in folds(rare)] == [1] * 5


def test_the_design_effect_counts_copies_as_one_row():
    groups = np.arange(600) // 10
    assert design_effect(replace(ROWS, groups=groups), X[groups]) == pytest.approx(10)
    assert design_effect(replace(ROWS, groups=groups), X) < 1.5
    assert design_effect(replace(ROWS, times=np.arange(600.0)), X[groups]) > 10
    assert design_effect(ROWS, X[groups]) == 1
