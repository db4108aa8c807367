"""The pages that change a draft: its own settings, and its tables, conditions and questions."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from mlpie.errors import InputError
from mlpie.problems.tables import uploads
from mlpie.regression.examples import EXAMPLES
from mlpie.runs.models import Dataset
from mlpie.runs.views.common import user_of
from survey.design.forms import ConditionForm, QuestionForm, StudyForm, TableForm
from survey.design.presets import new_table
from survey.design.robots import RobotForm, new_robot
from survey.design.views import own_study
from survey.models import Study


@dataclass(frozen=True)
class Kind:
    noun: str
    form: Any
    most: int


KINDS = {
    "tables": Kind("table", TableForm, 6),
    "conditions": Kind("condition", ConditionForm, 8),
    "questions": Kind("question", QuestionForm, 30),
}
ROBOT = Kind("robot", RobotForm, KINDS["tables"].most)  # It is kept among the tables.


def _parts(study: Study, kind: str) -> Any:
    if kind not in KINDS:
        raise Http404
    return getattr(study, kind)


def _refuse(request: HttpRequest, study: Study, error: InputError) -> HttpResponse:
    messages.error(request, str(error))
    return redirect(study)


def _form_page(request: HttpRequest, study: Study, name: str, form: Any) -> HttpResponse:
    context = {"study": study, "form": form}
    return render(request, f"studies/edit_{name}.html", context, status=400 if form.errors else 200)


@never_cache
@require_http_methods(["GET", "POST"])
def edit_study(request: HttpRequest, study_id: UUID) -> HttpResponse:
    study = own_study(user_of(request), study_id)
    try:
        with study.editing():
            form = StudyForm(request.POST if request.method == "POST" else None, instance=study)
            if form.is_valid():
                return redirect(form.save())
    except InputError as error:
        return _refuse(request, study, error)
    return _form_page(request, study, "study", form)


@never_cache
@require_http_methods(["GET", "POST"])
def edit_part(
    request: HttpRequest, study_id: UUID, kind: str, part_id: int | None = None
) -> HttpResponse:
    user = user_of(request)
    study = own_study(user, study_id)
    parts = _parts(study, kind)
    if part_id is not None:
        part = get_object_or_404(parts, pk=part_id)
    elif kind == "tables" and "robot" in request.GET:
        part = new_robot(study)
    elif kind == "tables":
        part = new_table(study, _own_dataset(user, request.GET.get("dataset", "")))
    else:
        part = parts.model(study=study)
    if kind == "tables" and not part.ready:
        return render(request, "studies/reading.html", {"study": study, "dataset": part.dataset})
    editor = ROBOT if kind == "tables" and part.robot else KINDS[kind]
    form = editor.form(user, part, request.POST if request.method == "POST" else None)
    try:
        with study.editing():
            if part_id is None and parts.count() >= KINDS[kind].most:
                raise InputError(f"A study has at most {KINDS[kind].most} {kind}.")
            if form.is_valid():
                form.save()
                return redirect(study)
    except InputError as error:
        return _refuse(request, study, error)
    return _form_page(request, study, editor.noun, form)


def _own_dataset(user: Any, dataset_id: str) -> Dataset:
    usable = user.datasets.exclude(example="", rows=None)
    try:
        return get_object_or_404(usable, pk=dataset_id)
    except ValidationError:
        raise Http404 from None


@require_POST
def choose_table(request: HttpRequest, study_id: UUID) -> HttpResponse:
    """Goes on to the new table's form. An example becomes the researcher's own table first."""
    user = user_of(request)
    study = own_study(user, study_id)
    choice = request.POST.get("table", "")
    dataset = uploads.example(user, choice) if choice in EXAMPLES else _own_dataset(user, choice)
    return redirect(reverse("study-add", args=[study.pk, "tables"], query={"dataset": dataset.pk}))


@require_POST
def remove_part(request: HttpRequest, study_id: UUID, kind: str, part_id: int) -> HttpResponse:
    study = own_study(user_of(request), study_id)
    try:
        with study.editing():
            _parts(study, kind).filter(pk=part_id).delete()
    except InputError as error:
        return _refuse(request, study, error)
    return redirect(study)
