"""How soon a preset reaches a reward, how much of it holds in EvoGym, and where the time goes.

python -m benchmarks.walker [--evogym PYTHON] [--seeds 0 1 2] [--preset NAME] [--target R]

Each seed is a job of the app, with its checkpoints, on a throwaway database. This process is its
worker. It stops at the target, or after the CPU time of 15 minutes on two cores.
"""

import argparse
import os
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

import django
import numpy as np

import simulator
from benchmarks.evogym_tasks import reward_in_evogym
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec

COLUMNS = "Seed, Wall s, CPU s, Evaluations, In simulator, Reward, Fresh starts, EvoGym, Nodes"


@dataclass
class Outcome:
    best: Solution
    reward: float
    evaluations: int
    wall: float
    processor: float
    simulating: float  # Of the wall time.


def evolve(spec: Spec, seed: int, target: float, limit: float) -> Outcome:
    from mlpie.preference.settings import EstimatorSettings
    from mlpie.problems.robots.problem import stored_overview
    from mlpie.problems.robots.spec import RobotSpec
    from mlpie.runs.models import Checkpoint, Run
    from mlpie.work.leases import BACKGROUND
    from mlpie.work.turns import work_once

    inside, simulate = 0.0, simulator.run

    def timed(*arguments: Any, **options: Any) -> Any:
        nonlocal inside
        before = time.perf_counter()
        episodes = simulate(*arguments, **options)
        inside += time.perf_counter() - before
        return episodes

    start, used = time.perf_counter(), time.process_time()
    run = Run.start(RobotSpec(spec).spec(EstimatorSettings("size"), seed, asking=False))
    with mock.patch.object(simulator, "run", timed):
        while time.process_time() - used < limit and work_once([BACKGROUND], pk=run.pk):
            if stored_overview(run, "latest")["best"] >= target:
                break
    wall, processor = time.perf_counter() - start, time.process_time() - used
    run.refresh_from_db()
    best = max(Checkpoint.objects.get(run=run).candidates, key=lambda each: each.quality)
    solution = Solution.from_detail(best.detail)
    return Outcome(solution, best.quality, run.evaluations, wall, processor, inside / wall)


def measure(args: argparse.Namespace, scratch: Path) -> None:
    from django.core.management import call_command

    from mlpie.problems.robots.worker.sharing import warm_up

    call_command("migrate", verbosity=0)
    spec = read_spec({"preset": args.preset})
    warm_up(spec.task)
    evolve(spec, max(args.seeds) + 1, -np.inf, np.inf)  # One turn loads what the search imports.

    print(f"| {COLUMNS.replace(',', ' |')} |\n{'|---' * (COLUMNS.count(',') + 1)}|")
    times, formulas = [], []
    for seed in args.seeds:
        found, there = evolve(spec, seed, args.target, args.cpu_seconds), ""
        (folder := (args.out or scratch) / f"seed-{seed}").mkdir(parents=True, exist_ok=True)
        for name, data in found.best.files().items():
            (folder / name).write_bytes(data)
        if args.evogym:
            reward = reward_in_evogym(args.evogym, folder)
            there = f"{reward:.2f} ({reward / found.reward:.0%})"
        print(
            f"| {seed} | {found.wall:.0f} | {found.processor:.0f} | {found.evaluations:,} | "
            f"{found.simulating:.0%} | {found.reward:.2f} | {found.best.fresh.mean:.2f} | "
            f"{there} | {found.best.agent.controller.size} |",
            flush=True,
        )
        times.append((found.wall, found.processor) if found.reward >= args.target else [np.inf] * 2)
        formulas.append(f"{seed}: {'; '.join(map(str, found.best.formulas))}")
    wall, processor = np.median(times, axis=0)
    print(f"\nMedian time to a reward of {args.target:g}: {wall:.0f} s, {processor:.0f} CPU s")
    print(*formulas, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description="Evolve walkers until they reach a reward.")
    parser.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--preset", default="walker")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--target", type=float, default=8.0)
    parser.add_argument("--cpu-seconds", type=float, default=1800.0)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--out", type=Path, help="keep each seed's download in this folder")
    args = parser.parse_args()
    with TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "REDIS_URL", "MLPIE_URL"):
            os.environ.pop(name, None)
        os.environ.update(MLPIE_HOME=home, DJANGO_SETTINGS_MODULE="mlpie.site.settings")
        os.environ["MLPIE_CORES"] = str(args.threads)
        django.setup()
        measure(args, Path(home))


if __name__ == "__main__":
    main()
