"""mlpie serve."""

import argparse
import os
import socket
import threading
import webbrowser

from django.conf import settings

from mlpie.cli.flags import CORES, check_flags
from mlpie.cli.site import open_site
from mlpie.cli.site_arguments import USUAL_PORT
from mlpie.errors import InputError
from mlpie.progress import waiting
from mlpie.runs.models import BackgroundTask
from mlpie.runs.models.files import tidy
from mlpie.runs.scrubbing import shrink_database
from mlpie.site.addresses import note_address
from mlpie.site.signin import link_path, owner
from mlpie.site.supervisor import Child, WebChild, WorkerChild, supervise
from mlpie.work.leases import BACKGROUND, INTERACTIVE
from survey.erasure import EraseTraces

BACKGROUND_WORKERS = 2  # So that a table is read at once, even beside a long job.


def run(args: argparse.Namespace) -> None:
    check_flags(args, web=CORES)
    workers = settings.WORKERS if args.workers is None else args.workers
    listener = _listen(args.host, args.port)
    open_site()
    with waiting("Tidying the data folder"):
        tidy()
        shrink_database()
    address = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
    note_address(address)
    user = owner()
    BackgroundTask.objects.of(EraseTraces).filter(queue="").update(queue=BACKGROUND)  # They failed.

    children: list[Child] = [WebChild(listener) for _ in range(args.web or settings.WEB_PROCESSES)]
    if workers > 0:
        queues = [INTERACTIVE] * workers + [BACKGROUND] * BACKGROUND_WORKERS
        children += map(WorkerChild, queues)
        seats = settings.SEATS_A_WORKER * min(workers, settings.CORES)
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
