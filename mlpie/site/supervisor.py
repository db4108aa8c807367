"""Keeps the server's processes running and their leases alive, and ends them all together."""

import json
import logging
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from io import BufferedReader
from multiprocessing.reduction import ForkingPickler
from typing import Any

import psutil
from django.apps import apps
from django.conf import settings

from mlpie.work.heartbeat import Heartbeat
from mlpie.work.storage import OUTAGE, commit_without_syncing, sit_out

TICK_SECONDS = 0.1
GRACE_SECONDS = 3
RESTART_SECONDS = 3  # Keeps a child that cannot start from taking a whole core.
HANG_SECONDS, START_SECONDS = 15, 180
STOP_SIGNALS = [
    each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]
# Several processes share the cores, and their matrices are small.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Each request has a thread, and glibc would keep freed memory apart for each of them.
ONE_ARENA = {"MALLOC_ARENA_MAX": "1"}

logger = logging.getLogger(__name__)


class Child:
    """A process of ``mlpie.site.processes``. It ends by itself if the supervisor dies."""

    defaults = ONE_THREAD  # Of its environment.

    def __init__(self, *arguments: str) -> None:
        self.arguments = arguments

    def start(self, **handover: str) -> None:
        self.started = time.monotonic()
        self.descendants: list[psutil.Process] = []
        self.process = psutil.Popen(
            [sys.executable, "-P", "-Xutf8", "-m", "mlpie.site.processes", *self.arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.defaults | dict(os.environ),
            process_group=0,  # Ctrl-C is for the supervisor. Windows ignores this.
            bufsize=0,
        )
        with suppress(OSError):
            self.process.stdin.write(json.dumps(handover).encode() + b"\n")
        threading.Thread(target=self._listen, args=[self.process], daemon=True).start()

    def _listen(self, process: psutil.Popen) -> None:
        with BufferedReader(process.stdout) as lines:
            for line in lines:
                if process is self.process and line.endswith(b"\n"):
                    self.hear(json.loads(line))

    def hear(self, report: Any) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Start it again if it has ended."""
        if self.process.poll() is not None and time.monotonic() - self.started > RESTART_SECONDS:
            name, code = " ".join(self.arguments), self.process.returncode
            logger.warning("The process “%s” ended with %s. Starting it again.", name, code)
            self.kill()
            self.process.stdin.close()
            self.start()

    def note_descendants(self) -> None:
        """They cannot be found once it has died."""
        with suppress(psutil.Error):
            self.descendants = self.process.children(recursive=True)

    def kill(self) -> None:
        self.note_descendants()
        for process in [self.process, *self.descendants]:
            with suppress(psutil.Error):
                process.kill()
        self.process.wait()


class WebChild(Child):
    """It is killed if its event loop stands still."""

    defaults = ONE_THREAD | ONE_ARENA

    def __init__(self, listener: socket.socket) -> None:
        super().__init__("web")
        self.listener = listener

    def start(self, **handover: str) -> None:
        self.patience: float = START_SECONDS
        key = multiprocessing.current_process().authkey.hex()
        super().start(key=key, listener=ForkingPickler.dumps(self.listener).hex())

    def hear(self, report: Any) -> None:
        self.patience = HANG_SECONDS

    def tick(self) -> None:
        self.patience -= TICK_SECONDS  # Not by the clock, which goes on while a laptop sleeps.
        if self.patience < 0 and self.process.poll() is None:
            logger.warning("A web process hangs.")
            self.kill()
        super().tick()


class WorkerChild(Child):
    """It is killed if it goes on with work that was stopped."""

    def __init__(self, queue: str) -> None:
        super().__init__("worker", queue)

    def start(self, **handover: str) -> None:
        self.heartbeat: Heartbeat | None = None  # Until it is ready.
        super().start()

    def hear(self, report: Any) -> None:
        heartbeat = self.heartbeat or Heartbeat(self.process.pid, self.arguments[1])
        heartbeat.held = [apps.get_model(label)(**fields) for label, fields in report]
        self.heartbeat = heartbeat

    def beat(self) -> None:
        process, heartbeat = self.process, self.heartbeat
        with suppress(psutil.Error):
            if not heartbeat or process.status() in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED):
                return
            if heartbeat.held:
                self.note_descendants()
            if not heartbeat.beat():
                logger.warning("Ending a worker, to stop work that is no longer wanted.")
                process.kill()
                for row in heartbeat.held:
                    row.release()


def supervise(children: Sequence[Child]) -> None:
    """Start the children and restart any that dies or hangs, until a signal such as Ctrl-C."""
    stop: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: stop.append(received))
    commit_without_syncing()
    for child in children:
        child.start()
    workers = [child for child in children if isinstance(child, WorkerChild)]
    threading.Thread(target=_beat, args=[workers], name="heartbeat", daemon=True).start()
    while not stop:
        for child in children:
            child.tick()
        time.sleep(TICK_SECONDS)
    for child in children:
        child.note_descendants()
        with suppress(psutil.Error):
            child.process.terminate()
    psutil.wait_procs([child.process for child in children], GRACE_SECONDS)
    for child in children:
        child.kill()


def _beat(workers: Sequence[WorkerChild]) -> None:
    while True:
        try:
            for worker in workers:
                worker.beat()
        except OUTAGE as error:
            sit_out(error)
        except Exception:
            logger.exception("A heartbeat failed")
        time.sleep(min(settings.LEASE_SECONDS / 4, 1))
