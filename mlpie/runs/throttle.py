"""Rate limits."""

import ipaddress
import math
import threading
import time
from dataclasses import dataclass

from django.core.cache.backends.locmem import LocMemCache
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac

from mlpie.runs.models import TurnCount
from mlpie.work.storage import unsynced

local_counts = LocMemCache(__name__, {"OPTIONS": {"MAX_ENTRIES": 100_000}})
_lock = threading.Lock()


@dataclass(frozen=True)
class RateLimit:
    """At most ``amount`` turns for each key, in the ``seconds`` that follow its first.

    The counts are in the database, so they hold over all web processes.
    """

    name: str
    amount: int
    seconds: int

    def take(self, *key: object) -> float:
        """Count a turn. Returns 0 if it may go ahead, or else the seconds until one may."""
        now = time.time()
        turns, ends = self._count(self._label(key), now)
        return 0.0 if turns <= self.amount else max(ends - now, 0.01)

    def forget(self, *key: object) -> None:
        TurnCount.objects.filter(label=self._label(key)).delete()

    def _count(self, label: str, now: float) -> tuple[int, float]:
        """The turns so far, this one included, and when the count starts again."""
        full = TurnCount.objects.filter(label=label, turns__gte=self.amount, ends__gt=now)
        if count := full.first():  # A flood writes nothing.
            return count.turns + 1, count.ends
        with unsynced(), transaction.atomic():
            TurnCount.objects.filter(ends__lte=now).delete()
            counts = TurnCount.objects.select_for_update()
            count, _ = counts.get_or_create({"ends": now + self.seconds}, label=label)
            count.turns += 1
            count.save(update_fields=["turns"])
        return count.turns, count.ends

    def _label(self, key: tuple[object, ...]) -> str:
        return _digest(repr([self.name, *map(str, key)]))


class LocalLimit(RateLimit):
    """Each process counts alone, in memory, so a turn waits for nothing."""

    def forget(self, *key: object) -> None:
        local_counts.delete(self._label(key))

    def _count(self, label: str, now: float) -> tuple[int, float]:
        with _lock:
            turns, ends = local_counts.get(label, (0, now + self.seconds))
            local_counts.set(label, (turns + 1, ends), ends - now)
        return turns + 1, ends


# For each study and network: three times a lecture hall of 1,000 behind one address.
JOINING = RateLimit("join", 3000, 600)
# For each run. The wait is shorter than the page's patience with a websocket.
MESSAGES = LocalLimit("message", 100, 2)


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


def too_many(
    request: HttpRequest, wait: float, page: str = "429.html", **context: object
) -> HttpResponse:
    """The page for a turn that a limit refused."""
    response = render(request, page, context | {"minutes": math.ceil(wait / 60)}, status=429)
    response["Retry-After"] = math.ceil(wait)
    return response


def _digest(value: str | bytes) -> str:
    return salted_hmac(__name__, value, algorithm="sha256").hexdigest()
