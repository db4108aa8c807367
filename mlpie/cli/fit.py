"""``mlpie fit``: search a table for formulas, with no person in the loop."""

import argparse
import os
import shlex
import sys
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from mlpie.cli.flags import CORES, SEEDS, add_flags, check_flags, flags_of, read_flags
from mlpie.errors import InputError
from mlpie.loop import fixed_taste
from mlpie.loop.unattended import Budget
from mlpie.progress import waiting
from mlpie.regression.data import Data
from mlpie.regression.hold_out import HoldOut, suggest_hold_out
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.spec import FitSpec
from mlpie.regression.tables.limits import FORMATS
from mlpie.regression.tables.options import AmbiguousTable, Options
from mlpie.regression.tables.reader import read_table
from mlpie.regression.tables.table import Table
from mlpie.search.grammar import bnf

DEFAULT_SECONDS = 10.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", help=f"a file: {FORMATS}")
    columns = parser.add_argument_group("columns and rows; repeat an option to name several")
    add_flags(columns, FitSpec, but=("search", "split_seed"), hold_out="none")
    columns.add_argument(
        "--refit", action="store_true", help="after scoring, fit the constants to all the rows"
    )

    add = parser.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print them as JSON")
    add("--save", type=Path, metavar="FILE", help="write the suggested model, for mlpie predict")
    add("--report", type=Path, metavar="FILE", help="write a report on it, in HTML")
    add("--out", type=Path, metavar="FOLDER", help="write both, and a checkpoint to go on from")
    add("--fresh", action="store_true", help="start again, and not from the checkpoint")

    budget = parser.add_argument_group(f"budget; with none, {DEFAULT_SECONDS:g} seconds")
    add_flags(budget, Budget)
    add = budget.add_argument
    add("--seed", type=int, default=0, metavar="N", help="of the search and the hold-out (0)")
    add("--threads", type=int, metavar="N", help="to search with (one for each core)")

    formulas = parser.add_argument_group("formulas")
    add_flags(formulas, SearchSettings)
    formulas.add_argument("--taste", default="size", help=fixed_taste.HELP)
    add_flags(parser.add_argument_group("reading a file that is ambiguous"), Options)


def run(args: argparse.Namespace) -> None:
    unlimited = args.seconds is None and args.evaluations is None
    budget = Budget(seconds=DEFAULT_SECONDS) if unlimited else read_flags(args, Budget)
    check_flags(args, seed=SEEDS, threads=CORES)
    fixed_taste.readability_for(args.taste)
    for path in filter(None, (args.save, args.report)):
        _require_writable(path, Path(args.table))
    try:
        spec, train, test = _read(args)
    except AmbiguousTable as error:
        raise InputError(f"{error} ({flags_of(Options, error.option)[0]})") from error
    # Only now numba, so that a slip in the command does not wait for it.
    with waiting("Loading the search"):
        results = import_module("mlpie.cli.fit_results")
    results.search_and_print(args, budget, spec, train, test)


def _require_writable(path: Path, table: Path) -> None:
    """Before the search, whose result would otherwise be lost."""
    if path.resolve() == table.resolve():
        raise InputError(f"{path} is the table itself. Choose another file to write.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"Cannot write {path}.")


def _read(args: argparse.Namespace) -> tuple[FitSpec, Data, Data | None]:
    """The table itself is let go of here: on a large file it is as large as the data."""
    grammar = bnf.load(args.grammar[-1]) if args.grammar else ""
    search = read_flags(args, SearchSettings, grammar=grammar)
    plain = (
        {} if args.hold_out else {"hold_out": HoldOut("random" if args.cross_validate else "none")}
    )
    spec = read_flags(args, FitSpec, search=search, split_seed=args.seed, **plain)
    with waiting("Reading the table"):
        table = read_table(args.table, **read_flags(args, Options).to_json())
    spec = _with_columns(spec, table).resolved(table)
    notes, labelled = list(table.notes), spec
    if spec.hold_out.kind == "none" and search.preset != "thesis":
        # The search's own estimate of its error still allows for rows that are alike.
        fair, reason = suggest_hold_out(table, spec.target)
        asked_for = fair.source in (*_names(table, args.features), *spec.search.required)
        if fair.source and not (fair.kind == "group" and asked_for):
            labelled = replace(spec, hold_out=fair, cross_validate=True)
            notes.append(f"{reason} For that, add --hold-out {shlex.quote(str(fair))}")
    train, test = labelled.split(table)
    sources = sources_of(train.variables)
    space = SearchSpace(spec.search, sources)
    space.usable()
    for text in spec.search.start:
        space.read(text)
    train = replace(train, notes=(*notes, *train.notes, *(test.notes if test else ())))
    train = replace(train, notes=tuple(dict.fromkeys(train.notes)))
    print(*train.notes, sep="\n", end="\n" * bool(train.notes), file=sys.stderr)
    return spec, train, test


def _names(table: Table, typed: Iterable[str] | None) -> tuple[str, ...]:
    return tuple(table.column(name).name for name in typed or ())


def _with_columns(spec: FitSpec, table: Table) -> FitSpec:
    """A forbidden column is left out, so that its gaps cost no rows; a required one is used."""
    required, forbidden = _names(table, spec.search.required), _names(table, spec.search.forbidden)
    search = replace(
        spec.search,
        required=required,
        forbidden=forbidden,
        increasing=_names(table, spec.search.increasing),
        decreasing=_names(table, spec.search.decreasing),
    )
    if not (required or forbidden):
        return replace(spec, search=search)
    chosen = _names(table, spec.features) or table.default_features(spec.target, spec.weights)
    if not (features := tuple(name for name in (*chosen, *required) if name not in forbidden)):
        raise InputError("Every column is forbidden, so there is nothing to search with.")
    return replace(spec, features=features, search=replace(search, forbidden=()))
