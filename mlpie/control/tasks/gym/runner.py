"""Episodes on several cores. A total does not depend on how many there are."""

import math
import multiprocessing
import signal
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from mlpie.control import interruption
from mlpie.control.tasks.gym.episodes import Rollout, Total, environment, total_of
from mlpie.control.tasks.gym.faults import blaming
from mlpie.control.tasks.gym.recipes import Recipe
from mlpie.errors import InputError

CHUNKS = 3  # For each process, since episodes differ in length.
MOST_REMEMBERED = 20_000
CHECK_SECONDS, IDLE_SECONDS = 0.25, 60
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}


class Runner:
    """It remembers what formulas earned, as many children of a graph act like their parents."""

    def __init__(self) -> None:
        self.processes = 1
        self._known: dict[Rollout, Total] = {}
        self._pool: ProcessPoolExecutor | None = None

    def start(self, recipe: Recipe, processes: int | None) -> None:
        """No ``processes`` means one for each core. Raises InputError."""
        _load(recipe)
        wanted = 1 if multiprocessing.current_process().daemon else processes or cpu_count()
        if wanted != self.processes:
            self._stop()
        self.processes = wanted
        if wanted > 1 and not recipe.local:
            self._each(recipe, _load, [recipe] * wanted)

    def forget(self) -> None:
        """Drop all that was made of any environment, since its code may have changed."""
        self._stop()
        self._known.clear()
        environment.cache_clear()

    def totals(self, rollouts: Sequence[Rollout]) -> list[Total]:
        """The rollouts are of one environment. Raises InputError."""
        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        found = {each: self._known.get(each) for each in rollouts}
        new = [each for each, total in found.items() if total is None]
        if len(new) < 2 or self.processes == 1 or new[0].conditions.recipe.local:
            totals = _totals(new)
        else:
            size = math.ceil(len(new) / (CHUNKS * self.processes))
            chunks = [new[at : at + size] for at in range(0, len(new), size)]
            results = self._each(new[0].conditions.recipe, _totals, chunks)
            totals = [total for result in results for total in result]
        played = dict(zip(new, totals, strict=True))
        self._known |= {each: total for each, total in played.items() if each.controller.formulas}
        return [found[each] or played[each] for each in rollouts]

    def rows(self, rows: Sequence[Sequence[Rollout]]) -> list[list[Total]]:
        """The ``totals`` of all rows at once, in their rows."""
        totals = iter(self.totals([each for row in rows for each in row]))
        return [[next(totals) for _ in row] for row in rows]

    def _each(self, recipe: Recipe, function: Callable[[Any], Any], given: list[Any]) -> list[Any]:
        # Ctrl-C reaches every process of a terminal, and only the first should answer it.
        deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        self._pool = self._pool or ProcessPoolExecutor(
            self.processes, timeout=IDLE_SECONDS, env=ONE_THREAD, **deaf
        )
        try:
            futures = [self._pool.submit(function, each) for each in given]
            while (waited := wait(futures, CHECK_SECONDS, FIRST_EXCEPTION)).not_done:
                for future in waited.done:
                    future.result()
                interruption.check()
            return [future.result() for future in futures]
        except BaseException as error:
            self._stop()
            if isinstance(error, BrokenProcessPool):
                raise InputError(f"{recipe.name} crashed the process that ran it.") from error
            raise

    def _stop(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=True, kill_workers=True)
        self._pool = None


RUNNER = Runner()


def _totals(rollouts: Sequence[Rollout]) -> list[Total]:
    return [total_of(each) for each in rollouts]


def _load(recipe: Recipe) -> None:
    with blaming(recipe.name):
        environment(recipe)
