"""Promises about a table's formulas, as the set-up form and the result page take them."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import Http404, HttpRequest

from mlpie.problems.tables.forms import DIRECTIONS, BoundsForm
from mlpie.problems.tables.problem import TableProblem
from mlpie.problems.tables.tasks import TryPromise
from mlpie.regression.promises import in_words, needs_trial
from mlpie.regression.settings import SearchSettings
from mlpie.runs.models import BackgroundTask, Run
from mlpie.runs.views.common import cleaned
from mlpie.runs.views.steering import steering_view
from mlpie.search.steering import Step, changes_between, steered
from mlpie.work.leases import INTERACTIVE


class DirectionForm(forms.Form):
    column = forms.CharField(label="Column", strip=False)
    direction = forms.ChoiceField(label="Direction", choices=DIRECTIONS, required=False)


def table_problem(run: Run) -> TableProblem:
    if not isinstance(run.problem, TableProblem):
        raise Http404
    return run.problem


@steering_view
def promise_direction(request: HttpRequest, run: Run) -> None:
    problem, given = table_problem(run), cleaned(DirectionForm(request.POST))
    column, direction, now = given["column"], given["direction"], problem.search
    lists: dict[str, Any] = {
        way: tuple(name for name in getattr(now, way) if name != column or way == direction)
        for way in ("increasing", "decreasing")
    }
    alone: dict[str, Any] = {direction: (column,)} if direction else {}
    lists |= {way: lists[way] + names for way, names in alone.items()}
    if changes := changes_between(now, replace(now, **lists)):
        _promise(problem, changes, SearchSettings(**alone), f"may rise or fall as {column} rises")


@steering_view
def promise_bounds(request: HttpRequest, run: Run) -> None:
    problem, bounds = table_problem(run), cleaned(BoundsForm(request.POST))
    if changes := changes_between(problem.search, replace(problem.search, **bounds)):
        _promise(problem, changes, SearchSettings(**bounds), "has no bounds")


def _promise(
    problem: TableProblem, changes: dict[str, Any], promised: SearchSettings, withdrawn: str
) -> None:
    """A promise that perhaps no formula can keep is tried by a worker, which then logs it."""
    run, said = problem.run, in_words(promised)
    step = Step(f"The prediction {said or withdrawn}.", changes)
    if said and needs_trial(steered(problem.search, [step])):
        problem.check_steps([*run.steps(), step])
        BackgroundTask(run=run).start(TryPromise(step.to_json(), run.logged), INTERACTIVE)
    else:
        run.steer(step)
