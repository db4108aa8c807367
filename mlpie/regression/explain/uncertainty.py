"""Intervals for a model's constants and predictions. They take the formula's form as given."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.regression.dependence import design_effect
from mlpie.regression.explain.constants import slopes
from mlpie.regression.explain.linearised import Linearised
from mlpie.regression.explain.noise import CountNoise, Noise
from mlpie.regression.model import Model
from mlpie.regression.outcome import Outcome

CONSTANT_LEVEL, PREDICTION_LEVEL = 0.95, 0.9
_LARGE_SAMPLE = 1e12  # Degrees of freedom at which Student's t is the normal distribution.
_DISPERSED = 0.01  # The p-value below which counts do not scatter as Poisson's do.
_CHUNK = 100_000


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """All that intervals need besides the model, so that they can be had without its rows.

    ``free`` gives the places, among ``constants_of`` the model, of those that were fitted. Their
    covariance is ``root`` times its transpose. ``noise`` is None for a yes/no outcome.
    """

    model: Model
    outcome: Outcome
    free: tuple[int, ...]
    root: Array
    freedom: float
    noise: Noise | CountNoise | None

    @staticmethod
    def of(linear: Linearised) -> Uncertainty | None:
        """None if there are no more rows than constants, so that nothing shows the scatter."""
        if linear.freedom < 1:
            return None
        data, kind = linear.data, linear.fit.outcome.kind
        estimated = kind == "number" or (kind == "count" and _dispersed(linear))
        root = linear.root * (linear.scale if estimated else 1.0)
        freedom = linear.freedom if estimated else _LARGE_SAMPLE
        if data.times is not None:
            root = root * math.sqrt(design_effect(data, linear.pulls))
        elif data.groups is not None and (groups := len(np.unique(data.groups))) > 1:
            root, freedom = _clustered(linear, groups), groups - 1.0
        fit, free = linear.fit, tuple(linear.free)
        return Uncertainty(fit.only, fit.outcome, free, root, freedom, _noise(linear))

    @property
    def standard_errors(self) -> Array:
        return _lengths(self.root)

    def critical(self, level: float) -> float:
        """The standard errors on each side of an interval for the share ``level``."""
        return float(stats.t.ppf((1 + level) / 2, self.freedom))

    def confidence(self, columns: Mapping[str, ArrayLike], level: float) -> tuple[Array, Array]:
        """For each row, the limits of the formula's own prediction: a mean or a probability."""
        linked, error = self._linked(columns)
        reach, predict = self.critical(level) * error, self.outcome.predict
        return predict(linked - reach), predict(linked + reach)

    def interval(
        self, columns: Mapping[str, ArrayLike], level: float = PREDICTION_LEVEL
    ) -> tuple[Array, Array]:
        """For each row, the limits within which the target falls with the probability ``level``.

        For a yes/no outcome they are the limits of the probability. A row without a prediction
        gets NaN.
        """
        if not 0.5 <= level <= 0.99:
            raise InputError(f"An interval's level must be from 0.5 to 0.99, not {level}.")
        if self.noise is None:
            return self.confidence(columns, level)
        linked, error = self._linked(columns)
        predicted = self.outcome.predict(linked)
        counted = self.outcome.kind == "count"
        with np.errstate(all="ignore"):
            low, high = self.noise.limits(predicted, error * (predicted if counted else 1), level)
        known = np.isfinite(predicted)
        return np.where(known, low, np.nan), np.where(known, high, np.nan)

    def _linked(self, columns: Mapping[str, ArrayLike]) -> tuple[Array, Array]:
        """The formula's values, and their standard errors by the delta method."""
        formula = self.model.whole
        (rows,) = np.broadcast_shapes((1,), *map(np.shape, columns.values()))
        used = {name: np.broadcast_to(columns[name], rows) for name in formula.variables}
        errors = np.empty(rows)
        for start in range(0, rows, _CHUNK):
            part = slice(start, start + _CHUNK)
            some = {name: values[part] for name, values in used.items()}
            gradient = slopes(formula, some, len(errors[part]))[:, list(self.free)]
            errors[part] = _lengths(gradient @ self.root)
        return np.broadcast_to(formula.evaluate(used), rows), errors

    def to_json(self) -> dict[str, Any]:
        noise = "counts" if isinstance(self.noise, CountNoise) else "noise"
        record = {"free": list(self.free), "root": self.root.tolist(), "freedom": self.freedom}
        return record | ({noise: asdict(self.noise)} if self.noise else {})

    @staticmethod
    def from_json(data: Mapping[str, Any], model: Model, outcome: Outcome) -> Uncertainty:
        noise = Noise(**data["noise"]) if "noise" in data else None
        counts = CountNoise(**data["counts"]) if "counts" in data else None
        root = np.array(data["root"], np.float64, ndmin=2)[: len(data["free"])]
        free = tuple(data["free"])
        return Uncertainty(model, outcome, free, root, data["freedom"], noise or counts)


def _lengths(rows: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.hypot.reduce(rows, axis=1, initial=0.0)


def _dispersed(linear: Linearised) -> bool:
    below = stats.chi2.cdf(linear.scale**2 * linear.freedom, linear.freedom)
    return bool(min(below, 1 - below) < _DISPERSED)


def _clustered(linear: Linearised, groups: int) -> Array:
    """The sandwich estimate, for which only the groups need be independent of one another."""
    assert linear.data.groups is not None
    sums = np.zeros((groups, linear.rank))
    places = np.unique(linear.data.groups, return_inverse=True)[1]
    np.add.at(sums, places, linear.whitened * (linear.pulls * linear.counts)[:, None])
    small_sample = groups / (groups - 1) * (linear.counts.sum() - 1) / linear.freedom
    return linear.root @ np.linalg.qr(sums).R.T * math.sqrt(small_sample)


def _noise(linear: Linearised) -> Noise | CountNoise | None:
    fit, y, predicted = linear.fit, linear.data.y, linear.predicted
    if fit.chances:
        return None
    rows = np.flatnonzero(np.isfinite(predicted))
    y, predicted, counts = y[rows], predicted[rows], linear.counts[rows]
    # Counts that scatter less than Poisson's, such as grades, are no negative binomial.
    if fit.outcome.kind == "count" and not (linear.scale < 1 and _dispersed(linear)):
        return CountNoise.of(predicted, y, counts)
    noise = Noise.of(predicted, y - predicted, counts, linear.freedom, fit.errors)
    return replace(noise, least=0.0) if y.min() >= 0 and fit.outcome.kind == "count" else noise
