"""Scoring a run's front for the result page.

Slices do none of this, so a click costs the same whether or not anyone is looking.
"""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import F

from mlpie.errors import InputError
from mlpie.formula.tree import shown_from_json
from mlpie.runs.models import BackgroundTask, Checkpoint, Report, Run
from mlpie.runs.problem import ScoredModel
from mlpie.runs.tasks import ScoreFront
from mlpie.runs.worker.solver import Solver
from mlpie.search.engine import Candidate
from mlpie.work.registry import perform

KEPT_CARDS = 300  # Of models that have left the front, and that nobody has asked for.


@perform.register
def score_front(_: ScoreFront, task: BackgroundTask) -> None:
    run = task.own_run
    solver = Solver.of(run)
    stored = Checkpoint.objects.defer("state", "overview").annotate(final=F("overview__final"))
    checkpoint = stored.get(run=run)
    entries = [
        _entry(run, solver, model, suggested=index == checkpoint.suggested, typed=False)
        for index, model in enumerate(checkpoint.front)
    ]
    if checkpoint.final:
        entries[checkpoint.final["shortest"]]["shortest"] = True
    entries += [_entry(run, solver, each, suggested=False, typed=True) for each in checkpoint.typed]
    with transaction.atomic():
        Report.objects.filter(run=run, slices__lt=checkpoint.slices).delete()
        Report.objects.get_or_create(
            run=run, defaults={"slices": checkpoint.slices, "entries": entries}
        )
    _drop_old_cards(run, [entry["key"] for entry in entries])


def _drop_old_cards(run: Run, listed: list[str]) -> None:
    """A long search that is being watched would otherwise gather cards without end."""
    keys = run.tasks.filter(arguments__has_key="key").values_list("arguments", flat=True)
    wanted = [*listed, *(each[name] for each in keys for name in {"key", "source"} & each.keys())]
    spare = run.scorecards.exclude(key__in=wanted).exclude(data__has_key="origin").order_by("-pk")
    run.scorecards.filter(pk__in=list(spare.values_list("pk", flat=True)[KEPT_CARDS:])).delete()


def store_card(run: Run, model: ScoredModel, key: str = "") -> str:
    """Returns its key, which is a digest of the model unless it is given."""
    data = {n: value for n, value in asdict(model).items() if value or n not in ("key", "origin")}
    key = key or _digest(data)
    run.scorecards.get_or_create(key=key, defaults={"data": data})
    return key


def _digest(identity: Any) -> str:
    return hashlib.blake2b(json.dumps(identity).encode(), digest_size=8).hexdigest()


def _entry(run: Run, solver: Solver, model: dict[str, Any], **marks: bool) -> dict[str, Any]:
    key = _digest(solver.identity(model))
    if not run.scorecards.filter(key=key).exists():
        found = None if marks["typed"] else Candidate.from_json(model)
        try:
            store_card(run, solver.score(shown_from_json(model["formulas"]), found), key)
        except InputError as error:
            data = {"formulas": model["formulas"], "error": str(error)}
            run.scorecards.get_or_create(key=key, defaults={"data": data})
    return {"key": key, "readability": model["readability"], **marks}
