"""The life of a worker process."""

import logging
import os
import time
from collections.abc import Sequence
from importlib import import_module

from celery import current_app
from django.db import connection

from mlpie.runs.models import INTERACTIVE
from mlpie.runs.problems import problem_classes
from mlpie.runs.work.keeper import OUTAGE, WORK, start_keeper
from mlpie.runs.work.messages import WORK_TASK

# Both yield to the web server, and background work yields to a person who waits.
INTERACTIVE_NICENESS, BACKGROUND_NICENESS = 3, 13

logger = logging.getLogger(__name__)


def prepare(queues: Sequence[str]) -> None:
    """Call this in the worker's own process: PyTorch and Taichi do not survive a fork."""
    os.nice(INTERACTIVE_NICENESS if INTERACTIVE in queues else BACKGROUND_NICENESS)
    if INTERACTIVE in queues:
        import_module("mlpie.runs.work.slices")
        import_module("mlpie.preference.bayes")
    for problem in problem_classes():
        problem.warm_up(INTERACTIVE in queues)
    start_keeper(queues)


def work_once(queues: Sequence[str]) -> bool:
    """Run the Celery task, in this process, on the row that is first in line. False if none."""
    for model in WORK:
        due = model.unclaimed().filter(queue__in=queues).order_by("-urgent", "due_at")
        for pk, ticket in due.values_list("pk", "ticket")[:1]:
            current_app.tasks[WORK_TASK].apply((model._meta.label, str(pk), ticket), throw=True)
            return True
    return False


def work_without_broker(queue: str) -> None:
    """Serve ``queue`` from the database, for ever."""
    import_module("mlpie.runs.tasks")
    prepare([queue])
    while True:
        try:
            if not work_once([queue]):
                time.sleep(0.03 if queue == INTERACTIVE else 0.15)
        except OUTAGE as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
            time.sleep(1)
