"""Time the simulator.

python -m benchmarks.simulator_speed peer --evogym PYTHON   control steps a CPU-second, both
python -m benchmarks.simulator_speed envs --evogym PYTHON   the same for the Gymnasium environments
python -m benchmarks.simulator_speed stages                 the kernel's time, stage by stage
python -m benchmarks.simulator_speed cores                  two cores against one; needs idle cores
python -m benchmarks.simulator_speed start                  first and later starts, and memory
"""

from __future__ import annotations

import argparse
import copy
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest import mock

import numpy as np

import simulator
from benchmarks.simulator_evogym import ask, job, sine_actions
from simulator.batch import Batch
from simulator.envs import VoxelVectorEnv
from simulator.scene import scene_of

TURNS = 5
PEER_BODIES, PEER_STEPS = 2, 250
TASKS = "Walker-v0,BridgeWalker-v0,Carrier-v0,Pusher-v0"
# The functions that make up each stage of the kernel, under simulator.kernels.
STAGES = {
    "Springs": ["integration.pull_at_stages_1_and_2", "integration.pull_at_stages_3_and_4"],
    "Strain": ["episode.limit_strain"],
    "Rigid strain": ["episode.limit_rigid_strain"],
    "Contact": ["episode.add_contact_forces"],
    "Neighbours": ["episode.look_around"],
}
PROFILED = [("Walker-v0", "one"), ("Walker-v0", "mixed"), ("BridgeWalker-v0", "mixed")]
PROFILED += [("Lifter-v0", "mixed"), ("Traverser-v0", "mixed")]
FULL = [[3, 4, 3, 4, 3], [4, 1, 2, 1, 4], [3, 3, 4, 3, 3], [4, 2, 3, 2, 4], [3, 4, 3, 4, 3]]
FIRST_EPISODE = """
import time
import simulator
simulator.run("Walker-v0", [[[3]]], [simulator.Phases(0)], steps=1)
print(time.process_time())
"""

Rng = np.random.Generator


def phases(rng: Rng) -> simulator.Brain:
    return simulator.Phases(rng.uniform(0, 2 * np.pi, (5, 5)))


def formula(rng: Rng) -> simulator.Brain:
    """A formula of 25 nodes, which keeps the robot moving, in every actuator at every step."""
    wiring = simulator.Distributed(sensors=("area", "velocity_x", "velocity_y", "time"))
    names = wiring.input_names()
    a, b, c, d, e = rng.choice([name for name in names if "time" not in name], 5)
    text = (
        f"3 * sin({rng.uniform(9, 15)} * time + {rng.uniform(0, 6)} * area_left) "
        f"+ 0.1 * ({a} - {b}) - max({c}, {d}) * log({e}) / 50"
    )
    return simulator.Formulas(simulator.Program.parse([text], names), architecture=wiring)


def network(rng: Rng) -> simulator.Brain:
    """Two hidden layers of 21, in every actuator at every fifth step."""
    weights = rng.normal(0, 0.3, simulator.MLP.size(27, (21, 21), 1))
    return simulator.MLP(weights, (21, 21), "relu", period=5)


def rate(task: str, bodies: list[Any], brains: list[Any], clock: Callable[[], float]) -> float:
    """Control steps a second, from the grids to the finished episodes."""
    start = clock()
    episodes = simulator.run(task, bodies, brains)
    return sum(episode.steps for episode in episodes) / (clock() - start)


def env_rate(task: str, count: int, rng: Rng) -> float:
    """Control steps a CPU-second of a vector environment, with its observations and rewards."""
    envs, body = VoxelVectorEnv(count, task, FULL), np.array(FULL)
    waves = [
        sine_actions(body, rng.uniform(0, 2 * np.pi, (5, 5)), PEER_STEPS) for _ in range(count)
    ]
    envs.reset()
    start = time.process_time()
    for actions in np.stack(waves, axis=1):
        envs.step(actions)
    return count * PEER_STEPS / (time.process_time() - start)


def peer_rate(python: str, task: str, bodies: list[Any], rng: Rng, *, bare: bool = True) -> float:
    jobs = []
    for body in map(np.asarray, bodies[:PEER_BODIES]):
        actions = sine_actions(body, rng.uniform(0, 2 * np.pi, body.shape), PEER_STEPS)
        jobs.append(job(task, body, actions, bare=bare))
    results = ask(python, jobs)
    return sum(each["steps"] for each in results) / sum(each["seconds"] for each in results)


def bodies_of(kind: str, count: int, rng: Rng) -> list[Any]:
    """Mixed ones are new each time, so that nothing is reused."""
    return [simulator.random_robot(rng).voxels if kind == "mixed" else FULL for _ in range(count)]


def warm_up(threads: int) -> None:
    backend = simulator.start(threads=threads)
    simulator.run("Walker-v0", [FULL], [simulator.Phases(0)], steps=1)
    print(backend, file=sys.stderr)


def alternate(ours: dict[str, Callable[[], float]], theirs: Callable[[], float]) -> None:
    """Print a row for each of our rates. Its ratio is the median of those of the turns."""
    turns = np.array([[*(each() for each in ours.values()), theirs()] for _ in range(TURNS)])
    for column, label in enumerate(ours):
        ratios = turns[:, column] / turns[:, -1]
        print(
            f"| {label} | {np.median(turns[:, column]):,.0f} | {np.median(turns[:, -1]):.0f} "
            f"| {np.median(ratios):.0f} | {ratios.min():.0f} to {ratios.max():.0f} |",
            flush=True,
        )


def against_peer(python: str, tasks: list[str], count: int, rng: Rng) -> None:
    def ours(task: str, kind: str, brain: Callable[[Rng], simulator.Brain]) -> float:
        brains = [brain(rng) for _ in range(count)]
        return rate(task, bodies_of(kind, count, rng), brains, time.process_time)

    def theirs(task: str, kind: str) -> float:
        return peer_rate(python, task, bodies_of(kind, PEER_BODIES, rng), rng)

    warm_up(1)
    print("| Task | Bodies | Brain | Steps a CPU-second | EvoGym | Ratio | Range |")
    print("|---|---|---|---|---|---|---|")
    for task in tasks:
        brains = (phases, formula, network) if task == "Walker-v0" else (phases,)
        for kind in ("one", "mixed"):
            rows = {f"{task} | {kind} | {each.__name__}": each for each in brains}
            alternate(
                {label: partial(ours, task, kind, brain) for label, brain in rows.items()},
                partial(theirs, task, kind),
            )


def environments(python: str, tasks: list[str], count: int, rng: Rng) -> None:
    warm_up(1)
    print("| Task | Environments | Steps a CPU-second | EvoGym | Ratio | Range |")
    print("|---|---|---|---|---|---|")
    for task in tasks:
        alternate(
            {f"{task} | {size}": partial(env_rate, task, size, rng) for size in (1, 16, count)},
            partial(peer_rate, python, task, [FULL] * PEER_BODIES, rng, bare=False),
        )


def by_stage(count: int, rng: Rng) -> None:
    """A stage's share is the time saved by leaving it out of single steps along episodes."""
    warm_up(1)
    moments: dict[str, list[Batch]] = {}
    for task, kind in PROFILED:
        bodies = list(map(simulator.as_robot, bodies_of(kind, count, rng)))
        scene = scene_of(simulator.get_task(task))
        batch = Batch(scene, bodies, [phases(rng) for _ in bodies], [500] * count)
        for _ in range(8):
            batch.advance(55)
            moments.setdefault(f"{task}, {kind}", []).append(copy.deepcopy(batch))

    # A further kind of brain gives each variant a kernel of its own, so that they can take turns.
    variants = [(type("Idle", (simulator.Phases,), {}), names) for names in [[], *STAGES.values()]]
    times = [
        [[_step_seconds(batch, *variant) for variant in variants] for _ in range(3 * TURNS)]
        for batches in moments.values()
        for batch in batches
    ]
    least = np.min(times, axis=1).reshape(len(moments), -1, len(variants), 2)
    whole, *without = np.diff(least).sum(axis=(1, 3)).T
    print(f"| Stage | {' | '.join(moments)} |", f"|---{'|---' * len(moments)}|", sep="\n")
    for stage, seconds in zip(STAGES, without, strict=True):
        print(f"| {stage} | {' | '.join(f'{share:z.0%}' for share in 1 - seconds / whole)} |")


def _step_seconds(batch: Batch, kind: type[simulator.Brain], left_out: list[str]) -> list[float]:
    """The times of a launch of no steps and of one step, on a copy."""
    twin, times = copy.deepcopy(batch), []
    twin._kinds += (kind,)
    with ExitStack() as patches:
        for name in left_out:
            patches.enter_context(mock.patch(f"simulator.kernels.{name}", lambda *_: None))
        for steps in (0, 0, 1):
            start = time.process_time()
            twin.advance(steps)
            times.append(time.process_time() - start)
    return times[1:]


def across_cores(count: int, rng: Rng) -> None:
    bodies, brains = [FULL] * 4 * count, [phases(rng) for _ in range(4 * count)]
    speeds = []
    for threads in (1, 2):
        warm_up(threads)
        speeds.append(max(rate("Walker-v0", bodies, brains, time.perf_counter) for _ in range(3)))
        print(f"{threads} thread(s): {speeds[-1]:,.0f} steps a second")
    print(f"Two cores give {speeds[1] / speeds[0]:.2f} times one")


def starts_and_memory(count: int, rng: Rng) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for label in ("Empty cache", "From the cache"):
            environment = os.environ | {"XDG_CACHE_HOME": cache}
            seconds = subprocess.check_output(
                [sys.executable, "-c", FIRST_EPISODE], env=environment
            )
            print(f"{label}: {float(seconds):.1f} CPU-seconds from Python's start to an episode")
    warm_up(1)
    for robots in (count, 4 * count):
        brains = [phases(rng) for _ in range(robots)]
        tracemalloc.start()
        simulator.run("Walker-v0", [FULL] * robots, brains)
        print(f"{robots} robots: {tracemalloc.get_traced_memory()[1] / robots / 1000:.0f} kB each")
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the simulator.")
    parser.add_argument("what", choices=["peer", "envs", "stages", "cores", "start"])
    parser.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--tasks", default=TASKS)
    parser.add_argument("--robots", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    if arguments.what == "cores":
        across_cores(arguments.robots, rng)
    elif arguments.what == "start":
        starts_and_memory(arguments.robots, rng)
    elif arguments.what == "stages":
        by_stage(arguments.robots, rng)
    elif arguments.evogym:
        compare = against_peer if arguments.what == "peer" else environments
        compare(arguments.evogym, arguments.tasks.split(","), arguments.robots, rng)
    else:
        parser.error(f"{arguments.what} needs --evogym")


if __name__ == "__main__":
    main()
