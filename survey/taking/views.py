"""A participant's personal link. It always shows their current step."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from mlpie.runs import throttle
from survey.models import Participant
from survey.taking import flow, joining, seats
from survey.taking.public import forget_browser, participant_page
from survey.taking.steps.base import PairsStep, Visit


@participant_page
def take(request: HttpRequest, token: UUID) -> HttpResponse:
    """Each form names its stop, so that one from an old page changes nothing."""
    who, form = Participant.objects.with_token(token).get(), request.POST
    step, visit = flow.STEPS[who.step], Visit(who.study, who.stops[0], who)
    if isinstance(step, PairsStep):
        return redirect(flow.page_of(who))
    if request.method != "POST":
        return step.show(request, visit)
    if wait := throttle.MESSAGES.take(token):
        return throttle.too_many(request, wait)
    seats.touch(who)
    here = form.get("step") == step.name and form.get("position") in (None, str(who.position))
    return (here and step.submit(request, visit, who)) or redirect(flow.page_of(who))


@participant_page
def withdraw(request: HttpRequest, token: UUID) -> HttpResponse:
    who = Participant.objects.with_token(token).get()
    if request.method != "POST" or who.guest:
        return render(request, "studies/take/withdraw.html", {"participant": who})
    joining.withdraw(who)
    return forget_browser(render(request, "studies/take/withdrawn.html"), who)
