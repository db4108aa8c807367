"""What Django's own middleware does not do."""

from collections.abc import Callable
from pathlib import Path

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.views.defaults import page_not_found

from mlpie.runs.models import BackgroundTask, Run
from mlpie.runs.problem import UnusableRun
from mlpie.work.leases import DamagedFile
from mlpie.work.registry import KINDS
from mlpie.work.storage import DISK_FULL, OUTAGE, disk_is_full

View = Callable[[HttpRequest], HttpResponse]

# Plotly needs inline styles and eval. No page loads anything from another site.
POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; frame-ancestors 'none'"
)


def content_security_policy(get_response: View) -> View:
    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return respond


class KnownFailures(MiddlewareMixin):
    """Answers with the cause when a disk is full, a file is damaged or a run cannot be had."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Run.DoesNotExist):
            return page_not_found(request, error)
        if isinstance(error, UnusableRun) and request.user.is_authenticated:
            offer = {"cause": str(error), "deletion": reverse("run-delete", args=[error.run_id])}
            return render(request, "trouble.html", offer, status=409)
        if isinstance(error, (OSError, *OUTAGE)) and disk_is_full(error):
            return render(request, "trouble.html", {"cause": DISK_FULL}, status=507)
        if isinstance(error, DamagedFile):
            rebuilding = error.rebuild()
        elif not (rebuilding := _remake(error)):
            return None
        cause = str(error) if request.user.is_authenticated else "A stored file is damaged."
        context = {"rebuilding": rebuilding, "cause": cause}
        return render(request, "trouble.html", context, status=503 if rebuilding else 409)


def _remake(error: Exception) -> BackgroundTask | None:
    """Start the background task again, if the error is that a file of its result is missing."""
    if not isinstance(error, FileNotFoundError):
        return None
    try:
        task = BackgroundTask.objects.get(pk=Path(error.filename or "").parent.name)
    except (ValidationError, BackgroundTask.DoesNotExist):
        return None
    task.result = None
    return task if task.pending else task.start(KINDS[task.name](**task.arguments))
