"""How much of a good teacher's reward its pupil keeps, on the pendulums and the swimmer.

python -m benchmarks.pupils [ENVIRONMENT...] [--seeds 0 1 2] [--evaluations N]

It calls mlpie.distil with its defaults, on one core. A reward is the mean in 50 episodes of the
plain environment that nothing was chosen on, and the pupil's is that of its download. Where
rewards are costs below zero, the share kept is the teacher's cost over the pupil's.
"""

import argparse
import time

import gymnasium
import numpy as np

import mlpie
from benchmarks.gymnasium_tasks import SEEDS, earned
from benchmarks.gymnasium_teachers import EXPERTS, Network, cloned
from mlpie.control.policy.gym import play


def teachers_reward(teacher: Network, name: str) -> float:
    env = gymnasium.make(name)
    return float(np.mean([play(lambda seen, _: teacher.predict(seen)[0], env, k) for k in SEEDS]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(EXPERTS)} (default: all)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--evaluations", type=int, default=0, help="0 is as in mlpie distil")
    args = parser.parse_args()

    print("| Task | Seed | Teacher | Pupil | Kept | Nodes | CPU-seconds | Formulas |")
    print("|---" * 8 + "|")
    for name in args.names or EXPERTS:
        goal = teachers_reward(teacher := cloned(name), name)
        for seed in args.seeds:
            start = time.process_time()
            pupil = mlpie.distil(teacher, name, seed=seed, evaluations=args.evaluations, threads=1)
            seconds, reward = time.process_time() - start, earned(pupil.solution)
            kept = reward / goal if goal > 0 else goal / reward
            print(
                f"| {name} | {seed} | {goal:,.1f} | {reward:,.1f} | {kept:.0%} | {pupil.size} | "
                f"{seconds:.0f} | `{'; '.join(map(str, pupil.formulas.values()))}` |",
                flush=True,
            )


if __name__ == "__main__":
    main()
