"""The progress of a wait, in a terminal, a log or a notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

Show = Callable[[str, float | None], None]  # What is being done, and its share if that is known.

BAR_SECONDS, LOG_SECONDS = 0.5, 2.0  # Until a wait is shown: in a terminal, and elsewhere.
_PAUSE = 0.2  # Seconds between two updates of a notebook.


def say(sentence: str) -> None:
    """On standard error, apart from a command's result."""
    print(sentence, file=sys.stderr, flush=True)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return hasattr(ipython and ipython.get_ipython(), "kernel")


@contextmanager
def progress_bar(wanted: bool | None = True) -> Iterator[Show]:
    """A bar that appears if the wait lasts, and goes away at its end.

    A file or a pipe gets a line now and then instead. With ``wanted`` None, as in a library,
    it gets those lines only for a step whose share is unknown, such as compiling.
    """
    if not (wanted or wanted is None):
        yield lambda doing, share: None
    elif in_notebook():
        notebook = _NotebookBar(sys.modules["IPython"].display)
        try:
            yield notebook.show
        finally:
            notebook.draw("")
    else:
        bar = _TerminalBar(logs_shares=bool(wanted))
        (watcher := threading.Thread(target=bar.watch, daemon=True)).start()
        try:
            yield bar.show
        finally:
            bar.ended.set()
            watcher.join()


@contextmanager
def waiting(doing: str) -> Iterator[None]:
    """For one step whose length is unknown."""
    with progress_bar() as show:
        show(doing, None)
        yield


class _TerminalBar:
    """It is drawn by a thread of its own, so it moves while one long call runs."""

    def __init__(self, logs_shares: bool) -> None:
        self.ended, self._logs_shares = threading.Event(), logs_shares
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        console = Console(stderr=True)
        self._progress = Progress(*columns, console=console, transient=True, redirect_stdout=False)
        self._progress.add_task("", total=None)
        self._task = self._progress.tasks[0]

    def show(self, doing: str, share: float | None) -> None:
        task = self._task  # Rich's own update cannot make a share unknown again.
        task.description, task.completed, task.total = (
            doing,
            share or 0,
            None if share is None else 1,
        )

    def watch(self) -> None:
        task = self._task
        if self._progress.console.is_terminal:
            if not self.ended.wait(BAR_SECONDS):
                with self._progress:
                    self.ended.wait()
            return
        pause = LOG_SECONDS
        while not self.ended.wait(pause):
            if task.description and (self._logs_shares or not task.total):
                say(task.description + (f": {task.completed:.0%}" if task.total else "…"))
                pause = 5 * LOG_SECONDS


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
