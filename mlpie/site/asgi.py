"""The web server's entry point: pages over HTTP, and comparisons over websockets."""

from typing import Any

from django.conf import settings
from django.core.asgi import get_asgi_application


def _pool_connections(database: dict[str, Any], most: int) -> None:
    """Each request gets a new thread, which cannot keep a connection as a worker does."""
    if "postgresql" in database["ENGINE"]:
        database |= {"CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": True}
        database["OPTIONS"]["pool"] = {"min_size": min(2, most), "max_size": most, "timeout": 10}


def _application() -> Any:
    _pool_connections(settings.DATABASES["default"], settings.DATABASE_POOL)
    pages: Any = get_asgi_application()  # Sets Django up, which the imports below need.

    from channels.routing import ProtocolTypeRouter, URLRouter
    from channels.sessions import CookieMiddleware
    from django.urls import re_path

    from mlpie.site.guards import limited_body, refuse_socket, same_origin
    from survey.urls import websocket_urlpatterns

    elsewhere: Any = refuse_socket
    sockets = CookieMiddleware(URLRouter([*websocket_urlpatterns, re_path("", elsewhere)]))
    return ProtocolTypeRouter({"http": limited_body(pages), "websocket": same_origin(sockets)})


application = _application()
