"""An operator that release 0.1 did not have, under a taste that it saved."""

import numpy as np
import pytest

from mlpie import Formula, SymbolicRegressor, Taste
from tests.stored.samples import SAMPLES


def test_the_taste_has_the_prior_for_tanh():
    taste = Taste.load(SAMPLES / "taste.json")
    x, tanh, sin = taste.score([Formula.parse(text) for text in ("x", "tanh(x)", "sin(x)")])
    assert tanh < x - 1
    assert tanh == pytest.approx(sin, rel=0.3)
    assert Taste.from_json(taste.to_json()) == taste


def test_a_search_finds_tanh_under_the_taste():
    x = np.random.default_rng(0).uniform(-3, 3, (120, 2))
    y = x[:, 1] * np.tanh(x[:, 0])
    regressor = SymbolicRegressor(
        operators=["add", "mul", "tanh"],
        taste=SAMPLES / "taste.json",
        evaluations=2000,
        random_state=0,
    ).fit(x, y)
    assert "tanh(x0)" in str(regressor.model_.whole)
    assert regressor.predict(x) == pytest.approx(y, abs=1e-6)
