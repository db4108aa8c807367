"""mlpie restore."""

import argparse
import sys
from pathlib import Path

from mlpie.site.backup.archive import restore
from mlpie.site.backup.damage import damage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, help="a file that mlpie backup wrote")
    parser.add_argument(
        "--replace",
        action="store_true",
        help="replace the data that is there, after saving it to an archive of its own",
    )


def run(args: argparse.Namespace) -> None:
    if saved := restore(args.archive, args.replace):
        print(f"The data that was there is saved in {saved}.")
    print(f"Restored {args.archive}. Unfinished runs go on when the server starts.")
    for sentence in damage():
        print(f"mlpie: {sentence}", file=sys.stderr)
