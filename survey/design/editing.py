"""The pages that change a draft: its own settings, and its tables, conditions and questions."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from mlpie.errors import InputError
from mlpie.problems.tables import uploads
from mlpie.regression.examples import EXAMPLES
from mlpie.runs.models import Dataset
from mlpie.runs.views.common import user_of
from survey.design.forms import ConditionForm, QuestionForm, StudyForm, TableForm, TextsForm
from survey.design.listed import ListedForm, new_listing
from survey.design.merging import SHOWN, merged
from survey.design.presets import new_table
from survey.design.robots import RobotForm, new_robot
from survey.design.views import confirm, owners_page, with_file
from survey.models import Study
from survey.models.study import MOST

ON_PART = ", and so do the questions that are asked for it alone"
# By the name of the form's template. A part's form has the name of its problem.
FORMS: dict[str, Any] = {
    "study": StudyForm,
    "table": TableForm,
    "robot": RobotForm,
    "formulas": ListedForm,
    "texts": TextsForm,
    "condition": ConditionForm,
    "question": QuestionForm,
}


def _parts(study: Study, kind: str) -> Any:
    if kind not in MOST:
        raise Http404
    return getattr(study, kind)


def _keeping_text(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """If a form can no longer be saved, as when the study was opened meanwhile, show its texts."""

    @wraps(view)
    def keeping(request: HttpRequest, study: Study, **route: Any) -> HttpResponse:
        try:
            return view(request, study, **route)
        except InputError as error:
            if request.method != "POST":
                raise
            typed = {k: v for k, v in request.POST.items() if k != SHOWN and " " in v}
            context = {"study": study, "cause": error, "typed": typed}
            return render(request, "studies/unsaved.html", context, status=409)

    return keeping


def _edit(request: HttpRequest, study: Study, name: str, row: Any) -> HttpResponse:
    """Show or save the form for one row of a study, within ``study.editing()``."""
    data, unread = with_file(request, "formulas")
    form, shown = merged(partial(FORMS[name], user_of(request), row), data)
    if unread:
        form.add_error(None, unread)
    if form.is_valid():
        form.save()
        if getattr(form, "has_new_variables", False):
            messages.info(request, "Saved. Now say what the variables mean, and their ranges.")
            return redirect("study-part", study.pk, "parts", row.pk)
        return redirect(study)
    context = {"study": study, "form": form, "shown": shown}
    return render(request, f"studies/edit_{name}.html", context, status=400 if form.errors else 200)


@owners_page
@_keeping_text
def edit_study(request: HttpRequest, study: Study, name: str = "study") -> HttpResponse:
    with study.editing():
        return _edit(request, study, name, study)


@owners_page
@_keeping_text
def edit_part(request: HttpRequest, study: Study, kind: str, part_id: int = 0) -> HttpResponse:
    rows = _parts(study, kind)
    with study.editing():
        if part_id:
            if not (row := rows.filter(pk=part_id).first()):
                raise InputError("This has been removed from the study.")
        elif rows.count() >= MOST[kind]:
            raise InputError(f"A study has at most {MOST[kind]} {kind}.")
        elif kind != "parts":
            row = rows.model(study=study)
        elif "robot" in request.GET:
            row = new_robot(study)
        elif "formulas" in request.GET:
            row = new_listing(study)
        else:
            row = new_table(study, _own_dataset(request.user, request.GET.get("dataset", "")))
        if kind == "parts" and not row.ready:
            return render(request, "studies/reading.html", {"study": study, "dataset": row.dataset})
        return _edit(request, study, row.problem if kind == "parts" else kind[:-1], row)


def _own_dataset(user: Any, dataset_id: str) -> Dataset:
    usable = user.datasets.exclude(example="", rows=None)
    try:
        return get_object_or_404(usable, pk=dataset_id)
    except ValidationError:
        raise Http404 from None


@require_POST
@owners_page
def choose_table(request: HttpRequest, study: Study) -> HttpResponse:
    """Goes on to the new table's form. An example becomes the researcher's own table first."""
    user, choice = user_of(request), request.POST.get("table", "")
    dataset = uploads.example(user, choice) if choice in EXAMPLES else _own_dataset(user, choice)
    return redirect(reverse("study-add", args=[study.pk, "parts"], query={"dataset": dataset.pk}))


@owners_page
def remove_part(request: HttpRequest, study: Study, kind: str, part_id: int) -> HttpResponse:
    with study.editing():
        if row := _parts(study, kind).filter(pk=part_id).first():
            if request.method == "GET":
                return confirm(
                    request,
                    study,
                    f"Remove “{row}”?",
                    f"Its texts and settings go{ON_PART * (kind == 'parts')}.",
                )
            row.delete()
    return redirect(study)
