"""Turns on leased rows, and the one Celery task that takes them."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from celery import shared_task
from django.dispatch import Signal
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.work.leases import MAX_ATTEMPTS, DamagedFile, Leased, LeaseLost
from mlpie.work.messages import WORK_TASK
from mlpie.work.registry import load_worker_code
from mlpie.work.storage import DISK_FULL, OUTAGE, disk_is_full, sit_out

OVERDUE = timedelta(seconds=0.2)  # By then, an idle worker would have taken the row.
TURN_SECONDS = 5.0  # Work that lasts longer lets other work have a turn in between.
MOST_HELD = 4

logger = logging.getLogger(__name__)
holding = Signal()  # Sent with the ``rows`` that this process holds, whenever they change.
_turn_ends: dict[Leased, float] = {}  # For each of those rows.


@shared_task(name=WORK_TASK)
def work(queue: str) -> bool:
    """Take a turn, and return whether there was one. A message has no say in which."""
    try:
        return work_once([queue])
    except OUTAGE as error:
        sit_out(error)
        return False


def work_once(queues: Sequence[str], besides: Sequence[Any] = (), **only: Any) -> bool:
    """Take a turn on the row that is first in line, outside those groups. False if none is due."""
    load_worker_code()
    while firsts := [
        (not urgent, due_at, pk, model)
        for model in Leased.__subclasses__()
        for urgent, due_at, pk in model.unclaimed()
        .filter(queue__in=queues, **only)
        .exclude(**{f"{model.group_field}__in": besides})
        .order_by("-urgent", "due_at")
        .values_list("urgent", "due_at", "pk")[:1]
    ]:
        *_, pk, model = min(firsts)
        if row := model.claim(pk):
            _hold(row)
            return True
    return False


def do_urgent_work(queue: str) -> None:
    """Take the turns that people are waiting for, and that no idle worker has taken."""
    overdue = timezone.now() - OVERDUE
    while work_once([queue], urgent=True, due_at__lt=overdue):
        pass


def give_way(row: Leased) -> None:
    """Do what people are waiting for, and now and then give other work a turn. Long work on
    ``row`` must call this often.
    """
    if row.urgent:
        return
    do_urgent_work(row.queue)
    if time.monotonic() > _turn_ends[row] and len(_turn_ends) < MOST_HELD:
        groups = [group for held in _turn_ends if (group := getattr(held, held.group_field))]
        work_once([row.queue], groups, due_at__lt=timezone.now() - OVERDUE)
        _turn_ends[row] = time.monotonic() + TURN_SECONDS


def _hold(row: Leased) -> None:
    _turn_ends[row] = time.monotonic() + TURN_SECONDS
    holding.send(None, rows=list(_turn_ends))
    try:
        if row.attempts > MAX_ATTEMPTS:
            raise InputError(
                f"The worker stopped {MAX_ATTEMPTS} times on the same step. "
                "The machine may have run out of memory."
            )
        row.take_turn()
    except Exception as error:
        _persist(partial(_settle, row, error))
    finally:
        del _turn_ends[row]
        holding.send(None, rows=list(_turn_ends))


def _persist(write: Callable[[], None]) -> None:
    """A lease that ran out instead would count as a worker's death."""
    while True:
        try:
            return write()
        except OUTAGE as error:
            sit_out(error)


def _settle(row: Leased, error: Exception) -> None:
    """End a turn that raised: the row fails, unless it is not to blame and can be tried again."""
    if isinstance(error, LeaseLost):
        row.release()
    elif isinstance(error, OUTAGE) and not disk_is_full(error) and row.attempts < MAX_ATTEMPTS:
        sit_out(error)
        row.release(row.attempts)
    elif isinstance(error, DamagedFile) and (rebuilding := error.rebuild()):
        if not work_once([rebuilding.queue], pk=rebuilding.pk):
            time.sleep(0.5)  # Another worker is at it.
        row.release()
    else:
        try:
            with row.committing() as fresh:
                fresh.fail(_cause(error))
        except LeaseLost:  # The cause may be that it is gone.
            row.release()


def _cause(error: Exception) -> str:
    if isinstance(error, (OSError, *OUTAGE)) and disk_is_full(error):
        return DISK_FULL
    if isinstance(error, InputError | DamagedFile):
        return str(error)
    logger.error("Work failed", exc_info=error)
    return f"An unexpected {type(error).__name__} stopped the work. The server's log has details."
