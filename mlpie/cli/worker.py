"""mlpie worker."""

import argparse

from mlpie.cli.site import open_site
from mlpie.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "queue",
        choices=["interactive", "background"],
        help="interactive serves people who are answering; background does all the rest",
    )
    parser.add_argument("--processes", type=int, default=2, metavar="N", help="default: 2")


def run(args: argparse.Namespace) -> None:
    if args.processes < 1:
        raise InputError("--processes must be at least 1.")
    open_site(migrate=False)
    from django.conf import settings

    from mlpie.site.supervisor import supervise, workers

    supervise(workers(args.queue, args.processes, bool(settings.REDIS_URL)))
