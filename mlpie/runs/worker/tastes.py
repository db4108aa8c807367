"""Pooling the answers of several runs into a prior."""

from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import LEARN, Answer, BackgroundTask, Run, SavedTaste
from mlpie.runs.tasks import PoolRuns
from mlpie.work.registry import perform


def standing_answers(run: Run) -> list[tuple[Shown, Shown, str]]:
    """What the run's estimator has learnt from: (left, right, choice), in order."""
    answers = Answer.objects.filter(run=run, retracted_at=None, pair__purpose=LEARN).order_by("pk")
    return [
        (shown_from_json(left), shown_from_json(right), choice)
        for left, right, choice in answers.values_list("pair__left", "pair__right", "choice")
    ]


@perform.register
def pool_runs(wanted: PoolRuns, task: BackgroundTask) -> None:
    from mlpie.preference.pooling import pool_tastes  # Loads PyTorch.

    runs = Run.objects.filter(owner_id=wanted.owner, pk__in=wanted.runs)
    taste = pool_tastes([standing_answers(run) for run in runs])
    fields = {"owner_id": wanted.owner, "name": wanted.name, "data": taste.to_json()}
    SavedTaste.objects.update_or_create(pk=task.pk, defaults=fields)
