"""What a table's result page asks for beside itself: a worked case, a refit, and the report."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from mlpie.errors import InputError
from mlpie.problems.tables.assessments import worked
from mlpie.problems.tables.problem import ScoredFormula, TableProblem
from mlpie.problems.tables.promises import table_problem
from mlpie.problems.tables.tasks import REPORT, Refit, WriteReport
from mlpie.regression.explain.calculator import read_case
from mlpie.runs.models import BackgroundTask
from mlpie.runs.views.common import file_download, own_run
from mlpie.runs.views.result import own_card


def own_formula(request: HttpRequest, run_id: UUID, key: str) -> tuple[TableProblem, ScoredFormula]:
    run = own_run(request, run_id)
    return table_problem(run), own_card(run, key)


@require_GET
def case(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    problem, card = own_formula(request, run_id, key)
    explanation = problem.explanation(card)
    try:
        values = read_case(explanation.effects.inputs, request.GET.getlist("value"))
    except InputError as error:
        return HttpResponse(format_html('<p class="notice">{}</p>', error), status=400)
    return HttpResponse(worked(explanation.calculate(values)))


@require_POST
def refit(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    problem, card = own_formula(request, run_id, key)
    run = problem.run
    if problem.test and not card.before_refit:
        source, key = key, f"{key}all"
        BackgroundTask.latest_or_start(Refit(source, key), run, key=key)
    return redirect(f"{run.get_absolute_url()}?model={key}")


@never_cache
@require_GET
def report(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    run = own_formula(request, run_id, key)[0].run
    task = BackgroundTask.latest_or_start(WriteReport(key, run.logged), run, key=key)
    return render(request, "tables/report.html", {"run": run, "key": key, "task": task})


@require_GET
def report_file(request: HttpRequest, run_id: UUID, key: str) -> HttpResponseBase:
    task = own_formula(request, run_id, key)[0].run.tasks.of(WriteReport, key=key).last()
    if not task or not (task.folder / REPORT).is_file():
        raise Http404
    return file_download(task.folder / REPORT, REPORT, "text/html; charset=utf-8")
