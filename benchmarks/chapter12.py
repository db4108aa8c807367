"""Chapter 12's comparison: network against graph, and the GA against quality-diversity.

python -m benchmarks.chapter12 [--evaluations N] [--seeds N] [--algorithms ga 3b ...]

The thesis has 180,000 evaluations, 10 seeds and all five algorithms.
"""

import argparse
import time
from itertools import product
from typing import Any

import numpy as np

from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from mlpie.search.statistics import at_equal_budget, mann_whitney, values_at

ALGORITHMS = ("ga", "3b", "brain", "body", "behaviour")


def main() -> None:
    parser = argparse.ArgumentParser(description="Repeat chapter 12's comparison.")
    parser.add_argument("--evaluations", type=int, default=4500)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--algorithms", nargs="+", choices=ALGORITHMS, default=ALGORITHMS[:2])
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()

    read_spec({}).task.warm_up(args.threads)
    print("| Preset | Reward at a third | Reward (quartiles) | Size | Coverage | CPU (wall) s |")
    print("|---|---|---|---|---|---|")
    histories: dict[str, list[list[dict[str, Any]]]] = {}
    for brain, algorithm in product(("mlp", "graph"), args.algorithms):
        name, start, wall = f"ch12-{brain}-{algorithm}", time.process_time(), time.perf_counter()
        histories[name] = runs = []
        for seed in range(args.seeds):
            engine = ControlEngine(read_spec({"preset": name}), seed)
            engine.advance(args.evaluations)
            runs.append(engine.history())
        ends = [run[-1] for run in runs]
        third = max(args.evaluations // 3, runs[0][0]["evaluations"])
        early = np.median([values_at(run, [third]) for run in runs])
        lower, median, upper = np.percentile([end["best"] for end in ends], [25, 50, 75])
        coverage = ", ".join(
            f"{archive} {np.median([end['coverage'][archive] for end in ends]):.0%}"
            for archive in ends[0]["coverage"]
        )
        print(
            f"| `{name}` | {early:.2f} | {median:.2f} ({lower:.2f} to {upper:.2f}) | "
            f"{np.median([end['size'] for end in ends]):,.0f} | {coverage} | "
            f"{(time.process_time() - start) / args.seeds:.0f} "
            f"({(time.perf_counter() - wall) / args.seeds:.0f}) |",
            flush=True,
        )

    print("\n| First | Second | Share of pairs that the first wins | p | With Bonferroni |")
    print("|---|---|---|---|---|")
    for each in mann_whitney(at_equal_budget(histories)[1]):
        print(
            f"| `{each.first}` | `{each.second}` | {each.superiority:.0%} | {each.p:.3f} | "
            f"{each.adjusted:.3f} |"
        )


if __name__ == "__main__":
    main()
