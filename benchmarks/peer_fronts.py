"""Run eggp or RILS-ROLS for some CPU time, and print its models for ``benchmarks.operon``.

PYTHON benchmarks/peer_fronts.py eggp|rils-rols train.csv test.csv TARGET --cpu-seconds S --seed N

PYTHON is that of an environment with the peer. Neither peer takes a budget of CPU time, so each
runs again with more of its own steps until one run has used most of the budget. A size is the
nodes of the whole formula less 4, which Operon's outer a + b · f gets for nothing.
"""

import argparse
import io
import json
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module

import numpy as np
import pandas as pd

Models = list[tuple[int, Callable[[np.ndarray], np.ndarray]]]


def eggp(x: np.ndarray, y: np.ndarray, steps: float, seed: int) -> Models:
    options = {"nonterminals": "add,sub,mul,div,logabs,square", "optIter": 20, "optRepeat": 1}
    search = import_module("eggp").EGGP(gen=int(steps), nPop=50, maxSize=35, **options).fit(x, y)
    sizes = search.results["size"]
    return [(size, partial(search.evaluate_model, k)) for k, size in enumerate(sizes)]


def rils_rols(x: np.ndarray, y: np.ndarray, steps: float, seed: int) -> Models:
    kind = import_module("rils_rols.rils_rols").RILSROLSRegressor
    search = kind(int(1500 * steps), max_seconds=3600, initial_sample_size=1, random_state=seed)
    search.fit(x, y)
    nodes = import_module("sympy").preorder_traversal(search.model_simp)
    return [(sum(max(len(node.args) - 1, 1) for node in nodes), search.predict)]


def r2(
    frame: pd.DataFrame, target: str, predict: Callable[[np.ndarray], np.ndarray]
) -> float | None:
    misses = frame[target] - predict(np.array(frame.drop(columns=target), float))
    score = float(1 - np.mean(np.square(misses.to_numpy())) / np.var(frame[target]))
    return score if np.isfinite(score) else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peer", choices=["eggp", "rils-rols"])
    for name in ("train", "test", "target"):
        parser.add_argument(name)
    parser.add_argument("--cpu-seconds", type=float, default=10.0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    train, test = pd.read_csv(args.train), pd.read_csv(args.test)
    x, y = np.array(train.drop(columns=args.target), float), np.array(train[args.target], float)
    search, steps = eggp if args.peer == "eggp" else rils_rols, 1.0
    import_module(args.peer.replace("-", "_"))
    while True:
        start = time.process_time()
        with redirect_stdout(io.StringIO()):
            models = search(x, y, steps, args.seed)
        if (spent := time.process_time() - start) > 0.7 * args.cpu_seconds:
            break
        steps *= min(1.1 * args.cpu_seconds / spent, 8)
    front = [
        {"size": int(size) - 4, "train_r2": fit, "test_r2": r2(test, args.target, predict)}
        for size, predict in models
        if (fit := r2(train, args.target, predict)) is not None
    ]
    print(json.dumps({"front": front, "cpu_seconds": spent}))


if __name__ == "__main__":
    main()
