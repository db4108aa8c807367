"""The comparison page's websocket."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.core.exceptions import ObjectDoesNotExist
from django.http import Http404, HttpRequest

from mlpie.runs.throttle import MESSAGES
from mlpie.runs.watch import Watch, watcher
from mlpie.work.storage import OUTAGE
from survey.comparison.commits import committer
from survey.comparison.dialogue import Dialogue, Message
from survey.comparison.session import RunSession

GONE = 4404  # The close code for a run that was deleted, or that is no longer this visitor's.
MAX_SOCKETS = 20  # For each run in each process, since every change is sent to them all.


class ComparisonConsumer(AsyncJsonWebsocketConsumer):
    """Replies to each message, and sends the state unasked whenever it changes."""

    channel_layer_alias = None  # The watcher listens for all sockets, so Redis can break none.

    def __init__(self, dialogue_class: type[Dialogue] = RunSession) -> None:
        super().__init__()
        self.dialogue_class = dialogue_class
        self.turn = asyncio.Lock()
        self.shown: Message = {}
        self.gone = False
        self.in_use = False  # Until the page sends by this socket, an answer may come over HTTP.
        self.pusher: asyncio.Task[None] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self.pusher:
                self.pusher.cancel()
                watcher.remove(self.watch)

    async def dispatch(self, message: Message) -> None:
        # Channels would first wait for the database thread, only to close old connections.
        await getattr(self, message["type"].replace(".", "_"))(message)

    async def connect(self) -> None:
        try:
            self.dialogue = await database_sync_to_async(self._open)()
        except (ObjectDoesNotExist, Http404):
            await self.close()
            return
        if len(watcher.watches.get(self.dialogue.key, ())) >= MAX_SOCKETS:
            await self.close()  # The page then uses HTTP.
            return
        await self.accept()
        self.watch = Watch(self.dialogue.key, version=0)
        self.watch.changed.set()
        if self.dialogue.watched:
            watcher.add(self.watch)
        self.pusher = asyncio.create_task(self._push())

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **_: Any
    ) -> None:
        # Past the limit a message waits, and the socket is not read: nothing is lost or repeated.
        while wait := MESSAGES.take(self.dialogue.key):
            await asyncio.sleep(wait)
        self.in_use = True
        take = partial(self.dialogue.take, text_data or bytes_data or "")
        await self._reply(committer.commit, partial(self._if_allowed, take), self.dialogue.reply)

    def _open(self) -> Dialogue:
        """As a request with the socket's cookie would, if it came now. Raises as ``open`` does."""
        request = HttpRequest()
        store = import_module(settings.SESSION_ENGINE).SessionStore
        request.session = store(self.scope["cookies"].get(settings.SESSION_COOKIE_NAME))
        route = self.scope["url_route"]["kwargs"]
        return self.dialogue_class.open(get_user(request), request.session, **route)

    def _if_allowed(self, make: Callable[[], Message]) -> Message:
        if self.dialogue.by_account:  # It may have been disabled or signed out since connecting.
            self._open()
        return make()

    async def _push(self) -> None:
        try:
            while not self.gone:  # Then a reply returns at once, and this would never yield.
                await self.watch.changed.wait()
                await self._reply(database_sync_to_async(self._if_allowed), self.dialogue.look)
        except Exception:
            await self.close()  # The page then connects again.
            raise

    async def _reply(self, make: Callable[..., Awaitable[Message]], *arguments: Any) -> None:
        async with self.turn:
            if self.gone:
                return
            self.watch.changed.clear()
            self.watch.resting = False  # Or news that comes during the reply would be missed.
            try:
                reply = await make(*arguments)
            except (ObjectDoesNotExist, Http404):
                self.gone = True
                await self.close(GONE)
                return
            except OUTAGE:  # The page sends it again over HTTP, whose reply names the cause.
                self.gone = True
                await self.close()
                return
            self.watch.version = reply["state"]["version"]
            self.watch.resting = self.in_use and self.dialogue.rests(reply["state"])
            shown = {**reply["state"], "version": None}
            if shown != self.shown or reply.keys() != {"state"}:
                self.shown = shown
                await self.send_json(reply)
