"""Scoring a run's front for the result page.

Slices do none of this, so a click costs the same whether or not anyone is looking.
"""

import hashlib
import json
from typing import Any

from django.db import transaction

from mlpie.errors import InputError
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import Checkpoint, Chore, Report, Run, Scorecard
from mlpie.search.engine import Candidate

WRITE_REPORT = "runs.score-front"
KEPT_CARDS = 300  # Of models that have left the front, and that nobody has asked for.


def order_report(run: Run) -> Chore | None:
    """Return the latest chore that scores this run, ordering a new one if the run has moved on."""
    chores = run.chores.filter(function=WRITE_REPORT)
    chore = chores.last()
    if not run.slices or (chore and (chore.pending or chore.arguments["slices"] >= run.slices)):
        return chore
    chores.filter(queue="").delete()
    return Chore.order(WRITE_REPORT, run=run, arguments={"slices": run.slices})


def write_report(chore: Chore) -> None:
    run = chore.run
    assert run is not None
    checkpoint = Checkpoint.objects.defer("state", "overview").get(run=run)
    entries = [
        _entry(run, model, suggested=index == checkpoint.suggested, typed=False)
        for index, model in enumerate(checkpoint.front)
    ]
    entries += [_entry(run, model, suggested=False, typed=True) for model in checkpoint.typed]
    with transaction.atomic():
        Report.objects.filter(run=run, slices__lt=checkpoint.slices).delete()
        Report.objects.get_or_create(
            run=run, defaults={"slices": checkpoint.slices, "entries": entries}
        )
    _drop_old_cards(run, [entry["key"] for entry in entries])


def _drop_old_cards(run: Run, listed: list[str]) -> None:
    """A long search that is being watched would otherwise gather cards without end."""
    chores = run.chores.filter(arguments__has_key="key").only("arguments", "run")
    wanted = [*listed, *(chore.arguments["key"] for chore in chores)]
    spare = run.scorecards.exclude(key__in=wanted).exclude(data__has_key="origin").order_by("-pk")
    run.scorecards.filter(pk__in=list(spare.values_list("pk", flat=True)[KEPT_CARDS:])).delete()


def card_key(identity: Any) -> str:
    return hashlib.blake2b(json.dumps(identity).encode(), digest_size=8).hexdigest()


def _entry(run: Run, model: dict[str, Any], **marks: bool) -> dict[str, Any]:
    key = card_key(run.problem.identity(model))
    if not run.scorecards.filter(key=key).exists():
        found = None if marks["typed"] else Candidate.from_json(model)
        try:
            data = run.problem.score(shown_from_json(model["formulas"]), found)
        except InputError as error:
            data = {"formulas": model["formulas"], "error": str(error)}
        Scorecard.objects.get_or_create(run=run, key=key, defaults={"data": data})
    return {"key": key, "readability": model["readability"], **marks}


def scored_models(run: Run) -> list[dict[str, Any]]:
    """The report's entries, each joined with its scorecard's data, most readable first."""
    report = Report.objects.filter(run=run).first()
    entries = report.entries if report else []
    cards = run.scorecards.filter(key__in=[entry["key"] for entry in entries])
    data = dict(cards.values_list("key", "data"))
    models: dict[str, dict[str, Any]] = {}
    for entry in sorted(entries, key=lambda entry: -entry["readability"]):
        model = models.setdefault(entry["key"], data[entry["key"]] | entry)
        model["typed"] |= entry["typed"]  # A typed formula may be on the front as well.
    return [model for model in models.values() if model["typed"] or "error" not in model]
