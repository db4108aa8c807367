"""``mlpie fit``: search a table for formulas, with no person in the loop."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlpie.cli.flags import add_flags, flags_of, read_flags
from mlpie.errors import InputError
from mlpie.loop import fixed_taste
from mlpie.loop.unattended import Budget, CheckpointFile
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.tables.options import AmbiguousTable, Options
from mlpie.search.grammar import bnf

if TYPE_CHECKING:
    from mlpie.regression.data import Data
    from mlpie.regression.front import Front

DEFAULT_SECONDS = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", help="a CSV, TSV or xlsx file")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    parser.add_argument("--json", action="store_true", help="print the front as JSON")

    budget = parser.add_argument_group("budget; with none, 10 seconds")
    add_flags(budget, Budget)
    add = budget.add_argument
    add("--out", type=Path, metavar="FOLDER", help="keep a checkpoint here, and go on from it")
    add("--fresh", action="store_true", help="start again, and not from the checkpoint")
    add("--seed", type=int, default=0, metavar="N", help="of the search (0)")
    add("--threads", type=int, metavar="N", help="to search with (one for each core)")

    add = parser.add_argument_group("columns; repeat an option to name several").add_argument
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--use", **several, help="search only with these columns")
    add("--weights", metavar="COLUMN", help="the column that holds each row's weight")

    formulas = parser.add_argument_group("formulas")
    add_flags(formulas, SearchSettings)
    formulas.add_argument("--taste", default="size", help=fixed_taste.HELP)
    add_flags(parser.add_argument_group("reading a file that is ambiguous"), Options)


def run(args: argparse.Namespace) -> None:
    from joblib import cpu_count
    from rich.console import Console
    from rich.progress import Progress

    unlimited = args.seconds is None and args.evaluations is None
    budget = Budget(seconds=DEFAULT_SECONDS) if unlimited else read_flags(args, Budget)
    if args.seed < 0 or (args.threads is not None and args.threads < 1):
        raise InputError("The seed must be 0 or more, and the threads 1 or more.")
    readability = fixed_taste.readability_for(args.taste)
    try:
        data, settings = _read(args)
    except AmbiguousTable as error:
        raise InputError(f"{error} ({flags_of(Options, error.option)[0]})") from error

    from mlpie.regression.engine import RegressionEngine, warm_up
    from mlpie.regression.front import Front

    taste = fixed_taste.identity_of(args.taste)
    identity = {"table": data.digest(), "setting": settings.to_json(), "seed": args.seed}
    checkpoint = args.out and CheckpointFile(args.out, identity | {"taste": taste}, args.fresh)
    state = checkpoint and checkpoint.engine_state
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Preparing (the first time takes half a minute)", total=None)
        warm_up()
        threads = min(args.threads or cpu_count(), cpu_count())
        engine = RegressionEngine(data, settings, args.seed, threads, state)
        if state:
            _say(f"Going on from {engine.evaluations:,} evaluations. Use --fresh to start again.")
        progress.update(task, description="Searching", total=1)
        budget.spend(
            engine,
            readability,
            lambda share: progress.update(task, completed=share),
            checkpoint=checkpoint,
        )
    candidates = engine.front(readability)
    if not candidates:
        raise InputError("No formula was found within these limits. Loosen them or search longer.")
    front = Front.of(candidates, engine.suggest(candidates), data)
    _say(f"{engine.evaluations:,} formulas were tried on {data.rows:,} rows.")
    for text in settings.start:
        typed = engine.assess((settings.read(text, sources_of(data.variables)),), readability)
        (entry,) = Front.of([typed], 0, data)
        _say(f"Your formula fits with R² {entry.train_r2:.3f}: {entry.shown.whole}")
    if args.json:
        print(json.dumps(_as_json(front, data, engine.evaluations), indent=1, allow_nan=False))
    else:
        _print_table(front, data.target)


def _say(sentence: str) -> None:
    print(sentence, file=sys.stderr)


def _read(args: argparse.Namespace) -> tuple[Data, SearchSettings]:
    """The table itself is let go of here: on a large file it is as large as the data."""
    from mlpie.regression.tables.reader import read_table

    grammar = bnf.load(args.grammar[-1]) if args.grammar else ""
    settings = read_flags(args, SearchSettings, grammar=grammar)
    table = read_table(args.table, **read_flags(args, Options).to_json())
    used, required, forbidden = (
        tuple(table.column(name).name for name in names)
        for names in (args.use, settings.required, settings.forbidden)
    )
    settings = replace(settings, required=required, forbidden=forbidden)
    features = None
    if used or required or forbidden:
        chosen = [*(used or table.default_features(args.target, args.weights)), *required]
        features = [name for name in chosen if name not in forbidden]
    data = table.prepare(args.target, features, args.weights)
    settings = replace(settings, forbidden=())
    settings.usable(sources_of(data.variables))
    for text in settings.start:
        settings.read(text, sources_of(data.variables))
    for note in (*table.notes, *data.notes):
        _say(note)
    return data, settings


def _as_json(front: Front, data: Data, evaluations: int) -> dict[str, Any]:
    symbols = {name: f"x{place}" for place, name in enumerate(data.names)}
    return {
        "columns": list(data.names),
        "front": [
            {
                "size": entry.size,
                "train_r2": entry.train_r2,
                "expression": f"{entry.model.intercept!r} + {entry.model.slope!r} "
                f"* ({entry.model.formula.python(symbols)})",
            }
            for entry in front
        ],
        "suggested": front.suggested,
        "evaluations": evaluations,
    }


def _print_table(front: Front, target: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        Column(""),
        Column("Size", justify="right"),
        Column("R²", justify="right"),
        Column(Text(f"{target} ="), overflow="fold"),
        box=box.SIMPLE_HEAD,
        caption="* suggested. R² is on the rows that were fitted.",
        caption_justify="left",
    )
    for index, entry in enumerate(front):
        suggested = index == front.suggested
        cells = ("*" * suggested, str(entry.size), f"{entry.train_r2:.3f}", str(entry.shown.whole))
        table.add_row(*map(Text, cells), style="bold" if suggested else None)
    # In a file or a pipe, a formula stays on one line.
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
