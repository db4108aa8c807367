"""How often each search of chapter 10 solves a maze, and after how many evaluations.

    python -m benchmarks.mazes point [--searches preset,preset-ga] [--seeds 10] [--evaluations N]

"preset" is the maze's own preset, and "preset-ga" its graphs under the GA. The others are the
thesis's. A seed solves the maze once its best controller reaches the goal from every start of the
task. It then stops, unless --whole is given.
"""

import argparse
import time
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from mlpie.control.engine import ControlEngine
from mlpie.control.presets import presets
from mlpie.control.spec import Spec
from mlpie.control.tasks.mazes.task import Maze

SEARCHES = ("preset", "preset-ga", "both", "behaviour", "structure", "joined", "mlp", "ga")


class Result(NamedTuple):
    solved_at: int | None
    evaluations: int
    reward: float
    size: int
    fresh_arrivals: float
    coverage: dict[str, float]


def spec_of(maze: str, name: str) -> Spec:
    own = presets()[f"{maze}-maze"].spec
    if name == "preset-ga":
        return replace(own, algorithm=spec_of(maze, "ga").algorithm)
    return own if name == "preset" else presets()[f"ch10-{maze}-{name}"].spec


def search(spec: Spec, seed: int, whole: bool) -> Result:
    engine, task = ControlEngine(spec, seed), spec.task
    assert isinstance(task, Maze)
    solved_at, tried = None, None
    while engine.evaluations < spec.evaluations and (whole or not solved_at):
        engine.advance(min(engine.due, spec.evaluations - engine.evaluations))
        best = engine.best()
        assert best is not None
        if not solved_at and best is not tried:
            [trial], tried = task.evaluate([engine.solution(best).agent], seed), best
            solved_at = engine.evaluations if trial.episode.arrivals == 1 else None
    assert best is not None
    fresh = engine.solution(best).fresh.arrivals or 0.0
    coverage = engine.history()[-1]["coverage"]
    return Result(solved_at, engine.evaluations, best.reward, best.size, fresh, coverage)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maze", choices=("point", "robot"))
    parser.add_argument("--searches", default="preset,preset-ga", help=f"of {','.join(SEARCHES)}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--evaluations", type=int, help="in place of the preset's")
    parser.add_argument("--whole", action="store_true", help="spend the budget even if solved")
    args = parser.parse_args()
    for name in args.searches.split(","):
        spec = spec_of(args.maze, name)
        spec = replace(spec, evaluations=args.evaluations or spec.evaluations)
        spec.task.warm_up(1)
        cpu, wall, results = time.process_time(), time.monotonic(), []
        for seed in range(args.first_seed, args.first_seed + args.seeds):
            results.append(search(spec, seed, args.whole))
            print(f"  {name}, seed {seed}: {results[-1]}", flush=True)
        cpu, wall = time.process_time() - cpu, time.monotonic() - wall
        solved = [each for each in results if each.solved_at]
        print(
            f"{name}: {len(solved)} of {args.seeds} solved within {spec.evaluations:,}; "
            f"median best reward {median(each.reward for each in results):.1f}; "
            f"{sum(each.evaluations for each in results) / cpu:,.0f} evaluations a CPU-second; "
            f"{cpu:.0f} s of CPU, {wall:.0f} s of wall time",
            flush=True,
        )
        if solved:
            print(
                f"  of those solved, medians: {median(each.solved_at or 0 for each in solved):,.0f}"
                f" evaluations, size {median(each.size for each in solved):.0f}, arrivals from "
                f"fresh starts {median(each.fresh_arrivals for each in solved):.0%}"
            )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
