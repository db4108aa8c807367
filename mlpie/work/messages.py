"""Hints sent through Redis, when there is one. They only say "look again", so they may be lost."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from celery import current_app
from channels.layers import get_channel_layer
from django.conf import settings
from kombu.exceptions import OperationalError
from redis import RedisError

WORK_TASK = "mlpie.turn"
CHANGES_GROUP = "runs"

logger = logging.getLogger(__name__)


def send_work(queue: str) -> None:
    """Have one worker of that queue take a turn on whichever row is first in line."""
    _post(lambda: current_app.send_task(WORK_TASK, [queue], queue=queue, ignore_result=True))


def send_change(run_id: str, version: int) -> None:
    message = {"type": "run.changed", "run": run_id, "version": version}
    _post(lambda: _event_loop().run(get_channel_layer().group_send(CHANGES_GROUP, message)))


def _post(send: Callable[[], object]) -> None:
    """Send from another thread, so that no acknowledgement ever waits for Redis."""

    def attempt() -> None:
        try:
            send()
        except (OperationalError, RedisError) as error:
            logger.warning("Redis did not take a message: %s", error)
        except Exception:
            logger.exception("A message could not be sent")

    if settings.REDIS_URL:
        _sender().submit(attempt)


@cache
def _sender() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "courier")


@cache
def _event_loop() -> asyncio.Runner:
    """The courier's own, kept so that the channel layer keeps its connection."""
    return asyncio.Runner()
