"""Distilling a run's controller into formulas."""

from typing import Any

from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.problems.robots.problem import ScoredController
from mlpie.problems.robots.tasks import Distil
from mlpie.problems.robots.worker.sharing import Evaluator, warm_up
from mlpie.runs.models import BackgroundTask
from mlpie.runs.worker.scoring import store_card
from mlpie.work.registry import perform


@perform.register
def distil(wanted: Distil, task: BackgroundTask) -> list[dict[str, Any]]:
    """For each stage: its "title", its card's "key", and its figures."""
    run, key = task.own_run, wanted.key
    teacher = run.scorecards.get(key=key).model.solution
    distillation, rows = Distillation(teacher, DistilSettings(), Evaluator(task)), []
    warm_up(teacher.spec.task)
    for result in distillation.results():
        title = STAGES[result.stage]
        if result.solution is not teacher:
            origin = f"Distilled: {title.lower()}"
            key = store_card(run, ScoredController.of(result.solution, result.reward, origin))
        rows.append({"title": title, "key": key, **result.to_json()})
    return rows
