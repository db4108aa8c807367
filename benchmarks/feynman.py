"""The share of the Feynman equations that are fitted to a held-out R² above 0.999.

python -m benchmarks.feynman EQUATIONS.csv [--seconds S] [--rows N]

The file has the columns of the Feynman Symbolic Regression Database. A search stops once its
training R² is above 0.9999. Rows are drawn uniformly from the stated ranges, without noise.
"""

import argparse
import time
from typing import Any

import numpy as np
import pandas as pd
import sympy

from mlpie.formula.operators import PLAIN_OPERATORS
from mlpie.loop.unattended import STEP
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine, warm_up
from mlpie.regression.measures import r2
from mlpie.regression.model import Model
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

OPERATORS = tuple(op for op in PLAIN_OPERATORS if op not in ("abs", "max", "min"))


def sample(equation: dict[str, Any], rows: int, rng: np.random.Generator) -> Data:
    places = [k for k in range(1, 11) if isinstance(equation.get(f"v{k}_name"), str)]
    symbols = {name: sympy.Symbol(name) for name in (equation[f"v{k}_name"] for k in places)}
    law = sympy.sympify(equation["Formula"], {"arcsin": sympy.asin, **symbols})
    x = [rng.uniform(equation[f"v{k}_low"], equation[f"v{k}_high"], rows) for k in places]
    y = sympy.lambdify(list(symbols.values()), law)(*x)
    return Data.from_arrays(np.transpose(x), y, list(symbols))


def search(train: Data, seconds: float) -> Model:
    """The most accurate model on the training rows."""
    engine = RegressionEngine(train, SearchSettings(operators=OPERATORS), 0)
    end = time.process_time() + seconds
    while time.process_time() < end:
        engine.advance(4 * STEP, by_size)
        if engine.front(by_size)[-1].quality > 0.9999:
            break
    engine.finish(by_size)
    best = engine.front(by_size)[-1]
    return Model.of(best)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("equations")
    parser.add_argument("--seconds", type=float, default=10.0, help="of CPU, for each equation")
    parser.add_argument("--rows", type=int, default=1000)
    args = parser.parse_args()
    warm_up()
    rng = np.random.default_rng(0)
    scores, times = [], []
    for _, equation in pd.read_csv(args.equations).dropna(subset="Formula").iterrows():
        train, test = (sample(dict(equation), rows, rng) for rows in (args.rows, 10_000))
        start = time.process_time()
        model = search(train, args.seconds)
        times.append(time.process_time() - start)
        scores.append(r2(test.y, model.predict(test.columns)))
        name, formula = equation["Filename"], model.formula.rounded(3)
        print(f"{name:10} {scores[-1]:9.6f} {times[-1]:5.1f} s  {formula}", flush=True)
    fitted = sum(score > 0.999 for score in scores)
    print(f"{fitted} of {len(scores)} have R² > 0.999. Median time: {np.median(times):.2f} s.")


if __name__ == "__main__":
    main()
