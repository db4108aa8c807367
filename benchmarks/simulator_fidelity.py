"""Compare the simulator's episodes with EvoGym's: recorded ones, or new robots of any size.

python -m benchmarks.simulator_fidelity --episodes episodes.npz
python -m benchmarks.simulator_fidelity --evogym PYTHON [--robots N] [--shapes 3x7,5x5] [--seed N]
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import spearmanr

import simulator
from benchmarks.simulator_evogym import ask, job, sine_actions

STEPS, EARLY_STEPS = 500, 20
# Off the grid, so that rounding does not decide the first contact, and near each task's obstacles.
SHIFTS = {
    "Walker-v0": {"robot": (40.137, 0.123)},
    "BridgeWalker-v0": {"robot": (18.137, 0.123)},
    "Carrier-v0": {"robot": (40.137, 0.123), "package": (39.291, 0.246)},
    "PlatformJumper-v0": {"robot": (8.137, 0.123)},
    "CaveCrawler-v0": {"robot": (11.137, 0.123)},
}

Cases = Iterator[tuple[list[Any], list[dict[str, Any]]]]  # one task's jobs, and EvoGym's answers


def recorded(path: str) -> Cases:
    with np.load(path) as data:
        for task, shifts in json.loads(str(data["shifts"])).items():
            robots = zip(data[f"{task}/body"], data[f"{task}/phases"], strict=True)
            jobs = [job(task, body, sine_actions(body, at, STEPS), shifts) for body, at in robots]
            results = zip(data[f"{task}/com"], data[f"{task}/reward"], strict=True)
            yield jobs, [{"com": com, "reward": reward[-1]} for com, reward in results]


def fresh(arguments: argparse.Namespace) -> Cases:
    rng = np.random.default_rng(arguments.seed)
    shapes = [tuple(map(int, shape.split("x"))) for shape in arguments.shapes.split(",")]
    for task in arguments.tasks.split(","):
        jobs = []
        for number in range(arguments.robots):
            rows, columns = shapes[number % len(shapes)]
            rows = min(rows, 5) if task == "Carrier-v0" else rows  # the package is just above
            body = simulator.random_robot(rng, (rows, columns)).voxels
            actions = sine_actions(body, rng.uniform(0, 2 * np.pi, body.shape), STEPS)
            jobs.append(job(task, body, actions, SHIFTS[task]))
        yield jobs, ask(arguments.evogym, jobs)


def compare(jobs: list[Any], theirs: list[dict[str, Any]]) -> str:
    task, shifts = jobs[0]["task"], jobs[0]["shifts"]
    bodies, actions = [each["body"] for each in jobs], [each["actions"] for each in jobs]
    early, final, rewards = [], [], []
    for ours, other in zip(
        simulator.replay(task, bodies, actions, shifts=shifts), theirs, strict=True
    ):
        com = np.array(other["com"])
        both = min(len(com), len(ours.com), EARLY_STEPS + 1)
        early.append(np.linalg.norm(ours.com[:both] - com[:both], axis=1).max())
        final.append(np.linalg.norm(ours.com[-1] - com[-1]))
        rewards.append((ours.reward, other["reward"]))
    return (
        f"| {task} | {len(jobs)} | {np.median(early):.0e} | {np.median(final):.2f} "
        f"| {spearmanr(rewards).statistic:.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the simulator with EvoGym.")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--episodes", help="an npz file of episodes recorded from EvoGym")
    source.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--robots", type=int, default=48, help="for each task")
    parser.add_argument("--shapes", default="5x5,3x3,4x7,7x4,2x6,7x7", help="rows x columns")
    parser.add_argument("--tasks", default=",".join(SHIFTS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Task | Robots | Peak error in 20 steps | Final error | Rank correlation of reward |")
    print("|---|---|---|---|---|")
    for jobs, theirs in recorded(arguments.episodes) if arguments.episodes else fresh(arguments):
        print(compare(jobs, theirs), flush=True)


if __name__ == "__main__":
    main()
