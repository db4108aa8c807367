"""The pages whose work a worker does: the export, and the group's taste."""

from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_GET, require_http_methods

from mlpie.runs.models import SavedTaste
from mlpie.runs.views.common import file_download, user_of
from survey.review import pooling
from survey.review.codebook import NOTES, codebook
from survey.review.export import FILES, export_path
from survey.review.models import ReviewJob
from survey.review.records import Records
from survey.review.tasks import PoolTastes, WriteExport
from survey.review.views.common import address, show


@require_http_methods(["GET", "POST"])
def export(request: HttpRequest, records: Records) -> HttpResponse:
    if request.method == "POST":
        form = "json" if request.POST.get("form") == "json" else "csv"
        wanted = WriteExport(form, "identified" in request.POST, records.revision())
        records.start(ReviewJob.Kind.EXPORT, user_of(request), wanted)
        return redirect(address(records, "review_export"))
    job = _latest(request, records, ReviewJob.Kind.EXPORT)
    return show(
        request,
        records,
        "review_export",
        "export",
        job=job,
        stale=job and _is_stale(job),
        counts=records.counts(),
        codebook=codebook(records.study),
        notes=NOTES,
    )


@require_GET
def download(request: HttpRequest, records: Records) -> HttpResponseBase:
    job = _latest(request, records, ReviewJob.Kind.EXPORT)
    if job is None or job.task.result is None:
        raise Http404
    if _is_stale(job) and "old" not in request.GET:  # The link was on a page from before.
        return redirect(address(records, "review_export"))
    name, media_type = FILES[job.task.arguments["form"]]
    stem = "identified-" * job.task.arguments["identified"] + f"{job.task.created_at:%Y-%m-%d}"
    return file_download(export_path(job.task), f"{stem}-{name}", media_type)


@require_http_methods(["GET", "POST"])
def taste(request: HttpRequest, records: Records) -> HttpResponse:
    if request.method == "POST":
        records.start(ReviewJob.Kind.POOL, user_of(request), PoolTastes())
        return redirect(address(records, "review_taste"))
    job, fitted = _latest(request, records, ReviewJob.Kind.POOL), {}
    if job and (result := job.task.result):
        fitted = {
            "result": result,
            "stale": pooling.basis(replace(records, simulated=job.simulated)) != result["basis"],
            "saved": SavedTaste.objects.defer("data").filter(pk=job.pk).first(),
            "accuracy": pooling.accuracy_rows(result["accuracy"]),
            "traits": pooling.trait_chart(result["traits"]),
        }
    return show(request, records, "review_taste", "taste", job=job, **fitted)


def _is_stale(job: ReviewJob) -> bool:
    return job.task.arguments.get("revision") != Records(job.study, job.simulated).revision()


def _latest(request: HttpRequest, records: Records, kind: str) -> ReviewJob | None:
    return records.study.jobs.filter(kind=kind, owner=user_of(request)).first()
