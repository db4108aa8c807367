"""The one Celery task: a turn on a leased row. The web process sends it by name."""

import logging
from contextlib import suppress

from celery import shared_task
from django.apps import apps
from django.db import connection

from mlpie.errors import InputError
from mlpie.work.heartbeat import OUTAGE, holding
from mlpie.work.leases import MAX_ATTEMPTS, Leased, LeaseLost
from mlpie.work.messages import WORK_TASK
from mlpie.work.registry import load_worker_code

logger = logging.getLogger(__name__)


@shared_task(name=WORK_TASK)
def work(label: str, pk: str, ticket: int) -> None:
    """Claim a row, do one turn of its work, and commit that if the lease still holds."""
    load_worker_code()
    try:
        if row := apps.get_model(label).claim(pk, ticket):
            with holding(row), suppress(LeaseLost):
                _take_turn_or_fail(row)
    except OUTAGE as error:  # No fault of the row's: it is tried again when its lease runs out.
        logger.warning("The database is out of reach: %s", error)
        connection.close()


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
