"""Held-out log loss on yes/no and class tables: the suggested formula beside logistic regression.

    python -m benchmarks.classification TABLE.csv ...

The target is each table's last column. Both methods see the same rows and the same indicators.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlpie.loop.unattended import Budget
from mlpie.regression.classes import model_of, size_of, steps_of
from mlpie.regression.engine import warm_up
from mlpie.regression.searching import engine_for
from mlpie.regression.spec import FitSpec
from mlpie.regression.tables.reader import read_table
from mlpie.search.readability import by_size


def compare(path: Path, seed: int, seconds: float, show: bool) -> tuple[float, float, int]:
    """The formula's log loss, logistic regression's, and the formula's size."""
    table = read_table(path)
    spec = FitSpec(table.names[-1], split_seed=seed, outcome="class")
    train, test = spec.split(table)
    assert test is not None
    engine = engine_for(train, spec.search, seed)
    Budget(seconds=seconds).spend(engine, by_size, clock=time.process_time)
    front = engine.front(by_size)
    model = model_of(front[engine.suggest(front)], train.outcome)
    if show:
        print("   ", "; ".join(str(step.whole.rounded(3)) for step in steps_of(model)))
    peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000))
    theirs = peer.fit(train.x.T, train.y).predict_proba(test.x.T)
    return log_loss(test.y, model.predict(test.columns)), log_loss(test.y, theirs), size_of(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2.0, help="of CPU time, for each search")
    parser.add_argument("--show", action="store_true", help="print the formulas")
    args = parser.parse_args()
    warm_up()
    print("| Table | ML-PIE | Logistic regression | Size |\n|---|---|---|---|")
    means = []
    for path in args.tables:
        runs = [compare(path, seed, args.seconds, args.show) for seed in range(args.splits)]
        means.append(np.mean(runs, axis=0))
        print("| {} | {:.3f} | {:.3f} | {:.0f} |".format(path.stem, *means[-1]), flush=True)
    print("| Mean | {:.3f} | {:.3f} | {:.0f} |".format(*np.mean(means, axis=0)))


if __name__ == "__main__":
    main()
