"""Whether the server's parts answer. Anyone may ask, so each part is only a yes or a no."""

from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from mlpie.work.leases import BACKGROUND, INTERACTIVE
from mlpie.work.models import Worker

REDIS_SECONDS = 1


@login_not_required
@never_cache
@require_safe
def health(request: HttpRequest, part: str = "") -> HttpResponse:
    """Status 200 if every part is well, or the one that is named; otherwise 503."""
    probes: dict[str, Callable[[], object]] = {"database": lambda: Worker.objects.count() >= 0}
    if settings.REDIS_URL:
        probes["redis"] = _redis_answers
    for queue in (INTERACTIVE, BACKGROUND):
        probes[queue] = partial(_has_worker, queue)
    if part and part not in probes:
        raise Http404
    found: dict[str, bool] = {}
    for name in [part] if part else probes:
        # Workers are seen through the database, and one wait for it is enough.
        hidden = name in (INTERACTIVE, BACKGROUND) and found.get("database") is False
        found[name] = not hidden and _passes(probes[name])
    return JsonResponse(found, status=200 if all(found.values()) else 503)


def _redis_answers() -> object:
    patience = {"socket_timeout": REDIS_SECONDS, "socket_connect_timeout": REDIS_SECONDS}
    with Redis.from_url(settings.REDIS_URL, retry=Retry(NoBackoff(), 0), **patience) as redis:
        return redis.ping()


def _has_worker(queue: str) -> bool:
    return Worker.alive(queue).exists()


def _passes(probe: Callable[[], object]) -> bool:
    try:
        return bool(probe())
    except (DatabaseError, RedisError):
        return False
