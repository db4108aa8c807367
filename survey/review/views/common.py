from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from mlpie.runs.views.common import user_of
from survey.review.records import Records

View = Callable[..., HttpResponseBase]

PAGE_SIZE = 100
TABS = {
    "review_live": "Live",
    "review_people": "People",
    "review_results": "Results",
    "review_taste": "Group taste",
    "review_export": "Export",
    "review_log": "Audit log",
}


def for_owners(view: View) -> View:
    """The only way from an address to a study's records. Anyone but an owner gets a 404."""

    @wraps(view)
    def opened(request: HttpRequest, study_id: UUID, **route: Any) -> HttpResponseBase:
        study = get_object_or_404(user_of(request).studies, pk=study_id)
        return view(request, Records(study, request.GET.get("simulated") == "1"), **route)

    return opened


def address(records: Records, name: str, *arguments: Any) -> str:
    """A page of the same study, with the same choice about simulated participants."""
    query = {"simulated": 1} if records.simulated else None
    return reverse(f"admin:{name}", args=[records.study.pk, *arguments], query=query)


def show(
    request: HttpRequest, records: Records, tab: str, template: str, **context: Any
) -> HttpResponse:
    frame = {
        "records": records,
        "study": records.study,
        "tabs": [(address(records, name), label, name == tab) for name, label in TABS.items()],
        "simulated_people": records.study.participants.filter(simulated=True).count(),
    }
    return render(request, f"review/{template}.html", frame | context)


def whole_number(text: str | None) -> int | None:
    """An id from an address or a form. None if it cannot be one."""
    return int(text) if text and text.isdecimal() and len(text) < 19 else None
