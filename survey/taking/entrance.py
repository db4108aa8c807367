"""The page behind a study's link. A GET stores nothing and uses up nothing."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from mlpie.errors import InputError
from mlpie.runs import throttle
from survey.models import Participant, Study
from survey.taking import joining
from survey.taking.forms import RECRUITER_ID, ConsentForm
from survey.taking.public import participant_page

COOKIE = "participant"
COOKIE_AGE = timedelta(days=30)


def link_of(study: Study, simulated: bool) -> str:
    return reverse("join", args=[study.test_key if simulated else study.key])


@participant_page
def entrance(request: HttpRequest, key: str) -> HttpResponse:
    study = get_object_or_404(Study, Q(key=key) | Q(test_key=key))
    simulated = key == study.test_key
    recruiter_id = request.GET.get(study.id_parameter, "").strip() if study.id_parameter else ""
    recruiter_id = recruiter_id if RECRUITER_ID.match(recruiter_id) else ""
    by_id = bool(study.id_parameter) and not simulated
    posted = request.POST if request.method == "POST" else None
    form = ConsentForm(posted, recruiter_id, by_id)
    context = {"study": study, "simulated": simulated, "form": form}

    # On a shared computer, the person who is remembered need not be the one who is here.
    remembered = None if by_id or "new" in request.GET else _cookie(request)
    if participant := joining.known(study, simulated, recruiter_id, remembered):
        if posted is not None:
            return redirect(participant.page)
        context |= {"done": participant.finished_at, "by_id": recruiter_id}
        return render(request, "studies/take/return.html", context)

    if form.is_valid():
        recruiter_id = form.cleaned_data.get("recruiter_id", recruiter_id)
        token = form.cleaned_data["token"]
        if not joining.known(study, simulated, recruiter_id, token) and (
            wait := throttle.JOINING.take(study.pk, throttle.network_of(request))
        ):
            return throttle.too_many(request, wait)
        try:
            return _remember(joining.join(study, simulated, recruiter_id, token))
        except InputError as error:
            return _shut(request, context, str(error))
    # Someone who has to type their id may be coming back, however full the study is.
    cause = joining.obstacle(study, simulated)
    if cause and (study.draft or "recruiter_id" not in form.fields):
        return _shut(request, context, cause)
    status = 400 if form.errors else 200
    return render(request, "studies/take/consent.html", context | {"cause": cause}, status=status)


def _shut(request: HttpRequest, context: dict[str, object], cause: str) -> HttpResponse:
    context = context | {"cause": cause, "preparing": cause == joining.PREPARING}
    return render(request, "studies/take/shut.html", context)


def _cookie(request: HttpRequest) -> UUID | None:
    with suppress(ValueError):
        return UUID(request.COOKIES.get(COOKIE, ""))
    return None


def _remember(participant: Participant) -> HttpResponse:
    response = redirect(participant.page)
    if not participant.recruiter_id:
        response.set_cookie(
            COOKIE,
            str(participant.token),
            max_age=COOKIE_AGE,
            path=link_of(participant.study, participant.simulated),
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )
    return response


def forget_browser(response: HttpResponse, participant: Participant) -> HttpResponse:
    response.delete_cookie(
        COOKIE, link_of(participant.study, participant.simulated), samesite="Lax"
    )
    return response
