"""What an owner can do to a run."""

from collections.abc import Callable
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from mlpie.errors import InputError
from mlpie.runs.models import Job, Run
from mlpie.runs.problem import PROBLEMS
from mlpie.runs.views.common import back_to, own_run, refusals_shown
from mlpie.runs.views.result import render_result

CONTROLS: dict[str, Callable[[Run], None]] = {
    "finish": Run.finish,
    "pause": Run.pause,
    "resume": Run.resume,
    "cancel": Run.cancel,
    "extend": Run.extend,
    "reopen": lambda run: run.extend(asking=True),
}


@require_POST
def control(request: HttpRequest, run_id: UUID, action: str) -> HttpResponse:
    run = own_run(request, run_id)
    if action not in CONTROLS:
        raise Http404
    with refusals_shown(request):
        CONTROLS[action](run)
    if run.listening and (action == "reopen" or "answering" in request.POST):
        return redirect("compare", run.pk)
    return redirect(back_to(request, run))


@require_POST
def add_formula(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = own_run(request, run_id)
    text = request.POST.get("formula", "")
    try:
        run.add(formulas := run.problem.read(text))
    except InputError as error:
        return render_result(request, run, 400, typed_text=text, typed_error=str(error))
    if run.stopped:
        messages.info(request, "Your formula is kept. Resume the run to score it and search on.")
    else:
        messages.info(request, "Your formula is marked “yours” in the chart and the list below.")
    if caveat := run.problem.caveat(formulas):
        messages.info(request, caveat)
    return redirect(run)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = own_run(request, run_id)
    kind = PROBLEMS[run.spec.problem]  # Even a run that cannot be opened can be deleted.
    if request.method == "POST":
        run.delete()
        if run.job_id:
            Job.objects.filter(pk=run.job_id, runs=None).delete()
        messages.info(request, "The run is deleted.")
        return redirect(kind.home)
    staying = "The table and your saved taste stay" if run.dataset_id else "Your saved taste stays"
    loss = f"Its answers and its {kind.noun}s go for good. {staying}."
    return render(request, "runs/delete.html", {"thing": run, "loss": loss})
