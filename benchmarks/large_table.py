"""CPU time and memory for a large table, beside pandas.read_csv on the same file.

python -m benchmarks.large_table [--rows N] [--columns N] [--messy] [--digits N] [--repeats N]
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from mlpie.formula import Formula
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.model import Model
from mlpie.regression.predictions import predict_file
from mlpie.regression.tables.reader import read_table

BLOCK_ROWS = 20_000
MODEL = Model(Formula.parse("1.98765 * x0 * x1 + sin(1.00123 * x2)"))


def write_table(path: Path, rows: int, columns: int, messy: bool, digits: int) -> None:
    """A messy file has decimal commas, gaps, ids, dates and categories."""
    rng = np.random.default_rng(0)
    names = [f"x{i}" for i in range(columns - 1 - 3 * messy)] + ["y"]
    with path.open("w") as file:
        print(*["code", "day", "kind"] * messy, *names, sep=";" if messy else ",", file=file)
        for start in range(0, rows, BLOCK_ROWS):
            block = rng.normal(size=(min(BLOCK_ROWS, rows - start), len(names)))
            block[:, -1] = 2 * block[:, 0] * block[:, 1] + np.sin(block[:, 2]) + block[:, -1] / 10
            if messy:
                block[rng.random(block.shape) < 0.001] = np.nan
            for i, row in enumerate(block.round(digits).tolist(), start):
                line = ",".join(map(repr, row))
                if messy:
                    labels = f"K{i};{i % 28 + 1}.{i % 12 + 1}.{2000 + i % 23};{'abcde'[i % 5]};"
                    line = labels + line.replace(",", ";").replace(".", ",").replace("nan", "")
                file.write(line + "\n")


def by_pandas(path: Path, messy: bool) -> None:
    pd.read_csv(path, sep=";" if messy else ",", decimal="," if messy else ".")


def read_and_prepare(path: Path) -> None:
    read_table(path).prepare("y")


def measured(step: Callable[[], object]) -> tuple[float, float]:
    """CPU-seconds, and the process's peak memory in MB where Linux tells it."""
    start = time.process_time()
    step()
    seconds, status = time.process_time() - start, Path("/proc/self/status")
    peak = status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else "nan"
    return seconds, float(peak) * 1024 / 1e6


def compare(path: Path, args: argparse.Namespace) -> None:
    small = path.with_name("small.csv")
    write_table(small, 1000, args.columns, args.messy, args.digits)
    data = read_table(small).prepare("y")
    predict = partial(predict_file, uncertainty=Explanation(MODEL, data).uncertainty)
    steps: dict[str, Callable[[], object]] = {
        "pandas.read_csv": partial(by_pandas, path, args.messy),
        "read and prepare": partial(read_and_prepare, path),
        "predict the file": partial(predict, MODEL, data.variables, "y", path, small),
    }
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in steps}
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for _ in range(args.repeats):
            for name, step in steps.items():
                results[name].append(fresh.submit(measured, step).result())
    seconds = {name: statistics.median(s for s, _ in runs) for name, runs in results.items()}
    for name, runs in results.items():
        ratio, peak = seconds[name] / seconds["pandas.read_csv"], max(mb for _, mb in runs)
        print(f"{name:<18}{seconds[name]:7.2f} CPU-s {ratio:5.1f} × pandas {peak:7.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--messy", action="store_true")
    parser.add_argument("--digits", type=int, default=16, help="after the decimal mark")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "table.csv"
        write_table(path, args.rows, args.columns, args.messy, args.digits)
        print(f"{args.rows:,} rows, {args.columns} columns, {path.stat().st_size / 1e6:.0f} MB")
        compare(path, args)


if __name__ == "__main__":
    main()
