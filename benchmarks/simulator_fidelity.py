"""Compare the simulator's episodes with EvoGym's: recorded ones, or new robots of any size.

python -m benchmarks.simulator_fidelity --episodes episodes.npz
python -m benchmarks.simulator_fidelity --evogym PYTHON [--tasks A,B] [--robots N] [--steps N]

With --itself, EvoGym is also compared with itself under actions that differ by up to 1e-6.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.stats import spearmanr

import simulator
from benchmarks.simulator_evogym import ask, job, sine_actions

RECORDED_STEPS, EARLY_STEPS = 500, 20
RELATIVE, ABSOLUTE = 0.02, 0.002  # a reward agrees if it is within either
DISTURBANCE = 1e-6

Answers = list[dict[str, Any]]
Cases = Iterator[tuple[list[Any], Answers]]  # one task's jobs, and EvoGym's answers


def off_grid(task: str, places: Mapping[str, Any] | None = None) -> dict[str, list[float]]:
    """Shifts that take the robot and every loose object a little off the grid, from `places`.

    On the grid, corners lie exactly on corners and sides, and rounding decides the first contacts.
    """
    objects = simulator.get_task(task).world.objects
    loose = [
        name for name, each in objects.items() if simulator.Voxel.FIXED not in each.body.voxels
    ]
    shifts = {}
    for number, name in enumerate(["robot", *loose], 1):
        nudge = 0.02 + 0.05 * (np.array([0.618, 0.414]) * number % 1)
        shifts[name] = (nudge + (places or {}).get(name, 0)).round(5).tolist()
    return shifts


def recorded(path: str) -> Cases:
    with np.load(path) as data:
        for task, shifts in json.loads(str(data["shifts"])).items():
            robots = zip(data[f"{task}/body"], data[f"{task}/phases"], strict=True)
            jobs = [
                job(task, body, sine_actions(body, phases, RECORDED_STEPS), shifts)
                for body, phases in robots
            ]
            results = zip(data[f"{task}/com"], data[f"{task}/reward"], strict=True)
            yield jobs, [{"com": com, "rewards": np.diff(total)} for com, total in results]


def fresh(arguments: argparse.Namespace) -> Cases:
    rng = np.random.default_rng(arguments.seed)
    shapes = [tuple(map(int, shape.split("x"))) for shape in arguments.shapes.split(",")]
    for task in arguments.tasks.split(","):
        jobs = []
        for number in range(arguments.robots):
            rows, columns = shapes[number % len(shapes)]
            body = simulator.random_robot(rng, (rows, columns)).voxels
            actions = sine_actions(body, rng.uniform(0, 2 * np.pi, body.shape), arguments.steps)
            jobs.append(job(task, body, actions, off_grid(task)))
        yield jobs, ask(arguments.evogym, jobs)


def simulated(jobs: list[Any]) -> Answers:
    bodies, actions = [each["body"] for each in jobs], [each["actions"] for each in jobs]
    episodes = simulator.replay(jobs[0]["task"], bodies, actions, shifts=jobs[0]["shifts"])
    return [{"com": episode.com, "rewards": episode.rewards} for episode in episodes]


def disturbed(python: str, jobs: list[Any]) -> Answers:
    rng = np.random.default_rng(0)
    noise = (rng.uniform(-DISTURBANCE, DISTURBANCE, np.shape(each["actions"])) for each in jobs)
    actions = (np.add(each["actions"], next(noise)).tolist() for each in jobs)
    return ask(python, [each | {"actions": next(actions)} for each in jobs])


def compare(label: str, ours: Answers, theirs: Answers) -> str:
    early, final, rewards = [], [], []
    for one, other in zip(ours, theirs, strict=True):
        com, other_com = np.array(one["com"]), np.array(other["com"])
        both = min(len(com), len(other_com), EARLY_STEPS + 1)
        early.append(np.linalg.norm(com[:both] - other_com[:both], axis=1).max())
        final.append(np.linalg.norm(com[-1] - other_com[-1]))
        rewards.append((sum(one["rewards"]), sum(other["rewards"])))
    reward, expected = np.transpose(rewards)
    agree = np.abs(reward - expected) <= np.maximum(RELATIVE * np.abs(expected), ABSOLUTE)
    return (
        f"| {label} | {np.median(early):.0e} | {np.median(final):.0e} "
        f"| {agree.sum()} of {len(agree)} | {spearmanr(reward, expected).statistic:.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the simulator with EvoGym.")
    parser.add_argument("--episodes", help="an npz file of episodes recorded from EvoGym")
    parser.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--itself", action="store_true", help="needs --evogym")
    parser.add_argument("--robots", type=int, default=8, help="for each task")
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--shapes", default="5x5", help="rows x columns, such as 5x5,3x7")
    parser.add_argument("--tasks", default=",".join(simulator.TASKS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if not (arguments.evogym or (arguments.episodes and not arguments.itself)):
        parser.error("give --evogym, or --episodes without --itself")
    print("| Task | Peak error in 20 steps | Final error | Rewards that agree | Rank correlation |")
    print("|---|---|---|---|---|")
    for jobs, theirs in recorded(arguments.episodes) if arguments.episodes else fresh(arguments):
        if (task := jobs[0]["task"]) in arguments.tasks.split(","):
            print(compare(task, simulated(jobs), theirs), flush=True)
            if arguments.itself:
                print(compare(f"{task}, EvoGym itself", disturbed(arguments.evogym, jobs), theirs))


if __name__ == "__main__":
    main()
