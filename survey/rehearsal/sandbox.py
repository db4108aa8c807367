"""Storage for a throwaway server. Enter it before Django reads its settings."""

import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import psycopg
import redis
from psycopg import sql

from mlpie.errors import InputError

if sys.platform != "win32":
    import resource

MOST_FILES = 10_000


def allow_sockets() -> None:
    """Each bot has two, and so has a throwaway server, which inherits the limit."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, MOST_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


@contextmanager
def sandbox() -> Iterator[None]:
    """Point this process's environment at a temporary home, and delete all of it afterwards.

    With DATABASE_URL and REDIS_URL it uses those servers, but a schema and queues of its own. A
    live deployment's workers would otherwise take its runs, and its workers the live ones.
    """
    name = f"rehearsal_{secrets.token_hex(6)}"
    with ExitStack() as stack:
        home = tempfile.TemporaryDirectory(prefix=name, ignore_cleanup_errors=True)
        os.environ["MLPIE_HOME"] = stack.enter_context(home)  # Windows keeps a mapped table.
        os.environ.pop("MLPIE_URL", None)
        database = os.environ.pop("DATABASE_URL", "")
        if database and not database.startswith("sqlite"):
            os.environ["DATABASE_URL"] = stack.enter_context(_schema(database, name))
        if broker := os.environ.get("REDIS_URL"):
            os.environ["MLPIE_REDIS_PREFIX"] = name
            stack.callback(_drop_keys, broker, name)
        yield


@contextmanager
def _schema(url: str, name: str) -> Iterator[str]:
    def execute(statement: sql.SQL) -> None:
        with psycopg.connect(url, autocommit=True, connect_timeout=10) as connection:
            connection.execute(statement.format(sql.Identifier(name)))

    try:
        execute(sql.SQL("CREATE SCHEMA {}"))
    except psycopg.ProgrammingError as error:
        # Its message may repeat the URL, with the password.
        cause = error.diag.message_primary or "DATABASE_URL is not a PostgreSQL URL"
        raise InputError(f"Cannot make a schema for the rehearsal: {cause}.") from None
    except psycopg.Error as error:
        raise InputError(f"Cannot make a schema for the rehearsal: {error}") from None
    query = dict(parse_qsl(urlsplit(url).query))
    query["options"] = f"{query.get('options', '')} -c search_path={name}".strip()
    try:
        yield f"{url.partition('?')[0]}?{urlencode(query, quote_via=quote)}"
    finally:
        execute(sql.SQL("DROP SCHEMA {} CASCADE"))


def _drop_keys(url: str, prefix: str) -> None:
    with suppress(redis.RedisError, ValueError), redis.Redis.from_url(url) as client:
        for key in client.scan_iter(f"{prefix}*"):
            client.delete(key)
