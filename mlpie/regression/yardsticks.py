"""How well two standard methods do on the same split, to judge a formula's accuracy by."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.measures import mean, spread
from mlpie.regression.report import Scores

MAX_ROWS = 50_000
MAX_VALUES = 1_500_000  # Rows times variables.


@dataclass(frozen=True)
class Yardstick:
    name: str
    train: Scores
    test: Scores
    note: str = ""  # Says so if it used a sample of the rows.

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def yardsticks(train: Data, test: Data, seed: int = 0) -> list[Yardstick]:
    """Fit linear regression and gradient boosting on ``train``. Their time is bounded."""
    most = min(MAX_ROWS, MAX_VALUES // len(train.variables))
    fitted, scored = train.sample(most, seed), test.sample(most, seed)
    note = ""
    if (fitted.rows, scored.rows) != (train.rows, test.rows):
        note = (
            f"Fitted on a random {fitted.rows:,} of the {train.rows:,} training rows, "
            f"and scored on {scored.rows:,} of the {test.rows:,} held-out rows."
        )
    boosting = HistGradientBoostingRegressor(
        max_iter=200,
        max_leaf_nodes=int(np.clip(fitted.rows // 40, 4, 31)),
        min_samples_leaf=int(np.clip(fitted.rows // 50, 2, 20)),
        random_state=seed % 2**32,
    )
    results = []
    for name, method in {
        "Linear regression": LinearRegression(),
        "Gradient boosting": boosting,
    }.items():
        predict = _fit(method, fitted)
        scores = (Scores.of(data, predict(data)) for data in (fitted, scored))
        results.append(Yardstick(name, next(scores), next(scores), note))
    return results


def _fit(method: Any, train: Data) -> Callable[[Data], Array]:
    """Fit in standard units, as both methods lose columns of very different magnitudes."""
    centres = np.array([mean(values) for values in train.x])
    scales = np.array([spread(values) or 1.0 for values in train.x])
    centre, scale = mean(train.y), spread(train.y) or 1.0

    def standard(data: Data) -> Array:
        with np.errstate(over="ignore"):
            return np.clip((data.x.T - centres) / scales, -1e100, 1e100)

    weights = None if train.weights is None else train.weights / mean(train.weights)
    method.fit(standard(train), (train.y - centre) / scale, sample_weight=weights)
    return lambda data: centre + scale * method.predict(standard(data))
