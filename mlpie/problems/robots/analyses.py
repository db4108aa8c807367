"""Analyses of jobs over their seeds, for the pages of one job and of several.

Each is a chore of the first run. chores.py has the work itself.
"""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from mlpie.control.analyses import ANALYSES
from mlpie.errors import InputError
from mlpie.problems.robots.comparison import Standing
from mlpie.problems.robots.problem import RobotProblem
from mlpie.problems.robots.tasks import simulating_queue
from mlpie.runs.models import Chore, Run

ANALYSE = "robots.analyse"
PICTURE = "picture.png"


def order_analyses(standings: list[Standing]) -> None:
    """Raises InputError."""
    if not (orders := _orders(standings)):
        raise InputError("There is no result to analyse yet.")
    with transaction.atomic():
        run = Run.objects.select_for_update().get(pk=standings[0].runs[0].pk)
        _chores(standings).delete()
        for order in orders:
            chore = Chore(function=ANALYSE, run=run, arguments=order)
            chore.start(simulating_queue(run), urgent=False)


def analyses_of(standings: list[Standing]) -> dict[str, Any]:
    """Each analysis with its chore, how many are "left", and whether new ones would differ."""
    chores = list(_chores(standings))
    changed = [chore.arguments for chore in chores] != _orders(standings)
    return {
        "found": [(ANALYSES[chore.arguments["name"]], chore) for chore in chores],
        "left": sum(chore.pending for chore in chores),
        "due": changed or any(chore.error for chore in chores),
    }


def _jobs(standings: list[Standing]) -> str:
    return " ".join(str(standing.job.pk) for standing in standings)


def _chores(standings: list[Standing]) -> QuerySet[Chore]:
    return standings[0].runs[0].chores.filter(function=ANALYSE, arguments__jobs=_jobs(standings))


def _orders(standings: list[Standing]) -> list[dict[str, Any]]:
    """For each analysis that fits a job, its "runs" as [letter, id, evaluations so far]."""
    searches = {each: RobotProblem(each.runs[0]).search for each in standings}
    orders = []
    for name, analysis in ANALYSES.items():
        runs = [
            [standing.letter * (len(standings) > 1), str(run.pk), run.evaluations]
            for standing, search in searches.items()
            if analysis.fits(search)
            for run in standing.histories
        ]
        if runs:
            orders.append({"jobs": _jobs(standings), "name": name, "runs": runs})
    return orders
