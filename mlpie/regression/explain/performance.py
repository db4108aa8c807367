"""A model's scores on rows that it never saw, with their intervals, beside the baselines'."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.explain.wording import number, score, share
from mlpie.regression.report import Scores

MEAN, LINEAR, BOOSTING = "Always the mean", "Linear model", "Gradient boosting"
# The headline first. It is the one with an interval.
MEASURES = {
    "number": {"r2": "R²", "rmse": "RMSE", "mae": "MAE"},
    "count": {"explained": "Deviance explained", "rmse": "RMSE", "mae": "MAE"},
    "yes-no": {"log_loss": "Log loss", "auc": "AUC", "accuracy": "Right"},
    "class": {"log_loss": "Log loss", "auc": "AUC", "accuracy": "Right"},
}
_ERRORS = "RMSE is the root of the mean squared error, and MAE the mean size of an error."
_CHANCES = (
    "Log loss is lower for better chances. AUC is how often a true case is ranked above another "
    "row: 0.5 is guessing. “Right” counts the rows whose likeliest answer was true. The linear "
    "model is a logistic regression."
)
GLOSSARY = {
    "number": f"R² is 1 for perfect predictions and 0 for guessing the mean. {_ERRORS}",
    "count": f"Deviance explained is R² for counts: 1 is perfect, and 0 is the mean. {_ERRORS}",
    "yes-no": _CHANCES,
    "class": _CHANCES,
}
MOST_BLOCKS, LEAST_BLOCKS = 400, 4
_DRAWS = 1000
_ALIKE = 1e-9  # A draw whose targets differ by less has no score.
_WRITTEN: dict[str, Callable[[float], str]] = {"accuracy": share, "rmse": number, "mae": number}
_IN_WORDS = {LINEAR: "a linear model", BOOSTING: "gradient boosting"}


@dataclass(frozen=True)
class Result:
    """How one method did. ``losses`` sums its rows' deviances in each of their ``blocks``, and is
    empty if some row has no prediction.
    """

    name: str
    scores: Scores
    losses: Sequence[float]

    @staticmethod
    def of(name: str, data: Data, predicted: Array) -> Result:
        losses = _losses(data, predicted)
        kept = losses.tolist() if np.isfinite(losses).all() else []
        return Result(name, Scores.of(data, predicted), kept)

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Result:
        return Result(data["name"], Scores(**data["scores"]), data["losses"])


def blocks(data: Data) -> NDArray[np.intp]:
    """For each row, its block. Blocks are drawn whole, since groups and spells of time are."""
    if data.times is not None:
        moments, places = np.unique(data.times, return_inverse=True)
        count = min(round(len(moments) ** (2 / 3)), MOST_BLOCKS)
        return places * count // len(moments)
    if data.groups is not None:
        return np.unique(data.groups, return_inverse=True)[1] % MOST_BLOCKS
    return np.arange(data.rows) % MOST_BLOCKS


def _unit(data: Data) -> float:
    """What a number is divided by, so that its squares neither overflow nor vanish."""
    return float(np.abs(data.y).max() or 1.0) if data.outcome.kind == "number" else 1.0


def _losses(data: Data, predicted: Array) -> Array:
    unit = _unit(data)
    with np.errstate(all="ignore"):
        deviance = data.outcome.deviance(data.y / unit, predicted / unit)
        return _by_block(data, deviance)


def _by_block(data: Data, values: Array) -> Array:
    shares = 1 if data.weights is None else data.weights / data.weights.mean()
    return np.bincount(blocks(data), values * shares).astype(np.float64)


class Performance:
    """``predicted`` is for the rows of ``data``, and the ``baselines`` were scored on these too.

    Intervals hold the middle 95% of a bootstrap over blocks, in which all methods share the draws.
    """

    def __init__(
        self, name: str, data: Data, predicted: Array, baselines: Sequence[Result]
    ) -> None:
        self.data, self.predicted = data, predicted
        self.own = Result.of(name, data, predicted)
        self.baselines = baselines
        self.measures = MEASURES[data.outcome.kind]
        self.glossary = GLOSSARY[data.outcome.kind]
        self.measure, self.label = next(iter(self.measures.items()))

    @cached_property
    def _draws(self) -> tuple[Array, Array]:
        """How often each draw holds each block, and what a draw's summed loss is divided by."""
        data = self.data
        rows = _by_block(data, np.ones(data.rows))
        shares = np.full(len(rows), 1 / len(rows))
        draws = np.random.default_rng(0).multinomial(len(rows), shares, _DRAWS).astype(np.float64)
        if data.outcome.classes:
            return draws, 2 * draws @ rows
        # A draw's deviance about its own mean is that about the whole's, less that of its mean.
        guess, unit = data.outcome.baseline(data.y, data.weights), _unit(data)
        means = draws @ _by_block(data, data.y / unit) / (draws @ rows)
        shift = (draws @ rows) * data.outcome.deviance(means, guess[:1] / unit)
        whole = draws @ _losses(data, guess)
        return draws, np.where(whole - shift > _ALIKE * whole, whole - shift, np.nan)

    def _drawn(self, result: Result) -> Array:
        """The headline score of each draw."""
        draws, totals = self._draws
        if len(result.losses) < LEAST_BLOCKS:
            return np.full(_DRAWS, np.nan)
        with np.errstate(all="ignore"):
            ratio = draws @ np.array(result.losses) / totals
        return ratio if self.data.outcome.classes else 1 - ratio

    def interval(self, result: Result) -> tuple[float, float] | None:
        return _middle(self._drawn(result))

    def lead(self, result: Result) -> tuple[float, tuple[float, float] | None] | None:
        """By how much the headline of ``result`` is better than the model's, with an interval."""
        theirs, own = (getattr(each.scores, self.measure) for each in (result, self.own))
        if theirs is None or own is None:
            return None
        sign = -1 if self.data.outcome.classes else 1
        return sign * (theirs - own), _middle(sign * (self._drawn(result) - self._drawn(self.own)))

    def words(self, result: Result, measure: str) -> str:
        value = getattr(result.scores, measure)
        return "undefined" if value is None else _WRITTEN.get(measure, score)(value)

    @property
    def headline(self) -> str:
        """As in "R² 0.842 (95% interval 0.791 to 0.880)"."""
        limits = self.interval(self.own)
        text = f"{self.measure_words} {self.words(self.own, self.measure)}"
        return text + (
            f" (95% interval {score(limits[0])} to {score(limits[1])})" if limits else ""
        )

    @property
    def measure_words(self) -> str:
        return self.label if self.measure == "r2" else self.label.lower()

    @property
    def beats_mean(self) -> bool:
        """False only once the mean is known to do as well, as far as these rows can show."""
        lead = next((self.lead(each) for each in self.baselines if each.name == MEAN), None)
        if lead is None:
            return True
        gap, limits = lead
        return (limits[1] if limits else gap) < 0

    @property
    def cost(self) -> str:
        """A sentence on what readability cost, or nothing while the baselines are unknown."""
        leads = [(self.lead(each), each) for each in self.baselines if each.name != MEAN]
        known = [(lead, each) for lead, each in leads if lead]
        if not known:
            return ""
        (gap, limits), best = max(known, key=lambda pair: pair[0][0])
        if gap < 0.0005:
            return (
                "Readability cost nothing: the formula does at least as well as a linear model "
                "and gradient boosting."
            )
        rival = f"{_IN_WORDS[best.name]} reaches {self.words(best, self.measure)}"
        if limits and limits[0] <= 0:
            return (
                f"Readability cost nothing that these rows can show: {rival}, "
                f"but a gap of {score(gap)} is within chance."
            )
        between = f" (95% interval {score(limits[0])} to {score(limits[1])})" if limits else ""
        return f"Readability cost {score(gap)} in {self.measure_words}{between}: {rival}."


def _middle(values: Array) -> tuple[float, float] | None:
    finite = values[np.isfinite(values)]
    if len(finite) < len(values) / 2:
        return None
    low, high = np.quantile(finite, [0.025, 0.975])
    return float(low), float(high)
