"""Whether promises hold between the rows, and how much held-out R² true ones cost.

python -m benchmarks.promises wine.csv:quality:+alcohol,-volatile_acidity ...

After a table's target come its columns with + for increasing and - for decreasing. A target that
is never negative in the table is then also promised never to be.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.taste_common import load, print_table
from mlpie.loop.unattended import Budget
from mlpie.regression.data import Data
from mlpie.regression.front import Front
from mlpie.regression.measures import r2
from mlpie.regression.searching import engine_for, found_front
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

POINTS = 20_000
_ROUNDING = 1e-9


def searched(train: Data, settings: SearchSettings, seed: int, evaluations: int) -> Front:
    engine = engine_for(train, settings, seed)
    Budget(evaluations).spend(engine, by_size)
    return found_front(engine, by_size, train, settings)


def breaking(front: Front, train: Data, promised: SearchSettings) -> int:
    """The models that break a promise at random points, or between them and others further on."""
    rng, ends = np.random.default_rng(0), (train.x.min(axis=1), train.x.max(axis=1))
    here = dict(zip(train.names, rng.uniform(*ends, (POINTS, len(train.x))).T, strict=True))
    rows = rng.integers(train.rows, size=POINTS)
    here |= {v.name: train.columns[v.name][rows] for v in train.variables if v.level is not None}
    signs = dict.fromkeys(promised.increasing, 1) | dict.fromkeys(promised.decreasing, -1)
    broken = 0
    for model in (entry.model for entry in front):
        values = model.predict(here)
        margins = [] if promised.lowest is None else [values - promised.lowest]
        for name, sign in signs.items():
            step = (train.columns[name].max() - here[name]) * rng.random(POINTS) ** 4
            margins.append(sign * (model.predict(here | {name: here[name] + step}) - values))
        broken += not np.min(margins) >= -_ROUNDING * np.abs(train.y).max()
    return broken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", metavar="TABLE:TARGET:+COLUMN,-COLUMN")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--evaluations", type=int, default=50_000)
    arguments, rows = parser.parse_args(), []
    for table, _, directions in (argument.rpartition(":") for argument in arguments.tables):
        name, data = load(table)
        up, down = (tuple(c[1:] for c in directions.split(",") if c[0] == sign) for sign in "+-")
        lowest = 0.0 if data.y.min() >= 0 else None
        directed = SearchSettings(increasing=up, decreasing=down)
        bounded = replace(directed, lowest=lowest)
        scores, counts = np.zeros((arguments.splits, 3)), np.zeros((2, 2), int)
        for seed in range(arguments.splits):
            train, test = data.split(seed)
            for side, settings in enumerate((SearchSettings(), directed, bounded)):
                front = searched(train, settings, seed, arguments.evaluations)
                predicted = front[front.suggested].model.predict(test.columns)
                scores[seed, side] = r2(test.y, predicted)
                broken = breaking(front, train, settings if side else bounded)
                counts[min(side, 1)] += broken, len(front)
        figures = np.median(scores[:, 0]), *np.median(scores[:, :1] - scores[:, 1:], axis=0)
        rows.append([name, *(f"{x:.3f}" for x in figures), *(f"{a} of {b}" for a, b in counts)])
    lost = "Lost to directions", "With the bound too"
    print_table(["Table", "R² without", *lost, "Broken without", "Broken with"], rows)


if __name__ == "__main__":
    main()
