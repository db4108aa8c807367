"""What workers do for robot pages."""

import gzip
import json
from typing import Any

from django.db import transaction

from mlpie.control import retests
from mlpie.control.analyses import ANALYSES, Entry
from mlpie.control.analyses.base import grouped
from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.solution import Solution, spec_of
from mlpie.errors import InputError
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.robots import tasks
from mlpie.problems.robots.analyses import PICTURE
from mlpie.problems.robots.problem import RobotProblem, card_of
from mlpie.problems.robots.worker.sharing import Evaluator, warm_up
from mlpie.runs.models import Chore, Run, SavedTaste
from mlpie.runs.reports import card_key
from mlpie.runs.worker.states import stored_state
from mlpie.search.statistics import mann_whitney
from mlpie.stored import unpack
from mlpie.work.process import give_way


def record(chore: Chore) -> dict[str, float]:
    card = _run(chore).scorecards.get(key=chore.arguments["key"])
    solution = Solution.from_detail(card.data["detail"])
    warm_up(solution.spec.task)
    text = json.dumps(solution.record(), separators=(",", ":"))
    chore.folder.mkdir(parents=True, exist_ok=True)
    (chore.folder / tasks.RECORDING).write_bytes(gzip.compress(text.encode(), 3))
    figures = solution.spec.task.checked_figures(solution.agent)
    return {"checked": solution.checked_reward(), **figures}


def fetch_elite(chore: Chore) -> None:
    run, order = _run(chore), chore.arguments
    engine = _engine(run)
    member = engine.population.archives[order["archive"]].elites[order["cell"]]
    origin = f"From cell {order['cell']} of the {order['archive']} archive"
    data = card_of(engine.solution(member), member.reward) | {"origin": origin}
    run.scorecards.get_or_create(key=order["key"], defaults={"data": data})


def taste_archives(chore: Chore) -> dict[str, Any]:
    if not (saved := SavedTaste.objects.filter(pk=chore.arguments["taste"]).first()):
        raise InputError("That taste has been forgotten.")
    engine, settings = _engine(_run(chore)), EstimatorSettings(prior=saved.taste)
    return heat_maps(engine, make_estimator(settings, engine.variables, engine.operators, 0).score)


def plan_test(chore: Chore) -> None:
    """Each condition becomes a chore, so that workers share them and a crash loses only one."""
    run, order = _run(chore), chore.arguments
    conditions = retests.conditions(RobotProblem(run).search, order["kind"])
    if not conditions:
        raise InputError("This task has no such test.")
    queue = tasks.simulating_queue(run)
    with transaction.atomic():
        run.chores.filter(function=tasks.RETEST, arguments__kind=order["kind"]).delete()
        for name, spec in conditions.items():
            arguments = order | {"name": name, "spec": spec.to_json()}
            Chore(function=tasks.RETEST, run=run, arguments=arguments).start(queue, urgent=False)


def retest_condition(chore: Chore) -> list[dict[str, Any]]:
    """For each group of entrants: its winner's "reward", the one "before", and its card's "key"."""
    run, order = _run(chore), chore.arguments
    engine = _engine(run)
    if engine.evaluations != order["evaluations"]:
        raise InputError("The search went on before this was tried.")
    winners = retests.retest(spec_of(order["spec"]), retests.entrants(engine), Evaluator(chore))
    origin = f"{'Tested on' if order['kind'] == 'transfer' else 'Tested without'} {order['name']}"
    rows = []
    for group, winner in winners.items():
        data = card_of(Solution.from_detail(winner.pop("detail")), winner["reward"])
        key = card_key(data)
        run.scorecards.get_or_create(key=key, defaults={"data": data | {"origin": origin}})
        rows.append({"group": group, "key": key, **winner})
    return rows


def test_differences(chore: Chore) -> list[dict[str, Any]]:
    return [
        difference._asdict() | {"significant": difference.significant}
        for difference in mann_whitney(chore.arguments["samples"])
    ]


def analyse(chore: Chore) -> dict[str, Any]:
    """The table's "rows", in which a median has no seed, and whether there is a "picture"."""
    analysis, entries = ANALYSES[chore.arguments["name"]], []
    for letter, pk, _ in chore.arguments["runs"]:
        give_way(chore)
        if not (run := Run.objects.filter(pk=pk).first()):
            raise InputError("A run was deleted before it was analysed.")
        engine = _engine(run)
        warm_up(engine.spec.task)
        entries.append(Entry(letter, run.spec.seed, analysis.measure(engine)))
    rows: list[dict[str, Any]] = []
    for letter, group in grouped(entries).items():
        parts = {each.seed: [each] for each in group} | ({None: group} if group[1:] else {})
        rows += [
            {"group": letter, "seed": seed, "cells": analysis.cells(part)}
            for seed, part in parts.items()
        ]
    if picture := analysis.picture(entries):
        chore.folder.mkdir(parents=True, exist_ok=True)
        (chore.folder / PICTURE).write_bytes(picture)
    return {"rows": rows, "picture": bool(picture)}


def _run(chore: Chore) -> Run:
    assert chore.run is not None
    return chore.run


def _engine(run: Run) -> ControlEngine:
    """The search as it stood at the latest checkpoint, to be read and not advanced."""
    return RobotProblem(run).engine(unpack(stored_state(run))["engine"], threads=1)
