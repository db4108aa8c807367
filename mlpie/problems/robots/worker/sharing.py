"""Evaluating a generation on a worker: it gives way to people, and shares with idle workers.

An outcome does not depend on the rest of its batch, so none of this changes a result.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from mlpie.control import evaluation
from mlpie.control.evaluation import Outcome, TrialBatch, split
from mlpie.control.interruption import watched
from mlpie.control.solution import spec_of
from mlpie.control.tasks.base import ControlTask
from mlpie.errors import InputError
from mlpie.runs.models import BackgroundTask, Run
from mlpie.work.leases import Leased
from mlpie.work.models import Worker
from mlpie.work.registry import TaskArguments, perform
from mlpie.work.turns import give_way, work_once

PIECE_SECONDS = 0.5  # The longest that a worker simulates without looking who waits.
LEAST_SHARE_SECONDS = 0.1  # Of CPU time. Less is done sooner than it is sent.
LOOK_SECONDS, WAIT_SECONDS = 0.1, 0.01

_warm: set[type[ControlTask]] = set()


class EvaluateShare(TaskArguments, name="robots.evaluate-share", urgent=False):
    batch: TrialBatch


def warm_up(task: ControlTask) -> None:
    """Once in each process. Raises InputError if what the task needs is not installed."""
    if type(task) not in _warm:
        task.warm_up(settings.CORES)
        _warm.add(type(task))


@contextmanager
def simulating(row: Leased, task: ControlTask) -> Iterator[None]:
    """Within it, a long simulation ends as soon as the work on ``row`` is no longer wanted."""
    warm_up(task)
    due = time.monotonic() + PIECE_SECONDS

    def look() -> None:
        nonlocal due
        if row.lease and time.monotonic() > due:
            row.require_wanted()
            due = time.monotonic() + PIECE_SECONDS

    with watched(look):
        yield


def evaluate_here(batch: TrialBatch) -> list[Outcome]:
    warm_up(spec_of(batch["spec"]).task)
    return evaluation.evaluate(batch)


@perform.register
def evaluate_share(wanted: EvaluateShare, task: BackgroundTask) -> list[Outcome]:
    with simulating(task, spec_of(wanted.batch["spec"]).task):
        return evaluation.evaluate(wanted.batch)


class Evaluator:
    """The ``evaluate`` of the worker that holds ``row``, which is a run or one of its tasks."""

    def __init__(self, row: Leased) -> None:
        self.row = row
        self.looked = -math.inf
        self.team = 1

    def __call__(self, batch: TrialBatch) -> list[Outcome]:
        self._look(stopping=not isinstance(self.row, Run))
        seconds = evaluation.seconds_of(batch)
        shares = max(1, min(self.team, int(seconds / LEAST_SHARE_SECONDS)))
        warm_up((spec := spec_of(batch["spec"])).task)
        # A GPU is only fast on a whole generation.
        whole = (back_end := spec.back_end()) and back_end.device
        pieces = 1 if whole else math.ceil(seconds / (PIECE_SECONDS * settings.CORES * shares))
        outcomes = []
        for number, piece in enumerate(split(batch, max(1, pieces))):
            if number:
                self._look()
            with simulating(self.row, spec.task):
                outcomes += self._shared(split(piece, shares))
        return outcomes

    def _look(self, stopping: bool = True) -> None:
        """Between two generations a stopped run is left to end by itself, with a checkpoint."""
        row = self.row
        if not row.lease or time.monotonic() < self.looked + LOOK_SECONDS:
            return
        if stopping:
            row.require_wanted()
        give_way(row)
        if settings.REDIS_URL and isinstance(row, Run):
            busy = Run.objects.filter(queue=row.queue).count()
            self.team = Worker.alive(row.queue).count() // max(1, busy)
        self.looked = time.monotonic()

    def _shared(self, batches: list[TrialBatch]) -> list[Outcome]:
        own, *others = batches
        if not others:
            return evaluate_here(own)
        row = self.row
        # Those of a worker that died on this run.
        BackgroundTask.objects.filter(run_id=row.pk).of(EvaluateShare).delete()
        tasks = [
            BackgroundTask(run_id=row.pk).start(EvaluateShare(each), row.queue) for each in others
        ]
        outcomes = evaluate_here(own)
        for task in tasks:
            outcomes += self._collect(task)
        return outcomes

    def _collect(self, task: BackgroundTask) -> list[Outcome]:
        """A share that nobody has taken, or whose worker has died, is done here."""
        row = BackgroundTask.objects.filter(pk=task.pk)
        while (state := row.values("queue", "result", "error").first()) and state["queue"]:
            if not work_once([self.row.queue], pk=task.pk):
                self._look()
                time.sleep(WAIT_SECONDS)
        row.delete()
        if state and state["error"]:
            raise InputError(state["error"])
        return (state and state["result"]) or evaluate_here(task.arguments["batch"])
