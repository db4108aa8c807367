"""What the default search earns on Gymnasium's tasks, beside a dense linear policy under CMA-ES.

python -m benchmarks.gymnasium_tasks [ROW...] [--seeds 0 1 2] [--cpu] [--share S] [--no-yardstick]

Each gets the row's seconds on two cores. With --cpu, for a busy machine, each gets twice those of
CPU time on one core instead. A reward is the download's mean in 50 episodes of the plain
environment that nothing was chosen on.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from cmaes import CMA

from mlpie.control.brains.formulas import FormulaController
from mlpie.control.folder import FolderSearch
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import Agent
from mlpie.control.tuning.sums import Basis, formulas_of
from mlpie.control.tuning.terms import dense
from mlpie.formula.tree import shown_from_json

SEEDS = range(2**32, 2**32 + 50)
Clock = Callable[[], float]


class Row(NamedTuple):
    options: dict[str, Any]
    seconds: float
    target: str


def named(environment: str) -> dict[str, Any]:
    return {"task": {"kind": "gymnasium", "environment": environment}}


ROWS = {
    "cart-pole": Row(named("CartPole-v1"), 15, "495, 11 nodes"),
    "mountain-car": Row(named("MountainCarContinuous-v0"), 30, "92, 15 nodes"),
    "pendulum": Row(named("Pendulum-v1"), 60, "-165, 20 nodes"),
    "inverted-pendulum": Row(named("InvertedPendulum-v5"), 20, "990, 15 nodes"),
    "double-pendulum": Row({"preset": "inverted-double-pendulum"}, 60, "9,000, 25 nodes"),
    "swimmer": Row({"preset": "swimmer"}, 120, "350, 20 nodes"),
    "hopper": Row({"preset": "hopper"}, 600, "2,500, 75 nodes"),
    "half-cheetah": Row({"preset": "half-cheetah"}, 900, "90% of dense, half its weights"),
    "walker2d": Row({"preset": "walker2d"}, 900, "90% of dense, half its weights"),
}


def searched(spec: Spec, seed: int, seconds: float, clock: Clock) -> Solution:
    with TemporaryDirectory() as folder:
        search = FolderSearch(Path(folder), spec, seed)
        search.run(seconds, clock=clock)
        return search.suggested()


def yardstick(spec: Spec, seed: int, seconds: float, clock: Clock) -> Solution:
    """Every weight, on readings that are normalised as they come, as in ARS (Mania et al., 2018).

    It too practises without the bonus for staying alive, on common seeds. Every tenth mean is
    tried in the usual trial, and the best of those is the result.
    """
    rng, task, end = np.random.default_rng(seed), spec.task, clock() + seconds
    terms, outputs = dense(rng, task.ports), len(task.ports.outputs)
    optimiser = CMA(np.zeros(len(terms)), 0.5 / (len(terms) / outputs) ** 0.5, seed=seed)

    def agent(sums: Any) -> Agent:
        return Agent(FormulaController(task.ports, shown_from_json(formulas_of(sums, outputs))))

    rows = task.observed(agent([[*term, rng.normal()] for *term, _ in terms]), seed)
    best, champion = -np.inf, agent(terms)
    while clock() < end:
        basis = Basis(terms, task.ports, rows)
        samples = [optimiser.ask() for _ in range(optimiser.population_size)]
        agents, start = [agent(basis.sums(each)) for each in samples], int(rng.integers(2**31))
        optimiser.tell(
            list(zip(samples, np.negative(task.practise(agents, start, 2)), strict=True))
        )
        if optimiser.generation % 10 == 0:
            [trial] = task.evaluate([mean := agent(basis.sums(optimiser.mean))], 0)
            if trial.reward >= best:
                best, champion = trial.reward, mean
            rows = rng.permutation(np.vstack([rows, task.observed(mean, start)]))[:5000]
    return Solution(spec, {}).with_formulas(champion.controller.formulas)


def earned(solution: Solution) -> float:
    download: dict[str, Any] = {"__name__": "policy"}
    exec(solution.files()["policy.py"], download)
    env = gymnasium.make(solution.spec.to_json()["task"]["environment"])
    return float(np.mean([download["play"](download["policy"], env, seed) for seed in SEEDS]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cpu", action="store_true", help="one core, by its CPU time")
    parser.add_argument("--share", type=float, default=1.0, help="of each row's time")
    parser.add_argument("--no-yardstick", action="store_true")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.monotonic

    print(
        "| Task | Search | Median | Worst | Nodes | Weights | Target |", "|---" * 7 + "|", sep="\n"
    )
    formulas = []
    for name in args.rows or ROWS:
        row = ROWS[name]
        spec = read_spec(row.options | {"evaluations": 10**8})
        spec.task.warm_up(1 if args.cpu else 2)
        seconds = row.seconds * args.share * (1 + args.cpu)
        for search in (searched,) if args.no_yardstick else (searched, yardstick):
            found = [search(spec, seed, seconds, clock) for seed in args.seeds]
            rewards = [earned(each) for each in found]
            nodes = [[node for f in each.formulas for node in f.walk()] for each in found]
            weights = median(sum(node.op == "const" for node in each) for each in nodes)
            title = "Default" if search is searched else "Dense"
            print(
                f"| {name} | {title} | {median(rewards):,.1f} | {min(rewards):,.1f} | "
                f"{median(map(len, nodes))} | {weights} | {row.target} |",
                flush=True,
            )
            formulas += [
                f"{name} {seed}, {reward:.1f}: {'; '.join(map(str, each.formulas))}"
                for seed, reward, each in zip(args.seeds, rewards, found, strict=True)
                if search is searched
            ]
    print("", *formulas, sep="\n")


if __name__ == "__main__":
    main()
