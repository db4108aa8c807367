"""Every brain, body encoding and growth schedule at one budget: reward, unseen terrain, size, cost.

python -m benchmarks.brains [--evaluations N] [--seeds N] [--evogym PYTHON] [--only NAME ...]

It runs on one core. With --evogym, EvoGym's bare simulator is timed on the biped in the same run.
"""

import argparse
import time
from collections import defaultdict

import numpy as np

from benchmarks.brains_entrants import BODIES, BRAINS, SCHEDULES
from benchmarks.simulator_speed import PEER_BODIES, peer_rate
from mlpie.control.analyses import ANALYSES
from mlpie.control.bodies.fixed import Biped
from mlpie.control.engine import ControlEngine
from mlpie.control.evaluation import warm_up
from mlpie.control.presets import read_spec
from mlpie.control.spec import Spec

COLUMNS = "Reward (range), Unseen, Kept, Size, Tried to 80%, ms a trial, × EvoGym"


def measure(spec: Spec, evaluations: int, seeds: int) -> dict[str, list[float]]:
    """Each figure's value for each seed. What cannot be measured is not a number."""
    warm_up(spec, 1)
    figures = defaultdict(list)
    for seed in range(seeds):
        engine, start = ControlEngine(spec, seed), time.process_time()
        engine.advance(evaluations)
        seconds = (time.process_time() - start) / evaluations
        last, terrain = engine.history()[-1], ANALYSES["terrain"].measure(engine)
        found = {
            "reward": last["best"],
            "unseen": terrain["reward"],
            "kept": terrain["kept"],
            "size": last["size"],
            "tried": ANALYSES["efficiency"].measure(engine)["evaluations"],
            "seconds": seconds,
        }
        for name, value in found.items():
            figures[name].append(np.nan if value is None else value)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description="Set all brains and bodies side by side.")
    parser.add_argument("--evaluations", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--evogym", help="a Python interpreter that has EvoGym")
    parser.add_argument("--only", nargs="+", default=[""], help="the beginnings of some names")
    args = parser.parse_args()

    peer = np.nan
    if args.evogym:
        bipeds = [Biped().build(None).voxels] * PEER_BODIES
        peer = peer_rate(args.evogym, "Walker-v0", bipeds, np.random.default_rng(0))
        print(f"EvoGym, on the biped: {peer:.0f} steps a CPU-second")
    for heading, entrants in (("Brain", BRAINS), ("Body", BODIES), ("Schedule", SCHEDULES)):
        print(f"\n| {heading} | {COLUMNS.replace(',', ' |')} |\n{'|---' * 8}|")
        for name, options in entrants.items():
            if not name.startswith(tuple(args.only)):
                continue
            figures = measure(spec := read_spec(options), args.evaluations, args.seeds)
            reward, unseen, kept, size, tried, seconds = map(np.nanmedian, figures.values())
            lead = spec.task.ports.steps / seconds / peer if entrants is BRAINS else np.nan
            row = (
                f"| {name} | {reward:.2f} ({min(figures['reward']):.2f} to "
                f"{max(figures['reward']):.2f}) | {unseen:.2f} | {kept:.0%} | {size:,.0f} | "
                f"{tried:,.0f} | {seconds * 1e3:.1f} | {lead:.0f} |"
            )
            print(row.replace(" nan%", " –").replace(" nan", " –"), flush=True)


if __name__ == "__main__":
    main()
