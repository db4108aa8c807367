"""The baselines beside a run's formulas, the searches on resampled rows, and the report."""

import time
from dataclasses import asdict
from typing import Any

from django.conf import settings

from mlpie.problems.tables.assessments import Evidence
from mlpie.problems.tables.problem import TableProblem
from mlpie.problems.tables.tasks import REPORT, CrossValidate, FitBaselines, Resample, WriteReport
from mlpie.regression.cross_validation import CrossValidation
from mlpie.regression.explain.baselines import compare
from mlpie.regression.explain.evidence import Comparison, Search, Stability
from mlpie.regression.explain.gathering import short_search
from mlpie.regression.explain.report import report_html
from mlpie.regression.remarks import contradictions
from mlpie.regression.searching import cross_validate
from mlpie.runs.models import BackgroundTask
from mlpie.runs.steering import Steering
from mlpie.search.readability import by_size
from mlpie.stored import write_file
from mlpie.work.registry import perform
from mlpie.work.turns import give_way

TURN_SECONDS = 1.5
VALIDATION_BUDGET = 100_000  # Evaluations, for all the folds together.


@perform.register
def fit_baselines(_: FitBaselines, task: BackgroundTask) -> dict[str, Any]:
    return asdict(_comparison(TableProblem(task.own_run)))


@perform.register
def resample(_: Resample, task: BackgroundTask) -> dict[str, Any]:
    problem, end = TableProblem(task.own_run), time.monotonic() + TURN_SECONDS
    stability = Stability(**task.result or {})
    for further in stability.further(problem.train, _search(problem)):
        stability = further
        if time.monotonic() > end:
            break
    return asdict(stability)


@perform.register
def validate(_: CrossValidate, task: BackgroundTask) -> dict[str, Any]:
    return _validation(TableProblem(task.own_run), task).to_json()


@perform.register
def write_report(wanted: WriteReport, task: BackgroundTask) -> None:
    """It does for itself whatever the run's other tasks have not done yet."""
    run = task.own_run
    problem, card = TableProblem(run), run.scorecards.get(key=wanted.key).model
    kinds = FitBaselines, Resample, CrossValidate
    known = Evidence(*(run.tasks.of(kind, rules=problem.rules).last() for kind in kinds))
    comparison, validation = known.comparison or _comparison(problem), known.validation
    *_, stability = known.stability, *known.stability.further(problem.train, _search(problem))
    if problem.spec.cross_validate and not validation:
        validation = _validation(problem, task)
    trial = problem.trial(card, validation)
    assessment = problem.assessment(card, trial, comparison, stability)
    text = report_html(
        assessment,
        run.title,
        problem.notes,
        problem.settings,
        problem.dataset.meanings,
        [*Steering(run).sentences, *contradictions(problem.search, problem.train)],
    )
    write_file(task.folder, REPORT, text.encode())


def _comparison(problem: TableProblem) -> Comparison:
    """A banned column is kept from the baselines too."""
    banned, test = problem.search.forbidden, problem.test
    return compare(
        problem.train.without(banned), test and test.without(banned), problem.run.spec.seed
    )


def _validation(problem: TableProblem, task: BackgroundTask) -> CrossValidation:
    run = problem.run.spec
    evaluations = min(run.pacing.budget, VALIDATION_BUDGET)
    return cross_validate(
        problem.train,
        problem.search,
        evaluations,
        by_size,
        run.seed,
        1,
        lambda _: give_way(task),
    )


def _search(problem: TableProblem) -> Search:
    return short_search(problem.search, problem.run.spec.pacing.budget, settings.CORES)
