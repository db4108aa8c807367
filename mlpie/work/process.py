"""The life of a worker process."""

import gc
import os
import time

import psutil
from celery import current_app
from django.conf import settings
from django.dispatch import Signal

from mlpie.work.leases import INTERACTIVE
from mlpie.work.registry import load_worker_code
from mlpie.work.storage import commit_mark, commit_without_syncing
from mlpie.work.turns import holding, work

# Both yield to the web server, and background work yields to a person who waits.
INTERACTIVE_NICENESS, BACKGROUND_NICENESS = 3, 13
LONGEST_IDLE_SECONDS = 1.0  # A lease runs out without a commit.

warming_up = Signal()  # Receivers load what a person would otherwise wait for.


def serve(queue: str) -> None:
    """Take turns for ever: as Celery calls, or else by asking the database. Nothing forks."""
    interactive = queue == INTERACTIVE
    _yield_to_others(interactive)
    commit_without_syncing()
    load_worker_code()
    warming_up.send(None, interactive=interactive)
    gc.freeze()  # A full collection would go through every module, while a person waits.
    holding.send(None, rows=[])  # It is ready.
    if settings.REDIS_URL:
        options = [f"--queues={queue}", "--pool=solo", f"--hostname={queue}{os.getpid()}@%h"]
        quiet = ["--concurrency=1", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        current_app.start(["--quiet", "worker", *options, *quiet])
        return
    while True:
        mark = commit_mark()
        if not work.apply([queue], throw=True).result:
            _await_commit(mark, 0.03 if interactive else 0.15)


def _await_commit(mark: int | None, pause: float) -> None:
    """Looking for work costs far more than asking whether anything has changed."""
    for _ in range(round(LONGEST_IDLE_SECONDS / pause)):
        time.sleep(pause)
        if mark is None or commit_mark() != mark:
            return


def _yield_to_others(interactive: bool) -> None:
    process = psutil.Process()
    if psutil.WINDOWS:
        lower, lowest = psutil.BELOW_NORMAL_PRIORITY_CLASS, psutil.IDLE_PRIORITY_CLASS
        process.nice(lower if interactive else lowest)
    else:
        niceness = INTERACTIVE_NICENESS if interactive else BACKGROUND_NICENESS
        process.nice(min(19, process.nice() + niceness))
