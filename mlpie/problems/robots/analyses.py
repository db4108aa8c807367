"""Analyses of jobs over their seeds, for the pages of one job and of several.

Each is a background task of the first run.
"""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from mlpie.control.analyses import ANALYSES
from mlpie.errors import InputError
from mlpie.problems.robots.comparison import JobStanding
from mlpie.problems.robots.problem import RobotProblem
from mlpie.problems.robots.tasks import simulating_queue
from mlpie.runs.models import BackgroundTask, Run
from mlpie.work.registry import TaskArguments

PICTURE = "picture.png"


class Analyse(TaskArguments, name="robots.analyse", urgent=False):
    jobs: str  # Their ids.
    name: str  # A key of ANALYSES.
    runs: list[list[Any]]  # Each is [its job's letter, its id, its evaluations so far].


def start_analyses(standings: list[JobStanding]) -> None:
    """In place of the last of these jobs. Raises InputError if they have no result."""
    if not (wanted := _wanted(standings)):
        raise InputError("There is no result to analyse yet.")
    with transaction.atomic():
        run = Run.objects.select_for_update().get(pk=standings[0].runs[0].pk)
        _tasks(standings).delete()
        for analysis in wanted:
            BackgroundTask(run=run).start(analysis, simulating_queue(run))


def analyses_of(standings: list[JobStanding]) -> dict[str, Any]:
    """Each analysis with its task, how many are "left", and whether new ones would differ."""
    tasks = list(_tasks(standings))
    changed = [Analyse(**task.arguments) for task in tasks] != _wanted(standings)
    return {
        "found": [(ANALYSES[task.arguments["name"]], task) for task in tasks],
        "left": sum(task.pending for task in tasks),
        "queued": all(task.queued for task in tasks if task.pending),
        "due": changed or any(map(_outdated, tasks)),
    }


def _outdated(task: BackgroundTask) -> bool:
    of_former = task.result and "note" not in task.result
    return bool(task.error or (of_former and ANALYSES[task.arguments["name"]].former_note))


def _jobs(standings: list[JobStanding]) -> str:
    return " ".join(str(standing.job.pk) for standing in standings)


def _tasks(standings: list[JobStanding]) -> QuerySet[BackgroundTask]:
    return standings[0].runs[0].tasks.of(Analyse, jobs=_jobs(standings))


def _wanted(standings: list[JobStanding]) -> list[Analyse]:
    """Each analysis that fits one of the jobs."""
    searches = {each: RobotProblem(each.runs[0]).search for each in standings}
    wanted = []
    for name, analysis in ANALYSES.items():
        runs = [
            [standing.letter * (len(standings) > 1), str(run.pk), run.evaluations]
            for standing, search in searches.items()
            if analysis.fits(search)
            for run in standing.histories
        ]
        if runs:
            wanted.append(Analyse(_jobs(standings), name, runs))
    return wanted
