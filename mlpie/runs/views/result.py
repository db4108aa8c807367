"""The result page, and the downloads of its models."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import Run
from mlpie.runs.problem import ScoredModel
from mlpie.runs.reports import Listing, listings, scoring_of
from mlpie.runs.steering import Steering
from mlpie.runs.views.common import bytes_download, own_run, text_download
from mlpie.work.models import Worker
from mlpie.work.storage import DISK_FULL, disk_is_full


@never_cache
@require_GET
def result(request: HttpRequest, run_id: UUID) -> HttpResponse:
    return render_result(request, own_run(request, run_id))


def render_result(request: HttpRequest, run: Run, status: int = 200, **extra: Any) -> HttpResponse:
    scoring = scoring_of(run)
    models = listings(run)
    scored = [each for each in models if each.card.model]
    key, beside = (_key(request, name) for name in ("model", "beside"))
    # Asked before the card is looked for, since the task may end between the two.
    awaited = bool(key) and run.tasks.pending().filter(arguments__key=key).exists()
    best = max(scored, key=lambda each: (each.suggested, each.card.model.quality), default=None)
    steering = Steering(run)
    chosen = _model(run, key) or (steering.edit and _model(run, steering.edit.key))
    chosen = chosen or (best.card.model if best else None)
    own = run.problem.page(chosen)
    scoring_now = bool(scoring and scoring.pending)
    keys = [each.card.key for each in scored]
    place = keys.index(chosen.key) if chosen and chosen.key in keys else None
    context = {
        "run": run,
        "problem": run.problem,
        "models": models,
        "chosen": chosen,
        "listing": next((each for each in scored if each.card.model == chosen), None),
        "simpler": keys[place - 1] if place else "",
        "finer": keys[place + 1] if place is not None and keys[place + 1 :] else "",
        "beside": _model(run, beside),
        "awaited": awaited and not (chosen and chosen.key == key),
        "legend": _legend(run, chosen) if chosen else [],
        "downloads": run.problem.downloads(chosen) if chosen else {},
        "front": _chart(run, scored, chosen),
        "insights": run.insights,
        "steering": steering,
        "best": best and best.card.model,
        "shortest": next((each.card.model for each in scored if each.shortest), None),
        "shortfall": best
        and steering.limit.shortfall(best.card.model.quality, run.problem.measure),
        "scoring": scoring_now,
        "scoring_error": scoring.error if scoring else "",
        "unserved": run.busy and not Worker.alive(run.queue).exists(),
        "disk_full": DISK_FULL if run.busy and disk_is_full() else "",
        "changing": run.busy or scoring_now or awaited or own.get("waiting"),
    }
    return render(request, run.problem.template, context | own | extra, status=status)


def _key(request: HttpRequest, name: str) -> str:
    key = request.GET.get(name, "")
    return key if key.isalnum() else ""


def _model(run: Run, key: str) -> Any:
    card = run.scorecards.filter(key=key).first() if key else None
    return card and card.model


def _legend(run: Run, model: ScoredModel) -> list[tuple[str, str]]:
    names = dict.fromkeys(name for f in shown_from_json(model.formulas) for name in f.names)
    outputs = run.problem.wiring.outputs[: len(model.formulas)]
    return [(name, run.setup.legend.get(name, "")) for name in (*outputs, *names)]


def _chart(run: Run, models: list[Listing], chosen: ScoredModel | None) -> dict[str, Any]:
    """An estimator's scores have no unit, so the chart spreads them from 0 to 100."""
    scores = [each.readability for each in models]
    low, span = min(scores, default=0), max(scores, default=0) - min(scores, default=0)
    return {
        "axis": run.problem.quality_noun,
        "quality": run.problem.quality_label,
        "checked": run.problem.checked_label,
        "chosen": chosen and chosen.key,
        "points": [
            {name: getattr(each.card.model, name) for name in ("key", "size", "quality", "checked")}
            | {"suggested": each.suggested, "typed": each.typed}
            | {"x": 100 * (each.readability - low) / span if span else 100}
            for each in models
        ],
    }


def own_card(run: Run, key: str) -> Any:
    """The scored model with that key. Raises Http404."""
    if model := _model(run, key):
        return model
    raise Http404


@require_GET
def download(request: HttpRequest, run_id: UUID, key: str, form: str) -> HttpResponse:
    run = own_run(request, run_id)
    chosen = run.problem.downloads(own_card(run, key)).get(form)
    if chosen is None:
        raise Http404
    if chosen.is_text:
        return text_download(chosen.build(), chosen.filename)
    return bytes_download(chosen.build(), chosen.filename)
