"""What a click costs the estimator, in CPU time on one thread.

python -m benchmarks.taste_speed [--repeats 30] [--plot PNG]

A click builds an estimator from the whole log, fits it, chooses a live pair among 60 models, and
makes the taste and the insights.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.taste_common import panels, print_table
from mlpie.formula import Formula
from mlpie.formula.operators import PLAIN_OPERATORS
from mlpie.formula.sampling import random_formula
from mlpie.preference.pairs import choose_pair, has_dead_part
from mlpie.preference.people import KINDS, Person
from mlpie.preference.pooling import leave_one_out
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings

VARIABLES = [f"x{i}" for i in range(12)]
ANSWERS = (10, 20, 40, 50, 100, 200, 400)

Log = list[tuple[Formula, Formula, str]]


def milliseconds(work: Callable[[], object], repeats: int) -> float:
    """The median, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times[1:]))


def click(settings: EstimatorSettings, log: Log, pool: list[Formula]) -> None:
    estimator = make_estimator(settings, VARIABLES, PLAIN_OPERATORS, 0)
    for answer in log:
        estimator.tell_outcome(*answer)
    asked = [answer[:2] for answer in log]
    choose_pair(estimator, pool, range(len(pool)), asked, [pool[:2]], np.random.default_rng(0))
    estimator.taste()
    estimator.insights()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=30)
    parser.add_argument("--plot", type=Path, metavar="PNG")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    drawn = [random_formula(rng, VARIABLES, PLAIN_OPERATORS, 5) for _ in range(3000)]
    tidy = [formula for formula in drawn if formula.size < 32 and not has_dead_part(formula)]

    def log_of(person: Person, count: int) -> Log:
        pairs = [(tidy[i], tidy[j]) for i, j in rng.integers(len(tidy), size=(count, 2))]
        return [(a, b, person.answer(a, b)) for a, b in pairs]

    log = log_of(Person("LW", slips=0.1), max(ANSWERS))
    default = make_estimator(EstimatorSettings(), VARIABLES, PLAIN_OPERATORS, 0)
    saved = EstimatorSettings(prior=default.taste())
    with threadpool_limits(1):
        times = {
            name: [
                milliseconds(partial(click, settings, log[:count], tidy[:60]), arguments.repeats)
                for count in ANSWERS
            ]
            for name, settings in {"Default": default.settings, "From a saved taste": saved}.items()
        }
        rows = [[name, *(f"{ms:.1f}" for ms in row)] for name, row in times.items()]
        print_table(["Milliseconds a click, at so many answers", *map(str, ANSWERS)], rows)
        batch = sorted(tidy, key=lambda formula: abs(formula.size - 20))[:200]
        each = milliseconds(partial(default.score, batch), arguments.repeats) / len(batch)
        print(f"Scoring 200 formulas of about 20 nodes: {1000 * each:.1f} µs each")
        people = [log_of(Person(KINDS[i % len(KINDS)], i, 0.1), 50) for i in range(200)]
        seconds = milliseconds(partial(leave_one_out, people), 1) / 1000
        print(f"Leaving out each of 200 people with 50 answers: {seconds:.1f} s")
    if arguments.plot:
        figure, axes = panels(1, 1, width=5)
        for name, row in times.items():
            axes[0, 0].plot(ANSWERS, row, "o-", label=name)
        axes[0, 0].set(xlabel="Answers", ylabel="CPU ms a click", ylim=(0, None))
        axes[0, 0].legend()
        figure.savefig(arguments.plot)


if __name__ == "__main__":
    main()
