"""mlpie serve."""

import argparse
import os
import socket
import threading
import webbrowser

from django.conf import settings

from mlpie.cli.flags import CORES, check_flags
from mlpie.cli.site import open_site
from mlpie.errors import InputError
from mlpie.runs.models import BackgroundTask
from mlpie.runs.models.files import tidy
from mlpie.runs.scrubbing import shrink_database
from mlpie.site.addresses import note_address
from mlpie.site.signin import link_path, owner
from mlpie.site.supervisor import Child, WebChild, WorkerChild, supervise
from mlpie.work.leases import BACKGROUND, INTERACTIVE
from survey.erasure import EraseTraces

USUAL_PORT = 8000
BACKGROUND_WORKERS = 2  # So that a table is read at once, even beside a long job.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or any if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the sign-in link")
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
    parser.add_argument(
        "--workers",
        type=int,
        default=settings.WORKERS,
        metavar="N",
        help="workers for people who are answering (default: one a core, at most 4); "
        "0 starts no workers of any kind",
    )
    parser.add_argument(
        "--web",
        type=int,
        default=settings.WEB_PROCESSES,
        metavar="N",
        help="web processes (default: 2 from four cores on, and else 1)",
    )


def run(args: argparse.Namespace) -> None:
    check_flags(args, web=CORES)
    listener = _listen(args.host, args.port)
    open_site()
    tidy()
    shrink_database()
    address = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
    note_address(address)
    user = owner()
    BackgroundTask.objects.of(EraseTraces).filter(queue="").update(queue=BACKGROUND)  # They failed.

    children: list[Child] = [WebChild(listener) for _ in range(args.web)]
    if args.workers > 0:
        queues = [INTERACTIVE] * args.workers + [BACKGROUND] * BACKGROUND_WORKERS
        children += map(WorkerChild, queues)
        seats = settings.SEATS_A_WORKER * min(args.workers, settings.CORES)
        os.environ["MLPIE_SEATS"] = os.environ.get("MLPIE_SEATS") or str(seats)
    print(f"ML-PIE is running. Sign in with this link:\n\n    {address}{link_path(user)}\n")
    print(f"Your data is in {settings.HOME}. Press Ctrl-C to stop.", flush=True)
    if not args.no_browser:  # The port is open already, so the browser waits and does not fail.
        # Other users of this computer can read a browser's command line.
        link = address + link_path(user, once=True)
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    supervise(children)


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), backlog=1024)
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(host, 0)
        raise InputError(f"Cannot listen on {host}, port {port}: {error}") from None
    # Inherited by each connection: without it, a small reply can wait 40 ms for the next.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
