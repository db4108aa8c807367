"""A child's end of the two pipes to its supervisor. Each message is one line of JSON."""

import gc
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

import django
import psutil


def _take_over(descriptor: int, replacement: int, mode: str) -> IO[str]:
    """A standard stream as a private pipe, which no library or child process can touch."""
    private = os.dup(descriptor)
    os.dup2(replacement, descriptor)
    return os.fdopen(private, mode, buffering=1, encoding="ascii")


def _end_with_supervisor(pipe: IO[str]) -> None:
    pipe.read()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)


def main(kind: str, *arguments: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Windows, Ctrl-C reaches every process.
    incoming = _take_over(0, os.open(os.devnull, os.O_RDONLY), "r")
    outgoing = _take_over(1, 2, "w")
    handover = json.loads(incoming.readline())
    threading.Thread(target=_end_with_supervisor, args=[incoming], daemon=True).start()

    def report(message: Any) -> None:
        outgoing.write(json.dumps(message) + "\n")

    gc.disable()  # Imports make many objects, and little garbage.
    django.setup()
    process = import_module(f"mlpie.site.processes.{kind}")
    gc.freeze()
    gc.enable()
    process.run(report, *arguments, **handover)


if __name__ == "__main__":
    main(*sys.argv[1:])
