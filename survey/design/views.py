"""The list of studies, a study's own page, and what its buttons do."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import normalize_newlines, slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from mlpie.errors import InputError
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.portable.cells import tidy
from mlpie.runs.models import Run
from mlpie.runs.views.common import refusals_shown, text_download, user_of
from survey.design import launch
from survey.design.presets import PRESETS
from survey.design.protocols import import_protocol, protocol_text
from survey.design.sample_size import SizeForm
from survey.models import Study
from survey.models.study import Rival
from survey.review.records import Records
from survey.review.views.common import whole_number
from survey.taking.baselines import baseline_runs
from survey.taking.joining import erase
from survey.taking.public import link_of
from survey.wording.wording import LANGUAGES

MOST_BYTES = 2_000_000  # Of a protocol, or a file of formulas.


def own_study(user: Any, study_id: UUID) -> Study:
    if not user.is_authenticated:
        raise Http404
    return get_object_or_404(Study, pk=study_id, owners=user)


def owners_page(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """The view gets the study. An InputError goes back to the study's page as a message."""

    @wraps(view)
    def opened(request: HttpRequest, study_id: UUID, **route: Any) -> HttpResponse:
        study = own_study(request.user, study_id)
        with refusals_shown(request):
            return view(request, study, **route)
        return redirect(study)

    return never_cache(require_http_methods(["GET", "POST"])(opened))


@require_http_methods(["GET", "POST"])
def studies(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "POST":
        preset = PRESETS.get(request.POST.get("preset", ""))
        if preset is None:
            raise Http404
        language = request.POST.get("language", "")
        study = preset.create(user, language if language in LANGUAGES else "en")
        if preset.advice:
            messages.info(request, preset.advice)
        return redirect(study)
    listed = [(study, Records(study).statuses()["completed"]) for study in user.studies.all()]
    context = {"studies": listed, "presets": PRESETS, "languages": LANGUAGES}
    return render(request, "studies/list.html", context)


def with_file(request: HttpRequest, name: str) -> tuple[QueryDict | None, str]:
    """The posted data with any file's text in the field ``name``, and why it could not be read.

    So a file that is refused comes back in the form, where it can be mended.
    """
    if request.method != "POST":
        return None, ""
    data, file = request.POST.copy(), request.FILES.get("file")
    if file and (file.size or 0) > MOST_BYTES:
        return data, f"The file may have at most {MOST_BYTES / 1e6:g} MB."
    try:
        if file:
            data[name] = normalize_newlines(file.read().decode("utf-8-sig"))
    except UnicodeError:
        return data, "The file is not text in UTF-8. Save it so, or paste its text into the box."
    return data, ""


@require_http_methods(["GET", "POST"])
def import_study(request: HttpRequest) -> HttpResponse:
    data, cause = with_file(request, "protocol")
    text = data.get("protocol", "") if data else ""
    try:
        if data is not None and not cause:
            return redirect(import_protocol(text, user_of(request)))
    except InputError as error:
        cause = str(error)
    context = {"text": text, "cause": cause}
    return render(request, "studies/import.html", context, status=400 if cause else 200)


@owners_page
def protocol(request: HttpRequest, study: Study) -> HttpResponse:
    name = f"{slugify(study.title)[:60] or 'study'}-protocol.json"
    return text_download(protocol_text(study), name, "application/json")


@owners_page
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    runs = baseline_runs(study)
    origin = settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")
    context = {
        "study": study,
        "link": origin + link_of(study, simulated=False),
        "test_link": origin + link_of(study, simulated=True),
        "local": not settings.PUBLIC_URL,
        "preparing": any(run.busy for run in runs),
        "percent": sum(run.percent for run in runs) // max(len(runs), 1),
        "failure": next((run for run in runs if run.status == Run.Status.FAILED), None),
        **Records(study).statuses(),
        "simulated": study.participants.filter(simulated=True).count(),
        "datasets": user_of(request).datasets.filter(example="", rows__isnull=False),
        "examples": EXAMPLES.values(),
        "rivals": [Rival(each).label for each in study.rivals],
        "size": SizeForm(user_of(request), study, request.GET if "effect" in request.GET else None),
    }
    return render(request, "studies/study.html", context)


@owners_page
def act(request: HttpRequest, study: Study) -> HttpResponse:
    user = user_of(request)
    if request.method == "GET":
        return _ask_first(request, study)
    match request.POST.get("action"):
        case "open" if study.draft:
            launch.open_study(study)
        case "open" | "close" as action:
            launch.set_open(study, action == "open")
        case "copy":
            study = launch.copy_study(study, user)
            messages.info(request, "This is the copy. It is a draft, so you can change it.")
        case "quota":
            launch.raise_quota(study, whole_number(request.POST.get("quota")) or 0)
        case "retry":
            for run in baseline_runs(study):
                if run.status == Run.Status.FAILED:
                    run.resume()
        case "clear-simulated":
            with study.locked():
                erase(study.participants.filter(simulated=True))
        case "add-owner":
            study.owners.add(_account(request.POST.get("account", "")))
        case "remove-owner":
            _remove_owner(study, request.POST.get("account", ""))
            if not study.owners.filter(pk=user.pk).exists():
                return redirect("studies")
        case _:
            raise Http404
    return redirect(study)


def confirm(request: HttpRequest, study: Study, question: str, loss: str) -> HttpResponse:
    """The page posts its own query back. Its button has the first word of the question."""
    context = {"question": question, "loss": loss, "verb": question.split()[0]}
    return render(request, "studies/confirm.html", context | {"back": study.get_absolute_url()})


def _ask_first(request: HttpRequest, study: Study) -> HttpResponse:
    match request.GET.get("action"):
        case "clear-simulated":
            loss = "Their answers go for good. Real participants stay."
            return confirm(request, study, "Delete the simulated participants?", loss)
        case "remove-owner":
            owner = get_object_or_404(study.owners, username=tidy(request.GET.get("account", "")))
            loss = "They will no longer see the study or its data, unless an owner adds them again."
            return confirm(request, study, f"Remove {owner} from the owners?", loss)
    return redirect(study)


def _account(name: str) -> User:
    name = name.replace("\0", "").strip()
    user = User.objects.filter(username=name, is_active=True).first()
    if user is None:
        raise InputError(f"There is no account “{name[:150]}” on this server.")
    return user


def _remove_owner(study: Study, name: str) -> None:
    with study.locked():
        owners = list(study.owners.all())
        if not any(owner.is_active and owner.username != name for owner in owners):
            raise InputError("A study needs at least one owner whose account is not disabled.")
        study.owners.remove(*(owner for owner in owners if owner.username == name))


@owners_page
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if study.status == Study.Status.OPEN:
        raise InputError("Close the study before deleting it.")
    if request.method == "GET":
        loss = (
            f"It goes for good, with all its participants ({study.participants.count()}), their "
            "answers, and every taste that was pooled from them."
        )
        return render(request, "runs/delete.html", {"thing": study, "loss": loss})
    launch.delete_study(study)
    messages.info(request, "The study is deleted.")
    return redirect("studies")
