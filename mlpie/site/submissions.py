"""A form that is sent twice takes effect once.

Django masks the CSRF token anew for each page, so the token names one loading of a page. What
comes from there again, unchanged and within seconds, is sent where the first was sent.
static/js/forms.js spares the server most such repeats.
"""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db import OperationalError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from mlpie.runs.models import Submission
from mlpie.work.storage import unsynced

REPEAT_WINDOW = timedelta(seconds=10)
LONGEST_VIEW = timedelta(seconds=60)  # By then, the process that took the first has died.
LOOK_SECONDS = 0.05


class SubmitOnce(MiddlewareMixin):
    """For every form behind the sign-in. A participant's forms name their step instead."""

    def process_view(self, request: HttpRequest, view: Any, *_: Any) -> HttpResponse | None:
        if request.method != "POST" or not getattr(view, "login_required", True):
            return None
        token = request.POST.get("csrfmiddlewaretoken", "")
        if len(token) != CSRF_TOKEN_LENGTH:  # A script's.
            return None
        files = [(name, [(f.name, f.size) for f in each]) for name, each in request.FILES.lists()]
        page = _digest(request.user.pk, token)
        content = _digest(request.get_full_path(), list(request.POST.lists()), files)
        with suppress(OperationalError):  # On a full disk, deleting must still be tried.
            while first := _earlier(page, content):
                if first.location:
                    return HttpResponseRedirect(first.location)
                time.sleep(LOOK_SECONDS)
        vars(request)["submission"] = Submission.objects.filter(page=page, content=content)
        return None

    def process_response(self, request: HttpRequest, response: Any) -> Any:
        if (submission := getattr(request, "submission", None)) is not None:
            with suppress(OperationalError), unsynced():  # The view's own outcome matters more.
                if isinstance(response, HttpResponseRedirect):
                    ends = timezone.now() + REPEAT_WINDOW
                    submission.update(location=response.url, expires_at=ends)
                else:  # It was refused or changed nothing, so it may be sent again.
                    submission.delete()
        return response


def _earlier(page: str, content: str) -> Submission | None:
    """The submission that this one repeats. If there is none, this one is noted."""
    now = timezone.now()
    own = {"content": content, "location": "", "expires_at": now + LONGEST_VIEW}
    with unsynced(), transaction.atomic():
        Submission.objects.filter(expires_at__lt=now).delete()
        latest, new = Submission.objects.select_for_update().get_or_create(own, page=page)
        if not new and latest.content == content:
            return latest
        Submission.objects.filter(page=page).update(**own)
    return None


def _digest(*parts: object) -> str:
    return salted_hmac(__name__, ascii(parts), algorithm="sha256").hexdigest()
