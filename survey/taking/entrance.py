"""The page behind a study's link. A GET stores nothing, and tells nobody who has taken part."""

from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from mlpie.runs import throttle
from survey.models import Study
from survey.taking import flow, joining
from survey.taking.forms import RECRUITER_ID, ConsentForm
from survey.taking.public import (
    forget_browser,
    participant_page,
    remember,
    remembered_token,
    too_many,
)


@participant_page
def entrance(request: HttpRequest, key: str) -> HttpResponse:
    study = get_object_or_404(Study.objects.defer("protocol"), Q(key=key) | Q(test_key=key))
    simulated, posted = key == study.test_key, request.method == "POST"
    recruiter_id = request.GET.get(study.id_parameter, "").strip() if study.id_parameter else ""
    recruiter_id = recruiter_id if RECRUITER_ID.match(recruiter_id) else ""
    by_id = bool(study.id_parameter) and not simulated
    form = ConsentForm(study, request.POST if posted else None, recruiter_id, by_id)
    if form.is_valid():
        recruiter_id = form.cleaned_data.get("recruiter_id", recruiter_id)
    context = {"study": study, "simulated": simulated, "form": form}

    # On a shared computer, the person who is remembered need not be the one who is here.
    if who := joining.proven(study, simulated, recruiter_id, remembered_token(request)):
        if "someone_else" in request.POST:
            return forget_browser(redirect(request.get_full_path()), who)
        if posted:
            return redirect(flow.page_of(who))
        context |= {"done": who.finished_at, "by_id": recruiter_id}
        return render(request, "studies/take/return.html", context)
    if "someone_else" in request.POST:
        return redirect(request.get_full_path())
    if form.is_valid() and (page := _enter(request, study, simulated, recruiter_id, form)):
        return page
    if cause := joining.obstacle(study, simulated):
        context |= {"cause": cause, "preparing": cause == joining.PREPARING}
        # Someone with an id may be coming back, however full the study is.
        context["may_return"] = by_id and not study.draft
        return render(request, "studies/take/shut.html", context)
    return render(request, "studies/take/consent.html", context, status=400 if form.errors else 200)


def _enter(
    request: HttpRequest, study: Study, simulated: bool, recruiter_id: str, form: Any
) -> HttpResponse | None:
    token, consents = form.cleaned_data["token"], form.cleaned_data.get("agree", False)
    try:
        network = throttle.network_of(request)
        who = joining.join(study, simulated, recruiter_id, token, consents, network)
    except joining.TooManyAttempts as refusal:
        return too_many(request, study, refusal.wait)
    if who is None:
        return None
    if who.guest and who.finished_at and who.finished_with != who.key:
        return render(request, "studies/take/done.html", {"study": study, "elsewhere": True})
    return remember(redirect(flow.page_of(who)), who)
