"""The one Celery task: a turn on a leased row. The web process sends it by name."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from celery import shared_task
from django.db import connection

from mlpie.errors import InputError
from mlpie.work.heartbeat import OUTAGE, holding
from mlpie.work.leases import MAX_ATTEMPTS, Leased, LeaseLost
from mlpie.work.messages import WORK_TASK
from mlpie.work.registry import load_worker_code

logger = logging.getLogger(__name__)


@shared_task(name=WORK_TASK)
def work(queue: str) -> bool:
    """Take a turn, and return whether there was one. A message has no say in which."""
    try:
        return work_once([queue])
    except OUTAGE as error:  # No fault of the row's: it is tried again when its lease runs out.
        logger.warning("The database is out of reach: %s", error)
        connection.close()
        time.sleep(1)
        return False


def work_once(queues: Sequence[str], **only: Any) -> bool:
    """Claim the row that is first in line, and do one turn of its work. False if none is due."""
    load_worker_code()
    while firsts := [
        (not urgent, due_at, pk, model)
        for model in Leased.__subclasses__()
        for urgent, due_at, pk in model.unclaimed()
        .filter(queue__in=queues, **only)
        .order_by("-urgent", "due_at")
        .values_list("urgent", "due_at", "pk")[:1]
    ]:
        *_, pk, model = min(firsts)
        if row := model.claim(pk):
            with holding(row), suppress(LeaseLost):
                _take_turn_or_fail(row)
            return True
    return False


def _take_turn_or_fail(row: Leased) -> None:
    try:
        if row.attempts > MAX_ATTEMPTS:
            raise InputError(
                f"The worker stopped {MAX_ATTEMPTS} times on the same step. "
                "The machine may have run out of memory."
            )
        row.take_turn()
    except (LeaseLost, *OUTAGE):
        raise
    except Exception as error:
        with row.committing() as fresh:  # Raises LeaseLost if the cause is that the row is gone.
            fresh.fail(_cause(error))


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    logger.error("Work failed", exc_info=error)
    return f"An unexpected {type(error).__name__} stopped the work. The server's log has details."
