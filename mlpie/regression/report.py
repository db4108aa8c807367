"""The model that a page shows for a formula, with its scores and the points for its plots."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.model import Model, mae, r2, rmse

MAX_POINTS = 2000


@dataclass(frozen=True)
class Scores:
    """Weighted if the rows are. All three are None if ``undefined`` rows have no prediction."""

    rows: int
    r2: float | None
    rmse: float | None
    mae: float | None
    undefined: int = 0

    @staticmethod
    def of(data: Data, predicted: Array) -> Scores:
        if undefined := int(np.count_nonzero(~np.isfinite(predicted))):
            return Scores(data.rows, None, None, None, undefined)
        values = (measure(data.y, predicted, data.weights) for measure in (r2, rmse, mae))
        fit, error, absolute = (value if math.isfinite(value) else None for value in values)
        return Scores(data.rows, fit, error, absolute)


@dataclass(frozen=True)
class Points:
    """A sample of the rows with a finite prediction. A residual is actual minus predicted."""

    actual: list[float]
    predicted: list[float]
    residual: list[float]

    @staticmethod
    def of(model: Model, data: Data) -> Points:
        sample = data.sample(MAX_POINTS // 2)
        predicted = model.predict(sample.columns)
        residual = sample.y - predicted
        finite = np.isfinite(residual)
        return Points(*(values[finite].tolist() for values in (sample.y, predicted, residual)))


@dataclass(frozen=True)
class Report:
    """``model`` is rounded already: show, export and predict with it, and all numbers agree."""

    model: Model
    train: Scores
    test: Scores
    train_points: Points
    test_points: Points

    def to_json(self) -> dict[str, Any]:
        parts = ("train", "test", "train_points", "test_points")
        return {"model": self.model.to_json()} | {p: asdict(getattr(self, p)) for p in parts}


def shown_model(formula: Formula | Model, train: Data, test: Data) -> Model:
    """Scale a formula on the training rows, then round and mark it.

    Held-out rows can only keep digits and absolute-value bars that would otherwise be dropped.
    """
    model = formula if isinstance(formula, Model) else Model.fit(formula, train)
    return model.rounded(train, test).marked(train, test)


def report(formula: Formula | Model, train: Data, test: Data) -> Report:
    """Raises InputError if a formula is not finite on the training rows."""
    model = shown_model(formula, train, test)
    return Report(
        model,
        Scores.of(train, model.predict(train.columns)),
        Scores.of(test, model.predict(test.columns)),
        Points.of(model, train),
        Points.of(model, test),
    )
