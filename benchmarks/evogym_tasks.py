"""What the `walker` preset earns on EvoGym's tasks, with only `task.world` changed.

python -m benchmarks.evogym_tasks --evogym PYTHON --log FILE [TASK ...] [--all] [--seeds 0 1 2]

The suggested controller's download is scored in EvoGym itself, against the best published reward.
Without tasks it runs the four that have targets, each for its minutes on two cores. Each result
is appended to the log, and a search keeps its checkpoint beside it, so the same command goes on.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import mean, median
from typing import Any

import simulator
from mlpie.control import evaluation
from mlpie.control.folder import FolderSearch
from mlpie.control.presets import read_spec

TARGETS = {"Walker-v0": 0.98, "BridgeWalker-v0": 1.0, "Carrier-v0": 0.9, "Pusher-v0": 0.9}
MINUTES, WALKER_MINUTES = 5, 3
RANDOM_EPISODES = 5
# The best single robots, with PPO networks, in the result files of AIEA
# (github.com/ShuleiLiu/AIEA) and of MACD. They are not proven records.
PUBLISHED = {
    "Walker-v0": 10.60, "BridgeWalker-v0": 6.54, "CaveCrawler-v0": 6.25,
    "BidirectionalWalker-v0": 3.82, "UpStepper-v0": 4.60, "DownStepper-v0": 9.03,
    "ObstacleTraverser-v0": 6.23, "ObstacleTraverser-v1": 5.11, "Hurdler-v0": 1.97,
    "PlatformJumper-v0": 2.27, "GapJumper-v0": 8.33, "Carrier-v0": 10.55, "Carrier-v1": 3.68,
    "Pusher-v0": 9.49, "Pusher-v1": 2.97, "Thrower-v0": 2.23, "Catcher-v0": 0.33,
    "BeamToppler-v0": 8.87, "BeamSlider-v0": 2.78, "Lifter-v0": 1.53, "Climber-v0": 0.40,
    "Climber-v1": 0.50, "Jumper-v0": 1.55, "Flipper-v0": 32.11, "Balancer-v0": 0.13,
    "Balancer-v1": 0.62, "AreaMaximizer-v0": 3.07, "AreaMinimizer-v0": 1.19,
    "WingspanMazimizer-v0": 0.82, "HeightMaximizer-v0": 0.50,
}  # fmt: skip
PLAY = "import policy; print(policy.play(policy.make_env(), policy.ROBOT, {seed}))"
COLUMNS = "Task, Budget, Seeds, Evaluations, Fresh starts, In EvoGym, Worst, Share, Target, Nodes"

Row = dict[str, Any]


def reward_in_evogym(python: str, folder: Path, seed: int = 0) -> float:
    """Of the download in that folder."""
    command = [python, "-W", "ignore", "-c", PLAY.format(seed=seed)]
    done = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
    return float(done.stdout.splitlines()[-1])


def budget_of(args: argparse.Namespace, task: str) -> tuple[float, str]:
    """In seconds, and in words."""
    if args.cpu_seconds:
        return args.cpu_seconds, f"{args.cpu_seconds:g} CPU-s"
    minutes = WALKER_MINUTES if task == "Walker-v0" else MINUTES
    return 60 * minutes, f"{minutes} min, {args.threads} cores"


def measure(args: argparse.Namespace, task: str, seed: int) -> Row:
    (seconds, budget), spec = budget_of(args, task), {"preset": "walker", "task": {"world": task}}
    folder = args.log.with_suffix(".searches") / f"{task} {budget} seed {seed}"
    search = FolderSearch(folder, read_spec(spec), seed)
    evaluation.warm_up(search.engine.spec, args.threads)
    search.run(seconds, clock=time.process_time if args.cpu_seconds else time.monotonic)
    best = search.report()["best"]
    episodes = range(RANDOM_EPISODES if simulator.get_task(task).is_random else 1)
    return {
        "task": task,
        "budget": budget,
        "seed": seed,
        "evaluations": search.engine.evaluations,
        "fresh": best["reward"],
        "evogym": mean(reward_in_evogym(args.evogym, folder, each) for each in episodes),
        "doubt": best.get("doubt", ""),
        **{name: best[name] for name in ("size", "formulas", "body")},
    }


def table_line(rows: list[Row]) -> str:
    """Medians over the seeds of one task."""
    task, names = rows[0]["task"], ("evaluations", "fresh", "evogym", "size")
    evaluations, fresh, reward, size = (median(row[name] for row in rows) for name in names)
    share = f"{max(0, reward) / PUBLISHED[task]:.0%}" if task in PUBLISHED else ""
    share = "an exploit" if any(row.get("doubt") for row in rows) else share
    target = f"{TARGETS[task]:.0%}" if task in TARGETS else ""
    return (
        f"| {task} | {rows[0]['budget']} | {len(rows)} | {evaluations:,.0f} | {fresh:z.2f} | "
        f"{reward:z.2f} | {min(row['evogym'] for row in rows):z.2f} | {share} | {target} | "
        f"{size:g} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the walker preset on EvoGym's tasks.")
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=list(TARGETS))
    parser.add_argument("--all", action="store_true", help="all 32 tasks")
    parser.add_argument("--evogym", required=True, help="a Python interpreter that has EvoGym")
    parser.add_argument("--log", type=Path, required=True, help="a line of JSON for each search")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cpu-seconds", type=float, help="for each search, in place of minutes")
    args = parser.parse_args()
    args.log.touch()
    logged = map(json.loads, args.log.read_text().splitlines())
    done = {(row["task"], row["budget"], row["seed"]): row for row in logged}

    print(f"| {COLUMNS.replace(',', ' |')} |\n{'|---' * (COLUMNS.count(',') + 1)}|")
    for task in simulator.TASKS if args.all else args.tasks:
        rows = []
        for seed in args.seeds:
            if not (row := done.get((task, budget_of(args, task)[1], seed))):
                row = measure(args, task, seed)
                with args.log.open("a") as log:
                    print(json.dumps(row), file=log)
            rows.append(row)
        print(table_line(rows), flush=True)


if __name__ == "__main__":
    main()
