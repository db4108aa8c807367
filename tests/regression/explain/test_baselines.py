from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from mlpie.regression.data import Data
from mlpie.regression.explain import baselines
from mlpie.regression.explain.baselines import compare
from mlpie.regression.outcome import COUNT, YES_NO, Outcome

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (200, 2))
Y = X[:, 0] + X[:, 1] ** 2
WEIGHTS = RNG.uniform(0.1, 9, 200)


@pytest.mark.parametrize("scale", [1, 1e150])
def test_scores_are_weighted_and_free_of_units(scale):
    train, test = Data.from_arrays(X, Y, weights=WEIGHTS).split(0)
    plain = LinearRegression().fit(train.x.T, train.y, train.weights)
    scaled = Data.from_arrays(X * [scale, 1 / scale], Y * scale, weights=WEIGHTS)
    mean, linear, boosting = (each.scores for each in compare(*scaled.split(0)).baselines)
    assert linear.r2 == pytest.approx(plain.score(test.x.T, test.y, test.weights))
    assert boosting.r2 > 0.9 > linear.r2 and mean.r2 <= 0


def test_a_large_table_is_sampled_with_the_seed_and_scored_on_all_its_rows(monkeypatch):
    monkeypatch.setattr(baselines, "MAX_ROWS", 50)
    parts = Data.from_arrays(X, Y).split(0)
    first = compare(*parts, seed=1)
    assert "50 of the 140 training rows" in first.note
    assert (first, first.baselines[2].scores.rows) == (compare(*parts, seed=1), 60)


@pytest.mark.parametrize(
    ("outcome", "y"),
    [
        (YES_NO, Y > 1.5),
        (COUNT, RNG.poisson(np.exp(Y / 2))),
        (Outcome("class", ("low", "middle", "high")), np.digitize(Y, [0.5, 2])),
    ],
)
def test_each_outcome_is_cross_validated_by_its_own_likelihood(outcome, y):
    data = replace(Data.from_arrays(X, y), outcome=outcome)
    mean, linear, boosting = (each.scores for each in compare(data, None).baselines)
    assert mean.explained <= 0 < linear.explained < boosting.explained
    assert boosting.rows == 200
