"""A comparison page's connection to the server. It behaves as static/js/connection.js does."""

import asyncio
import json
import random
from contextlib import suppress
from itertools import count
from typing import Any, Self

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from survey.rehearsal.browser import PATIENCE_SECONDS, Browser, Stuck, tls_context

Message = dict[str, Any]

REPLY_SECONDS = 3
LOOK_SECONDS = 0.4
LONGEST_WAIT_SECONDS = 600  # For a search that shows no progress.


class Connection:
    """``state`` is the newest that the server has sent."""

    def __init__(self, browser: Browser, url: httpx.URL, state: Message) -> None:
        self.browser, self.url, self.state = browser, url, state
        self._socket: ClientConnection | None = None
        self._changed = asyncio.Event()
        self._expected: dict[int, asyncio.Future[Message | None]] = {}
        self._ids = count(1)

    async def __aenter__(self) -> Self:
        self._socket_task = asyncio.create_task(self._keep_socket())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._socket_task.cancel()
        await asyncio.wait([self._socket_task])

    async def send(self, content: Message) -> Message:
        """Send until there is a reply, over the socket if there is one. Raises Stuck."""
        message = {**content, "id": next(self._ids)}
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not (reply := await self._over_socket(message) or await self._post(message)):
                    pass
                return reply
        raise Stuck(f"A message got no reply for {PATIENCE_SECONDS} seconds.")

    async def wait(self) -> None:
        """Until the state changes. Raises Stuck."""
        self._changed.clear()
        for _ in range(round(LONGEST_WAIT_SECONDS / LOOK_SECONDS)):
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):  # wait_for can swallow a cancellation.
                    await self._changed.wait()
                return
            if self._socket is None:
                await self._post({"action": "look"})
        raise Stuck(f"The page said “{self.state['notice']}” for {LONGEST_WAIT_SECONDS} seconds.")

    def _hear(self, reply: Message) -> Message:
        state = reply["state"]
        if state["version"] >= self.state["version"] and not self.state["next"]:
            if state != self.state:
                self._changed.set()
            self.state = state
        return reply

    async def _post(self, message: Message) -> Message | None:
        response = await self.browser.attempt(self.url, json=message, timeout=4 * REPLY_SECONDS)
        return self._hear(response.json()) if response else None

    async def _over_socket(self, message: Message) -> Message | None:
        if (socket := self._socket) is None:
            return None
        self._expected[message["id"]] = reply = asyncio.get_running_loop().create_future()
        try:
            await socket.send(json.dumps(message))
            async with asyncio.timeout(REPLY_SECONDS):
                return await reply
        except (TimeoutError, WebSocketException):
            socket.transport.abort()
            return None
        finally:
            del self._expected[message["id"]]

    def _settle(self, message_id: int, reply: Message | None) -> None:
        if (expected := self._expected.get(message_id)) and not expected.done():
            expected.set_result(reply)

    async def _keep_socket(self) -> None:
        origin: Any = self.browser.origin
        address = f"{origin.replace('http', 'ws', 1)}/ws{self.url.path}"
        tls = tls_context() if self.url.scheme == "https" else None
        failures = 0
        while True:
            with suppress(OSError, WebSocketException):
                async with connect(address, origin=origin, ssl=tls, proxy=None) as socket:
                    async for text in socket:
                        reply = self._hear(json.loads(text))
                        self._socket, failures = socket, 0
                        self._settle(reply.get("ack") or reply.get("refused", 0), reply)
            self._socket = None
            for message_id in self._expected:
                self._settle(message_id, None)
            await asyncio.sleep(min(0.5 * 2**failures, 15) * (0.5 + random.random()))
            failures += 1
