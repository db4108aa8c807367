"""Suggestions on real tables: whether they are sound, and their held-out R² beside sums by BIC.

python -m benchmarks.sense FILE:TARGET ... [--seconds S] [--seeds N] [--log FILE]

No unit is declared, and each column is multiplied by a random factor from 0.001 to 1,000.
With no files, it counts how often the mean is suggested on tables of pure noise.
"""

import argparse
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import search_runs
from benchmarks.search_runs import Log, Result, search
from mlpie.formula import Formula
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.engine import warm_up
from mlpie.regression.measures import r2
from mlpie.regression.model import numbers_of, with_numbers
from mlpie.regression.settings import SearchSettings
from mlpie.regression.tables.reader import read_table

MOST_TERMS = 6


def is_sound(formula: Formula, data: Data) -> bool:
    """Whether other numbers, but for exponents, can undo a change of any one column's unit.

    This knows nothing of dimensions. It tests that the change of the predictions, as the target or
    a column is stretched a little, is a combination of their changes by the numbers.
    """
    columns, numbers, step = data.sample(300).columns, np.array(numbers_of(formula)), 1e-6
    exponents = [node.args[1].value for node in formula.walk() if node.op == "pow"]

    def by_number(place: int, sign: int) -> Array:
        changed = numbers + sign * step * (numbers[place] or 1) * (np.arange(len(numbers)) == place)
        return with_numbers(formula, iter(changed)).evaluate(columns)

    def by_column(name: str, sign: int) -> Array:
        return formula.evaluate(columns | {name: columns[name] * (1 + sign * step)})

    if not formula.variables:
        return True
    places = [k for k, number in enumerate(numbers) if number not in exponents]
    slopes = np.array([by_number(k, 1) - by_number(k, -1) for k in places]).reshape(len(places), -1)
    slopes = slopes / np.linalg.norm(slopes, axis=1, keepdims=True).clip(1e-300)
    measured = [v.name for v in data.variables if v.level is None and v.name in formula.variables]
    changes = [formula.evaluate(columns), *(by_column(n, 1) - by_column(n, -1) for n in measured)]
    for change in changes:
        rest = change - slopes.T @ np.linalg.lstsq(slopes.T, change)[0] if places else change
        # A row that sits on the knot of a max has no slope.
        if np.quantile(np.abs(rest), 0.8) > 2e-3 * np.abs(change).mean():
            return False
    return True


def sum_by_bic(train: Data, test: Data) -> Array:
    """Forward selection, for y or log y, of x, 1/x, log x, x², hinges at quartiles and products."""
    x, count = np.c_[train.x, test.x], train.rows
    x = x / np.abs(x).max(axis=1, keepdims=True)
    terms = [*x, *(x * x), *(u * v for u, v in combinations(x, 2))]
    for values in x:
        terms += [1 / values, np.log(values)] if values.min() > 0 else []
        terms += [np.maximum(values, k) for k in np.quantile(values[:count], [0.25, 0.5, 0.75])]
    columns, options = np.array(terms), []
    for logged in (False, True)[: 1 + (train.y.min() > 0)]:
        y = np.log(train.y) if logged else train.y
        chosen: list[int] = []
        rest = columns[:, :count] - columns[:, :count].mean(axis=1, keepdims=True)
        for size in range(MOST_TERMS + 1):
            design = np.c_[np.ones(x.shape[1]), columns[chosen].T]
            fitted = design @ np.linalg.lstsq(design[:count], y)[0]
            residuals = y - fitted[:count]
            bic = (
                count * np.log(np.mean(residuals**2)) + size * np.log(count) + 2 * y.sum() * logged
            )
            smeared = np.exp(fitted) * np.mean(np.exp(residuals)) if logged else fitted
            options.append((bic, smeared[count:]))
            lengths = np.einsum("ij,ij->i", rest, rest)
            chosen.append(int(np.argmax((rest @ residuals) ** 2 / (lengths + 1e-10))))
            direction = rest[chosen[-1]] / np.sqrt(lengths[chosen[-1]] + 1e-300)
            rest -= np.outer(rest @ direction, direction)
    return min(options, key=lambda option: option[0])[1]


def read(file: str) -> Data:
    path, _, target = file.rpartition(":")
    data = read_table(path).prepare(target)
    variables = tuple(replace(variable, unit=None, span=()) for variable in data.variables)
    return replace(data, variables=variables, target_unit=None)


def trial(data: Data, seed: int, seconds: float) -> Result:
    factors = 10 ** np.random.default_rng(seed).uniform(-3, 3, len(data.x) + 1)
    factors[:-1][[variable.level is not None for variable in data.variables]] = 1
    train, test = replace(data, x=data.x * factors[:-1, None], y=data.y * factors[-1]).split(seed)
    model = search(train, SearchSettings(), seconds, seed)[1]
    return {
        "sound": is_sound(model.whole, train),
        "r2": r2(test.y, model.predict(test.columns)),
        "bic": r2(test.y, sum_by_bic(train, test)),
        "size": model.whole.size,
        "errors": model.errors,
        "formula": str(model.whole.rounded(3).marked(train.columns)),
    }


def no_signal(seed: int, seconds: float) -> Result:
    rng = np.random.default_rng(seed)
    rows, columns = rng.choice([20, 50, 200, 1000]), rng.choice([1, 3, 5, 10])
    x = rng.normal(size=(rows, columns)) if seed % 2 else rng.uniform(1, 10, (rows, columns))
    model = search(Data.from_arrays(x, rng.normal(10, 1, rows)), SearchSettings(), seconds, seed)[1]
    return {"mean": not model.whole.variables}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", metavar="FILE:TARGET")
    parser.add_argument("--seeds", type=int, default=3)
    search_runs.add_arguments(parser, seconds=2.0)
    args = parser.parse_args()
    warm_up()
    log, seeds, results = Log(args.log), range(args.seeds), []
    if not args.files:
        means = sum(log.result(f"noise {k}", no_signal, k, args.seconds)["mean"] for k in seeds)
        print(f"The mean is suggested on {means} of {args.seeds} tables of noise.")
        return
    print("| Table | Rows | Sound | Size | R² | By BIC |\n|---|---|---|---|---|---|")
    for file in args.files:
        data, name = read(file), Path(file.rpartition(":")[0]).stem
        own = [log.result(f"{name} {seed}", trial, data, seed, args.seconds) for seed in seeds]
        results += own
        sound, size, ours, bic = (
            np.mean([r[k] for r in own]) for k in ("sound", "size", "r2", "bic")
        )
        cells = f"{data.rows:,} | {sound:.0%} | {size:.0f} | {ours:.3f} | {bic:.3f}"
        print(f"| {name} | {cells} |", flush=True)
    ours, bic = (np.array([result[key] for result in results]) for key in ("r2", "bic"))
    print(
        f"\n{sum(result['sound'] for result in results)} of {len(results)} are sound. Mean R²: "
        f"{ours.mean():.3f} against {bic.mean():.3f}; median lead {np.median(ours - bic):+.3f}."
    )


if __name__ == "__main__":
    main()
