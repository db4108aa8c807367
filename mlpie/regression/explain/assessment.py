"""An explanation, with the evidence on whether to trust its model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.explain import diagnostics
from mlpie.regression.explain.charts import Chart
from mlpie.regression.explain.evidence import Comparison, Stability
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.findings import Finding, extrapolation, units
from mlpie.regression.explain.fit import SAMPLE_ROWS
from mlpie.regression.explain.linearised import MOST_ROWS
from mlpie.regression.explain.performance import Performance
from mlpie.regression.explain.uncertainty import PREDICTION_LEVEL
from mlpie.regression.explain.wording import percent, share
from mlpie.regression.portable.cells import counted, listed, quoted
from mlpie.regression.remarks import remarks

OFTEN = 0.25  # Of the resamples: a column that the formula lacks is listed from there.
SHAKY = 0.5  # And one that it uses is pointed out below that.
_LISTED_ROWS = 12


@dataclass(frozen=True, eq=False)
class Trial:
    """Predictions for rows that were not fitted, and a sentence on ``how`` they were kept apart.

    ``tried`` explains the model that made them. It is None for a cross-validation.
    """

    data: Data
    predicted: Array
    how: str
    tried: Explanation | None = None

    @staticmethod
    def held_out(tried: Explanation, test: Data, how: str) -> "Trial":
        return Trial(test, tried.fit.predict_for_scores(test), how, tried)


@dataclass(frozen=True)
class ColumnUse:
    """How often searches on resampled rows used a column, and which others are much like it."""

    column: str
    used: bool
    share: float
    stand_ins: list[str]


@dataclass(frozen=True, eq=False)
class Assessment:
    """All but the ``explanation`` may be missing, or still on its way."""

    explanation: Explanation
    trial: Trial | None = None
    comparison: Comparison | None = None
    stability: Stability | None = None
    suggested: bool = True
    own_form: bool = False  # Whether the user typed it, or fixed it by a grammar.

    @cached_property
    def remarks(self) -> list[str]:
        """How errors counted, which rows were set aside, and whether the rows show anything."""
        fit = self.explanation.fit
        if fit.outcome.kind == "class":
            return []
        return remarks(fit.only, fit.train, self.suggested)

    @cached_property
    def performance(self) -> Performance | None:
        if not (trial := self.trial):
            return None
        name = "This formula" if trial.tried is self.explanation else "Before the refit"
        baselines = self.comparison.baselines if self.comparison else ()
        name = name if trial.tried else "The search, repeated"
        return Performance(name, trial.data, trial.predicted, baselines)

    @property
    def verdict(self) -> str:
        """The score in one sentence."""
        if self.performance:
            return f"On unseen rows: {self.performance.headline}."
        return self.fitted_score

    @cached_property
    def fitted_score(self) -> str:
        fit = self.explanation.fit
        rows = fit.rows(fit.train, MOST_ROWS)
        own = Performance("", rows, fit.predict_for_scores(rows), ())
        return (
            f"On the {counted(fit.count, 'row')} that it was fitted to, "
            f"{own.measure_words} is {own.words(own.own, own.measure)}."
        )

    @cached_property
    def findings(self) -> list[Finding]:
        """The serious ones first."""
        found = [Finding(text, True) for text in (self.comparison or Comparison()).leaks]
        if (performance := self.performance) and self.trial:
            if undefined := performance.own.scores.undefined:
                text = f"The formula has no finite value on {counted(undefined, 'unseen row')}."
                found.append(Finding(text, True))
            if self.explanation.fit.variables and not performance.beats_mean:
                text = "On unseen rows it does not clearly beat always guessing the mean."
                found.append(Finding(text, True))
            if self.trial.tried is self.explanation:
                found += extrapolation(self.explanation.fit, self.trial.data)
        found += self.explanation.findings
        found += units(self.explanation.fit) if self.own_form else []
        if shaky := [quoted(c.column) for c in self.choices if c.used and c.share < SHAKY]:
            text = (
                f"Most searches on resampled rows do without {listed(shaky)}, "
                f"so do not read much into {'it' if len(shaky) == 1 else 'them'}."
            )
            found.append(Finding(text))
        return sorted(found, key=lambda finding: not finding.serious)

    @cached_property
    def closeness(self) -> str:
        """How far off a prediction usually is, and whether the intervals hold what they say."""
        fit, trial = self.explanation.fit, self.trial
        if not trial or fit.chances or not np.isfinite(trial.predicted).all():
            return ""
        errors = np.abs(trial.data.y - trial.predicted)
        if fit.errors == "relative" and trial.data.y.all():
            within = percent(float(np.median(errors / np.abs(trial.data.y))))
        else:
            within = fit.words(float(np.median(errors)))
        text = f"Half of the errors are within {within}."
        if trial.tried and (uncertainty := trial.tried.uncertainty):
            rows = trial.tried.fit.rows(trial.data, SAMPLE_ROWS // 4)
            low, high = uncertainty.interval(rows.columns)
            held = share(float(np.mean((low <= rows.y) & (rows.y <= high))))
            text += (
                f" The {percent(PREDICTION_LEVEL)} prediction intervals hold {held} of the rows."
            )
        return text

    @cached_property
    def charts(self) -> list[Chart]:
        """On the unseen rows, or else on the training rows. A constant has nothing to show."""
        fit = self.explanation.fit
        return diagnostics.charts(fit, *self._judged) if fit.variables else []

    @cached_property
    def thresholds(self) -> list[diagnostics.Threshold]:
        yes_no = self.explanation.fit.outcome.kind == "yes-no"
        return diagnostics.thresholds(*self._judged) if yes_no and self.charts else []

    @cached_property
    def confusion(self) -> list[list[int]]:
        several = self.explanation.fit.outcome.kind == "class"
        return diagnostics.confusion(*self._judged) if several else []

    @cached_property
    def _judged(self) -> tuple[Data, Array]:
        if self.trial:
            return self.trial.data, self.trial.predicted
        fit = self.explanation.fit
        return fit.sample, fit.predict_for_scores(fit.sample)

    @cached_property
    def choices(self) -> list[ColumnUse]:
        """The model's columns, and then those that resampling often chose in their place."""
        if not self.stability or not self.stability.done:
            return []
        used = [each.column for each in self.explanation.effects.inputs]
        shares = {
            name: count / self.stability.done for name, count in self.stability.chosen.items()
        }
        others = [name for name in shares if name not in used and shares[name] >= OFTEN]
        others.sort(key=lambda name: (-shares[name], name))
        alike = (self.comparison or Comparison()).stand_ins
        return [
            ColumnUse(name, name in used, shares.get(name, 0.0), list(alike.get(name, ())))
            for name in [*used, *others[: max(_LISTED_ROWS - len(used), 0)]]
        ]
