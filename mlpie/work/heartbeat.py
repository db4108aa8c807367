"""What keeps a worker's leases. It runs outside the worker, which a kernel can hold for minutes."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from mlpie.work.leases import INTERACTIVE, Leased
from mlpie.work.messages import send_work
from mlpie.work.models import BEAT, Worker

PATIENCE = timedelta(seconds=3)  # For a worker to notice by itself that its work was stopped.


@dataclass
class Heartbeat:
    """Of one worker process. ``held`` are its rows; it works on the last, and the others wait."""

    pid: int
    queue: str
    held: Sequence[Leased] = ()

    def __post_init__(self) -> None:
        self.sign = Worker(f"{socket.gethostname()}:{self.pid}", self.queue, timezone.now() - BEAT)
        self.wanted_at = timezone.now()

    def beat(self) -> bool:
        """Renew a live worker's leases. False if the worker must be ended, to stop its work."""
        now, held = timezone.now(), self.held
        if now - self.sign.seen_at >= BEAT:
            self.sign.seen_at = now
            self.sign.save()
            Worker.objects.filter(seen_at__lt=now - timedelta(minutes=10)).delete()
        wanted = [row.renew() for row in held]
        if not held and settings.REDIS_URL:
            self._sweep()
        # An interactive worker's turns are short, and people would wait for it to start again.
        if not held or wanted[-1] or held is not self.held or self.queue == INTERACTIVE:
            self.wanted_at = now
        return now - self.wanted_at <= PATIENCE

    def _sweep(self) -> None:
        """Call the idle worker to work whose message was lost, or whose worker died."""
        stale = timezone.now() - timedelta(seconds=settings.LEASE_SECONDS / 4)
        due = (model.unclaimed().filter(queue=self.queue) for model in Leased.__subclasses__())
        if any(rows.filter(due_at__lt=stale).exists() for rows in due):
            send_work(self.queue)
