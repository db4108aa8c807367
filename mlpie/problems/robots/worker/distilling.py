"""Distilling a run's controller into formulas."""

from typing import Any

from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.problems.robots.problem import ScoredController
from mlpie.problems.robots.tasks import Distil
from mlpie.problems.robots.worker.sharing import Evaluator, simulating
from mlpie.runs.models import BackgroundTask
from mlpie.runs.worker.scoring import store_card
from mlpie.work.registry import perform


@perform.register
def distil(wanted: Distil, task: BackgroundTask) -> list[dict[str, Any]]:
    """For each stage: its "title", its card's "key", and its figures."""
    run, key = task.own_run, wanted.key
    teacher = run.scorecards.get(key=key).model.solution
    distillation, rows = Distillation(teacher, DistilSettings(), Evaluator(task)), []
    with simulating(task, teacher.spec.task):
        for stage in distillation.results():
            title = STAGES[stage.stage]
            if stage.solution and stage.solution is not teacher:
                origin = f"Distilled: {title.lower()}"
                key = store_card(run, ScoredController.of(stage.solution, stage.reward, origin))
            rows.append({"title": title, "key": key, **stage.to_json()})
    return rows
