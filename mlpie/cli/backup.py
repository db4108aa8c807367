"""mlpie backup."""

import argparse
import sys

from mlpie.progress import waiting
from mlpie.site.backup.archive import back_up
from mlpie.site.backup.damage import damage


def run(args: argparse.Namespace) -> None:
    with waiting("Writing the archive"):
        back_up(args.archive)
    print(f"Wrote {args.archive} ({args.archive.stat().st_size / 1e6:,.1f} MB).")
    for sentence in damage():
        print(f"mlpie: {sentence}", file=sys.stderr)
