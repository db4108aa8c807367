"""The charts and tables that show how predictions for unseen rows went wrong, for each outcome."""

from dataclasses import dataclass

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.explain.charts import MOST_DOTS, Axis, Chart, Series, binned
from mlpie.regression.explain.fit import ModelOnRows
from mlpie.regression.explain.wording import percent, share

THRESHOLDS = np.arange(1, 20) / 20
_ROC_POINTS = 200


@dataclass(frozen=True)
class Threshold:
    """What comes of saying yes from the ``chance`` upwards, as (weighted) counts of rows."""

    chance: float
    found: float
    missed: float
    false_alarms: float
    cleared: float

    @property
    def sentence(self) -> str:
        yes, no = self.found + self.missed, self.false_alarms + self.cleared
        called = self.found + self.false_alarms
        if not called:
            return f"No row has a chance of {percent(self.chance)} or more."
        return (
            f"Flagging rows from a chance of {percent(self.chance)} finds "
            f"{share(self.found / (yes or 1))} of the true cases and wrongly flags "
            f"{share(self.false_alarms / (no or 1))} of the others. "
            f"Of the flagged rows, {share(self.found / called)} are true cases."
        )


def thresholds(data: Data, predicted: Array) -> list[Threshold]:
    weights = np.ones(data.rows) if data.weights is None else data.weights
    cells = (2 * (data.y == 0) + (predicted < chance) for chance in THRESHOLDS)
    return [
        Threshold(float(chance), *np.bincount(cell, weights, 4).tolist())
        for chance, cell in zip(THRESHOLDS, cells, strict=True)
    ]


def confusion(data: Data, predicted: Array) -> list[list[int]]:
    """For each true class, how many of its rows have each class as the likeliest."""
    count = len(data.outcome.classes)
    cells = count * data.y.astype(np.intp) + predicted.argmax(axis=1)
    return np.bincount(cells, minlength=count**2).reshape(count, count).tolist()


def charts(fit: ModelOnRows, data: Data, predicted: Array) -> list[Chart]:
    if data.outcome.kind == "class":
        happened = data.y[:, None] == np.arange(predicted.shape[1])
        return [_calibration(happened.ravel() * 1.0, predicted.ravel())]
    if data.outcome.kind == "yes-no":
        return [_calibration(data.y, predicted), _roc(data.y, predicted)]
    rows = np.random.default_rng(0).permutation(data.rows)[:MOST_DOTS]
    y, predicted = data.y[rows], predicted[rows]
    both = np.r_[y, predicted]
    unit = f" ({fit.unit})" if fit.unit else ""
    across, up = (Axis.fitting(f"{w} {fit.target}{unit}", both) for w in ("Predicted", "Actual"))
    ends = [float(y.min()), float(y.max())]
    fitted = [Series.of("guide", ends, ends), Series.of("dots", predicted, y)]
    errors, axis = y - predicted, Axis(f"Actual minus predicted{unit}")
    with np.errstate(all="ignore"):
        if data.outcome.kind == "count":
            errors, axis = errors / np.sqrt(predicted), Axis("Error ÷ √predicted")
        elif fit.errors == "relative":
            errors, axis = errors / np.abs(predicted), Axis("Error as a share", "percent")
    along, at = across, predicted
    if data.times is not None:
        along, at = (
            Axis("Rows in order of time"),
            np.argsort(np.argsort(data.times))[rows].astype(float) + 1,
        )
        ends = [1, data.rows]
    left = [Series.of("guide", ends, [0, 0]), Series.of("dots", at, errors)]
    return [
        Chart("Actual against predicted", across, up, fitted, "On the line, they are equal."),
        Chart("Errors", along, axis, left, "A pattern here is something that the formula misses."),
    ]


def _calibration(y: Array, predicted: Array) -> Chart:
    said, seen = binned(predicted, [predicted, y])
    return Chart(
        "Calibration",
        Axis("Predicted chance", "percent"),
        Axis("How often it happened", "percent"),
        [Series.of("guide", [0, 1], [0, 1]), Series.of("levels", said, seen)],
        "Rows are grouped by their predicted chance. Honest chances are near the line.",
    )


def _roc(y: Array, predicted: Array) -> Chart:
    ranks = np.unique(-predicted, return_inverse=True)[1]
    flagged = np.array([np.r_[0, np.bincount(ranks, side).cumsum()] for side in (1 - y, y)])
    kept = np.unique(np.linspace(0, flagged.shape[1] - 1, _ROC_POINTS).astype(np.intp))
    wrong, right = flagged[:, kept] / np.maximum(flagged[:, -1:], 1)
    return Chart(
        "Cases found against false alarms",
        Axis("Others wrongly flagged", "percent"),
        Axis("True cases found", "percent"),
        [Series.of("guide", [0, 1], [0, 1]), Series.of("line", wrong, right)],
        "The ROC curve, over all thresholds. AUC is the area under it.",
    )
