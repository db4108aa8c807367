"""A web process. Several may serve one listening socket."""

import asyncio
import gc
import multiprocessing
import pickle
import socket
import sys
from collections.abc import Callable

import uvicorn
from django.urls import reverse

from mlpie.site.asgi import application
from survey.comparison.dialogue import MAX_MESSAGE_BYTES

REPORT_SECONDS = 1


def run(report: Callable[[object], None], key: str, listener: str) -> None:
    """``listener`` is the supervisor's socket, as multiprocessing hands one over on any system."""
    multiprocessing.current_process().authkey = bytes.fromhex(key)
    listening = pickle.loads(bytes.fromhex(listener))
    reverse("home")  # Imports the views now, and not during the first request.
    gc.freeze()  # A full collection would go through every module, and hold up all sockets.
    # Each query of an answer gives up the interpreter, and would wait 5 ms for a page to yield it.
    sys.setswitchinterval(0.0005)
    # Windows's default loop would keep the socket from every other process, and from the next.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(_serve(listening, report))


async def _serve(listener: socket.socket, report: Callable[[object], None]) -> None:
    config = uvicorn.Config(
        application,
        lifespan="off",
        log_config=None,
        access_log=False,  # It would hold addresses and sign-in links.
        server_header=False,
        ws_max_size=4 * MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    serving = asyncio.create_task(uvicorn.Server(config).serve([listener]))
    while not serving.done():
        report("alive")
        await asyncio.wait([serving], timeout=REPORT_SECONDS)
    serving.result()
