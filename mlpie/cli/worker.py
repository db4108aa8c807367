"""mlpie worker."""

import argparse

from mlpie.cli.flags import CORES, check_flags
from mlpie.site.supervisor import WorkerChild, supervise


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "queue",
        choices=["interactive", "background", "gpu"],
        help="interactive serves people who are answering; gpu takes the robot jobs that ask for "
        "it; background does all the rest",
    )
    parser.add_argument("--processes", type=int, metavar="N", help="default: 2, or 1 for gpu")


def run(args: argparse.Namespace) -> None:
    check_flags(args, processes=CORES)
    count = args.processes or (1 if args.queue == "gpu" else 2)
    supervise([WorkerChild(args.queue) for _ in range(count)])
