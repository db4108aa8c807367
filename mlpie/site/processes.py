"""The processes that the supervisor starts: the web server, and the two kinds of worker."""

import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable

import django


def web(descriptor: str) -> None:
    import uvicorn
    from django.urls import reverse

    from mlpie.site.asgi import application
    from survey.comparison.dialogue import MAX_MESSAGE_BYTES

    reverse("home")  # Imports the views now, and not during the first request.
    gc.freeze()  # A full collection would go through every module, and hold up all sockets.
    # Each query of an answer gives up the interpreter, and would wait 5 ms for a page to yield it.
    sys.setswitchinterval(0.0005)
    config = uvicorn.Config(
        application,
        loop="asyncio",
        lifespan="off",
        log_config=None,
        access_log=False,  # It would hold addresses and sign-in links.
        server_header=False,
        ws_max_size=4 * MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    uvicorn.Server(config).run([socket.socket(fileno=int(descriptor))])


def worker(queue: str) -> None:
    django.setup()
    from mlpie.work.process import work_without_broker

    work_without_broker(queue)


def celery(queue: str, count: str) -> None:
    from mlpie.site.celery import app

    options = [f"--queues={queue}", f"--concurrency={count}", f"--hostname={queue}{os.getpid()}@%h"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", *options, *quiet])


def _end_with_supervisor() -> None:
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    # Several processes share the cores, and their matrices are small.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    kinds: dict[str, Callable[..., None]] = {"web": web, "worker": worker, "celery": celery}
    kinds[sys.argv[1]](*sys.argv[2:])
