"""Promises about a table's formulas, as the set-up form and the result page take them."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import Http404, HttpRequest

from mlpie.problems.tables.forms import DIRECTIONS, BoundsForm
from mlpie.problems.tables.problem import TableProblem
from mlpie.regression.promises import in_words
from mlpie.regression.settings import SearchSettings
from mlpie.runs.models import Run
from mlpie.runs.views.common import cleaned
from mlpie.runs.views.steering import steering_view
from mlpie.search.steering import Step, changes_between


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
        said = in_words(SearchSettings(**alone)) or f"may rise or fall as {column} rises"
        run.steer(Step(f"The prediction {said}.", changes))


@steering_view
def promise_bounds(request: HttpRequest, run: Run) -> None:
    now, bounds = table_problem(run).search, cleaned(BoundsForm(request.POST))
    if changes := changes_between(now, replace(now, **bounds)):
        said = in_words(SearchSettings(**bounds)) or "has no bounds"
        run.steer(Step(f"The prediction {said}.", changes))
