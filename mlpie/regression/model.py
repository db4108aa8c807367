"""A fitted formula, and how many of its digits matter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlpie.errors import InputError
from mlpie.formula import Formula, const
from mlpie.formula.operators import Array
from mlpie.formula.rewrite.signs import plain_signs
from mlpie.regression.data import Data, Variable
from mlpie.regression.loss import Loss
from mlpie.regression.measures import mae, mean, rmse, spread, unit_of
from mlpie.regression.outcome import NUMBER, Outcome
from mlpie.search.engine import Candidate

# What rounding may change: a tenth of the last digit of an R² stated to three decimals,
# and less than half of the last digit of an error stated to three significant digits.
R2_TOLERANCE = 1e-4
ERROR_TOLERANCE = 4e-4
_FEW_ROWS_TOLERANCE = 0.06  # Over the rows: a third of the constants' standard errors.
LOG_LOSS_TOLERANCE = 5e-4  # For probabilities, in place of both.
_NEGLIGIBLE = 1e-10  # An error below this share of the target's spread is rounding noise.
_NEARLY_EXACT = 1e-6  # Below this share, an error may be only what fitting has left.
_ROUNDING_ROWS = 4000
_EXACT_DIGITS = 17


@dataclass(frozen=True)
class Model:
    """``intercept + slope * formula``, on the scale of the outcome's link.

    Only the thesis preset and runs of release 0.1 have an intercept or a slope of their own.
    Every prediction and export comes from ``whole``.
    """

    formula: Formula
    intercept: float = 0.0
    slope: float = 1.0
    fixed: Sequence[float] = field(default=(), compare=False)  # Given or snapped, never rounded.
    loss: Loss = field(default=Loss(), compare=False)  # What its other numbers were fitted by,
    outliers: Sequence[int] = field(default=(), compare=False)  # without these training rows.
    outcome: Outcome = NUMBER

    @staticmethod
    def of(candidate: Candidate) -> Model:
        return Model.from_json({"formula": candidate.formulas[0].to_json(), **candidate.detail})

    @property
    def errors(self) -> str:
        """How errors counted: "robust" if rows were set aside, and else the name of the loss."""
        return "robust" if self.outliers else self.loss.name

    @staticmethod
    def fit(formula: Formula, data: Data) -> Model:
        """Weighted least squares. Raises InputError if the formula is not finite on some row."""
        outputs = require_finite(formula, data)
        flat = Model(formula, mean(data.y, data.weights), 0.0)
        if outputs.min() == outputs.max():
            return flat
        f_unit, y_unit = unit_of(outputs), unit_of(data.y)
        f, y = outputs / f_unit, data.y / y_unit
        f_mean, y_mean = mean(f, data.weights), mean(y, data.weights)
        f, y = f - f_mean, y - y_mean
        variance = mean(f * f, data.weights)
        slope = mean(f * y, data.weights) / variance if variance else 0.0
        model = Model(formula, (y_mean - slope * f_mean) * y_unit, slope * y_unit / f_unit)
        usable = model.slope and math.isfinite(model.slope) and math.isfinite(model.intercept)
        return model if usable else flat

    @property
    def whole(self) -> Formula:
        """The model as one tidy formula: no ``0 +``, no ``1 *`` and no ``+ -b``."""
        if self.slope == 0:
            return const(self.intercept)
        if (self.intercept, self.slope) == (0, 1):  # As under a grammar, which fixes + and -.
            return plain_signs(self.formula)
        if self.intercept == 0:
            return _times(self.slope, self.formula)
        term = _times(abs(self.slope), self.formula)
        if self.slope < 0:
            return Formula("sub", (const(self.intercept), term))
        if self.intercept < 0:
            return Formula("sub", (term, const(-self.intercept)))
        return Formula("add", (const(self.intercept), term))

    def predict(self, columns: Mapping[str, ArrayLike]) -> Array:
        """One value for each row of ``columns``, which are keyed by variable name."""
        shape = np.shape(next(iter(columns.values()), 0.0))
        return self.outcome.predict(np.broadcast_to(self.whole.evaluate(columns), shape).copy())

    def uses(self, variables: Sequence[Variable]) -> list[Variable]:
        """Those of ``variables`` that the model needs."""
        names = self.whole.variables
        return [variable for variable in variables if variable.name in names]

    def crosses_pole(self, data: Data) -> bool:
        """Whether a divisor or a log's argument has both signs, and so is zero between rows."""
        indicators = {variable.name for variable in data.variables if variable.level is not None}
        for node in self.formula.walk():
            inverse = node.op == "pow" and node.args[1].value < 0
            inner = (
                node.args[0 if inverse else -1] if inverse or node.op in ("div", "log") else None
            )
            if inner and not indicators.issuperset(inner.variables):
                values = inner.evaluate(data.columns)
                if values.min() < 0 < values.max():
                    return True
        return False

    def marked(self, *datas: Data) -> Model:
        return replace(self, formula=self.formula.marked(*(data.columns for data in datas)))

    def rounded(self, *datas: Data) -> Model:
        """Give each constant the fewest digits that visibly change no score on any of ``datas``.

        This is for display and export. Rank and suggest models by their unrounded training score.
        """
        samples = [data.sample(_ROUNDING_ROWS) for data in datas]
        before = [_Fit.of(self, data) for data in datas]
        for share in (1.0, 0.1, 0.001):  # A sample can miss the rows that need the digits.
            model = self._rounded(samples, share)
            if all(fit.allows(model, 1.0) for fit in before):
                return model
        return self

    def _rounded(self, datas: Sequence[Data], share: float) -> Model:
        before = [_Fit.of(self, data) for data in datas]
        values = [*numbers_of(self.formula), self.slope, self.intercept]
        if all(fit.rmse <= _NEARLY_EXACT * fit.deviation for fit in before):
            values = self._rounded_together(values, before, share)
        for place, value in enumerate(values):
            if value in self.fixed:
                continue
            # The allowance grows, so that the first constants cannot use up all of it.
            allowance = share * (place + 1) / len(values)
            shorter = [float(f"{value:.{digits}g}") for digits in range(1, _EXACT_DIGITS + 1)]
            is_intercept = place == len(values) - 1
            for candidate in dict.fromkeys([0.0] * is_intercept + shorter):
                values[place] = candidate
                model = self._with_constants(values)
                if candidate == value or all(fit.allows(model, allowance) for fit in before):
                    break
        return self._with_constants(values)

    def _rounded_together(
        self, values: list[float], before: Sequence[_Fit], share: float
    ) -> list[float]:
        """In an exact law, the stray last digits of one constant make up for those of another."""
        for digits in range(1, _EXACT_DIGITS):
            short = [v if v in self.fixed else float(f"{v:.{digits}g}") for v in values]
            if all(fit.allows(self._with_constants(short), share) for fit in before):
                return short
        return values

    def _with_constants(self, values: Sequence[float]) -> Model:
        formula = with_numbers(self.formula, iter(values))
        return replace(self, formula=formula, intercept=values[-1], slope=values[-2])

    def to_json(self) -> dict[str, Any]:
        return {"formula": self.formula.to_json(), **self.detail()}

    def detail(self) -> dict[str, Any]:
        """All but the formula, as JSON. What a plain least-squares model has is left out."""
        more = {
            "fixed": list(self.fixed),
            "loss": self.loss.name != "absolute" and [self.loss.name, self.loss.scale],
            "outliers": list(self.outliers),
            "outcome": self.outcome != NUMBER and self.outcome.to_json(),
        }
        scaling = {"intercept": self.intercept, "slope": self.slope}
        return scaling | {name: value for name, value in more.items() if value}

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Model:
        return Model(
            Formula.from_json(data["formula"]),
            float(data["intercept"]),
            float(data["slope"]),
            tuple(data.get("fixed", ())),
            Loss(*data.get("loss", ())),
            tuple(data.get("outliers", ())),
            Outcome.from_json(data.get("outcome")),
        )


@dataclass(frozen=True)
class _Fit:
    """How well a model fits the rows on which it is finite, to compare its roundings with."""

    data: Data
    deviation: float
    rmse: float
    mae: float
    relative: float = math.inf  # The root of the mean deviance, if errors are relative.
    log_loss: float | None = None

    @staticmethod
    def of(model: Model, data: Data) -> _Fit:
        predicted = model.predict(data.columns)
        finite = np.isfinite(predicted)
        if not finite.any():
            return _Fit(data, math.nan, math.nan, math.nan)
        if not finite.all():
            data, predicted = data.take(np.flatnonzero(finite)), predicted[finite]
        y, weights = data.y, data.weights
        errors = rmse(y, predicted, weights), mae(y, predicted, weights)
        log_loss = _log_loss(data, predicted) if model.outcome.classes else None
        return _Fit(data, spread(y, weights), *errors, _relative(model, data, predicted), log_loss)

    def allows(self, model: Model, share: float) -> bool:
        if math.isnan(self.rmse):
            return True
        y, weights = self.data.y, self.data.weights
        predicted = model.predict(self.data.columns)
        if self.log_loss is not None:
            return (
                abs(_log_loss(self.data, predicted) - self.log_loss) <= share * LOG_LOSS_TOLERANCE
            )
        error = rmse(y, predicted, weights)
        if self.deviation:
            old, new = self.rmse / self.deviation, error / self.deviation
            if not abs(new - old) * (new + old) <= share * R2_TOLERANCE:
                return False
        # An error may fall: 2 is better than 2.0000001 when the law is exact.
        whole = (model.intercept, model.slope) == (0, 1)
        tolerance = max(ERROR_TOLERANCE, whole * _FEW_ROWS_TOLERANCE / self.data.rows)
        factor, noise = 1 + share * tolerance, _NEGLIGIBLE * self.deviation
        return (
            error <= self.rmse * factor + noise
            and mae(y, predicted, weights) <= self.mae * factor + noise
            and _relative(model, self.data, predicted) <= self.relative * factor + _NEGLIGIBLE
        )


def _log_loss(data: Data, predicted: Array) -> float:
    return mean(data.outcome.deviance(data.y, predicted), data.weights) / 2


def _relative(model: Model, data: Data, predicted: Array) -> float:
    relative = model.loss.name == "relative" and data.y.all()
    return math.sqrt(model.loss.deviance(data, predicted)) if relative else math.inf


def _times(factor: float, formula: Formula) -> Formula:
    if factor == 1:
        return formula
    if formula.op == "mul":  # b * x * y prints without the brackets of b * (x * y).
        return formula.with_args([_times(factor, formula.args[0]), formula.args[1]])
    if formula.op == "div" and formula.args[0] == const(1):
        return formula.with_args([const(factor), formula.args[1]])
    return Formula("mul", (const(factor), formula))


def require_finite(formula: Formula, data: Data) -> Array:
    """The formula's value on each row, or InputError."""
    outputs = np.broadcast_to(formula.evaluate(data.columns), data.rows)
    if bad := np.count_nonzero(~np.isfinite(outputs)):
        raise InputError(
            f"The formula has no finite value on {bad:,} of {data.rows:,} rows: "
            "it divides by zero, takes the logarithm of zero or overflows."
        )
    return outputs


def numbers_of(formula: Formula) -> list[float]:
    """The constants and the distinct values of categories' levels, in reading order."""
    nodes = formula.walk()
    return [x for node in nodes for x in ([node.value] if node.op == "const" else node.pooled)]


def with_numbers(formula: Formula, values: Iterator[float]) -> Formula:
    """The formula with other ``numbers_of``. A table whose numbers become one is a constant."""
    if formula.op == "const":
        return const(next(values))
    if formula.levels:
        new = {old: next(values) for old in formula.pooled}
        table = formula.with_values([new[level.value] for level in formula.levels])
        return const(*table.pooled) if len(table.pooled) == 1 < len(new) else table
    return formula.with_args([with_numbers(arg, values) for arg in formula.args])
