"""A participant's personal link. It always shows their current step."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from mlpie.runs import throttle
from survey.models import Participant
from survey.taking import flow, joining, seats
from survey.taking.public import forget_browser, participant_page, too_many
from survey.taking.steps.base import NothingToDo, PairsStep, Visit


@participant_page
def take(request: HttpRequest, token: UUID) -> HttpResponse:
    """Each form names its stop, so that one from an old page changes nothing."""
    who, form = Participant.with_key(token), request.POST
    if request.method == "POST":
        if wait := throttle.MESSAGES.take(token):
            return too_many(request, who.study, wait)
        seats.touch(who)
    while not isinstance(step := flow.STEPS[who.step], PairsStep):
        visit = Visit(who.study, who.stops[0], who.route[-1][1], who)
        here = form.get("step") == step.name and form.get("position") in (None, str(who.position))
        try:
            if request.method != "POST":
                return step.show(request, visit)
            return (here and step.submit(request, visit, who)) or redirect(flow.page_of(who))
        except NothingToDo:
            seats.advance(who, step.name)
    return redirect(flow.page_of(who))


@participant_page
def withdraw(request: HttpRequest, token: UUID) -> HttpResponse:
    who = Participant.with_key(token)
    if request.method != "POST" or who.guest:
        return render(
            request, "studies/take/withdraw.html", {"participant": who, "study": who.study}
        )
    joining.withdraw(who)
    return forget_browser(render(request, "studies/take/withdrawn.html", {"study": who.study}), who)
