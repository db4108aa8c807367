"""Distilling a run's controller into formulas, from its page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from mlpie.control.solution import Solution
from mlpie.problems.robots import tasks
from mlpie.problems.robots.problem import card_of
from mlpie.runs.models import Chore, Run
from mlpie.runs.reports import card_key
from mlpie.runs.views.common import user_of
from mlpie.runs.views.result import own_card


@require_POST
def order(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    """A run has one at a time. The pupils of an earlier one keep their addresses."""
    with transaction.atomic():
        own = Run.objects.select_for_update().filter(owner=user_of(request), job__isnull=False)
        run = get_object_or_404(own, pk=run_id)
        own_card(run, key)
        earlier = run.chores.filter(function=tasks.DISTIL)
        if earlier.exclude(queue="").exists():
            messages.error(request, "Another controller of this run is still being distilled.")
        else:
            earlier.delete()
            chore = Chore(function=tasks.DISTIL, run=run, arguments={"key": key})
            chore.start(tasks.simulating_queue(run), urgent=False)
    return redirect(f"{run.get_absolute_url()}?model={key}#imitation")


def distil(chore: Chore) -> list[dict[str, Any]]:
    """For each stage: its "title", its card's "key", and its figures."""
    from mlpie.control.imitation.lessons import STAGES, Lessons, Plan
    from mlpie.problems.robots.worker.sharing import Evaluator, warm_up

    run, key = chore.run, chore.arguments["key"]
    assert run is not None
    teacher = Solution.from_detail(run.scorecards.get(key=key).data["detail"])
    lessons, rows = Lessons(teacher, Plan(), Evaluator(chore)), []
    warm_up(teacher.spec.task)
    for result in lessons.results():
        title = STAGES[result.stage]
        if result.solution is not teacher:
            data = card_of(result.solution, result.reward)
            key, origin = card_key(data), f"Distilled: {title.lower()}"
            run.scorecards.get_or_create(key=key, defaults={"data": data | {"origin": origin}})
        rows.append({"title": title, "key": key, **result.to_json()})
    return rows
