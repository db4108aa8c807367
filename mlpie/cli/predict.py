"""``mlpie predict``: a saved model's predictions for the rows of a table."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from mlpie.cli.flags import add_flags, flags_of, read_flags
from mlpie.errors import InputError
from mlpie.regression.fitted import load_model
from mlpie.regression.tables.options import AmbiguousTable, NewRowOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model's JSON, from the app, mlpie fit or an estimator")
    add("table", type=Path, help="a file with the columns that the model uses")
    add("--out", type=Path, metavar="FILE", help="write the CSV here, and not to standard output")
    add_flags(parser.add_argument_group("reading the rows, if not as in the fit"), NewRowOptions)


def run(args: argparse.Namespace) -> None:
    model, options = load_model(args.model), read_flags(args, NewRowOptions)
    if args.out and args.out.resolve() in (args.table.resolve(), args.model.resolve()):
        raise InputError(f"{args.out} is one of the inputs. Choose another file to write.")
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder, "predictions.csv")
        try:
            notes = model.predict_file(args.table, written, **options.to_json())
            if args.out:
                shutil.copyfile(written, args.out)
        except AmbiguousTable as error:
            raise InputError(f"{error} ({flags_of(NewRowOptions, error.option)[0]})") from error
        except OSError as error:
            raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
        if not args.out:
            with written.open(encoding="utf-8-sig", newline="") as file:
                shutil.copyfileobj(file, sys.stdout)
    print(*notes, sep="\n", file=sys.stderr)
