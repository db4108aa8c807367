"""Time the simulator.

python -m benchmarks.simulator_speed peer --evogym PYTHON   control steps a CPU-second, both
python -m benchmarks.simulator_speed cores                  two cores against one; needs idle cores
python -m benchmarks.simulator_speed start                  first and later starts, and memory
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

import simulator
from benchmarks.simulator_evogym import ask, job, sine_actions

ROUNDS = 3
PEER_BODIES, PEER_STEPS = 4, 200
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
    """The network of the thesis's chapter 12."""
    weights = rng.normal(0, 0.3, simulator.MLP.size(27, (21, 21), 1))
    return simulator.MLP(weights, (21, 21), "relu", period=5)


def rate(task: str, bodies: list[Any], brains: list[Any], clock: Callable[[], float]) -> float:
    """Control steps a second, from the grids to the finished episodes."""
    start = clock()
    episodes = simulator.run(task, bodies, brains)
    return sum(episode.steps for episode in episodes) / (clock() - start)


def peer_rate(python: str, task: str, bodies: list[Any], rng: Rng) -> float:
    jobs = []
    for body in map(np.asarray, bodies[:PEER_BODIES]):
        actions = sine_actions(body, rng.uniform(0, 2 * np.pi, body.shape), PEER_STEPS)
        jobs.append(job(task, body, actions, bare=True))
    return len(jobs) * PEER_STEPS / sum(result["seconds"] for result in ask(python, jobs))


def warm_up(threads: int) -> None:
    backend = simulator.start(threads=threads)
    simulator.run("Walker-v0", [FULL], [simulator.Phases(0)], steps=1)
    print(backend, file=sys.stderr)


def against_peer(python: str, count: int, rng: Rng) -> None:
    warm_up(1)
    print("| Task | Bodies | Brain | Steps a CPU-second | EvoGym | Ratio |")
    print("|---|---|---|---|---|---|")
    for task, mixed, brains in (
        ("Walker-v0", False, (phases, formula, network)),
        ("Walker-v0", True, (phases, formula, network)),
        ("BridgeWalker-v0", False, (phases,)),
        ("BridgeWalker-v0", True, (phases,)),
    ):
        theirs, ours = [], []
        for _ in range(ROUNDS):
            row = []
            for brain in brains:
                bodies: list[Any] = [FULL] * count
                if mixed:  # new ones each time, so that nothing is reused
                    bodies = [simulator.random_robot(rng).voxels for _ in range(count)]
                row.append(rate(task, bodies, [brain(rng) for _ in bodies], time.process_time))
            ours.append(row)
            theirs.append(peer_rate(python, task, bodies, rng))
        peer = np.median(theirs)
        for brain, speed in zip(brains, np.median(ours, axis=0), strict=True):
            print(
                f"| {task} | {'mixed' if mixed else 'one'} | {brain.__name__} | {speed:,.0f} "
                f"| {peer:.0f} | {speed / peer:.0f}× |",
                flush=True,
            )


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
    parser.add_argument("what", choices=["peer", "cores", "start"])
    parser.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--robots", type=int, default=128)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    if arguments.what == "cores":
        across_cores(arguments.robots, rng)
    elif arguments.what == "start":
        starts_and_memory(arguments.robots, rng)
    elif arguments.evogym:
        against_peer(arguments.evogym, arguments.robots, rng)
    else:
        parser.error("peer needs --evogym")


if __name__ == "__main__":
    main()
