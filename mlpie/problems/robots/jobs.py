"""The list of jobs, the page that starts one, and what an owner can do to all of a job's runs."""

from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from mlpie.control.presets import grouped, presets
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.errors import InputError
from mlpie.problems.robots.comparison import JobStanding
from mlpie.problems.robots.forms import JobForm
from mlpie.problems.robots.problem import RobotProblem
from mlpie.problems.robots.spec import repeat_job
from mlpie.problems.robots.worlds import picture_of
from mlpie.runs.models import Job, Run
from mlpie.runs.views.common import refusals_shown, user_of
from mlpie.runs.views.controls import CONTROLS

FEATURED = ("biped", "walker", "cart-pole")
JOBS_A_PAGE = 25
FOR_ALL_SEEDS = ("pause", "resume", "cancel")


def own_job(request: HttpRequest, job_id: UUID | str) -> Job:
    try:
        return get_object_or_404(Job, pk=job_id, owner=user_of(request))
    except ValidationError:
        raise Http404 from None


@never_cache
@require_GET
def robots(request: HttpRequest) -> HttpResponse:
    page = Paginator(user_of(request).jobs.all(), JOBS_A_PAGE).get_page(request.GET.get("page"))
    standings = [JobStanding(job) for job in page]
    context = {
        "featured": {name: presets()[name] for name in FEATURED},
        "groups": grouped(),
        "page": page,
        "standings": standings,
        "changing": any(standing.busy for standing in standings),
        "missing": presets()[FEATURED[0]].spec.task.missing(),
    }
    return render(request, "robots/home.html", context)


def _is_deleted(job_id: str) -> bool:
    try:
        return not Job.objects.filter(pk=job_id).exists()
    except ValidationError:
        return False


def _form(request: HttpRequest) -> JobForm:
    """It starts from the preset that the address names, or from the job that it is "like".

    A form that was filled in holds all of its options, so it outlives the deletion of that job.
    """
    owner, data = user_of(request), request.POST if request.method == "POST" else None
    if (like := request.GET.get("like")) and not (data and _is_deleted(like)):
        job = own_job(request, like)
        form = JobForm(owner, job.title, RobotProblem(job.runs.earliest("created_at")).search, data)
        form.start_like(job)
        return form
    if preset := presets().get(request.GET.get("preset", FEATURED[0])):
        return JobForm(owner, preset.title, preset.spec, data)
    raise Http404


@never_cache
@require_http_methods(["GET", "POST"])
def new_job(request: HttpRequest) -> HttpResponse:
    try:
        form = _form(request)
    except InputError as error:  # The preset needs something that is not installed.
        messages.error(request, str(error))
        return redirect("robots")
    if form.is_valid():
        try:
            job = form.start_job(asking="steer" in request.POST)
            run, *others = job.runs.all()
            return redirect("compare", run.pk) if run.asking else redirect(job if others else run)
        except InputError as error:
            form.add_error(None, str(error))
    name = "" if "like" in request.GET else request.GET.get("preset", FEATURED[0])
    context = {"form": form, "preset": presets().get(name), "missing": form.missing}
    return render(request, "robots/new.html", context, status=400 if form.errors else 200)


@require_POST
def estimate(request: HttpRequest) -> HttpResponse:
    """What the form as it stands would take, or the first thing wrong with it; and its world."""
    form = _form(request)
    valid = form.is_valid()
    world = {"world": picture_of(form.options["task"])}
    if valid:
        task = form.search.task
        plan = task.formula.plan if isinstance(task, Voxels) and task.stage_ends else []
        reply = {"text": form.estimate(), "steerable": form.search.readable, "plan": plan}
        return JsonResponse(reply | world)
    name, errors = next(iter(form.errors.items()))
    label = f"{form[name].label}: " if name in form.fields else ""
    return JsonResponse({"error": f"{label}{errors[0]}", "field": name} | world)


@require_POST
def control(request: HttpRequest, job_id: UUID, action: str) -> HttpResponse:
    job = own_job(request, job_id)
    if action not in FOR_ALL_SEEDS:
        raise Http404
    runs = list(job.runs.all())
    if action == "resume":  # Cancelled seeds wait until no other is left to resume.
        runs = [run for run in runs if run.stopped and run.status != Run.Status.CANCELLED] or runs
    for run in runs:
        with suppress(InputError):  # This seed has ended.
            CONTROLS[action](run)
    return redirect(job)


@require_POST
def repeat(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    try:
        with refusals_shown(request):
            repeat_job(job, JobForm.base_fields["seeds"].clean(request.POST.get("seeds")))
    except ValidationError as error:
        messages.error(request, f"More seeds: {error.messages[0]}")
    return redirect(job)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    if request.method == "POST":
        job.delete()
        messages.info(request, "The job is deleted.")
        return redirect("robots")
    loss = f"The controllers of all its seeds ({job.runs.count()}) go for good."
    return render(request, "runs/delete.html", {"thing": job, "loss": loss})
