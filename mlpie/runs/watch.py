"""Wakes the web process's websockets when their run changes."""

import asyncio
import logging
from collections import defaultdict
from contextlib import suppress
from uuid import UUID

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import DatabaseError
from redis import RedisError

from mlpie.runs.models import Run
from mlpie.work.messages import CHANGES_GROUP

POLL_SECONDS = 0.03
POLL_SECONDS_A_RUN = 0.002  # When many wait, the workers need the time that looking takes.
POLL_SECONDS_WITH_REDIS = 1.0  # Only for what a message failed to say.

logger = logging.getLogger(__name__)


class Watch:
    """``changed`` is set when the run is newer than ``version``, which its owner keeps current.

    A ``resting`` watch expects no news from the workers. It is left alone unless its run has
    another watch, whose person may change the run.
    """

    def __init__(self, run_id: UUID, version: int) -> None:
        self.run_id = run_id
        self.version = version
        self.resting = False
        self.changed = asyncio.Event()


class Watcher:
    """One query looks at the versions of all watched runs, while there are any."""

    def __init__(self) -> None:
        self.watches: defaultdict[UUID, set[Watch]] = defaultdict(set)
        self.tasks: list[asyncio.Task[None]] = []

    def add(self, watch: Watch) -> None:
        self.watches[watch.run_id].add(watch)
        if not self.tasks:
            self.tasks.append(asyncio.create_task(self._poll()))
            if settings.REDIS_URL:
                self.tasks.append(asyncio.create_task(self._listen()))

    def remove(self, watch: Watch) -> None:
        self.watches[watch.run_id].discard(watch)
        if not self.watches[watch.run_id]:
            del self.watches[watch.run_id]
        while self.tasks and not self.watches:
            self.tasks.pop().cancel()

    def _awake(self, run_id: UUID) -> list[Watch]:
        watches = self.watches.get(run_id, set())
        return [watch for watch in watches if len(watches) > 1 or not watch.resting]

    def _tell(self, run_id: UUID, version: int | None) -> None:
        for watch in self._awake(run_id):
            if version is None or version > watch.version:  # None: the run was deleted.
                watch.changed.set()

    async def _poll(self) -> None:
        watched: list[UUID] = []
        while True:
            pause = POLL_SECONDS_WITH_REDIS if settings.REDIS_URL else POLL_SECONDS
            await asyncio.sleep(pause + POLL_SECONDS_A_RUN * len(watched))
            watched = [run_id for run_id in self.watches if self._awake(run_id)]
            if not watched:
                continue
            with suppress(DatabaseError):
                versions = await _versions(watched)
                for run_id in watched:
                    self._tell(run_id, versions.get(run_id))

    async def _listen(self) -> None:
        layer = get_channel_layer()
        while True:
            try:
                channel = await layer.new_channel()
                await layer.group_add(CHANGES_GROUP, channel)
                while True:  # From here on, the layer reconnects by itself.
                    message = await layer.receive(channel)
                    self._tell(UUID(message["run"]), message["version"])
            except RedisError as error:
                logger.warning("Redis is out of reach: %s", error)
                await asyncio.sleep(1)


@database_sync_to_async
def _versions(run_ids: list[UUID]) -> dict[UUID, int]:
    return dict(Run.objects.filter(pk__in=run_ids).order_by().values_list("pk", "version"))


watcher = Watcher()
