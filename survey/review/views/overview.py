"""The study as a whole: what is happening, and what came of it."""

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from survey.review import live
from survey.review.blind import BlindSurvey
from survey.review.learning import Mispredictions
from survey.review.listed import choices
from survey.review.records import Records
from survey.review.understanding import Understanding
from survey.review.views.common import show, whole_number


@require_GET
def now(request: HttpRequest, records: Records) -> HttpResponse:
    return show(
        request,
        records,
        "review_live",
        "live",
        **live.progress(records),
        **records.answers().aggregate(
            answers=Count("pk", filter=Q(retracted_at=None)), undone=Count("retracted_at")
        ),
        timing=live.timing(records),
        latest=live.LATEST_ANSWERS,
        workers=live.workers(),
    )


@require_GET
def results(request: HttpRequest, records: Records) -> HttpResponse:
    tables = dict(records.study.parts.values_list("pk", "name"))
    table = whole_number(request.GET.get("table"))
    table = table if table in tables else None
    return show(
        request,
        records,
        "review_results",
        "results",
        tables=tables,
        table=table,
        excluded=records.people().filter(excluded=True).count(),
        survey=BlindSurvey(records, table).summary(),
        understanding=Understanding(records, table).summary(),
        listed=choices(records, table),
        searched=any(part.searched for part in records.study.parts.all()),
        learning=Mispredictions(records, table).summary(),
    )
