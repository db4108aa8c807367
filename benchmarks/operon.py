"""Held-out R² beside Operon, at the same CPU time on one core, split by split.

python -m benchmarks.operon PYTHON SCRIPT [FILE:TARGET ...] [--seconds S] [--seeds N]

SCRIPT is run by the interpreter PYTHON as ``SCRIPT train.csv test.csv TARGET --cpu-seconds S
--seed N``, and prints {"front": [{"size", "train_r2", "test_r2"}, ...]}. Each FILE is a numeric
CSV. Diabetes and Auto MPG, which come with scikit-learn and mlxtend, are always included.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlxtend.data import autompg_data
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from mlpie.loop.unattended import Budget
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine, warm_up
from mlpie.regression.measures import r2
from mlpie.regression.searching import found_front
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

OPERATORS = ("add", "sub", "mul", "div", "log", "square", "max")  # Operon's, in its script.
SIZES = (5, 10, 20, 31)
LEVEL = 0.005  # Medians that differ by less are level.

Models = list[dict[str, Any]]


def read_tables(files: list[str]) -> dict[str, pd.DataFrame]:
    """Each table has its target in the last column."""
    tables = {}
    for path, _, target in (file.rpartition(":") for file in files):
        frame = pd.read_csv(path)
        tables[Path(path).stem] = frame[[*frame.columns.drop(target), target]]
    cars, mpg = autompg_data()
    return tables | {
        "diabetes": load_diabetes(as_frame=True, scaled=False).frame,
        "Auto MPG": pd.DataFrame(cars[:, :7]).add_prefix("x").assign(mpg=mpg),
    }


def ours(train: pd.DataFrame, test: pd.DataFrame, seconds: float, seed: int) -> Models:
    seen, unseen = (Data.from_arrays(f.iloc[:, :-1], f.iloc[:, -1]) for f in (train, test))
    engine = RegressionEngine(seen, SearchSettings(operators=OPERATORS), seed)
    Budget(seconds=seconds).spend(engine, by_size, clock=time.process_time)
    front = found_front(engine, by_size, seen, engine.settings)
    return [
        {
            "size": entry.size,
            "train_r2": entry.train_r2,
            "test_r2": r2(unseen.y, entry.model.predict(unseen.columns)),
            "suggested": index == front.suggested,
        }
        for index, entry in enumerate(front)
    ]


def peers(train: pd.DataFrame, test: pd.DataFrame, args: argparse.Namespace, seed: int) -> Models:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "train.csv"), Path(folder, "test.csv")]
        for frame, path in zip((train, test), paths, strict=True):
            frame.to_csv(path, index=False)
        options = ["--cpu-seconds", str(args.seconds), "--seed", str(seed)]
        command = [args.python, args.script, *paths, train.columns[-1], *options]
        return json.loads(subprocess.check_output(command))["front"]


def held_out(models: Models) -> list[float]:
    """For each bound on size, the held-out R² of the model that is best on the training rows."""
    scores = []
    for size in SIZES:
        within = [model for model in models if model["size"] <= size]
        score = max(within, key=lambda model: model["train_r2"])["test_r2"] if within else None
        scores.append(-math.inf if score is None or math.isnan(score) else score)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python")
    parser.add_argument("script")
    parser.add_argument("files", nargs="*", metavar="FILE:TARGET")
    parser.add_argument("--seconds", type=float, default=10.0)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    warm_up()
    print("Median held-out R² of 70/30 splits: ML-PIE / Operon\n")
    print("| Table | Rows |", *(f"≤ {size} |" for size in SIZES), "Suggested (size) |")
    print("|---" * (len(SIZES) + 3) + "|")
    runs = []
    for name, frame in read_tables(args.files).items():
        splits, suggested = [], []
        for seed in range(args.seeds):
            train, test = train_test_split(frame, test_size=0.3, random_state=seed)
            front = ours(train, test, args.seconds, seed)
            splits.append([held_out(front), held_out(peers(train, test, args, seed))])
            suggested += [(m["test_r2"], m["size"]) for m in front if m["suggested"]]
        runs.append(splits)
        cells = (f"{mine:.3f} / {theirs:.3f} |" for mine, theirs in np.median(splits, axis=0).T)
        score, size = np.median(suggested, axis=0)
        print(f"| {name} | {len(frame):,} |", *cells, f"{score:.3f} ({size:.0f}) |", flush=True)

    scores = np.array(runs)  # (tables, splits, searches, sizes)
    medians = np.median(scores, axis=1)
    for what, lead in [
        ("cells", medians[:, 0] - medians[:, 1]),
        ("cells of single splits", scores[:, :, 0].clip(0) - scores[:, :, 1].clip(0)),
    ]:
        print(
            f"\nOf {lead.size} {what}: {np.sum(lead > LEVEL)} ahead, {np.sum(abs(lead) <= LEVEL)} "
            f"level (within {LEVEL}), {np.sum(lead < -LEVEL)} behind; mean lead {lead.mean():+.3f}."
        )


if __name__ == "__main__":
    main()
