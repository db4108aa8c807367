"""What the default search earns on Gymnasium's tasks, beside a dense linear policy under CMA-ES.

python -m benchmarks.gymnasium_tasks [ROW...] [--seeds 0 1 2] [--cpu] [--share S] [--only SEARCH]

Each gets the row's seconds on two cores. With --cpu, for a busy machine, each gets twice those of
CPU time on one core instead. A reward is the download's mean in 50 episodes of the plain
environment that nothing was chosen on. With --keep FOLDER, the default search goes on from there.
"""

import argparse
import sys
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
SEARCHES = ("default", "dense")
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


def searched(spec: Spec, seed: int, seconds: float, clock: Clock, folder: Path) -> Solution:
    search = FolderSearch(folder, spec, seed)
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


def table_line(name: str, search: str, args: argparse.Namespace, folder: Path) -> str:
    """Each seed's reward and formulas go to standard error."""
    row, clock = ROWS[name], time.process_time if args.cpu else time.monotonic
    spec = read_spec(row.options | {"evaluations": 10**8})
    spec.task.warm_up(1 if args.cpu else 2)
    seconds, results = row.seconds * args.share * (1 + args.cpu), []
    for seed in args.seeds:
        if search == "dense":
            found = yardstick(spec, seed, seconds, clock)
        else:
            found = searched(spec, seed, seconds, clock, folder / f"{name} {seed}")
        nodes = [node for formula in found.formulas for node in formula.walk()]
        results.append((earned(found), len(nodes), sum(node.op == "const" for node in nodes)))
        print(name, search, seed, results[-1], *found.formulas, sep="; ", file=sys.stderr)
    reward, size, weights = map(median, zip(*results, strict=True))
    worst = min(results)[0]
    return (
        f"| {name} | {search} | {reward:,.1f} | {worst:,.1f} | {size} | {weights} | {row.target} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--cpu", action="store_true", help="one core, by its CPU time")
    parser.add_argument("--share", type=float, default=1.0, help="of each row's time")
    parser.add_argument("--only", choices=SEARCHES)
    parser.add_argument("--keep", type=Path, help="a folder for the checkpoints")
    args = parser.parse_args()

    print(
        "| Task | Search | Median | Worst | Nodes | Weights | Target |", "|---" * 7 + "|", sep="\n"
    )
    with TemporaryDirectory() as temporary:
        for name in args.rows or ROWS:
            for search in [args.only] if args.only else SEARCHES:
                print(table_line(name, search, args, args.keep or Path(temporary)), flush=True)


if __name__ == "__main__":
    main()
