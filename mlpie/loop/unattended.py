"""Run a search with no person in the loop, until its evaluations or its time are spent."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

from threadpoolctl import threadpool_limits

from mlpie.errors import InputError
from mlpie.search.engine import Engine, Readability

STEP = 1024  # Evaluations between two looks at the clock.


@dataclass(frozen=True)
class Budget:
    """Whichever runs out first. Without ``seconds``, the same seed gives the same result."""

    evaluations: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        evaluations, seconds = self.evaluations, self.seconds
        if evaluations is None and seconds is None:
            raise InputError("A search needs a budget: evaluations, seconds or both.")
        if evaluations is not None and not (isinstance(evaluations, Integral) and evaluations > 0):
            raise InputError("The number of evaluations must be a whole number above 0.")
        if seconds is not None and not (isinstance(seconds, Real) and 0 < seconds < math.inf):
            raise InputError("The number of seconds must be above 0.")

    def spend(
        self,
        engine: Engine,
        readability: Readability,
        report: Callable[[float], None] = lambda share: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """Advance and then finish. ``report`` is told the share that is spent, step by step."""
        start, spent, share = clock(), 0, 0.0
        # The matrices are tiny, and idle BLAS threads would spin on the search's cores.
        with threadpool_limits(1, "blas"):
            while share < 1:
                step = int(min(STEP, (self.evaluations or math.inf) - spent))
                engine.advance(step, readability)
                spent += step
                share = max(
                    spent / (self.evaluations or math.inf),
                    (clock() - start) / (self.seconds or math.inf),
                )
                report(min(share, 1.0))
            engine.finish(readability)
