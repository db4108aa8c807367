"""The page behind a study's link. A GET stores nothing and uses up nothing."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from mlpie.runs import throttle
from survey.models import Study
from survey.taking import flow, joining
from survey.taking.forms import RECRUITER_ID, ConsentForm
from survey.taking.public import participant_page, remember, remembered_token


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
    remembered = None if by_id or "new" in request.GET else remembered_token(request)
    if participant := joining.known(study, simulated, recruiter_id, remembered):
        if posted is not None:
            return redirect(flow.page_of(participant))
        context |= {"done": participant.finished_at, "by_id": recruiter_id}
        return render(request, "studies/take/return.html", context)

    if form.is_valid():
        recruiter_id = form.cleaned_data.get("recruiter_id", recruiter_id)
        token = form.cleaned_data["token"]
        if not joining.known(study, simulated, recruiter_id, token) and (
            wait := throttle.JOINING.take(study.pk, throttle.network_of(request))
        ):
            return throttle.too_many(request, wait)
        if participant := joining.join(study, simulated, recruiter_id, token):
            return remember(redirect(flow.page_of(participant)), participant)
    cause = joining.obstacle(study, simulated)
    context |= {"cause": cause, "preparing": cause == joining.PREPARING}
    # Someone who has to type their id may be coming back, however full the study is.
    if cause and (study.draft or form.is_valid() or "recruiter_id" not in form.fields):
        return render(request, "studies/take/shut.html", context)
    return render(request, "studies/take/consent.html", context, status=400 if form.errors else 200)
