"""mlpie serve."""

import argparse
import socket
import threading
import webbrowser

from django.conf import settings
from django.db import connection

from mlpie.cli.site import ADDRESS_FILE, open_site
from mlpie.errors import InputError
from mlpie.site.signin import link_path, owner
from mlpie.site.supervisor import Child, supervise, workers
from mlpie.work.leases import BACKGROUND, INTERACTIVE

USUAL_PORT = 8000
BACKGROUND_WORKERS = 2  # So that a table is read at once, even beside a long job.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or any if that is taken")
    parser.add_argument("--no-browser", action="store_true", help="only print the sign-in link")
    parser.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="workers for people who are answering (default: one a core, at most 4); "
        "0 starts no workers of any kind",
    )


def run(args: argparse.Namespace) -> None:
    listener = _listen(args.host, args.port)
    open_site()
    address = settings.PUBLIC_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
    (settings.HOME / ADDRESS_FILE).write_text(address)
    link = address + link_path(owner())
    connection.close()

    children = [Child(["web", str(listener.fileno())], [listener.fileno()])]
    count = min(settings.CORES, 4) if args.workers is None else args.workers
    if count > 0:
        children += workers(INTERACTIVE, count, bool(settings.REDIS_URL))
        children += workers(BACKGROUND, BACKGROUND_WORKERS, bool(settings.REDIS_URL))
    print(f"ML-PIE is running. Sign in with this link:\n\n    {link}\n")
    print(f"Your data is in {settings.HOME}. Press Ctrl-C to stop.", flush=True)
    if not args.no_browser:  # The port is open already, so the browser waits and does not fail.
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
