from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from mlpie.errors import InputError
from mlpie.runs.models import Run


def user_of(request: HttpRequest) -> Any:
    """The signed-in user: LoginRequiredMiddleware lets nobody else reach these views."""
    return request.user


def own_run(request: HttpRequest, run_id: UUID) -> Run:
    return get_object_or_404(Run, pk=run_id, owner=user_of(request))


def back_to(request: HttpRequest, run: Run) -> str:
    """The run's page, with the model still chosen that was chosen when its form was sent."""
    page, sender = run.get_absolute_url(), urlsplit(request.headers.get("Referer", ""))
    return f"{page}?{sender.query}" if sender.path == page and sender.query else page


@contextmanager
def refusals_shown(request: HttpRequest) -> Iterator[None]:
    """An InputError ends the block, and its sentence is shown on the next page."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))


def cleaned(form: Form) -> dict[str, Any]:
    """The form's values. Raises InputError, naming the first field that is wrong."""
    for name, errors in form.errors.items():
        raise InputError(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def _attachment(filename: str) -> dict[str, str]:
    return {"Content-Disposition": str(content_disposition_header(True, filename))}


def text_download(text: str | bytes, filename: str, kind: str = "text/plain") -> HttpResponse:
    return HttpResponse(text, f"{kind}; charset=utf-8", headers=_attachment(filename))


def bytes_download(content: str | bytes, filename: str) -> HttpResponse:
    return HttpResponse(content, "application/octet-stream", headers=_attachment(filename))


def file_download(path: Path, filename: str, media_type: str) -> StreamingHttpResponse:
    """Under ASGI, Django's FileResponse would hold the whole file in memory."""

    async def chunks() -> AsyncIterator[bytes]:
        with path.open("rb") as file:
            while chunk := file.read(1 << 18):
                yield chunk

    headers = {**_attachment(filename), "Content-Length": str(path.stat().st_size)}
    return StreamingHttpResponse(chunks(), media_type, headers=headers)
