"""Promises about a table's formulas, as the set-up form and the result page take them."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import Http404, HttpRequest

from mlpie.problems.tables.forms import DIRECTIONS, BoundsForm
from mlpie.problems.tables.problem import TableProblem
from mlpie.regression.explain.wording import number
from mlpie.runs.models import Run
from mlpie.runs.views.steering import cleaned, steering_view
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
        way: (
            *(name for name in getattr(now, way) if name != column),
            *[column] * (way == direction),
        )
        for way in ("increasing", "decreasing")
    }
    how = DIRECTIONS[direction].lower() if direction else "may rise or fall"
    changes = {
        n: c for n, c in changes_between(now, replace(now, **lists)).items() if any(c.values())
    }
    if changes:
        run.steer(Step(f"The prediction {how} as {column} rises.", changes))


@steering_view
def promise_bounds(request: HttpRequest, run: Run) -> None:
    now, bounds = table_problem(run).search, cleaned(BoundsForm(request.POST))
    sides = {"below": bounds["lowest"], "above": bounds["highest"]}
    never = " or ".join(f"{side} {number(x, 12)}" for side, x in sides.items() if x is not None)
    if changes := changes_between(now, replace(now, **bounds)):
        run.steer(
            Step(f"The prediction {f'is never {never}' if never else 'has no bounds'}.", changes)
        )
