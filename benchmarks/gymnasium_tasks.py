"""What the Gymnasium presets earn in fresh episodes, how soon, and where the time goes.

python -m benchmarks.gymnasium_tasks PRESET... [--seeds 0 1 2] [--cpu-seconds S] [--target R]

Each search runs on one core, and stops at the target, the time or the preset's budget.
"""

import argparse
import time
import tomllib
from collections.abc import Callable
from typing import Any

import numpy as np
from mlpie.control.tasks.gym.environments import make

from mlpie.control.engine import ControlEngine
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution
from mlpie.control.tasks.gym.task import Gym

TIMED_STEPS = 2000


def search(engine: ControlEngine, target: float, limit: float) -> None:
    start = time.process_time()
    while time.process_time() - start < limit and engine.evaluations < engine.spec.evaluations:
        engine.advance(min(engine.due, 8))
        best = engine.best()
        if best and best.reward >= target and engine.population.members:
            return


def step_costs(solution: Solution) -> tuple[float, float]:
    """Microseconds of CPU time for a step of the downloaded policy, and of the environment."""
    task = solution.spec.task
    assert isinstance(task, Gym)
    download: dict[str, Any] = {"__name__": "policy"}
    exec(solution.files()["policy.py"], download)
    env, policy = make(task.recipe), download["policy"]
    observations = [env.reset(seed=0)[0]]

    def step(action: Any) -> Any:
        observation, _, ended, cut, _ = env.step(action)
        return env.reset()[0] if ended or cut else observation

    def timed(function: Callable[[Any], Any], arguments: list[Any]) -> float:
        start = time.process_time()
        for argument in arguments:
            function(argument)
        return (time.process_time() - start) / len(arguments) * 1e6

    while len(observations) < TIMED_STEPS:
        observations.append(step(policy(observations[-1])))
    env.reset(seed=0)
    return timed(policy, observations), timed(step, list(map(policy, observations)))


def main() -> None:
    parser = argparse.ArgumentParser(description="Evolve policies for Gymnasium's tasks.")
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cpu-seconds", type=float, default=120.0)
    parser.add_argument("--target", type=float, default=np.inf)
    parser.add_argument("--spec", default="", help="TOML that changes the presets")
    args = parser.parse_args()

    print("| Preset | Seed | CPU s | Wall s | Evaluations | Search | Fresh | Nodes | µs a step |")
    print("|---|---|---|---|---|---|---|---|---|")
    formulas = []
    for name in args.presets:
        spec = read_spec({"preset": name, **tomllib.loads(args.spec)})
        spec.task.warm_up(1)
        for seed in args.seeds:
            engine, cpu, wall = ControlEngine(spec, seed), time.process_time(), time.monotonic()
            search(engine, args.target, args.cpu_seconds)
            cpu, wall = time.process_time() - cpu, time.monotonic() - wall
            best = engine.best()
            assert best is not None
            solution = engine.solution(best)
            policy, environment = step_costs(solution)
            print(
                f"| {name} | {seed} | {cpu:.0f} | {wall:.0f} | {engine.evaluations:,} | "
                f"{best.reward:.1f} | {solution.fresh.mean:.1f} | {best.size} | "
                f"policy {policy:.1f}, environment {environment:.0f} |",
                flush=True,
            )
            formulas.append(f"{name} {seed}: {'; '.join(map(str, best.shown))}")
    print("", *formulas, sep="\n")


if __name__ == "__main__":
    main()
