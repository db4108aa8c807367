"""What every page for participants has in common."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

View = Callable[..., HttpResponse]

# Each request has a thread. When a whole class opens the link, so many threads would starve the
# one that stores answers of the interpreter and of the database's connections.
_turns = threading.Semaphore(2)


def participant_page(view: View) -> View:
    """It needs no account, is never cached, and waits its turn."""

    @wraps(view)
    def in_turn(*arguments: Any, **route: Any) -> HttpResponse:
        with _turns:
            return view(*arguments, **route)

    return login_not_required(never_cache(require_http_methods(["GET", "HEAD", "POST"])(in_turn)))
