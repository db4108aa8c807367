"""Run the same robots on the CPU and on a device, and time both. Prints a verdict's figures.

python -m simulator.device_check ARCH THREADS
"""

import json
import sys
import time

import numpy as np
from numpy.typing import NDArray

import simulator
from simulator import backend
from simulator.devices.verdict import Speeds

STEPS = 8  # Chaos has not yet magnified the rounding.
SHIFTS = {"robot": (0.137, 0.023), "package": (-1.2, -0.95)}  # Off the grid, and about to touch.
BODIES = (
    [[0, 3, 4], [1, 0, 3], [2, 4, 3]],
    [[4, 3, 1, 3], [3, 1, 4, 4], [4, 0, 0, 3]],
    [[3, 2, 3, 1, 3], [3, 4, 3, 4, 3], [0, 3, 2, 3, 0], [4, 3, 3, 3, 4], [4, 0, 0, 0, 4]],
)
SIZES = (32, 128, 512, 2048, 8192)
TIMED_STEPS, TIMED_SECONDS = 200, 0.5  # No larger batch follows one that took longer.


def paths() -> list[NDArray[np.float32]]:
    """Every point's path, in episodes that use each stage of the kernel and each plain brain."""
    rng = np.random.default_rng(0)
    talking = simulator.Messaging(sensors=tuple(simulator.SENSORS))
    size = simulator.MLP.size(len(talking.input_names()), (5,), 2)
    program = simulator.Program.parse(
        ["area_left - velocity_y"], simulator.Distributed().input_names()
    )
    robots = [
        (body, brain)
        for body in BODIES
        for brain in (
            simulator.Phases(rng.uniform(0, 6, np.shape(body))),
            simulator.MLP(rng.normal(0, 0.3, size), (5,), architecture=talking),
            simulator.Formulas(program, period=2),
        )
    ]
    bodies, brains = zip(*robots, strict=True)
    episodes = simulator.run("Carrier-v0", bodies, brains, steps=STEPS, shifts=SHIFTS, record=True)
    return [episode.trajectory.points for episode in episodes if episode.trajectory]


def speeds() -> Speeds:
    """Control steps a second by the clock, set-up included, for 5×5 robots on Walker-v0."""
    brain = simulator.Phases(np.random.default_rng(0).uniform(0, 6, (5, 5)))

    def seconds(robots: int, steps: int) -> float:
        start = time.perf_counter()
        simulator.run("Walker-v0", [BODIES[-1]] * robots, [brain] * robots, steps=steps)
        return time.perf_counter() - start

    seconds(1, 1)  # The first run also builds the scene.
    steps, found = 2, []
    while steps < TIMED_STEPS and seconds(SIZES[0], steps) < TIMED_SECONDS / 10:
        steps *= 10
    for robots in SIZES:
        found.append((robots, robots * steps / (taken := seconds(robots, steps))))
        if taken > TIMED_SECONDS:
            break
    return found


def gap(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    """Infinite if one episode ended sooner, or holds something that is not a number."""
    if first.shape != second.shape:
        return np.inf
    return float(np.nan_to_num(np.abs(first - second), nan=np.inf, posinf=np.inf).max())


def main(arch: str, threads: int) -> None:
    backend.use(backend.Backend.of(backend.CPU, threads))
    expected, cpu = paths(), speeds()
    if arch == backend.CPU:
        print(json.dumps({"cpu": cpu}))
        return
    backend.use(backend.Backend.of(arch, threads))
    print(json.dumps({"gaps": list(map(gap, expected, paths())), "cpu": cpu, "gpu": speeds()}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
