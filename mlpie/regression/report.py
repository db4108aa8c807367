"""How well a model predicts some rows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.measures import mae, mean, r2, rmse, spread


@dataclass(frozen=True)
class Scores:
    """How well some rows are predicted, weighted if they are.

    A score is None if it does not suit the outcome, or if ``undefined`` rows have no prediction.
    For classes, ``r2`` is that of the probabilities. ``explained`` is the share of the deviance,
    which for a number is ``r2`` again. ``auc`` is the mean over classes, each against the rest.
    """

    rows: int
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None
    undefined: int = 0
    explained: float | None = None
    log_loss: float | None = None
    auc: float | None = None
    accuracy: float | None = None  # Of always taking the likeliest class.

    @staticmethod
    def of(data: Data, predicted: Array) -> Scores:
        """``predicted`` is on the target's scale; for several classes, a column for each."""
        y, weights, outcome = data.y, data.weights, data.outcome
        if undefined := int(np.count_nonzero(~np.isfinite(predicted).reshape(len(y), -1).all(1))):
            return Scores(data.rows, undefined=undefined)
        found = {}
        if outcome.classes:
            chances = predicted if predicted.ndim == 2 else np.c_[1 - predicted, predicted]
            hits = 1.0 * (y[:, None] == np.arange(len(outcome.classes)))
            pairs = [(a, b) for a, b in zip(hits.T, chances.T, strict=True) if np.ptp(a)]
            found["log_loss"] = mean(outcome.deviance(y, predicted), weights) / 2
            found["accuracy"] = mean(1.0 * (chances.argmax(axis=1) == y), weights)
            if pairs:
                found["auc"] = float(np.mean([auc(*pair, weights) for pair in pairs]))
                errors, spreads = np.sum(
                    [(rmse(a, b, weights) ** 2, spread(a, weights) ** 2) for a, b in pairs], axis=0
                )
                found["r2"] = 1 - errors / spreads
        if outcome.kind != "class":
            found |= {f.__name__: f(y, predicted, weights) for f in (r2, rmse, mae)}
        number = outcome.kind == "number"
        found["explained"] = found["r2"] if number else outcome.explained(y, predicted, weights)
        finite: Any = {name: float(value) for name, value in found.items() if math.isfinite(value)}
        return Scores(data.rows, **finite)


def auc(y: Array, chances: Array, weights: Array | None = None) -> float:
    """The chance that a row with y = 1 is ranked above one with y = 0. A tie counts as half."""
    ranks, shares = np.unique(chances, return_inverse=True)[1], 1 if weights is None else weights
    yes, no = np.bincount(ranks, y * shares), np.bincount(ranks, (1 - y) * shares)
    with np.errstate(invalid="ignore"):
        return float(yes @ (np.cumsum(no) - no / 2) / (yes.sum() * no.sum()))
