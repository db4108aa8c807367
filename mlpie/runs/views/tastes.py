"""The page of saved tastes: export, import, pool and delete."""

import json
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from mlpie.errors import InputError
from mlpie.preference.taste import MAX_BYTES, Taste
from mlpie.runs.models import BackgroundTask, SavedTaste
from mlpie.runs.tasks import PoolRuns
from mlpie.runs.views.common import refusals_shown, text_download, user_of


@require_GET
def tastes(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    saved, latest = user.tastes.select_related("run"), user.tastes.default()
    context = {
        "tastes": saved,
        "latest": latest,
        "shown": next((each for each in saved if str(each.pk) == request.GET.get("taste")), latest),
        "runs": user.runs.filter(answered__gt=0),
        "pooling": BackgroundTask.objects.of(PoolRuns, owner=user.pk).last(),
    }
    return render(request, "runs/tastes.html", context)


@require_GET
def export(request: HttpRequest, taste_id: UUID) -> HttpResponse:
    saved = get_object_or_404(user_of(request).tastes, pk=taste_id)
    return text_download(json.dumps(saved.data) + "\n", "taste.json", "application/json")


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, taste_id: UUID) -> HttpResponse:
    saved = get_object_or_404(user_of(request).tastes, pk=taste_id)
    if request.method == "POST":
        saved.forget()
        messages.info(request, "The taste is forgotten.")
        return redirect("tastes")
    loss = "No new run can start from it. Runs that did keep what they learnt from it."
    return render(request, "runs/delete.html", {"thing": saved, "loss": loss, "verb": "Forget"})


@require_POST
def import_file(request: HttpRequest) -> HttpResponse:
    file = request.FILES.get("file")
    with refusals_shown(request):
        if file is None:
            raise InputError("Choose a file first.")
        data = Taste.from_json(file.read(MAX_BYTES + 1)).to_json()
        name = f"Imported from {file.name}"[:300]
        SavedTaste.objects.create(owner=user_of(request), name=name, data=data, personal=True)
    return redirect("tastes")


@require_POST
def pool(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    answered = {str(pk) for pk in user.runs.filter(answered__gt=0).values_list("pk", flat=True)}
    runs = sorted(answered.intersection(request.POST.getlist("runs")))
    if len(runs) < 2:
        messages.error(request, "Choose at least two runs to pool.")
    else:
        BackgroundTask().start(PoolRuns(user.pk, runs, f"Pooled from {len(runs)} runs"))
    return redirect("tastes")
