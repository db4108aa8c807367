"""The result page, and the downloads of its models."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import Run, Worker
from mlpie.runs.reports import order_report, scored_models
from mlpie.runs.views.common import bytes_download, own_run, text_download


@never_cache
@require_GET
def result(request: HttpRequest, run_id: UUID) -> HttpResponse:
    return render_result(request, own_run(request, run_id))


def render_result(request: HttpRequest, run: Run, status: int = 200, **extra: Any) -> HttpResponse:
    scoring = order_report(run)
    models = scored_models(run)
    scored = [model for model in models if "error" not in model]
    key, beside = (_key(request, name) for name in ("model", "beside"))
    # Asked before the card is looked for, since the chore may end between the two.
    awaited = bool(key) and run.chores.filter(arguments__key=key).exclude(queue="").exists()
    chosen = _chosen(run, scored, key)
    own = run.problem.page(chosen)
    scoring_now = bool(scoring and scoring.pending)
    context = {
        "run": run,
        "problem": run.problem,
        "models": models,
        "chosen": chosen,
        "beside": _card(run, beside),
        "awaited": awaited and not (chosen and chosen["key"] == key),
        "legend": _legend(run, chosen) if chosen else [],
        "downloads": run.problem.downloads(chosen) if chosen else {},
        "front": _chart(run, scored, chosen),
        "insights": run.insights,
        "scoring": scoring_now,
        "scoring_error": scoring.error if scoring else "",
        "unserved": run.busy and not Worker.alive(run.queue).exists(),
        "changing": run.busy or scoring_now or awaited or own.get("waiting"),
    }
    return render(request, run.problem.template, context | own | extra, status=status)


def _key(request: HttpRequest, name: str) -> str:
    key = request.GET.get(name, "")
    return key if key.isalnum() else ""


def _card(run: Run, key: str) -> dict[str, Any] | None:
    card = run.scorecards.filter(key=key).first() if key else None
    return {**card.data, "key": key} if card and "error" not in card.data else None


def _chosen(run: Run, models: list[dict[str, Any]], key: str) -> dict[str, Any] | None:
    if listed := next((model for model in models if model["key"] == key), None):
        return listed
    if card := _card(run, key):
        return {**card, "overtaken": "origin" not in card}
    return max(models, key=lambda model: (model["suggested"], model["quality"]), default=None)


def _legend(run: Run, model: dict[str, Any]) -> list[tuple[str, str]]:
    names = dict.fromkeys(name for f in shown_from_json(model["formulas"]) for name in f.variables)
    outputs = run.problem.wiring.outputs[: len(model["formulas"])]
    return [(name, run.setup.legend.get(name, "")) for name in (*outputs, *names)]


def _chart(run: Run, models: list[dict[str, Any]], chosen: dict[str, Any] | None) -> dict[str, Any]:
    """An estimator's scores have no unit, so the chart spreads them from 0 to 100."""
    scores = [model["readability"] for model in models]
    low, span = min(scores, default=0), max(scores, default=0) - min(scores, default=0)
    kept = ("key", "size", "quality", "checked", "suggested", "typed")
    return {
        "axis": run.problem.quality_noun,
        "quality": run.problem.quality_label,
        "checked": run.problem.checked_label,
        "chosen": chosen and chosen["key"],
        "points": [
            {name: model[name] for name in kept}
            | {"x": 100 * (score - low) / span if span else 100}
            for model, score in zip(models, scores, strict=True)
        ],
    }


def own_card(run: Run, key: str) -> dict[str, Any]:
    card = get_object_or_404(run.scorecards, key=key).data
    if "error" in card:
        raise Http404
    return card


@require_GET
def download(request: HttpRequest, run_id: UUID, key: str, form: str) -> HttpResponse:
    run = own_run(request, run_id)
    chosen = run.problem.downloads(own_card(run, key)).get(form)
    if chosen is None:
        raise Http404
    if isinstance(chosen.content, bytes):
        return bytes_download(chosen.content, chosen.filename)
    return text_download(chosen.content, chosen.filename)
