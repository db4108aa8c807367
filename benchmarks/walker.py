"""How soon a preset reaches a reward, how much of it holds in EvoGym, and where the time goes.

python -m benchmarks.walker [--evogym PYTHON] [--seeds 0 1 2] [--preset NAME] [--target R]

A seed stops at the target, or after the CPU time of 15 minutes on two cores.
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import numpy as np

import simulator
from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from mlpie.control.spec import Spec


def evolve(
    spec: Spec, seed: int, target: float, limit: float
) -> tuple[ControlEngine, float, float]:
    """Return the search, its CPU time, and the part of that spent in the simulator."""
    engine, inside, run = ControlEngine(spec, seed), 0.0, simulator.run

    def timed(*arguments: Any, **options: Any) -> Any:
        nonlocal inside
        before = time.process_time()
        episodes = run(*arguments, **options)
        inside += time.process_time() - before
        return episodes

    start = time.process_time()
    with mock.patch.object(simulator, "run", timed):
        while time.process_time() - start < limit and engine.evaluations < spec.evaluations:
            engine.advance(engine.due)
            if (best := engine.best()) and best.reward >= target:
                break
    return engine, time.process_time() - start, inside


def main() -> None:
    parser = argparse.ArgumentParser(description="Evolve walkers until they reach a reward.")
    parser.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--preset", default="walker")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--target", type=float, default=8.0)
    parser.add_argument("--cpu-seconds", type=float, default=1800.0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--out", type=Path, help="keep each seed's download in this folder")
    args = parser.parse_args()
    spec = read_spec({"preset": args.preset})
    spec.task.warm_up(args.threads)

    print("| Seed | CPU s | Evaluations | In simulator | Reward | Fresh starts | EvoGym | Nodes |")
    print("|---|---|---|---|---|---|---|---|")
    times, formulas = [], []
    for seed in args.seeds:
        engine, seconds, inside = evolve(spec, seed, args.target, args.cpu_seconds)
        best = engine.best()
        assert best is not None
        solution, there = engine.solution(best), ""
        with TemporaryDirectory() as scratch:
            (folder := (args.out or Path(scratch)) / f"seed-{seed}").mkdir(
                parents=True, exist_ok=True
            )
            for name, data in solution.files().items():
                (folder / name).write_bytes(data)
            if args.evogym:
                command = [args.evogym, "-I", "-W", "ignore", str(folder / "policy.py")]
                reward = float(subprocess.check_output(command, text=True).split()[-1])
                there = f"{reward:.2f} ({reward / best.reward:.0%})"
        print(
            f"| {seed} | {seconds:.0f} | {engine.evaluations:,} | {inside / seconds:.0%} | "
            f"{best.reward:.2f} | {solution.checked_reward():.2f} | {there} | {best.size} |",
            flush=True,
        )
        times.append(seconds if best.reward >= args.target else np.inf)
        formulas.append(f"{seed}: {'; '.join(map(str, best.shown))}")
    print(f"\nMedian CPU time to a reward of {args.target:g}: {np.median(times):.0f} s")
    print(*formulas, sep="\n")


if __name__ == "__main__":
    main()
