"""The home page, a table's page, and predictions for a new file."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import ProtectedError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from mlpie.errors import InputError
from mlpie.problems.tables import uploads
from mlpie.problems.tables.advice import on_hold_out, on_leaks, on_outcome
from mlpie.problems.tables.forms import TableRunForm
from mlpie.problems.tables.problem import ScoredFormula
from mlpie.problems.tables.tasks import CheckAndStart, Predict
from mlpie.problems.tables.uploads import NewRowsForm, ReadingForm
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.promises import needs_trial
from mlpie.regression.tables import limits
from mlpie.runs.models import BackgroundTask, Dataset, Run
from mlpie.runs.tasks import ReadTable
from mlpie.runs.views.common import file_download, own_run, refusals_shown, text_download, user_of
from mlpie.runs.views.result import own_card
from mlpie.work.leases import INTERACTIVE

RUNS_A_PAGE = 25


def _own_dataset(request: HttpRequest, dataset_id: UUID) -> Dataset:
    return get_object_or_404(Dataset, pk=dataset_id, owner=user_of(request))


@require_GET
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    runs = Paginator(user.runs.filter(job=None), RUNS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "examples": EXAMPLES.values(),
        "limits": limits,
        "datasets": user.datasets.filter(example=""),
        "runs": runs,
        "changing": any(run.busy for run in runs),
    }
    return render(request, "tables/home.html", context)


@require_GET
def download_example(request: HttpRequest, key: str) -> HttpResponse:
    if key not in EXAMPLES:
        raise Http404
    return text_download(EXAMPLES[key].as_csv(), f"{key}.csv", "text/csv")


@require_POST
def add_table(request: HttpRequest) -> HttpResponse:
    if (key := request.POST.get("example")) in EXAMPLES:
        return redirect(uploads.example(user_of(request), key))
    with refusals_shown(request):
        return redirect(uploads.upload(user_of(request), request.FILES.get("file")))
    return redirect("home")


@never_cache
@require_http_methods(["GET", "POST"])
def table(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """The preview and the form for a new run or, until the file is read, what holds that up."""
    readings = BackgroundTask.objects.of(ReadTable)
    task = readings.filter(dataset_id=dataset_id).last()  # First, as it ends last.
    dataset = _own_dataset(request, dataset_id)
    if not dataset.ready:
        reading = ReadingForm(initial=dataset.options)
        return render(
            request, "tables/reading.html", {"dataset": dataset, "task": task, "reading": reading}
        )
    form = TableRunForm(dataset, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            if form.cleaned_data["hold_out"] == "file":
                return _check_and_start(request, dataset, second_file=True)
            if needs_trial((spec := form.table_spec()).search):
                return _check_and_start(request, dataset, second_file=False)
            return _go_to(form.start_run(spec, asking="alone" not in request.POST))
        except InputError as error:
            form.add_error(None, str(error))
    return _render_form(request, form)


def _go_to(run: Run) -> HttpResponse:
    return redirect("compare", run.pk) if run.asking else redirect(run)


def _render_form(request: HttpRequest, form: TableRunForm) -> HttpResponse:
    dataset = form.dataset
    context = {
        "dataset": dataset,
        "table": dataset.table,
        "form": form,
        "reading": ReadingForm(initial=dataset.options),
        "questions": [uploads.question_of(doubt) for doubt in dataset.table.questions],
        "limits": limits,
    }
    return render(request, "tables/setup.html", context, status=400 if form.errors else 200)


@require_GET
def advice(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    """What the form says of the outcome, the hold-out and leaks, for the choices in the query."""
    dataset = _own_dataset(request, dataset_id)
    if not dataset.ready or (target := request.GET.get("target", "")) not in dataset.table.names:
        raise Http404
    given = {
        name: vars(advise(dataset.table, target, request.GET.get(name, "auto")))
        for name, advise in [("outcome", on_outcome), ("hold_out", on_hold_out)]
    }
    return JsonResponse(
        {**given, "leaks": [vars(leak) for leak in on_leaks(dataset.table, target)]}
    )


def _check_and_start(request: HttpRequest, dataset: Dataset, second_file: bool) -> HttpResponse:
    """Reading a file and a trial search are a worker's jobs, so a worker starts the run."""
    sent = request.POST.copy()
    sent.pop("csrfmiddlewaretoken", None)
    task, file = BackgroundTask(dataset=dataset), request.FILES.get("file")
    if not second_file:
        task.start(CheckAndStart(sent.urlencode(), ""), INTERACTIVE)
    elif file is None:
        raise InputError("Choose the second file, or test on rows of this table.")
    else:
        task.start(CheckAndStart(sent.urlencode(), uploads.store(file, task.folder)))
    return redirect("starting", task.pk)


@never_cache
@require_GET
def starting(request: HttpRequest, task_id: UUID) -> HttpResponse:
    """Waits for the run, or shows the form again with the cause."""
    tasks = BackgroundTask.objects.of(CheckAndStart)
    task = get_object_or_404(tasks, pk=task_id, dataset__owner=user_of(request))
    assert task.dataset is not None
    if task.pending:
        doing = (
            "" if task.arguments["filename"] else "Looking for a formula that keeps your promises"
        )
        context = {"dataset": task.dataset, "task": task, "doing": doing}
        return render(request, "tables/reading.html", context)
    if not task.error:
        return _go_to(own_run(request, task.pk))
    form = TableRunForm(task.dataset, QueryDict(task.arguments["form"]))
    form.add_error(None, task.error)
    return _render_form(request, form)


@require_POST
def read_again(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    dataset = _own_dataset(request, dataset_id)
    if dataset.example:
        raise Http404
    with refusals_shown(request):
        again = uploads.read_again(dataset, ReadingForm(request.POST).options())
        if not dataset.runs.exists():
            with suppress(ProtectedError):
                dataset.delete()
        return redirect(again)
    return redirect(dataset)


@require_http_methods(["GET", "POST"])
def delete_table(request: HttpRequest, dataset_id: UUID) -> HttpResponse:
    dataset = _own_dataset(request, dataset_id)
    if request.method == "GET":
        loss = f"The file goes for good, and with it every run on it ({dataset.runs.count()})."
        return render(request, "runs/delete.html", {"thing": dataset, "loss": loss})
    try:
        dataset.delete()
        messages.info(request, "The table is deleted.")
    except ProtectedError as error:
        parts: Any = error.protected_objects
        holders = " and by ".join(sorted({part.holder for part in parts}))
        messages.error(request, f"This table cannot be deleted while it is used by {holders}.")
    return redirect("home")


@require_POST
def predict(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = own_run(request, run_id)
    key = slugify(request.POST.get("model", ""))
    if not isinstance(own_card(run, key), ScoredFormula):
        raise Http404
    task = BackgroundTask(run=run)
    with refusals_shown(request):
        filename = uploads.store(request.FILES.get("file"), task.folder)
        return redirect("predictions", task.start(Predict(key, filename, {})).pk)
    return redirect(run)


def _own_predictions(request: HttpRequest, task_id: UUID) -> BackgroundTask:
    predictions = BackgroundTask.objects.of(Predict)
    return get_object_or_404(predictions, pk=task_id, run__owner=user_of(request))


@never_cache
@require_http_methods(["GET", "POST"])
def predictions(request: HttpRequest, task_id: UUID) -> HttpResponse:
    task = _own_predictions(request, task_id)
    if request.method == "GET":
        reading = NewRowsForm(initial=task.arguments["options"])
        return render(request, "tables/predictions.html", {"task": task, "reading": reading})
    with refusals_shown(request):
        if not task.pending:
            options, task.result = NewRowsForm(request.POST).options(), None
            task.start(replace(Predict(**task.arguments), options=options))
    return redirect("predictions", task.pk)


@require_GET
def download_predictions(request: HttpRequest, task_id: UUID) -> HttpResponseBase:
    task = _own_predictions(request, task_id)
    if "notes" not in (task.result or {}):
        raise Http404
    return file_download(task.folder / uploads.PREDICTIONS, uploads.PREDICTIONS, "text/csv")
