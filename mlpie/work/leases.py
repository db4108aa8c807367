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


class LeaseLost(Exception):
    """Another worker has taken over, or the row is gone. The work done must be dropped."""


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

    class Meta:
        abstract = True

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

    def renew(self) -> None:
        type(self)._default_manager.filter(pk=self.pk, lease=self.lease).update(
            lease_until=lease_end()
        )

    @contextmanager
    def committing(self) -> Iterator[Self]:
        """Yield a fresh, locked copy of the row with its lease given back. The caller saves it.

        Raises LeaseLost unless this copy's lease still holds.
        """
        with transaction.atomic():
            rows = type(self)._default_manager.select_for_update()
            fresh = rows.filter(pk=self.pk, lease=self.lease).first()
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
