"""The life of a worker process."""

import logging
import os
import time
from collections.abc import Sequence
from datetime import timedelta
from importlib import import_module
from typing import Any

from celery import current_app
from django.db import connection
from django.utils import timezone

from mlpie.runs.models import INTERACTIVE, Leased
from mlpie.runs.problem import problem_classes
from mlpie.work.heartbeat import OUTAGE, WORK, start_keeper
from mlpie.work.messages import WORK_TASK

# Both yield to the web server, and background work yields to a person who waits.
INTERACTIVE_NICENESS, BACKGROUND_NICENESS = 3, 13
OVERDUE = timedelta(seconds=0.2)  # By then, an idle worker would have taken the row.

logger = logging.getLogger(__name__)


def prepare(queues: Sequence[str]) -> None:
    """Call this in the worker's own process: PyTorch and Taichi do not survive a fork."""
    os.nice(INTERACTIVE_NICENESS if INTERACTIVE in queues else BACKGROUND_NICENESS)
    if INTERACTIVE in queues:
        import_module("mlpie.runs.worker.slices")
        import_module("mlpie.preference.bayes")
    for problem in problem_classes():
        problem.warm_up(INTERACTIVE in queues)
    start_keeper(queues)


def work_once(queues: Sequence[str], **only: Any) -> bool:
    """Run the Celery task, in this process, on the row that is first in line. False if none."""
    firsts = []
    for rank, model in enumerate(WORK):
        due = model.unclaimed().filter(queue__in=queues, **only).order_by("-urgent", "due_at")
        for urgent, pk, ticket in due.values_list("urgent", "pk", "ticket")[:1]:
            firsts.append((not urgent, rank, (model._meta.label, str(pk), ticket)))
    if firsts:
        current_app.tasks[WORK_TASK].apply(min(firsts)[2], throw=True)
    return bool(firsts)


def give_way(row: Leased) -> None:
    """In the midst of long work on ``row``, do what people are waiting for in its queue."""
    overdue = timezone.now() - OVERDUE
    while not row.urgent and work_once([row.queue], urgent=True, due_at__lt=overdue):
        pass


def work_without_broker(queue: str) -> None:
    """Serve ``queue`` from the database, for ever."""
    import_module("mlpie.work.turns")
    prepare([queue])
    while True:
        try:
            if not work_once([queue]):
                time.sleep(0.03 if queue == INTERACTIVE else 0.15)
        except OUTAGE as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
            time.sleep(1)
