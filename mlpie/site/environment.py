"""Environment variables, checked. A message never repeats a URL, which may hold a password."""

import math
import os
import re
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from redis.connection import parse_url

from mlpie.errors import InputError

USUAL_PORTS = {"http": 80, "https": 443}
ENGINES = ("django.db.backends.postgresql", "django.db.backends.sqlite3")
_HOST = re.compile(r"([a-z0-9][a-z0-9.-]*|\[[a-f0-9:]+\])(:\d+)?")


def public_url() -> str:
    """MLPIE_URL as a browser writes it in an Origin header, or "" if it is not set."""
    text = os.environ.get("MLPIE_URL", "").strip().rstrip("/").lower()
    if not text:
        return ""
    wrong = InputError(
        "MLPIE_URL must be http:// or https:// and a host, with no path, "
        "such as https://pie.example.org."
    )
    scheme, _, host = text.partition("://")
    if scheme not in USUAL_PORTS or not _HOST.fullmatch(host):
        raise wrong
    try:
        port = urlsplit(text).port
    except ValueError:
        raise wrong from None
    return text.rpartition(":")[0] if port == USUAL_PORTS[scheme] else text


def database_from_url() -> dict[str, Any]:
    """DATABASE_URL as an entry of Django's DATABASES."""
    try:
        database: dict[str, Any] = dict(dj_database_url.parse(os.environ["DATABASE_URL"]))
    except ValueError:
        database = {}
    if database.get("ENGINE") not in ENGINES or database["NAME"] in ("", ":memory:"):
        raise InputError(
            "DATABASE_URL must have the form postgres://USER:PASSWORD@HOST:PORT/NAME, "
            "with signs such as / # @ in the password percent-encoded."
        )
    if "postgresql" in database["ENGINE"]:
        database.setdefault("OPTIONS", {}).setdefault("connect_timeout", 10)
    return database


def redis_url() -> str:
    text = os.environ.get("REDIS_URL", "")
    try:
        usable = not text or (text.startswith("redis") and "host" in parse_url(text))
    except ValueError:
        usable = False
    if not usable:
        raise InputError("REDIS_URL must have the form redis://:PASSWORD@HOST:PORT/0.")
    return text


def positive(name: str, default: float) -> float:
    try:
        value = float(os.environ.get(name) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"{name} must be a number above 0.")
    return value
