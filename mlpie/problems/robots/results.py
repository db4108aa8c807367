"""The pages that compare jobs, and what a run's page asks for beside itself."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from mlpie.control.retests import RETESTS
from mlpie.csv_files import csv_line
from mlpie.errors import InputError
from mlpie.problems.robots import tasks
from mlpie.problems.robots.analyses import PICTURE, Analyse, analyses_of, start_analyses
from mlpie.problems.robots.comparison import MOST_JOBS, JobStanding, differences
from mlpie.problems.robots.jobs import own_job
from mlpie.problems.robots.problem import stored_overview
from mlpie.runs.models import BackgroundTask, Run
from mlpie.runs.views.common import back_to, refusals_shown, text_download, user_of
from mlpie.runs.views.result import own_card

CURVE_COLUMNS = ("evaluations", "best", "size", "median")


def _own_search(request: HttpRequest, run_id: UUID) -> Run:
    return get_object_or_404(Run, pk=run_id, owner=user_of(request), job__isnull=False)


def _ticked(request: HttpRequest) -> list[JobStanding]:
    """The jobs that are ticked. Raises InputError if there are none, or too many."""
    ids = list(dict.fromkeys(request.GET.getlist("job")))
    if not 1 <= len(ids) <= MOST_JOBS:
        raise InputError(f"Tick the jobs to compare, at most {MOST_JOBS} of them.")
    return [JobStanding(own_job(request, pk), index) for index, pk in enumerate(ids)]


def _context(standings: list[JobStanding]) -> dict[str, Any]:
    budget, tested, mixed = differences(standings)
    return {
        "standings": standings,
        "curves": [standing.curve() for standing in standings],
        "budget": budget,
        "tested": tested,
        "mixed": mixed,
        "analyses": analyses_of(standings),
        "coming": any(standing.champion.get("coming") for standing in standings),
        "changing": any(standing.busy for standing in standings),
        "query": urlencode({"job": [str(each.job.pk) for each in standings]}, doseq=True),
    }


@never_cache
@require_GET
def job(request: HttpRequest, job_id: UUID) -> HttpResponse:
    standing = JobStanding(own_job(request, job_id))
    return render(request, "robots/job.html", {"standing": standing, **_context([standing])})


@never_cache
@require_GET
def compare(request: HttpRequest) -> HttpResponse:
    with refusals_shown(request):
        return render(request, "robots/comparison.html", _context(_ticked(request)))
    return redirect("robots")


@require_POST
def analyse(request: HttpRequest) -> HttpResponse:
    try:
        standings = _ticked(request)
    except InputError:
        raise Http404 from None
    with refusals_shown(request):
        start_analyses(standings)
    several = f"{reverse('compare-jobs')}?{request.GET.urlencode()}"
    return redirect(f"{several if standings[1:] else standings[0].job.get_absolute_url()}#analyses")


@require_GET
def analysis_picture(request: HttpRequest, run_id: UUID, task_id: UUID) -> HttpResponse:
    analyses = _own_search(request, run_id).tasks.of(Analyse)
    task = get_object_or_404(analyses, pk=task_id, result__picture=True)
    return HttpResponse((task.folder / PICTURE).read_bytes(), "image/png")


@require_GET
def curves_file(request: HttpRequest) -> HttpResponse:
    try:
        standings = _ticked(request)
    except InputError:
        raise Http404 from None
    lines = [csv_line(["letter", "job", "seed", "status", *CURVE_COLUMNS, "counted", "taste"])]
    for standing in standings:
        for run, history in standing.histories.items():
            about = [standing.letter, standing.job.title, run.spec.seed, run.status]
            more = [any(seed.run == run for seed in standing.counted), standing.taste]
            lines += [
                csv_line([*about, *(row[k] for k in CURVE_COLUMNS), *more]) for row in history
            ]
    return text_download("".join(lines), "jobs.csv", "text/csv")


@never_cache
@require_GET
def recording(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    """An episode for the player. Until a worker has recorded it, the status is 202."""
    run = _own_search(request, run_id)
    own_card(run, key)
    task = tasks.recording_of(run, key)
    if task.pending:
        return JsonResponse({}, status=202)
    if task.error:
        return JsonResponse({"error": task.error})
    packed = (task.folder / tasks.RECORDING).read_bytes()
    return HttpResponse(packed, "application/json", headers={"Content-Encoding": "gzip"})


@never_cache
@require_GET
def archives(request: HttpRequest, run_id: UUID) -> HttpResponse:
    """A run that learns a taste has scored them by it. For any other, "?taste" has a worker
    score them by the owner's saved one, and the status is 202 while newer scores are coming.
    """
    run = _own_search(request, run_id)
    maps, coming = stored_overview(run, "archives") or {}, False
    wanted = maps and "taste" in request.GET and not run.spec.estimator.learns
    if wanted and (taste := tasks.saved_taste(run)):
        scores = tasks.ScoreArchives(str(taste.pk), taste.updated_at.isoformat(), run.slices)
        task = BackgroundTask.latest_or_start(scores, run)
        maps, coming = task.result or maps, task.pending
    return JsonResponse(maps, status=202 if coming else 200)


@require_POST
def choose_cell(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run, name = _own_search(request, run_id), request.POST.get("archive", "")
    elites = (stored_overview(run, "archives") or {}).get(name, {"elites": []})["elites"]
    for elite in elites:
        if str(elite["cell"]) == request.POST.get("cell"):
            return JsonResponse({"key": tasks.fetch_elite(run, name, elite["cell"])})
    raise Http404


@require_POST
def test(request: HttpRequest, run_id: UUID, kind: str) -> HttpResponse:
    run = _own_search(request, run_id)
    if kind not in RETESTS:
        raise Http404
    with refusals_shown(request):
        tasks.start_test(run, kind)
        return redirect(f"{back_to(request, run)}#tests")
    return redirect(back_to(request, run))


@require_POST
def stop(request: HttpRequest, run_id: UUID, work: str) -> HttpResponse:
    """Stop a kind of test, or distilling. It can be started again."""
    run = _own_search(request, run_id)
    if work == "distil":
        run.tasks.of(tasks.Distil).stop()
    elif work in RETESTS:
        run.tasks.of(tasks.PlanTest, tasks.Retest, kind=work).stop()
    else:
        raise Http404
    return redirect(f"{back_to(request, run)}#{'imitation' if work == 'distil' else 'tests'}")


@require_POST
def stop_analyses(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = own_job(request, job_id)
    BackgroundTask.objects.filter(run__job=job).of(Analyse).stop()
    several = f"{reverse('compare-jobs')}?{request.GET.urlencode()}"
    return redirect(several if len(request.GET.getlist("job")) > 1 else job)


@require_POST
def distil(request: HttpRequest, run_id: UUID, key: str) -> HttpResponse:
    """A run has one at a time. The pupils of earlier ones stay."""
    with transaction.atomic():
        own = Run.objects.select_for_update().filter(owner=user_of(request), job__isnull=False)
        run = get_object_or_404(own, pk=run_id)
        own_card(run, key)
        earlier = run.tasks.of(tasks.Distil)
        if earlier.pending().exists():
            messages.error(request, "Another controller of this run is still being distilled.")
        elif not earlier.of(tasks.Distil, key=key).filter(error="").exists():
            earlier.exclude(error="").delete()
            BackgroundTask(run=run).start(tasks.Distil(key), tasks.simulating_queue(run))
    return redirect(f"{run.get_absolute_url()}?model={key}#imitation")
