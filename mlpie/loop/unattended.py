"""The search with no person in it, as `mlpie fit`, `mlpie evolve` and the estimators run it."""

import math
import signal
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from mlpie.errors import InputError
from mlpie.loop.pacing import MOST
from mlpie.options import OrNone, Part, Real, Whole, option
from mlpie.search.engine import Engine, Readability
from mlpie.stored import State, pack, unpack, write_file

STEP = 1024  # Evaluations between two looks at the clock.
CHECKPOINT = "checkpoint.npz"
SAVE_SECONDS = 5.0
SAVE_SHARE = 0.02  # Of the time, where a large checkpoint would take more.


class CheckpointFile:
    """A search's state in a folder, from which the same search goes on unless it is ``fresh``.

    ``identity`` is the JSON that makes it the same search, and ``upgrade`` rewrites a saved one
    as this release would. Raises InputError if the folder holds another search.
    """

    def __init__(
        self,
        folder: Path,
        identity: State,
        fresh: bool = False,
        upgrade: Callable[[State], State] = lambda saved: saved,
    ) -> None:
        self.folder, self._identity = folder, identity
        path, saved = folder / CHECKPOINT, {}
        if path.is_file() and not fresh:
            try:
                saved = upgrade(unpack(path.read_bytes()))
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
                raise InputError(
                    f"Cannot read {path} ({error}). Start again with --fresh."
                ) from error
            if others := [name for name in identity if saved.get(name) != identity[name]]:
                raise InputError(
                    f"{folder} holds a search with another {' and '.join(others)}. Choose another "
                    "folder, or replace that search with --fresh."
                )
        self.seconds: float = saved.get("seconds", 0.0)  # Of searching, in all sessions.
        self.engine_state: State | None = saved.get("engine")

    def save(self, engine: Engine) -> None:
        state = {**self._identity, "seconds": self.seconds, "engine": engine.state()}
        write_file(self.folder, CHECKPOINT, pack(state))


class Budget(Part, kw_only=False):
    """Whichever runs out first. Without ``seconds``, the same seed gives the same result."""

    evaluations: int | None = option(
        None, "A budget that gives the same result again.", OrNone(Whole(1, MOST))
    )
    seconds: float | None = option(None, "Time for the search.", OrNone(Real(1e-6, 1e9)), flag="S")

    def check(self) -> None:
        if self.evaluations is None and self.seconds is None:
            raise InputError("A search needs a budget: evaluations, seconds or both.")

    def spend(
        self,
        engine: Engine,
        readability: Readability,
        report: Callable[[float], None] = lambda share: None,
        clock: Callable[[], float] = time.monotonic,
        checkpoint: CheckpointFile | None = None,
        step: Callable[[], int] = lambda: STEP,
    ) -> None:
        """Advance by ``step`` evaluations at a time, tell ``report`` the share spent, and finish.

        With a ``checkpoint``, the budget counts all sessions, the state is saved every few
        seconds, and Ctrl-C takes effect once the step is over and saved.
        """
        first, seconds = (0, checkpoint.seconds) if checkpoint else (engine.evaluations, 0.0)
        evaluations, time_limit = self.evaluations or math.inf, self.seconds or math.inf
        now = clock()
        start, next_save = now - seconds, now + SAVE_SECONDS

        def share() -> float:
            spent = engine.evaluations - first
            return min(max(spent / evaluations, seconds / time_limit), 1.0) if spent else 0.0

        # The matrices are tiny, and idle BLAS threads would spin on the search's cores.
        with threadpool_limits(1, "blas"):
            with _interrupt_deferred(checkpoint is not None) as interrupted:
                while share() < 1 and not interrupted:
                    left = first + evaluations - engine.evaluations
                    engine.advance(int(min(step(), left)), readability)
                    seconds = (now := clock()) - start
                    if checkpoint:
                        checkpoint.seconds = seconds
                        if now >= next_save:
                            checkpoint.save(engine)
                            next_save = now + max(SAVE_SECONDS, (clock() - now) / SAVE_SHARE)
                    report(share())
                if checkpoint:
                    checkpoint.save(engine)
            if interrupted:
                stopped = f"Stopped at {engine.evaluations:,} evaluations."
                raise KeyboardInterrupt(f"{stopped} The same command goes on.")
            engine.finish(readability)


@contextmanager
def _interrupt_deferred(wanted: bool) -> Iterator[list[int]]:
    """Note a first Ctrl-C in the list. A second stops at once."""
    noted: list[int] = []
    if not wanted or threading.current_thread() is not threading.main_thread():
        yield noted
        return

    def note(number: int, frame: object) -> None:
        noted.append(number)
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, before)
