"""Held-out R² by size with units off, beside Operon or another peer, at the same CPU time.

python -m benchmarks.operon "COMMAND" [FILE:TARGET ...] [--seconds S] [--seeds N] [--log FILE]

The peer is run as ``COMMAND train.csv test.csv TARGET --cpu-seconds S --seed N``, and prints
{"front": [{"size", "train_r2", "test_r2"}, ...]}; see ``peer_fronts.py``. Its sizes leave out an
outer a + b · f, so 4 is taken from the size of our whole models. Each FILE is a numeric CSV.
Diabetes and Auto MPG, which come with scikit-learn and mlxtend, are always included.
"""

import argparse
import json
import math
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlxtend.data import autompg_data
from sklearn.datasets import load_diabetes
from sklearn.model_selection import train_test_split

from benchmarks import search_runs
from benchmarks.search_runs import Log, Result, search
from mlpie.regression.data import Data
from mlpie.regression.engine import warm_up
from mlpie.regression.measures import r2
from mlpie.regression.settings import SearchSettings

OPERATORS = ("add", "sub", "mul", "div", "log", "square", "max")  # Operon's, in its script.
SIZES = (5, 10, 20, 31)
OUTER = 4  # The nodes of a + b · f around f.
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


def ours(train: pd.DataFrame, test: pd.DataFrame, seconds: float, seed: int) -> Result:
    seen, unseen = (Data.from_arrays(f.iloc[:, :-1], f.iloc[:, -1]) for f in (train, test))
    settings = SearchSettings(operators=OPERATORS, max_size=SIZES[-1] + OUTER, units="off")
    models, suggested = search(seen, settings, seconds, seed)
    front = [
        {
            "size": model.whole.size - OUTER,
            "train_r2": r2(seen.y, model.predict(seen.columns)),
            "test_r2": r2(unseen.y, model.predict(unseen.columns)),
            "suggested": model == suggested,
        }
        for model in models
    ]
    return {"front": front}


def peers(train: pd.DataFrame, test: pd.DataFrame, args: argparse.Namespace, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "train.csv"), Path(folder, "test.csv")]
        for frame, path in zip((train, test), paths, strict=True):
            frame.to_csv(path, index=False)
        options = ["--cpu-seconds", str(args.seconds), "--seed", str(seed)]
        command = [*shlex.split(args.command), *map(str, paths), train.columns[-1], *options]
        return json.loads(subprocess.check_output(command))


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
    parser.add_argument("command")
    parser.add_argument("files", nargs="*", metavar="FILE:TARGET")
    search_runs.add_arguments(parser, seconds=10.0)
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    warm_up()
    print("Median held-out R² of 70/30 splits: ML-PIE / the peer\n")
    print("| Table | Rows |", *(f"≤ {size} |" for size in SIZES), "Suggested (size) |")
    print("|---" * (len(SIZES) + 3) + "|")
    runs, log = [], Log(args.log)
    for name, frame in read_tables(args.files).items():
        splits, suggested = [], []
        for seed in range(args.seeds):
            train, test = train_test_split(frame, test_size=0.3, random_state=seed)
            front = log.result(f"{name} {seed}", ours, train, test, args.seconds, seed)["front"]
            other = log.result(f"{name} {seed} {args.command}", peers, train, test, args, seed)
            splits.append([held_out(front), held_out(other["front"])])
            suggested += [(m["test_r2"], m["size"]) for m in front if m["suggested"]]
        runs.append(splits)
        cells = (f"{mine:.3f} / {theirs:.3f} |" for mine, theirs in np.median(splits, axis=0).T)
        score, size = np.median(suggested, axis=0)
        print(f"| {name} | {len(frame):,} |", *cells, f"{score:.3f} ({size:.0f}) |", flush=True)

    scores = np.array(runs)  # (tables, splits, searches, sizes)
    medians = np.median(scores, axis=1).clip(0)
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
