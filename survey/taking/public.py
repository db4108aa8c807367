"""What every page for participants has in common."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from mlpie.runs import throttle
from survey.models import Participant, Study

View = Callable[..., HttpResponse]
COOKIE = "participant"
JOIN, TAKE = "join/", "take/"  # Every address of a participant begins with one.
COOKIE_AGE = timedelta(days=30)


def for_participant(path: str) -> bool:
    return path.startswith((f"/{JOIN}", f"/{TAKE}"))


def participant_page(view: View) -> View:
    """It needs no account and is never cached. Whatever it reads may be deleted at any moment,
    by a withdrawal in another tab or with the study.
    """

    @wraps(view)
    def shown(request: HttpRequest, **route: Any) -> HttpResponse:
        with suppress(Http404, ObjectDoesNotExist):
            return view(request, **route)
        return render(request, "studies/take/gone.html", status=404)

    return login_not_required(never_cache(require_http_methods(["GET", "HEAD", "POST"])(shown)))


def too_many(request: HttpRequest, study: Study, wait: float) -> HttpResponse:
    return throttle.too_many(request, wait, "studies/take/too_many.html", study=study)


def link_of(study: Study, simulated: bool) -> str:
    return reverse("join", args=[study.test_key if simulated else study.key])


def remembered_token(request: HttpRequest) -> UUID | None:
    with suppress(ValueError):
        return UUID(request.COOKIES.get(COOKIE, ""))
    return None


def remember(response: HttpResponse, participant: Participant) -> HttpResponse:
    response.set_cookie(
        COOKIE,
        str(participant.key),
        max_age=COOKIE_AGE,
        path=link_of(participant.study, participant.simulated),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def forget_browser(response: HttpResponse, participant: Participant) -> HttpResponse:
    path = link_of(participant.study, participant.simulated)
    response.delete_cookie(COOKIE, path, samesite="Lax")
    return response
