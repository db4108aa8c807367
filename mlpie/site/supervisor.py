"""Keeps the server's processes running, and ends them all together."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

GRACE_SECONDS = 3

logger = logging.getLogger(__name__)


@dataclass
class Child:
    """A process of ``mlpie.site.processes``, in a group of its own with all that it starts."""

    arguments: Sequence[str]
    descriptors: Sequence[int] = ()

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mlpie.site.processes", *self.arguments],
            stdin=subprocess.PIPE,  # Its end tells the child that the supervisor has died.
            stdout=sys.stderr,
            pass_fds=self.descriptors,
            process_group=0,
        )

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def supervise(children: Sequence[Child]) -> None:
    """Start the children and restart any that dies, until Ctrl-C, SIGTERM or SIGHUP."""
    stop: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stop.append(received))
    for child in children:
        child.start()
    while not stop:
        time.sleep(0.1)
        for child in children:
            # The delay keeps a child that cannot start from taking a whole core.
            if child.process.poll() is not None and time.monotonic() - child.started > 3:
                name, code = " ".join(child.arguments[:2]), child.process.returncode
                logger.warning("The process “%s” ended with %s. Starting it again.", name, code)
                child.kill()
                child.start()
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(0, deadline - time.monotonic()))
        child.kill()


def workers(queue: str, count: int, broker: bool) -> list[Child]:
    if broker and count:
        return [Child(["celery", queue, str(count)])]
    return [Child(["worker", queue]) for _ in range(count)]
