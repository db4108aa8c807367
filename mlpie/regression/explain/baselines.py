"""How well standard methods do on the same rows, to judge a formula's accuracy by."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.dependence import folds
from mlpie.regression.explain.evidence import Comparison
from mlpie.regression.explain.performance import BOOSTING, LINEAR, MEAN, Result
from mlpie.regression.measures import mean, spread

MAX_ROWS = 50_000
MAX_VALUES = 1_500_000  # Rows times variables.
_ENOUGH_TO_STOP = 25  # Rows of every class, from which boosting stops when it begins to overfit.


def compare(train: Data, test: Data | None, seed: int = 0) -> Comparison:
    """Score the mean, a linear model and boosting on ``test``, or without it on the rows that
    ``folds`` scores, fold after fold. The time for fitting is bounded.
    """
    most = min(MAX_ROWS, MAX_VALUES // len(train.variables))
    if test is None:
        parts = folds(train, seed=seed)
        splits = [(train.take(fitted), train.take(scored)) for fitted, scored in parts]
        test = train.take(np.concatenate([scored for _, scored in parts]))
    else:
        splits = [(train, test)]
    results = []
    for name in (MEAN, LINEAR, BOOSTING):
        predicted = []
        for fitted, new in splits:
            predict = _fit(name, fitted.sample(most, seed), seed)
            for rows in np.array_split(np.arange(new.rows), new.rows // most + 1):
                predicted.append(predict(new.take(rows)))
        results.append(Result.of(name, test, np.concatenate(predicted)))
    note = f"The baselines were fitted to a random {most:,} of the {train.rows:,} training rows."
    return replace(Comparison.of(train), baselines=results, note=note * (train.rows > most))


def _fit(name: str, train: Data, seed: int) -> Callable[[Data], Array]:
    """Fit in standard units, as both methods lose columns of very different magnitudes."""
    outcome = train.outcome
    if name == MEAN or train.y.min() == train.y.max():
        guess = outcome.baseline(train.y, train.weights)[:1]
        return lambda data: np.repeat(guess, data.rows, axis=0)
    centres = np.array([mean(values) for values in train.x])
    scales = np.array([spread(values) or 1.0 for values in train.x])
    centre, scale = (mean(train.y), spread(train.y)) if outcome.kind == "number" else (0.0, 1.0)

    def standard(data: Data) -> Array:
        with np.errstate(over="ignore"):
            return np.clip((data.x.T - centres) / scales, -1e100, 1e100)

    method = _linear(train) if name == LINEAR else _boosting(train, seed)
    weights = None if train.weights is None else train.weights / mean(train.weights)
    method.fit(standard(train), (train.y - centre) / scale, sample_weight=weights)

    def predict(data: Data) -> Array:
        if not outcome.classes:
            return centre + scale * method.predict(standard(data))
        chances = np.zeros((data.rows, len(outcome.classes)))
        chances[:, method.classes_.astype(np.intp)] = method.predict_proba(standard(data))
        return chances if outcome.kind == "class" else chances[:, 1]

    return predict


def _linear(train: Data) -> Any:
    if train.outcome.classes:
        return LogisticRegression(max_iter=1000)
    if train.outcome.kind == "count":
        return PoissonRegressor(alpha=1e-6, max_iter=1000)
    return LinearRegression()


def _boosting(train: Data, seed: int) -> Any:
    sizes = {
        "max_iter": 200,
        "max_leaf_nodes": int(np.clip(train.rows // 40, 4, 31)),
        "min_samples_leaf": int(np.clip(train.rows // 50, 2, 20)),
        "random_state": seed % 2**32,
    }
    if not train.outcome.classes:
        loss = "poisson" if train.outcome.kind == "count" else "squared_error"
        return HistGradientBoostingRegressor(loss=loss, **sizes)
    # Left to run on, it grows surer than it has reason to be, and the formula would look better.
    stops = bool(np.unique(train.y, return_counts=True)[1].min() >= _ENOUGH_TO_STOP)
    sizes |= {} if stops else {"max_iter": 40}
    return HistGradientBoostingClassifier(
        early_stopping=stops, validation_fraction=0.15, l2_regularization=1.0, **sizes
    )
