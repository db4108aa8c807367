"""The CPU time of a click early and late in a long run, in the web process and in a worker.

    python -m benchmarks.late_click [--answers 1000] [--example boston]

A simulated person answers through the comparison page's own messages, on a throwaway data folder.
"""

import argparse
import json
import os
import tempfile
import time
from functools import partial
from statistics import median
from typing import Any

from mlpie.cli.site import open_site

WINDOW = 20  # Clicks to a median.


def clicks(answers: int, example: str) -> list[tuple[float, float]]:
    """For each click, the milliseconds until its reply, and those of the slice that it releases."""
    from mlpie.preference.settings import EstimatorSettings
    from mlpie.problems.tables import uploads
    from mlpie.problems.tables.spec import PACINGS, TableSpec
    from mlpie.regression.examples import EXAMPLES
    from mlpie.runs.models import Run
    from mlpie.site.signin import owner
    from mlpie.work.leases import BACKGROUND, INTERACTIVE
    from mlpie.work.turns import work_once
    from survey.comparison.session import RunSession

    def drain() -> None:
        while work_once([INTERACTIVE, BACKGROUND]):
            pass

    dataset, target = uploads.example(owner(), example), EXAMPLES[example].target
    drain()
    features = tuple(name for name in dataset.table.default_features() if name != target)
    spec = TableSpec(target=target, features=features)
    run = Run.start(
        spec.spec(EstimatorSettings(), PACINGS["default"], 0),
        owner=owner(),
        dataset=dataset,
        title=target,
    )
    session = RunSession(run)
    times: list[tuple[float, float]] = []
    drain()

    def next_pair() -> Any:
        """If none is left, the person finishes and asks for more, which searches on."""
        if not session.look()["state"]["pair"]:
            for control in (run.finish, partial(run.extend, asking=True)):
                run.refresh_from_db()
                control()
                drain()
        return session.look()["state"]["pair"]

    while len(times) < answers and (pair := next_pair()):
        choice = "left" if len(pair["left"]) < len(pair["right"]) else "right"
        begun = time.process_time()
        session.receive(json.dumps({"action": "answer", "pair": pair["id"], "choice": choice}))
        replied = time.process_time()
        drain()
        times.append((1000 * (replied - begun), 1000 * (time.process_time() - replied)))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=1000)
    parser.add_argument("--example", default="boston")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(MLPIE_HOME=home, DATABASE_URL="", REDIS_URL="")
        open_site()
        times = clicks(args.answers, args.example)
    print("| Clicks | Reply (ms) | Slice (ms) | Both, against the first row |\n|---|---|---|---|")
    early = median(map(sum, times[5 : 5 + WINDOW]))
    for start in [5, *range(100 - WINDOW, len(times) - WINDOW + 1, 100)]:
        window = times[start : start + WINDOW]
        reply, work = map(median, zip(*window, strict=True))
        ratio = median(map(sum, window)) / early
        print(f"| {start + 1} to {start + WINDOW} | {reply:.1f} | {work:.0f} | {ratio:.1f}× |")


if __name__ == "__main__":
    main()
