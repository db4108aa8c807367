"""Time and memory for a large table, from the file to scores and predictions.

python -m benchmarks.large_table [--rows N] [--columns N] [--messy]
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from mlpie.formula import Formula
from mlpie.regression.explain.baselines import compare
from mlpie.regression.predictions import predict_file
from mlpie.regression.report import report
from mlpie.regression.tables.reader import read_table
from mlpie.regression.tables.table import Table

BLOCK_ROWS = 20_000


def write_table(path: Path, rows: int, columns: int, messy: bool) -> None:
    """Full-precision numbers. A messy file has decimal commas, gaps, ids, dates and categories."""
    rng = np.random.default_rng(0)
    names = [f"x{i}" for i in range(columns - 1 - 3 * messy)] + ["y"]
    with path.open("w") as file:
        print(*["code", "day", "kind"] * messy, *names, sep=";" if messy else ",", file=file)
        for start in range(0, rows, BLOCK_ROWS):
            block = rng.normal(size=(min(BLOCK_ROWS, rows - start), len(names)))
            block[:, -1] = 2 * block[:, 0] * block[:, 1] + np.sin(block[:, 2]) + block[:, -1] / 10
            if messy:
                block[rng.random(block.shape) < 0.001] = np.nan
            for i, row in enumerate(block.tolist(), start):
                line = ",".join(map(repr, row))
                if messy:
                    labels = f"K{i};{i % 28 + 1}.{i % 12 + 1}.{2000 + i % 23};{'abcde'[i % 5]};"
                    line = labels + line.replace(",", ";").replace(".", ",").replace("nan", "")
                file.write(line + "\n")


@contextmanager
def measured(step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6
    print(f"{step:<24}{time.process_time() - start:7.1f} CPU-s   peak so far {megabytes:6.0f} MB")


def run(folder: Path, path: Path, messy: bool) -> None:
    with measured("read and store"):
        read_table(path).save(folder / "table")
    table = Table.load(folder / "table")
    with measured("check"):
        table.check("y")
    with measured("prepare and split"):
        train, test = table.prepare("y").split(0)
    with measured("report on a formula"):
        result = report(Formula.parse("1.98765 * x0 * x1 + sin(1.00123 * x2)"), train, test)
    with measured("baselines"):
        compare(train, test)
    variables = train.variables
    del table, train, test
    with measured("predict the file"):
        predict_file(result.model, variables, "y", path, folder / "predictions.csv")
    with measured("pandas.read_csv alone"):
        pd.read_csv(path, sep=";" if messy else ",", decimal="," if messy else ".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--columns", type=int, default=30)
    parser.add_argument("--messy", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        path = Path(name) / "table.csv"
        write_table(path, args.rows, args.columns, args.messy)
        print(f"{args.rows:,} rows, {args.columns} columns, {path.stat().st_size / 1e6:.0f} MB")
        run(Path(name), path, args.messy)


if __name__ == "__main__":
    main()
