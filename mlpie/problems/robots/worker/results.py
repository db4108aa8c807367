"""What workers do for robot pages."""

import gzip
import json
from typing import Any

from django.db import transaction

from mlpie.control import retests
from mlpie.control.analyses import ANALYSES
from mlpie.control.analyses.base import Measured, grouped
from mlpie.control.analyses.pictures import picture_of
from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.solution import Solution, spec_of
from mlpie.errors import InputError
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.robots import tasks
from mlpie.problems.robots.analyses import PICTURE, Analyse
from mlpie.problems.robots.problem import RobotProblem, ScoredController
from mlpie.problems.robots.worker.sharing import Evaluator, simulating
from mlpie.problems.robots.worker.solver import RobotSolver
from mlpie.runs.models import BackgroundTask, Run, SavedTaste
from mlpie.runs.templatetags.formulas import reward
from mlpie.runs.worker.scoring import store_card
from mlpie.runs.worker.states import stored_state
from mlpie.stored import unpack
from mlpie.work.registry import perform
from mlpie.work.turns import give_way


@perform.register
def record(wanted: tasks.RecordEpisode, task: BackgroundTask) -> dict[str, Any]:
    solution = task.own_run.scorecards.get(key=wanted.key).model.solution
    with simulating(task, solution.spec.task):
        recording, figures = solution.record(), solution.figures()
    # The player ends on these very characters, so that the reward is rounded once.
    text = json.dumps(recording | {"final": reward(recording["reward"])}, separators=(",", ":"))
    task.folder.mkdir(parents=True, exist_ok=True)
    (task.folder / tasks.RECORDING).write_bytes(gzip.compress(text.encode(), 3))
    return figures


@perform.register
def fetch_elite(wanted: tasks.FetchElite, task: BackgroundTask) -> None:
    engine = _engine(task.own_run)
    member = engine.population.archives[wanted.archive].elites[wanted.cell]
    origin = f"From cell {wanted.cell} of the {wanted.archive} archive"
    elite = ScoredController.of(engine.solution(member), member.reward, origin)
    store_card(task.own_run, elite, wanted.key)


@perform.register
def list_trade_off(_: tasks.ListTradeOff, task: BackgroundTask) -> list[dict[str, Any]]:
    """Rows of the "usual" and the "worst" reward, the "size", and the "key" of a card."""
    engine, rows = _engine(task.own_run), []
    origin = "From the front of reward against robustness"
    for each in engine.trade_off():
        key = store_card(
            task.own_run, ScoredController.of(engine.solution(each), each.reward, origin)
        )
        rows.append({"usual": each.usual[-1], "worst": each.reward, "size": each.size, "key": key})
    return rows


@perform.register
def score_archives(wanted: tasks.ScoreArchives, task: BackgroundTask) -> dict[str, Any]:
    if not (saved := SavedTaste.objects.filter(pk=wanted.taste).first()):
        raise InputError("That taste has been forgotten.")
    engine, settings = _engine(task.own_run), EstimatorSettings(prior=saved.taste)
    return heat_maps(engine, make_estimator(settings, engine.variables, engine.operators, 0).score)


@perform.register
def plan_test(wanted: tasks.PlanTest, task: BackgroundTask) -> None:
    """Each condition becomes a task, so that workers share them and a crash loses only one."""
    run = task.own_run
    conditions = retests.conditions(RobotProblem(run).search, wanted.kind)
    if not conditions:
        raise InputError("This task has no such test.")
    queue = tasks.simulating_queue(run)
    with transaction.atomic():
        run.tasks.of(tasks.Retest, kind=wanted.kind).delete()
        for name, spec in conditions.items():
            retest = tasks.Retest(wanted.kind, wanted.evaluations, name, spec.to_json())
            BackgroundTask(run=run).start(retest, queue)


@perform.register
def retest_condition(wanted: tasks.Retest, task: BackgroundTask) -> list[dict[str, Any]]:
    """For each group of entrants: its winner's "reward", the one "before", and its card's "key"."""
    run = task.own_run
    engine = _engine(run)
    if engine.evaluations != wanted.evaluations:
        raise InputError("The search went on before this was tried.")
    winners = retests.retest(spec_of(wanted.spec), retests.entrants(engine), Evaluator(task))
    origin = f"Tested {retests.RETESTS[wanted.kind].origin} {wanted.name}"
    rows = []
    for group, winner in winners.items():
        solution = Solution.from_detail(winner.pop("detail"))
        key = store_card(run, ScoredController.of(solution, winner["reward"], origin))
        rows.append({"group": group, "key": key, **winner})
    return rows


@perform.register
def analyse(wanted: Analyse, task: BackgroundTask) -> dict[str, Any]:
    """The table's "rows", in which a median has no seed, its "note", and if it has a "picture"."""
    analysis, entries = ANALYSES[wanted.name], []
    for letter, pk, _ in wanted.runs:
        task.require_wanted()
        give_way(task)
        if not (run := Run.objects.filter(pk=pk).first()):
            raise InputError("A run was deleted before it was analysed.")
        engine = _engine(run)
        with simulating(task, engine.spec.task):
            entries.append(Measured(letter, run.spec.seed, analysis.measure(engine)))
    rows: list[dict[str, Any]] = []
    for letter, group in grouped(entries).items():
        parts = {each.seed: [each] for each in group} | ({None: group} if group[1:] else {})
        rows += [
            {"group": letter, "seed": seed, "cells": analysis.cells(part)}
            for seed, part in parts.items()
        ]
    if picture := picture_of(analysis, entries):
        task.folder.mkdir(parents=True, exist_ok=True)
        (task.folder / PICTURE).write_bytes(picture)
    return {"rows": rows, "picture": bool(picture), "note": analysis.note}


def _engine(run: Run) -> ControlEngine:
    """The search as it stood at the latest checkpoint, to be read and not advanced."""
    return RobotSolver(run).engine(unpack(stored_state(run))["engine"], threads=1)
