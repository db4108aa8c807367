"""Clearing deleted rows out of the database's files. Inside a transaction, nothing is done."""

from contextlib import suppress

from django.db import OperationalError, connection, models

LOG_PATIENCE_MS = 200  # Every writer waits with it.
LEAST_SPARE_PAGES = 2500


def empty_log() -> bool:
    """SQLite's log keeps old pages. False if a reader, such as a backup, still needs them."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return True
    patience = _pragma("busy_timeout")
    _pragma(f"busy_timeout={LOG_PATIENCE_MS}")
    try:
        return not _pragma("wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(f"busy_timeout={patience}")


def rewrite(model: type[models.Model]) -> None:
    """Write the model's table anew, so that no gap in a page keeps a copy of a deleted row."""
    table = connection.ops.quote_name(model._meta.db_table)
    # PostgreSQL's planner keeps samples of each column's values in a table of its own.
    postgresql = [f"VACUUM (FULL, ANALYZE) {table}", "VACUUM FULL pg_statistic"]
    if not connection.in_atomic_block:
        with connection.cursor() as cursor:
            for command in ["VACUUM"] if connection.vendor == "sqlite" else postgresql:
                cursor.execute(command)


def shrink_database() -> None:
    """Give the disk back what deletions have freed, if that is most of SQLite's file."""
    if connection.vendor == "sqlite":
        spare = _pragma("freelist_count")
        if spare > max(LEAST_SPARE_PAGES, _pragma("page_count") / 2):
            with suppress(OperationalError), connection.cursor() as cursor:  # It needs room itself.
                cursor.execute("VACUUM")
                empty_log()


def _pragma(text: str) -> int:
    with connection.cursor() as cursor:
        return cursor.execute(f"PRAGMA {text}").fetchone()[0]
