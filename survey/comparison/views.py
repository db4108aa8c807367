from typing import Any

from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from mlpie.runs.throttle import MESSAGES, too_many
from survey.comparison.dialogue import Dialogue
from survey.comparison.session import RunSession


@never_cache
@require_http_methods(["GET", "POST"])
def compare(
    request: HttpRequest,
    dialogue_class: type[Dialogue] = RunSession,
    template: str = "compare/own.html",
    **route: Any,
) -> HttpResponse:
    """GET is the page. POST takes a message, as the websocket at "/ws" + this path does."""
    dialogue = dialogue_class.open(request.user, request.session, **route)
    if request.method == "POST":
        if wait := MESSAGES.take(dialogue.key):
            return too_many(request, wait)
        try:
            return JsonResponse(dialogue.receive(request.read(1 << 16)))
        except ObjectDoesNotExist:
            raise Http404 from None
    state = dialogue.state()
    if state["next"]:
        return redirect(state["next"])
    return render(request, template, {"dialogue": dialogue, "state": state})
