"""What an owner can say outright about any run: a limit, a trait, a finalist, and their undoing."""

from collections.abc import Callable
from functools import wraps
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from mlpie.errors import InputError
from mlpie.preference.corrections import check_correction
from mlpie.preference.insights import words
from mlpie.runs.models import Answer, Run
from mlpie.runs.steering import LimitForm, Steering, set_limit
from mlpie.runs.views.common import cleaned, own_run, refusals_shown
from mlpie.search.steering import Step

_STANCES = {"harder": "harder", "neutral": "no harder and no easier", "easier": "easier"}


def steering_view(act: Callable[[HttpRequest, Run], None]) -> Callable[..., HttpResponse]:
    """A view that acts on the run, and returns to the form's page with the cause of a refusal."""

    @require_POST
    @wraps(act)
    def view(request: HttpRequest, run_id: UUID) -> HttpResponse:
        run, sender = own_run(request, run_id), request.headers.get("Referer", "")
        with refusals_shown(request):
            act(request, run)
        ours = url_has_allowed_host_and_scheme(sender, request.get_host())
        return redirect(sender if ours and str(run.pk) in sender else run.get_absolute_url())

    return view


@steering_view
def limit(request: HttpRequest, run: Run) -> None:
    form = LimitForm(request.POST)
    form.name_measure(run.problem.measure)
    cleaned(form)
    set_limit(run, form.limit())


@steering_view
def correct_trait(request: HttpRequest, run: Run) -> None:
    stance, _, key = request.POST.get("trait", "").partition(" ")
    check_correction(key, stance)
    shown = ((run.insights or {}).get("taste") or {}).get("traits", ())
    if key not in [trait["key"] for trait in shown]:
        raise InputError("Your choices no longer show that trait.")
    told = f"You find formulas with {words(key)} {_STANCES[stance]} to understand."
    run.steer(Step(told, traits={key: stance}))


@steering_view
def choose_finalist(request: HttpRequest, run: Run) -> None:
    """The form names the log's length, so that no answer reaches a pair that was never seen."""
    verdict = request.POST.get("choice", "")
    with run.changing():
        final, current = Steering(run).final, request.POST.get("logged") == str(run.logged)
        if run.busy or not (current and final and final["pair"] and verdict in Answer.Choice):
            raise InputError("That pair is no longer the one being asked.")
        run.steer(Step("A choice between two finalists.", choice=[*final["pair"], verdict]))


@steering_view
def undo_step(request: HttpRequest, run: Run) -> None:
    number = request.POST.get("step", "")
    run.revert(int(number) if number.isdecimal() and len(number) < 10 else 0)
