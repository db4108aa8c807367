"""Rows that workers take turns on."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import Self

from django.conf import settings
from django.db import models, transaction
from django.db.models import F, Q
from django.utils import timezone

from mlpie.work.messages import send_work

INTERACTIVE, BACKGROUND, GPU = "interactive", "background", "gpu"
MAX_ATTEMPTS = 5
NOTICEABLE_WAIT = timedelta(seconds=1)


class LeaseLost(Exception):
    """The row was stopped or deleted, or another worker has it. The work done is dropped."""


class DamagedFile(Exception):
    """A stored file is missing or cut short. The message names it."""

    def rebuild(self) -> "Leased | None":
        """Start the work that makes it again, and return that. None if it has been in vain."""
        raise NotImplementedError


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


class Leased(models.Model):
    """A row is due while it names a ``queue``. One worker at a time holds its lease."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    queue = models.CharField(max_length=20, blank=True, db_index=True)
    urgent = models.BooleanField(default=False)
    due_at = models.DateTimeField(default=timezone.now)
    lease = models.UUIDField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)

    group_field = "pk"  # Rows that agree in it wait as one, however many they are.

    class Meta:
        abstract = True

    @property
    def queued(self) -> bool:
        """Whether it has been waiting for a worker for long enough to say so."""
        now = timezone.now()
        held = self.lease_until is not None and self.lease_until > now
        return bool(self.queue) and not held and self.due_at < now - NOTICEABLE_WAIT

    @classmethod
    def unclaimed(cls) -> models.QuerySet[Self]:
        """Rows that are due and that no living worker holds."""
        free = Q(lease_until=None) | Q(lease_until__lt=timezone.now())
        return cls._default_manager.filter(free, queue__gt="")

    @classmethod
    def claim(cls, pk: uuid.UUID) -> Self | None:
        lease = uuid.uuid4()
        row = cls.unclaimed().filter(pk=pk)
        won = row.update(lease=lease, lease_until=lease_end(), attempts=F("attempts") + 1)
        return cls._default_manager.filter(pk=pk, lease=lease).first() if won else None

    def _held(self) -> models.QuerySet[Self]:
        return type(self)._default_manager.filter(pk=self.pk, lease=self.lease)

    def renew(self) -> bool:
        """False if this copy's work is no longer wanted."""
        return bool(self._held().exclude(queue="").update(lease_until=lease_end()))

    def require_wanted(self) -> None:
        """Long work calls this often. Raises LeaseLost once it should stop."""
        if not self._held().exclude(queue="").exists():
            raise LeaseLost

    def release(self, attempts: int = 0) -> None:
        """Give the lease back with nothing done, and with so many attempts on its record."""
        if self._held().update(lease=None, lease_until=None, attempts=attempts):
            send_work(self.queue)

    @contextmanager
    def committing(self) -> Iterator[Self]:
        """Yield a fresh, locked copy of the row with its lease given back. The caller saves it.

        Raises LeaseLost unless this copy's lease still holds.
        """
        with transaction.atomic():
            fresh = self._held().select_for_update().first()
            if fresh is None:
                raise LeaseLost
            fresh.queue, fresh.lease, fresh.lease_until, fresh.attempts = "", None, None, 0
            yield fresh

    def set_due(self, queue: str, urgent: bool) -> None:
        """Put the row in ``queue`` ("" for none). Call it in the transaction that saves the row."""
        if (queue, urgent) == (self.queue, self.urgent):
            return
        self.queue, self.urgent = queue, urgent
        if queue:
            self.due_at = timezone.now()
            transaction.on_commit(partial(send_work, queue))

    def take_turn(self) -> None:
        """Do the next piece of the work and commit it, while holding the lease."""
        raise NotImplementedError

    def fail(self, cause: str) -> None:
        """Record why the work cannot be done, and save."""
        raise NotImplementedError
