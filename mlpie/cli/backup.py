"""mlpie backup."""

import argparse
import sys
from pathlib import Path

from mlpie.site.backup.archive import back_up
from mlpie.site.backup.damage import damage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, help="the .zip file to write; it must not exist")


def run(args: argparse.Namespace) -> None:
    back_up(args.archive)
    print(f"Wrote {args.archive} ({args.archive.stat().st_size / 1e6:,.1f} MB).")
    for sentence in damage():
        print(f"mlpie: {sentence}", file=sys.stderr)
