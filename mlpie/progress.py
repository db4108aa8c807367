"""A progress bar, in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from rich.console import Console
from rich.progress import Progress

Show = Callable[[str, float | None], None]  # What is being done, and its share if that is known.

_PAUSE = 0.2  # Seconds between two updates of a notebook.


def say(sentence: str) -> None:
    """On standard error, apart from a command's result."""
    print(sentence, file=sys.stderr, flush=True)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Show]:
    """A bar that goes away at the end. A file or a pipe gets none."""
    if wanted and in_notebook():
        bar = _NotebookBar(sys.modules["IPython"].display)
        try:
            yield bar.show
        finally:
            bar.draw("")
        return
    console = Console(stderr=True)
    if not (wanted and console.is_terminal):
        yield lambda doing, share: None
        return
    with Progress(console=console, transient=True) as progress:
        task = progress.add_task("", total=None)
        yield lambda doing, share: progress.update(
            task, description=doing, total=None if share is None else 1, completed=share
        )


class _NotebookBar:
    """Plain HTML, since rich's bars need widgets there."""

    def __init__(self, display: Any) -> None:
        self._html, self._last = display.HTML, ("", 0.0)
        self._handle = display.display(display.HTML(""), display_id=True)

    def show(self, doing: str, share: float | None) -> None:
        if doing != self._last[0] or time.monotonic() > self._last[1] + _PAUSE:
            self._last = doing, time.monotonic()
            value = "" if share is None else f' value="{share:.3f}"'
            self.draw(f"<label><progress{value}></progress> {escape(doing)}</label>")

    def draw(self, html: str) -> None:
        self._handle.update(self._html(html))
