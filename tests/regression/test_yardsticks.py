import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from mlpie.regression import yardsticks as module
from mlpie.regression.data import Data
from mlpie.regression.yardsticks import yardsticks

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (200, 2))
Y = X[:, 0] + X[:, 1] ** 2
WEIGHTS = RNG.uniform(0.1, 9, 200)


@pytest.mark.parametrize("scale", [1, 1e150])
def test_scores_are_weighted_and_free_of_units(scale):
    train, test = Data.from_arrays(X, Y, weights=WEIGHTS).split(0)
    plain = LinearRegression().fit(train.x.T, train.y, train.weights)
    scaled = Data.from_arrays(X * [scale, 1 / scale], Y * scale, weights=WEIGHTS)
    linear, boosting = yardsticks(*scaled.split(0))
    assert linear.test.r2 == pytest.approx(plain.score(test.x.T, test.y, test.weights))
    assert boosting.test.r2 > 0.9 > linear.test.r2
    assert linear.to_json()["note"] == ""


def test_a_large_table_is_sampled_with_the_seed(monkeypatch):
    monkeypatch.setattr(module, "MAX_ROWS", 50)
    parts = Data.from_arrays(X, Y).split(0)
    first = yardsticks(*parts, seed=1)
    assert "50 of the 140 training rows" in first[1].note
    assert first == yardsticks(*parts, seed=1)
