"""How much of a teacher's reward each stage of distilling keeps, beside its error.

python -m benchmarks.imitation [--teacher PRESET] [--teacher-evaluations N] [--seeds N]

Each seed evolves its own teacher. As a control, formulas are also evolved on the teacher's body
from nothing, with the budget of the last stage. Rewards are from fresh episodes.
"""

import argparse
import time

import numpy as np

from mlpie.control.engine import ControlEngine
from mlpie.control.evaluation import warm_up
from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.control.presets import read_spec

TITLES = [*STAGES.values(), "Evolved without a teacher"]


def main() -> None:
    parser = argparse.ArgumentParser(description="Distil evolved networks into formulas.")
    parser.add_argument("--teacher", default="ch12-mlp-ga", metavar="PRESET")
    parser.add_argument("--teacher-evaluations", type=int, default=5000)
    parser.add_argument("--evaluations", type=int, default=0, help="0 is as in mlpie distil")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    warm_up(spec := read_spec({"preset": args.teacher}), 1)

    runs, seconds = [], []
    for seed in range(args.seeds):
        engine = ControlEngine(spec, seed)
        engine.advance(args.teacher_evaluations)
        best = engine.best()
        assert best is not None
        distillation = Distillation(
            engine.solution(best), DistilSettings(evaluations=args.evaluations, seed=seed)
        )
        start = time.process_time()
        results = list(distillation.results())
        seconds.append(time.process_time() - start)
        results.append(distillation.evolved([]))
        runs.append(
            [
                (
                    each.fresh.mean,
                    each.fresh.mean / results[0].fresh.mean,
                    each.error,
                    each.own_error,
                    each.to_json()["size"],
                )
                for each in results
            ]
        )
        print(f"Seed {seed}:", *(f"{each.fresh.mean:.2f}" for each in results), flush=True)

    print(f"\nMedians. Distilling took {np.median(seconds):.0f} CPU-seconds.\n")
    print(f"| Stage | Reward | Share kept (range) | Error | Own error | Size |\n{'|---' * 6}|")
    for title, seeds in zip(TITLES, np.swapaxes(runs, 0, 1), strict=True):
        (reward, kept, error, own, size), shares = np.median(seeds, axis=0), seeds[:, 1]
        print(
            f"| {title} | {reward:.2f} | {kept:.0%} ({shares.min():.0%} to {shares.max():.0%}) | "
            f"{error:.3f} | {own:.3f} | {size:,.0f} |"
        )


if __name__ == "__main__":
    main()
