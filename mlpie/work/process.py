"""The life of a worker process."""

import logging
import os
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from celery import current_app
from celery.signals import worker_process_init
from django.db import connection
from django.dispatch import Signal
from django.utils import timezone

from mlpie.work.heartbeat import OUTAGE, start_heartbeat
from mlpie.work.leases import INTERACTIVE, Leased
from mlpie.work.registry import load_worker_code
from mlpie.work.turns import work

# Both yield to the web server, and background work yields to a person who waits.
INTERACTIVE_NICENESS, BACKGROUND_NICENESS = 3, 13
OVERDUE = timedelta(seconds=0.2)  # By then, an idle worker would have taken the row.

logger = logging.getLogger(__name__)
warming_up = Signal()  # Receivers load what a person would otherwise wait for.


def prepare(queues: Sequence[str]) -> None:
    """Call this in the worker's own process: PyTorch and Taichi do not survive a fork."""
    os.nice(INTERACTIVE_NICENESS if INTERACTIVE in queues else BACKGROUND_NICENESS)
    load_worker_code()
    warming_up.send(None, interactive=INTERACTIVE in queues)
    start_heartbeat(queues)


@worker_process_init.connect
def prepare_celery_worker(**_: Any) -> None:
    prepare(list(current_app.amqp.queues.consume_from))


def work_once(queues: Sequence[str], **only: Any) -> bool:
    """Run the Celery task, in this process, on the row that is first in line. False if none."""
    firsts = []
    for model in Leased.__subclasses__():
        due = model.unclaimed().filter(queue__in=queues, **only).order_by("-urgent", "due_at")
        for urgent, due_at, pk, ticket in due.values_list("urgent", "due_at", "pk", "ticket")[:1]:
            firsts.append((not urgent, due_at, (model._meta.label, str(pk), ticket)))
    if firsts:
        work.apply(min(firsts)[2], throw=True)
    return bool(firsts)


def give_way(row: Leased) -> None:
    """In the midst of long work on ``row``, do what people are waiting for in its queue."""
    overdue = timezone.now() - OVERDUE
    while not row.urgent and work_once([row.queue], urgent=True, due_at__lt=overdue):
        pass


def work_without_broker(queue: str) -> None:
    """Serve ``queue`` from the database, for ever."""
    prepare([queue])
    while True:
        try:
            if not work_once([queue]):
                time.sleep(0.03 if queue == INTERACTIVE else 0.15)
        except OUTAGE as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
            time.sleep(1)
