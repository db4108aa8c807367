"""How a caller stops a long evaluation: its function is called now and then, and may raise."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_watcher: ContextVar[Callable[[], object]] = ContextVar("watcher", default=lambda: None)


@contextmanager
def watched(watcher: Callable[[], object]) -> Iterator[None]:
    """``watcher`` is called in the midst of episodes, so it must be quick and simulate nothing."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def check() -> None:
    """Whatever simulates calls this about twice a second, or more often."""
    _watcher.get()()
