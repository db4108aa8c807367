"""mlpie restore."""

import argparse
import sys

from mlpie.progress import waiting
from mlpie.site.backup.archive import restore
from mlpie.site.backup.damage import damage


def run(args: argparse.Namespace) -> None:
    with waiting("Restoring"):
        saved = restore(args.archive, args.replace)
    if saved:
        print(f"The data that was there is saved in {saved}.")
    print(f"Restored {args.archive}. Unfinished runs go on when the server starts.")
    for sentence in damage():
        print(f"mlpie: {sentence}", file=sys.stderr)
