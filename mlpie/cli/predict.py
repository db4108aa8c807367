"""``mlpie predict``: a saved model's predictions for the rows of a table."""

import argparse
import codecs
import shutil
import sys
import tempfile
from pathlib import Path

import mlpie
from mlpie.cli.flags import add_flags, flags_of, read_flags
from mlpie.errors import InputError
from mlpie.progress import waiting
from mlpie.regression.tables.options import AmbiguousTable, NewRowOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, help="a model's JSON, from the app, mlpie fit or an estimator")
    add("table", type=Path, help="a file with the columns that the model uses")
    add("--out", type=Path, metavar="FILE", help="write the CSV here, and not to standard output")
    add_flags(parser.add_argument_group("reading the rows, if not as in the fit"), NewRowOptions)


def run(args: argparse.Namespace) -> None:
    model, options = mlpie.load_model(args.model), read_flags(args, NewRowOptions)
    if args.out and args.out.resolve() in (args.table.resolve(), args.model.resolve()):
        raise InputError(f"{args.out} is one of the inputs. Choose another file to write.")
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder, "predictions.csv")
        try:
            with waiting("Predicting"):
                notes = model.predict_file(args.table, written, **options.to_json())
            if args.out:
                shutil.copyfile(written, args.out)
        except AmbiguousTable as error:
            raise InputError(f"{error} ({flags_of(NewRowOptions, error.option)[0]})") from error
        except OSError as error:
            raise InputError(f"Cannot write {error.filename}: {error.strerror}.") from error
        if not args.out:
            with written.open("rb") as file:  # As text, Windows would add a second \r to each line.
                file.seek(len(codecs.BOM_UTF8))
                shutil.copyfileobj(file, sys.stdout.buffer)
    print(*notes, sep="\n", file=sys.stderr)
