"""The web server's entry point: pages over HTTP, and comparisons over websockets."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import django
from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler
from django.urls import re_path

from mlpie.site.guards import limited_body, refuse_socket, same_origin


class Pages(ASGIHandler):
    """Runs the middleware and the view in one go, in the request's thread.

    No view is asynchronous, and Django would change threads twice for each middleware.
    """

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: Any) -> Any:
        return await sync_to_async(self.get_response)(request)


class ParticipantPages(Pages):
    """Short requests that come in crowds. They share two threads, which keep their connections.

    A thread for each would open a connection of its own, and starve the one that stores answers.
    """

    threads = ThreadPoolExecutor(2, "participants")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        with suppress(RequestAborted), await self.read_body(receive) as body:
            request, refusal = self.create_request(scope, body)
            respond = database_sync_to_async(self.get_response, False, self.threads)
            await self.send_response(refusal or await respond(request), send)


def _pool_connections(database: dict[str, Any], most: int) -> None:
    """Each request gets a new thread, which cannot keep a connection as a worker does."""
    if "postgresql" in database["ENGINE"]:
        database |= {"CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": True}
        database["OPTIONS"]["pool"] = {"min_size": min(2, most), "max_size": most, "timeout": 10}


def _application() -> Any:
    _pool_connections(settings.DATABASES["default"], settings.DATABASE_POOL)
    django.setup(set_prefix=False)  # The imports below need it.

    from survey.taking.public import for_participant
    from survey.urls import websocket_urlpatterns

    own, shared = Pages(), ParticipantPages()

    async def pages(scope: Any, receive: Any, send: Any) -> None:
        await (shared if for_participant(scope["path"]) else own)(scope, receive, send)

    elsewhere: Any = refuse_socket
    sockets = CookieMiddleware(URLRouter([*websocket_urlpatterns, re_path("", elsewhere)]))
    return ProtocolTypeRouter({"http": limited_body(pages), "websocket": same_origin(sockets)})


application = _application()
