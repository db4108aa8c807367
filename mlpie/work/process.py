"""The life of a worker process."""

import os
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from celery import current_app
from celery.signals import worker_process_init
from django.dispatch import Signal
from django.utils import timezone

from mlpie.work.heartbeat import start_heartbeat
from mlpie.work.leases import INTERACTIVE, Leased
from mlpie.work.registry import load_worker_code
from mlpie.work.turns import work, work_once

# Both yield to the web server, and background work yields to a person who waits.
INTERACTIVE_NICENESS, BACKGROUND_NICENESS = 3, 13
OVERDUE = timedelta(seconds=0.2)  # By then, an idle worker would have taken the row.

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


def give_way(row: Leased) -> None:
    """In the midst of long work on ``row``, do what people are waiting for in its queue."""
    overdue = timezone.now() - OVERDUE
    while not row.urgent and work_once([row.queue], urgent=True, due_at__lt=overdue):
        pass


def work_without_broker(queue: str) -> None:
    """Serve ``queue`` from the database, for ever."""
    prepare([queue])
    while True:
        if not work.apply([queue], throw=True).result:
            time.sleep(0.03 if queue == INTERACTIVE else 0.15)
