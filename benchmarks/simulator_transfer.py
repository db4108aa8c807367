"""Evolve gaits in the simulator, replay their actions in EvoGym, and see how far they still go.

python -m benchmarks.simulator_transfer --evogym PYTHON [--gaits N] [--generations N] [--seed N]
"""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np

import simulator
from benchmarks.simulator_evogym import ask, job

TASK = "Walker-v0"
POPULATION, PARENTS = 32, 6


def brain_of(genome: Any) -> simulator.Phases:
    return simulator.Phases(genome[1:], frequency=2 * np.exp(genome[0] / 4))


def evolve(body: simulator.Body, generations: int, rng: np.random.Generator) -> simulator.Episode:
    """Evolve a frequency and the phases, and return the best gait's recorded episode."""
    genomes = rng.uniform(-np.pi, np.pi, (POPULATION, 1 + body.actuators.sum()))
    parents: list[tuple[float, Any]] = []
    for _ in range(generations):
        episodes = simulator.run(TASK, [body] * POPULATION, [brain_of(each) for each in genomes])
        scored = zip((episode.reward for episode in episodes), genomes, strict=True)
        parents = sorted([*parents, *scored], key=lambda pair: -pair[0])[:PARENTS]
        genomes = np.array([parents[index][1] for index in rng.integers(PARENTS, size=POPULATION)])
        genomes += rng.normal(0, 0.4, genomes.shape)
    return simulator.run(TASK, [body], [brain_of(parents[0][1])], record=True)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Replay evolved gaits in EvoGym.")
    parser.add_argument("--evogym", required=True, help="a Python interpreter that has EvoGym")
    parser.add_argument("--gaits", type=int, default=12)
    parser.add_argument("--generations", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)

    print("| Gait | Voxels travelled here | In EvoGym | Kept |\n|---|---|---|---|")
    shares = []
    for number in range(1, arguments.gaits + 1):
        body = simulator.random_robot(rng)
        episode = evolve(body, arguments.generations, rng)
        assert episode.trajectory is not None
        [theirs] = ask(arguments.evogym, [job(TASK, body.voxels, episode.trajectory.actions)])
        distance = theirs["com"][-1][0] - theirs["com"][0][0]
        shares.append(distance / episode.distance)
        print(f"| {number} | {episode.distance:.1f} | {distance:.1f} | {shares[-1]:.0%} |")
    print(f"\nKept: median {np.median(shares):.1%}, least {min(shares):.1%}")


if __name__ == "__main__":
    main()
