"""A run's models as the result page and the report tell of them.

The web process explains a model itself, from a bounded sample, so that choosing one waits for no
worker. Baselines and resampling hold for the whole run, and come from background tasks.
"""

import json
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.db.models.signals import post_delete
from django.dispatch import receiver
from markupsafe import Markup

from mlpie.problems.tables.tasks import CrossValidate, FitBaselines, Resample
from mlpie.regression.classes import model_from_json
from mlpie.regression.cross_validation import CrossValidation
from mlpie.regression.data import Data
from mlpie.regression.explain import markup
from mlpie.regression.explain.assessment import Assessment
from mlpie.regression.explain.calculator import Calculation
from mlpie.regression.explain.charts import Chart
from mlpie.regression.explain.evidence import RESAMPLES, Comparison, Stability
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.remarks import contradictions
from mlpie.regression.settings import SearchSettings
from mlpie.runs.models import BackgroundTask, Run

KEPT = 6  # Explanations, since a page asks again and again for the same one.


@dataclass(frozen=True)
class _Fitted:
    folder: Path
    model: str
    count: int
    rows: Data = field(compare=False)


def explanation_of(folder: Path, model: dict[str, Any], rows: Data) -> Explanation:
    """``rows`` are those that the model was fitted to, of the split in ``folder``."""
    return _explanation(_Fitted(folder, json.dumps(model), rows.rows, rows))


@lru_cache(KEPT)
def _explanation(fitted: _Fitted) -> Explanation:
    return Explanation(model_from_json(json.loads(fitted.model)), fitted.rows)


def remembered_contradictions(folder: Path, search: SearchSettings, train: Data) -> list[str]:
    return _contradictions(_Fitted(folder, "", train.rows, train), search)


@lru_cache(KEPT)
def _contradictions(fitted: _Fitted, search: SearchSettings) -> list[str]:
    return contradictions(search, fitted.rows)


@receiver(post_delete, sender=Run)
def _let_go_of_files(**_: Any) -> None:
    _explanation.cache_clear()
    _contradictions.cache_clear()


@dataclass(frozen=True)
class Evidence:
    """A run's tasks, as they stand. Resampling waits until the search leaves the workers free."""

    baselines: BackgroundTask | None
    resampling: BackgroundTask | None
    validating: BackgroundTask | None = None

    @staticmethod
    def ordered(run: Run, cross_validate: bool, rules: str) -> "Evidence":
        """Start whatever is missing. Resampling goes on in short turns while someone looks."""
        baselines = BackgroundTask.latest_or_start(FitBaselines(2, rules), run, rules=rules)
        resampling = run.tasks.of(Resample, rules=rules).last()
        done = Evidence(baselines, resampling).stability.done
        if done < RESAMPLES and not run.busy:
            resampling = BackgroundTask.latest_or_start(Resample(done, rules), run, rules=rules)
        validating = (
            BackgroundTask.latest_or_start(CrossValidate(rules), run, rules=rules)
            if cross_validate
            else None
        )
        return Evidence(baselines, resampling, validating)

    @property
    def validation(self) -> CrossValidation | None:
        result = self.validating and self.validating.result
        return CrossValidation.from_json(result) if result else None

    @property
    def comparison(self) -> Comparison | None:
        result = self.baselines and self.baselines.result
        return Comparison.from_json(result) if result else None

    @property
    def stability(self) -> Stability:
        return Stability(**(self.resampling and self.resampling.result) or {})

    @property
    def pending(self) -> bool:
        return any(t and t.pending for t in (self.baselines, self.resampling, self.validating))

    @property
    def finished_stability(self) -> Stability | None:
        return self.stability if self.stability.done == RESAMPLES else None


def page_parts(assessment: Assessment, meanings: dict[str, str]) -> dict[str, Markup]:
    parts, explanation = markup.parts(_plot), assessment.explanation
    return {
        "found": parts.found(assessment),
        "meaning": parts.meaning(explanation, meanings),
        "curves": parts.curves(explanation),
        "fields": parts.fields(explanation).strip(),
        "worked": worked(explanation.calculate()),
        "scores": parts.scores(assessment),
        "findings": parts.findings(assessment),
        "diagnostics": parts.diagnostics(assessment, slider=True),
        "constants": parts.constants(explanation),
        "choices": parts.choices(assessment),
    }


def worked(calculation: Calculation) -> Markup:
    return markup.parts(_plot).worked(calculation)


def _plot(chart: Chart) -> Markup:
    """static/js/explanation.js draws it."""
    data = vars(chart) | {"x": asdict(chart.x), "y": asdict(chart.y)}
    data["series"] = [vars(series) for series in chart.series]
    element = Markup('<div class="plot" role="img" aria-label="{}" data-chart="{}"></div>')
    return element.format(chart.description, json.dumps(data, separators=(",", ":")))
