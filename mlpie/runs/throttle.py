"""Rate limits. Web processes share their counts in Redis; without it, each keeps its own."""

import ipaddress
import logging
import math
import threading
import time
from dataclasses import dataclass
from functools import cache

from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

REDIS_PATIENCE_SECONDS = 0.25
REDIS_REST_SECONDS = 5.0
MAX_LOCAL_COUNTS = 100_000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limit:
    """At most ``amount`` turns for each key, in the ``seconds`` that follow its first."""

    name: str
    amount: int
    seconds: int

    def take(self, *key: object) -> float:
        """Count a turn. Returns 0 if it may go ahead, or else the seconds until one may."""
        count, left = counter(settings.REDIS_URL).add(self._label(key), self.seconds)
        return 0.0 if count <= self.amount else max(left, 0.01)

    def forget(self, *key: object) -> None:
        counter(settings.REDIS_URL).clear(self._label(key))

    def _label(self, key: tuple[object, ...]) -> str:
        return f"mlpie:limit:{self.name}:{_digest(repr([str(part) for part in key]))[:32]}"


# For each study and network: three times a class of 200 behind one address.
JOINING = Limit("join", 600, 600)
# For each run. The wait is shorter than the page's patience with a websocket.
MESSAGES = Limit("message", 100, 2)


def network_of(request: HttpRequest) -> str:
    """Stands for the visitor's address in a key.

    It has 20 bits, so thousands of addresses share each value, and even with the secret key it
    cannot be turned back into one. An IPv6 visitor owns a whole /64, which counts as one address.
    """
    try:
        address = ipaddress.ip_address(request.META.get("REMOTE_ADDR", ""))
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv6Address):
        return _digest((address.ipv4_mapped or address).packed[:8])[:5]
    return _digest(address.packed)[:5]


def too_many(request: HttpRequest, wait: float) -> HttpResponse:
    """The page for a turn that a limit refused."""
    response = render(request, "429.html", {"minutes": math.ceil(wait / 60)}, status=429)
    response["Retry-After"] = math.ceil(wait)
    return response


class Counter:
    """Counts that expire. They are also kept in this process, to go on from if Redis fails."""

    def __init__(self, redis_url: str) -> None:
        self.local = LocMemCache(__name__, {"OPTIONS": {"MAX_ENTRIES": MAX_LOCAL_COUNTS}})
        self.lock = threading.Lock()
        self.resting_until = 0.0
        self.redis: Redis | None = None
        if redis_url:
            self.redis = Redis.from_url(
                redis_url,
                socket_timeout=REDIS_PATIENCE_SECONDS,
                socket_connect_timeout=REDIS_PATIENCE_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )

    def add(self, label: str, seconds: int) -> tuple[int, float]:
        """Add one. Returns the count, and the seconds until it starts again."""
        now = time.time()
        with self.lock:
            count, end = self.local.get(label, (0, now + seconds))
            self.local.set(label, (count + 1, end), end - now)
        if self.redis and now >= self.resting_until:
            try:
                steps = self.redis.pipeline()
                steps.set(label, 0, ex=seconds, nx=True)
                steps.incr(label)
                steps.pttl(label)
                _, shared, milliseconds = steps.execute()
                return shared, milliseconds / 1000
            except RedisError as error:
                self._rest(error)
        return count + 1, end - now

    def clear(self, label: str) -> None:
        self.local.delete(label)
        if self.redis and time.time() >= self.resting_until:
            try:
                self.redis.delete(label)
            except RedisError as error:
                self._rest(error)

    def _rest(self, error: RedisError) -> None:
        """Leave Redis alone for a while, or every message would wait for it to time out."""
        self.resting_until = time.time() + REDIS_REST_SECONDS
        logger.warning("Redis is out of reach, so this process counts alone: %s", error)


@cache
def counter(redis_url: str) -> Counter:
    return Counter(redis_url)


def _digest(value: str | bytes) -> str:
    return salted_hmac(__name__, value, algorithm="sha256").hexdigest()
