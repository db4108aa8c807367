"""The database as JSON lines, the same from SQLite and from PostgreSQL.

Rows are read and written through the models that a list of migrations gives, never through
today's. A later release therefore rebuilds the old tables, fills them, and migrates as usual.
This holds as long as no released migration is changed or removed.
"""

import base64
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.core.serializers.json import DjangoJSONEncoder
from django.db import OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from mlpie.errors import InputError

Migrations = list[tuple[str, str]]
Tables = dict[str, type[Model]]

BATCH_ROWS = 200


def applied_migrations() -> Migrations:
    return sorted(MigrationRecorder(connection).applied_migrations())


def tables_after(migrations: Migrations) -> Tables:
    loader = MigrationLoader(None)
    if unknown := sorted(set(migrations) - set(loader.graph.nodes)):
        raise InputError(
            f"That data is from a later release (it has {'.'.join(unknown[0])}). Upgrade ML-PIE."
        )
    state = loader.project_state(migrations)
    models = state.apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in models if m._meta.managed and not m._meta.proxy}


@contextmanager
def snapshot() -> Iterator[None]:
    """All reads inside see the database as it was at the first. No writer has to wait."""
    postgres = connection.vendor == "postgresql"
    with connection.cursor() as cursor:  # Django's atomic() would take SQLite's write lock.
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if postgres else "BEGIN")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def require_sole_use() -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity "
                "WHERE datname = current_database() AND usename = current_user"
            )
            shared = cursor.fetchone()[0] > 1
        else:
            try:  # SQLite leaves WAL mode only when no other connection is open.
                cursor.execute("PRAGMA journal_mode=DELETE")
                cursor.execute("PRAGMA journal_mode=WAL")
                shared = False
            except OperationalError:
                shared = True
    if shared:
        raise InputError("The database is in use. Stop the server and its workers first.")


def dump(model: type[Model]) -> Iterator[bytes]:
    """A line that names the columns, and then a line for each row."""
    names = list(_fields(model))
    yield _line(names)
    for row in model._base_manager.order_by("pk").values_list(*names).iterator(BATCH_ROWS):
        yield _line(row)


@contextmanager
def rebuilding(migrations: Migrations) -> Iterator[Tables]:
    """Replace our tables with the empty ones of ``migrations``. Any error undoes it all."""
    old, new = tables_after(applied_migrations()), tables_after(migrations)
    postgres = connection.vendor == "postgresql"
    cascade = " CASCADE" if postgres else ""
    with connection.constraint_checks_disabled(), transaction.atomic():
        for table in [*old, MigrationRecorder.Migration._meta.db_table]:
            _execute([f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}"])
        executor = MigrationExecutor(connection)
        leaves = executor.loader.graph.leaf_nodes()
        plan = executor.migration_plan(leaves, clean_start=True)
        executor.migrate(leaves, [s for s in plan if (s[0].app_label, s[0].name) in migrations])
        _execute(connection.ops.sql_flush(no_style(), list(new)))  # Migrations may add rows.
        if postgres:  # A migration that adds a foreign key leaves it immediate.
            _execute(["SET CONSTRAINTS ALL DEFERRED"])
        yield new
        connection.check_constraints()
        _execute(connection.ops.sequence_reset_sql(no_style(), list(new.values())))


def load(model: type[Model], lines: Iterator[bytes]) -> None:
    """Insert what ``dump`` gave. In plain SQL, since saving a model would renew its dates."""
    known, quote = _fields(model), connection.ops.quote_name
    fields = [known[name] for name in json.loads(next(lines, b""))]
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} "
        f"({', '.join(quote(field.column) for field in fields)}) "
        f"VALUES ({', '.join('%s' for _ in fields)})"
    )
    rows = ([_stored(*cell) for cell in zip(fields, json.loads(x), strict=True)] for x in lines)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, BATCH_ROWS)):
            cursor.executemany(statement, batch)


def _fields(model: type[Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.local_concrete_fields}


def _line(values: Iterable[object]) -> bytes:
    return json.dumps(values, default=_as_text).encode() + b"\n"


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime):
        return value.isoformat()  # Django's encoder drops the microseconds.
    return DjangoJSONEncoder().default(value)


def _stored(field: Any, value: object) -> Any:
    if value is None and field.null:
        return None
    return field.get_db_prep_value(field.to_python(value), connection)


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
