"""Made-up rows with a model that is known to be right for them."""

from dataclasses import replace

import numpy as np

from mlpie.formula import Formula, Level, category
from mlpie.regression.data import Data, Variable
from mlpie.regression.model import Model
from mlpie.regression.outcome import NUMBER
from mlpie.regression.unit import Unit

FUELS = ("diesel", "gas", "petrol")


def model_of(text, outcome=NUMBER, **fuel):
    """``fuel`` in the text stands for a category with these numbers."""
    table = category("fuel", [Level(f, fuel.get(f, 0.0), f"[fuel = {f}]") for f in FUELS])

    def filled(node):
        return table if node.name == "fuel" else node.with_args([filled(a) for a in node.args])

    return Model(filled(Formula.parse(text)), outcome=outcome)


def inputs(rows=400, seed=0):
    """a is in kg, b and c have no unit, and there are a date, a category and a yes/no column."""
    rng = np.random.default_rng(seed)
    fuel = rng.choice(3, rows, p=[0.5, 0.2, 0.3])
    columns = {
        Variable("a", "a", unit=Unit("kg", (("mass", 1),))): rng.uniform(1, 50, rows),
        Variable("b", "b"): rng.uniform(2, 9, rows),
        Variable("c", "c"): rng.normal(0, 2, rows),
        Variable("sold_days", "sold", origin="2020-01-01"): rng.integers(0, 1500, rows),
        Variable("new", "new", "yes", levels=("no", "yes"), yes_no=True): rng.random(rows) < 0.3,
        **{
            Variable(f"[fuel = {level}]", "fuel", level, levels=FUELS): fuel == place
            for place, level in enumerate(FUELS)
        },
    }
    x = np.array(list(columns.values()), np.float64)
    return Data(tuple(columns), x, np.zeros(rows), lines=np.arange(rows) + 2)


def rows_for(model, outcome=NUMBER, rows=400, seed=0, noise=0.5):
    data, rng = inputs(rows, seed), np.random.default_rng(seed + 1000)
    expected = outcome.predict(np.broadcast_to(model.whole.evaluate(data.columns), rows))
    y = {
        "number": lambda: expected + noise * rng.normal(size=rows),
        "count": lambda: rng.poisson(expected),
        "yes-no": lambda: rng.random(rows) < expected,
    }[outcome.kind]()
    return replace(data, y=1.0 * y, outcome=outcome)
