"""The thread beside each worker: it renews the lease, shows signs of life and sweeps."""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import product

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from mlpie.work.leases import Leased
from mlpie.work.messages import send_work
from mlpie.work.models import BEAT, Worker

OUTAGE = (OperationalError, InterfaceError)

logger = logging.getLogger(__name__)
_held: set[Leased] = set()


@contextmanager
def holding(row: Leased) -> Iterator[None]:
    _held.add(row)
    try:
        yield
    finally:
        _held.discard(row)


def start_heartbeat(queues: Sequence[str]) -> None:
    threading.Thread(target=_beat, args=[",".join(queues)], name="heartbeat", daemon=True).start()


def sweep(queues: Sequence[str]) -> None:
    """Call again for work that was due a while ago: its message was lost, or its worker died."""
    stale = timezone.now() - timedelta(seconds=settings.LEASE_SECONDS)
    for model, queue in product(Leased.__subclasses__(), queues):
        if model.unclaimed().filter(queue=queue, due_at__lt=stale).exists():
            send_work(queue)


def _beat(queues: str) -> None:
    worker = Worker(f"{socket.gethostname()}:{os.getpid()}", queues, timezone.now() - BEAT)
    while True:
        try:
            for row in _held.copy():
                row.renew()
            if timezone.now() - worker.seen_at >= BEAT:
                worker.seen_at = timezone.now()
                worker.save()
                Worker.objects.filter(seen_at__lt=worker.seen_at - timedelta(minutes=10)).delete()
            if settings.REDIS_URL:
                sweep(queues.split(","))
        except OUTAGE as error:
            logger.warning("The database is out of reach: %s", error)
            connection.close()
        time.sleep(settings.LEASE_SECONDS / 4)
