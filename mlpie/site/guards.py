"""Checks on a connection that must come before Django reads its body."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from shutil import disk_usage
from tempfile import gettempdir
from typing import Any

from channels.auth import AuthMiddlewareStack
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from mlpie.regression.tables.limits import MAX_BYTES
from mlpie.work.storage import DISK_FULL

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Application = Callable[[Scope, Receive, Send], Awaitable[None]]

MAX_VISITOR_BYTES = 64 * 1024
LINGER_SECONDS = 2


def _header(scope: Scope, name: bytes) -> str:
    return dict(scope["headers"]).get(name, b"").decode("latin-1")


def same_origin(application: Application) -> Application:
    """Refuse a websocket that a page of another site, or of another port, opens.

    Browsers always name the page's origin, so a client that names none is not one.
    """

    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        origin, host = _header(scope, b"origin"), _header(scope, b"host")
        known = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
        # Under TLS, a plain page of the same host may be anyone's.
        own = settings.PUBLIC_URL if settings.SECURE_SSL_REDIRECT else f"http://{host}"
        allowed = known and origin in ("", settings.PUBLIC_URL, own)
        await (application if allowed else refuse_socket)(scope, receive, send)

    return check


async def refuse_socket(scope: Scope, receive: Receive, send: Send) -> None:
    """Answer the handshake with 403. Channels' own denier would first connect to Redis."""
    await receive()
    await send({"type": "websocket.close"})


def limited_body(application: Application) -> Application:
    """Refuse a request that is too large. Django would first spool all of it to disk."""

    async def check_user(scope: Scope, receive: Receive, send: Send) -> None:
        # It is spooled as it arrives, then again as a file of the form, and is then stored.
        room = min(disk_usage(gettempdir()).free // 2, disk_usage(settings.HOME).free)
        if not scope["user"].is_authenticated:
            await _refuse(receive, send, 413, "Sign in before sending a file.")
        elif int(_header(scope, b"content-length")) > room:
            await _refuse(receive, send, 507, DISK_FULL)
        else:
            await application(scope, receive, send)

    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        length = int(_header(scope, b"content-length") or 0)
        if _header(scope, b"transfer-encoding"):
            await _refuse(receive, send, 411, "A request must state its length.")
        elif length > MAX_BYTES + MAX_VISITOR_BYTES:
            await _refuse(receive, send, 413, f"A file may have at most {MAX_BYTES / 1e6:,.0f} MB.")
        elif length > MAX_VISITOR_BYTES:
            await AuthMiddlewareStack(check_user)(scope, receive, send)
        else:
            await application(scope, receive, send)

    return check


async def _refuse(receive: Receive, send: Send, status: int, cause: str) -> None:
    """Answer at once, and close later: closing on unread bytes would reset the connection, and a
    proxy would show its own error in place of the cause.
    """
    body = cause.encode()
    headers = [
        (b"content-type", b"text/plain; charset=utf-8"),
        (b"content-length", b"%d" % len(body)),
        (b"connection", b"close"),
    ]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body, "more_body": True})
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass
    await send({"type": "http.response.body"})
