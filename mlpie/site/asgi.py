"""The web server's entry point: pages over HTTP, and comparisons over websockets."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import django
from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest
from django.urls import re_path

from mlpie.site.guards import limited_body, refuse_socket, same_origin

# With a thread for each request, a crowd would starve the one that stores answers of the
# interpreter. These threads also keep their connections to SQLite.
PARTICIPANTS = ThreadPoolExecutor(2, "participants")


class Pages(ASGIHandler):
    """Runs the middleware and the view in one go, in the request's thread or, if it is ``shared``,
    in one of PARTICIPANTS.

    No view is asynchronous, and Django would change threads twice for each middleware.
    """

    def __init__(self, shared: Callable[[HttpRequest], bool]) -> None:
        super().__init__()
        self.shared = shared

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    async def get_response_async(self, request: Any) -> Any:
        if self.shared(request):
            return await database_sync_to_async(self.get_response, False, PARTICIPANTS)(request)
        return await sync_to_async(self.get_response)(request)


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

    pages: Any = Pages(for_participant)
    elsewhere: Any = refuse_socket
    sockets = CookieMiddleware(URLRouter([*websocket_urlpatterns, re_path("", elsewhere)]))
    return ProtocolTypeRouter({"http": limited_body(pages), "websocket": same_origin(sockets)})


application = _application()
