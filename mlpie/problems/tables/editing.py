"""The result page while its formula is edited. It shows nothing of the held-out rows."""

import uuid
from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.problems.tables.promises import table_problem
from mlpie.problems.tables.tasks import EditFormula
from mlpie.regression.explain.constants import constants_of
from mlpie.regression.explain.wording import rounded
from mlpie.regression.model import Model, numbers_of
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.terms import shape_of
from mlpie.runs.models import BackgroundTask, Run
from mlpie.runs.steering import Steering
from mlpie.runs.views.common import cleaned, own_run
from mlpie.runs.views.result import own_card
from mlpie.runs.views.steering import steering_view
from mlpie.runs.wiring import ModelWiring
from mlpie.search.steering import Edit
from mlpie.work.leases import INTERACTIVE


@dataclass(frozen=True)
class NumberRow:
    place: int  # Among the whole model's ``numbers_of``.
    text: str
    rounder: str  # With one digit fewer, or "".
    fixed: bool


@dataclass(frozen=True)
class TermRow:
    sign: str
    formula: Formula
    numbers: list[NumberRow]
    kept: bool


class EditForm(forms.Form):
    """The pressed button gives the "edit": its kind, a space, and what it is done to."""

    source = forms.SlugField(label="Formula", max_length=32)
    edit = forms.RegexField(
        r"^((remove|keep|fix) \d{1,4}\Z|(column|operator) )", label="Edit", strip=False
    )
    value = forms.FloatField(label="The new number", required=False)


@never_cache
@require_GET
def editing(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    """It shows what the edits that stand have made of the model, so its address never changes."""
    run = own_run(request, run_id)
    task = run.tasks.of(EditFormula).last()  # First, as it ends last.
    problem, steering = table_problem(run), Steering(run)
    card = own_card(run, steering.latest_form_of(key))
    if not problem.editable(card):
        raise Http404
    model, search = Model.from_json(card.model), problem.search
    step = next((s for s in steering.steps if s.edit and s.edit.key == card.key), None)
    sources = sources_of(problem.train.variables)
    used = dict.fromkeys(node.op for node in model.whole.walk() if node.op in search.operators)
    mine = task if task and steering.latest_form_of(task.arguments["source"]) == card.key else None
    context = {
        "run": run,
        "problem": problem,
        "steering": steering,
        "card": card,
        "equation": ModelWiring(tuple(problem.outcome.labels(problem.train.target))).mathml(
            (model.whole,)
        ),
        "step": step,
        "expected": step.edit.after if step and step.edit else problem.expected(card),
        "change": _shown_change(step.edit) if step and step.edit else 0.0,
        "terms": _terms(model, search, sources, steering.given),
        "columns": (columns := list(dict.fromkeys(sources[n] for n in model.whole.variables))),
        "other_columns": [name for name in problem.columns if name not in columns],
        "operators": {op: OPERATORS[op].words for op in used if op not in ("add", "sub", "mul")},
        "pending": task and task.pending,
        "refusal": mine.error if mine and mine.arguments["logged"] == run.logged else "",
    }
    return render(request, "tables/editing.html", context)


def _shown_change(edit: Edit) -> float:
    """The difference of the two scores as the page rounds them."""
    return round(edit.after, 3) - round(edit.before, 3)


def _terms(
    model: Model, search: SearchSettings, sources: dict[str, str], given: list[float]
) -> list[TermRow]:
    kept = [shape_of(Formula.parse(text, sources)) for text in search.kept]
    constants, first = list(enumerate(constants_of(model))), 0
    rows: list[TermRow] = []
    for minus, term in model.whole.parts("add", "sub"):
        last = first + len(numbers_of(term))
        numbers = [
            NumberRow(k, f"{c.value:.15g}", _rounder(c.value), abs(c.value) in map(abs, given))
            for k, c in constants[first:last]
            if c.node.op == "const"
        ]
        needed = {sources[name] for name in term.variables} <= set(search.required)
        is_kept = needed if term.categories else shape_of(term) in kept
        rows.append(TermRow("−" if minus else "+" * bool(rows), term, numbers, is_kept))
        first = last
    return rows


def _rounder(value: float) -> str:
    shorter = [x for digits in range(1, 4) if (x := rounded(value, digits)) != value]
    return f"{shorter[min(1, len(shorter) - 1)]:.15g}" if shorter else ""


@steering_view
def edit(request: HttpRequest, run: Run) -> None:
    """A worker that is kept warm refits the formula, and only then is the step logged."""
    given = cleaned(EditForm(request.POST))
    kind, _, subject = given["edit"].partition(" ")
    if not table_problem(run).editable(own_card(run, given["source"])):
        raise Http404
    if kind == "fix" and given["value"] is None:
        raise InputError("Type the number to fix it at.")
    key = uuid.uuid4().hex[:16]
    wanted = EditFormula(given["source"], key, kind, subject, given["value"] or 0.0, run.logged)
    BackgroundTask(run=run).start(wanted, INTERACTIVE)
