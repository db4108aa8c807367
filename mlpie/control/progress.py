"""The progress of a search, on standard error or in a notebook."""

import math
from importlib.util import find_spec

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from mlpie.control.folder import FolderSearch

LOG_SECONDS = 10  # Between lines of progress, where there can be no bar.


def error_console(quiet: bool = False) -> Console:
    return Console(stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=quiet)


def run_shown(search: FolderSearch, seconds: float | None, console: Console) -> None:
    engine, logged = search.engine, -math.inf
    live = console.is_terminal or (console.is_jupyter and bool(find_spec("ipywidgets")))
    columns = BarColumn(20), TimeRemainingColumn(), TextColumn("{task.description}")
    bar = Progress(*columns, console=console, transient=True, disable=not live)
    row = bar.add_task("", total=1)

    def report(share: float) -> None:
        nonlocal logged
        best, spent = engine.best(), search.checkpoint.seconds
        assert best is not None
        line = (
            f"{engine.evaluations:,} evaluations, {engine.evaluations / spent:,.0f} "
            f"a second; best reward in the search {best.reward:.2f}, size {best.size}"
        )
        bar.update(row, completed=share, description=line)
        if not live and spent >= logged + LOG_SECONDS:
            console.print(f"{share:.0%}: {line}")
            logged = spent

    if engine.evaluations:
        console.print(
            f"Going on from {engine.evaluations:,} evaluations. Use --fresh to start again."
        )
    with bar:
        search.run(seconds, report)
