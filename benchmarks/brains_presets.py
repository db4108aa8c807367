"""How soon each bio-inspired preset evolves a robot that covers ten voxels, a reward of 1.

python -m benchmarks.brains_presets [--presets rnn ...] [--seeds N] [--threads N]
"""

import argparse
import time
from statistics import median

from mlpie.control.engine import ControlEngine
from mlpie.control.evaluation import warm_up
from mlpie.control.presets import presets
from mlpie.control.spec import Spec

PRESETS = (
    *("rnn", "spiking", "spiking-automata", "hebbian", "development", "pruning"),
    *("cppn", "cppn-direct", "evo-devo"),
)
GOAL, MOST_SECONDS = 1.0, 60


def race(spec: Spec, seed: int) -> tuple[bool, int, float, float]:
    """Whether the goal was reached, and after how many evaluations, CPU-seconds and seconds."""
    engine, cpu, start = ControlEngine(spec, seed), time.process_time(), time.perf_counter()
    reached = False
    while not reached and time.perf_counter() - start < MOST_SECONDS:
        engine.advance(engine.due)
        reached = bool((best := engine.best()) and best.reward >= GOAL)
    return reached, engine.evaluations, time.process_time() - cpu, time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description="Time each preset to a reward of 1.")
    parser.add_argument("--presets", nargs="+", choices=presets(), default=PRESETS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    print("| Preset | Seeds that reach it | Evaluations | CPU-seconds | Seconds | Slowest seed |")
    print("|---|---|---|---|---|---|")
    for name in args.presets:
        warm_up(spec := presets()[name].spec, args.threads)
        races = [race(spec, seed) for seed in range(args.seeds)]
        reached, evaluations, cpu, wall = zip(*races, strict=True)
        print(
            f"| `{name}` | {sum(reached)} of {args.seeds} | {median(evaluations):,.0f} | "
            f"{median(cpu):.1f} | {median(wall):.1f} | {max(wall):.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
