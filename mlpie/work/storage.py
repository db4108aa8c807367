"""Which commits are synced, and what to do on a full disk or with a database out of reach."""

import errno
import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.backends.signals import connection_created

OUTAGE = (OperationalError, InterfaceError)
DISK_FULL = "The disk is full. Free some space on the server, and then try again."
LEAST_FREE_BYTES = 256 * 1024
PAUSE_SECONDS, WARNING_SECONDS = 1.0, 60.0

logger = logging.getLogger(__name__)
_next_warning = 0.0


def disk_is_full(error: BaseException | None = None) -> bool:
    """Whether ``error`` says so. Many do not, so the data folder's disk is asked as well."""
    while error:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
            or getattr(error, "sqlstate", None) == "53100"  # PostgreSQL's disk_full.
        ):
            return True
        error = error.__cause__ or error.__context__
    return shutil.disk_usage(settings.HOME).free < LEAST_FREE_BYTES


def sit_out(error: Exception) -> None:
    """Pause before the database is tried again, and log the cause once a minute."""
    global _next_warning
    if time.monotonic() >= _next_warning:
        _next_warning = time.monotonic() + WARNING_SECONDS
        logger.warning(DISK_FULL if disk_is_full(error) else f"The database fails: {error}")
    connection.close()
    time.sleep(PAUSE_SECONDS)


def commit_mark() -> int | None:
    """A number that changes whenever another process commits, or None if that cannot be told."""
    if connection.vendor == "sqlite":
        with suppress(*OUTAGE), connection.cursor() as cursor:
            return cursor.execute("PRAGMA data_version").fetchone()[0]
    return None


@contextmanager
def unsynced() -> Iterator[None]:
    """For writes that a power cut may take. SQLite keeps all other writers out while it syncs."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        (level,) = cursor.execute("PRAGMA synchronous").fetchone()
        cursor.execute(f"PRAGMA synchronous={min(level, 1)}")  # At most NORMAL.
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA synchronous={level}")


def commit_without_syncing() -> None:
    """For a process whose lost commits would be made again. An answer's commit syncs them too."""
    connection_created.connect(_relax)
    connection.close()


def _relax(connection: Any, **_: Any) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA synchronous=NORMAL")
            cursor.execute("PRAGMA wal_autocheckpoint=1000")
        else:
            cursor.execute("SET synchronous_commit=off")
