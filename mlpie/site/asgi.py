"""The web server's entry point: pages over HTTP, and comparisons over websockets."""

import os
from typing import Any

from django.core.asgi import get_asgi_application


def _application() -> Any:
    os.environ.setdefault("MLPIE_DATABASE_POOL", "16")
    pages: Any = get_asgi_application()  # Sets Django up, which the imports below need.

    from channels.auth import AuthMiddlewareStack
    from channels.routing import ProtocolTypeRouter, URLRouter

    from mlpie.site.guards import limited_body, same_origin
    from survey.urls import websocket_urlpatterns

    sockets = AuthMiddlewareStack(URLRouter(websocket_urlpatterns))
    return ProtocolTypeRouter({"http": limited_body(pages), "websocket": same_origin(sockets)})


application = _application()
