"""Committing the messages of many sockets together, so that they share one sync of the disk."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from channels.db import database_sync_to_async
from django.db import transaction

MOST_AT_ONCE = 8  # On SQLite, every other writer waits for a group.
_THREAD = ThreadPoolExecutor(1, "commits")  # Nothing slow, such as making tasks, may hold it up.


@dataclass
class _Change:
    make: Callable[[], Any]
    report: Callable[[Any], Any]
    done: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    value: Any = None
    error: Exception | None = None


class GroupCommitter:
    """Nothing waits for a group to fill: it is whatever came while the last was committed."""

    def __init__(self) -> None:
        self.waiting: list[_Change] = []
        self.task: asyncio.Task[None] | None = None

    async def commit(self, make: Callable[[], Any], report: Callable[[Any], Any]) -> Any:
        """Call ``make`` in a transaction and, once that is committed, ``report`` with its value.

        Returns what that returns. An error in either is raised here, and undoes no other change.
        """
        self.waiting.append(change := _Change(make, report))
        if self.task is None or self.task.done():
            self.task = asyncio.create_task(self._serve())
        return await change.done

    async def _serve(self) -> None:
        while group := self.waiting[:MOST_AT_ONCE]:
            del self.waiting[: len(group)]
            try:
                await database_sync_to_async(_commit, False, _THREAD)(group)
            except Exception as error:
                for change in group:
                    change.error = error
            for change in group:
                if change.done.cancelled():
                    continue
                if change.error:
                    change.done.set_exception(change.error)
                else:
                    change.done.set_result(change.value)


def _commit(group: list[_Change]) -> None:
    with transaction.atomic():
        for change in group:
            try:
                with transaction.atomic():
                    change.value = change.make()
            except Exception as error:
                change.error = error
    for change in group:
        try:
            change.value = change.error or change.report(change.value)
        except Exception as error:
            change.error = error


committer = GroupCommitter()
