"""mlpie worker."""

import argparse

from mlpie.cli.flags import CORES, check_flags
from mlpie.site.supervisor import WorkerChild, supervise


def run(args: argparse.Namespace) -> None:
    check_flags(args, processes=CORES)
    count = args.processes or (1 if args.queue == "gpu" else 2)
    supervise([WorkerChild(args.queue) for _ in range(count)])
