"""A participant's personal link. It always shows their current step."""

from typing import Any
from urllib.parse import quote
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render

from mlpie.runs import throttle
from survey.comparison.views import compare
from survey.models import Participant, Study
from survey.taking import joining, seats
from survey.taking.entrance import forget_browser
from survey.taking.forms import BackgroundForm
from survey.taking.public import participant_page

Step = Participant.Step


def _find(token: UUID) -> Participant | None:
    people = Participant.objects.select_related("study").defer("study__protocol")
    return people.filter(token=token).first()


def _gone(request: HttpRequest) -> HttpResponse:
    return render(request, "studies/take/gone.html", status=404)


def _page(request: HttpRequest, participant: Participant, name: str, **more: Any) -> HttpResponse:
    context = {"study": participant.study, "participant": participant, **more}
    return render(request, f"studies/take/{name}.html", context)


def completion_url(study: Study, recruiter_id: str) -> str:
    return study.completion_url.replace("{id}", quote(recruiter_id, safe=""))


@participant_page
def take(request: HttpRequest, token: UUID) -> HttpResponse:
    """Each form names its step, so that one from an old page changes nothing."""
    participant = _find(token)
    if participant is None:
        return _gone(request)
    if request.method != "POST":
        return _show(request, participant)
    if wait := throttle.MESSAGES.take(token):
        return throttle.too_many(request, wait)
    try:
        seats.touch(participant)
        return _submit(request, participant)
    except ObjectDoesNotExist:  # They withdrew in another tab.
        return _gone(request)


def _show(request: HttpRequest, participant: Participant) -> HttpResponse:
    study, position = participant.study, participant.position
    match participant.step:
        case Step.QUESTIONS:
            return _page(request, participant, "questions", form=BackgroundForm(study))
        case Step.WAITING:
            return _page(request, participant, "waiting", **_place_in_line(participant))
        case Step.INTRODUCTION:
            table = participant.rounds.get(position=position).table
            where = {
                "position": position,
                "parts": study.tables.count(),
                **table.introduce(table.legend),
            }
            return _page(request, participant, "introduction", table=table, **where)
        case Step.DONE:
            url = completion_url(study, participant.recruiter_id)
            return _page(request, participant, "done", url=url)
    return redirect(participant.page)


def _submit(request: HttpRequest, participant: Participant) -> HttpResponse:
    match request.POST.get("step"):
        case Step.QUESTIONS:
            form = BackgroundForm(participant.study, request.POST)
            if not form.is_valid():
                return _page(request, participant, "questions", form=form)
            participant.move(Step.QUESTIONS, step=Step.PRACTICE, background=form.cleaned_data)
        case Step.WAITING:
            seats.admit(participant)
            if request.get_preferred_type(["text/html", "application/json"]) != "text/html":
                waiting = participant.step == Step.WAITING
                return JsonResponse(_place_in_line(participant) if waiting else {"place": 0})
        case Step.INTRODUCTION if request.POST.get("position") == str(participant.position):
            if participant.seated:
                participant.move(Step.INTRODUCTION, step=Step.COMPARING)
            else:
                seats.queue(participant, Step.INTRODUCTION)
        case Step.DONE:
            return forget_browser(_page(request, participant, "left"), participant)
    return redirect(participant.page)


def _place_in_line(participant: Participant) -> dict[str, int]:
    """Those far back ask seldom, so that a long line costs the server little."""
    ahead = seats.ahead_of(participant)
    return {"place": ahead + 1, "again_ms": min(1000 + 250 * ahead, 20_000)}


@participant_page
def pairs(request: HttpRequest, token: UUID, **arguments: Any) -> HttpResponse:
    """The comparison page, for any of a participant's three kinds of pair."""
    try:
        return compare(request, token=token, **arguments)
    except Http404:
        return _gone(request)


@participant_page
def withdraw(request: HttpRequest, token: UUID) -> HttpResponse:
    participant = _find(token)
    if participant is None:
        return _gone(request)
    if request.method != "POST":
        return _page(request, participant, "withdraw")
    joining.withdraw(participant)
    page = render(request, "studies/take/withdrawn.html", {"study": participant.study})
    return forget_browser(page, participant)
