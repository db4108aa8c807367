"""Whether standard errors, intervals and "nothing beats the mean" can be believed.

python -m benchmarks.explanations errors coverage no-signal
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy.optimize import curve_fit

from mlpie.formula.operators import Array
from mlpie.loop.unattended import Budget
from mlpie.regression.classes import AnyModel, model_of
from mlpie.regression.data import Data
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.outcome import COUNT, NUMBER, YES_NO, Outcome
from mlpie.regression.searching import engine_for
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

Draw = Callable[[Array, np.random.Generator], Any]
NOISES: dict[str, tuple[Outcome, Draw]] = {
    "even": (NUMBER, lambda m, rng: m + rng.normal(0, 2, m.size)),
    "in proportion to the target": (NUMBER, lambda m, rng: m * rng.lognormal(0, 0.15, m.size)),
    "as its root": (NUMBER, lambda m, rng: m + 0.5 * np.sqrt(m) * rng.normal(size=m.size)),
    "heavy-tailed": (NUMBER, lambda m, rng: m + rng.standard_t(2.5, m.size)),
    "skewed": (NUMBER, lambda m, rng: m + rng.exponential(2, m.size)),
    "Poisson counts": (COUNT, lambda m, rng: rng.poisson(m)),
    "overdispersed counts": (COUNT, lambda m, rng: rng.poisson(m * rng.gamma(3, 1 / 3, m.size))),
}
LAWS: list[Callable[[Array], Array]] = [
    lambda x: 2 + 3 * x[:, 0] * x[:, 1],
    lambda x: 4 * x[:, 0] ** 1.5 + x[:, 2],
    lambda x: 90 * x[:, 0] / (3 + x[:, 0]) / x[:, 1],
]
LINE = "<f> ::= <const> + <const> * x0 + <const> * x1"
SATURATION = "<f> ::= <const> * x0 / (<const> + x0)"
NEW_ROWS = 4000


def suggestion(data: Data, evaluations: int, seed: int, **settings: Any) -> tuple[AnyModel, bool]:
    """The suggested model, and whether it uses a column."""
    engine = engine_for(data, SearchSettings(**settings), seed)
    Budget(evaluations).spend(engine, by_size)
    front = engine.front(by_size)
    model = model_of(front[engine.suggest(front)], data.outcome)
    return model, bool(model.uses(data.variables))


def errors(args: argparse.Namespace) -> None:
    """The constants are ML-PIE's own fit of a form that a grammar fixes."""
    print("Form | peer | largest gap of a constant, in standard errors | of a standard error")
    for name in ("line", "logistic", "Poisson", "saturation"):
        gaps = []
        for seed in range(args.tables):
            data, values, deviations = _fitted_by_peer(name, np.random.default_rng(seed))
            grammar = SATURATION if name == "saturation" else LINE
            model, _ = suggestion(data, 500, seed, grammar=grammar, errors="absolute")
            (equation,) = Explanation(model, data).equations
            own = np.array([(each.value, each.error) for each in equation.estimates])
            # A negative weight is written as a subtraction.
            moved = np.abs(np.abs(own[:, 0]) - np.abs(values)) / deviations
            gaps.append([moved.max(), np.abs(own[:, 1] / deviations - 1).max()])
        constant, error = np.max(gaps, axis=0)
        peer = "SciPy" if name == "saturation" else "statsmodels"
        print(f"{name} | {peer} | {constant:.1g} | {100 * error:.1g}%", flush=True)


def _fitted_by_peer(name: str, rng: np.random.Generator) -> tuple[Data, Array, Array]:
    x = rng.uniform(0.5, 8, (300, 2))
    design, noise = sm.add_constant(x), rng.normal(size=len(x))
    if name == "saturation":
        y = 20 * x[:, 0] / (2 + x[:, 0]) + noise
        values, covariance = curve_fit(lambda u, a, b: a * u / (b + u), x[:, 0], y, [20, 2])
        return Data.from_arrays(x, y), values, np.sqrt(np.diag(covariance))
    linked = design @ [0.5, 0.3, -0.4]
    outcome, family, y = {
        "line": (NUMBER, sm.families.Gaussian(), linked + noise),
        "logistic": (YES_NO, sm.families.Binomial(), rng.random(len(x)) < YES_NO.predict(linked)),
        "Poisson": (COUNT, sm.families.Poisson(), rng.poisson(np.exp(linked))),
    }[name]
    fitted = sm.GLM(1.0 * y, design, family).fit(tol=1e-12)
    return replace(Data.from_arrays(x, y), outcome=outcome), fitted.params, fitted.bse


def coverage(args: argparse.Namespace) -> None:
    """The search finds the form too, so the intervals meet all that they take as given."""
    print("Noise | rows | held | of the smaller half | of the larger half | least and most")
    for name, (outcome, draw) in NOISES.items():
        for rows in args.rows:
            shares = []
            for seed in range(args.tables):
                rng = np.random.default_rng([seed, rows])
                x = rng.uniform(0.5, 6, (rows + NEW_ROWS, 4))
                expected = LAWS[seed % len(LAWS)](x)
                data = replace(Data.from_arrays(x, draw(expected, rng)), outcome=outcome)
                train, test = data.take(np.arange(rows)), data.take(np.arange(rows, len(x)))
                model, _ = suggestion(train, args.evaluations, seed)
                uncertainty = Explanation(model, train).uncertainty
                assert uncertainty
                low, high = uncertainty.interval(test.columns)
                held = (low <= test.y) & (test.y <= high)
                small = expected[rows:] < np.median(expected)
                shares.append([held.mean(), held[small].mean(), held[~small].mean()])
            means = " | ".join(f"{share:.1%}" for share in np.mean(shares, axis=0))
            least, most = np.quantile(np.array(shares)[:, 0], [0, 1])
            print(f"{name} | {rows} | {means} | {least:.0%} to {most:.0%}", flush=True)


def no_signal(args: argparse.Namespace) -> None:
    print("Target | tables on which the suggestion is the mean")
    for name in ("normal", "skewed", "yes/no", "counts", "groups"):
        flat = 0
        for seed in range(args.tables):
            data = _noise_table(name, np.random.default_rng(seed))
            flat += not suggestion(data, args.evaluations, seed)[1]
        print(f"{name} | {flat} of {args.tables}", flush=True)


def _noise_table(name: str, rng: np.random.Generator) -> Data:
    rows, columns = int(rng.choice([40, 100, 300, 1000])), int(rng.integers(2, 13))
    x = rng.normal(size=(rows, columns))
    x[:, ::2] = np.exp(x[:, ::2] / 2)
    if name == "groups":
        groups = np.arange(rows) // max(rows // 30, 2)
        alike = rng.normal(size=rows)[groups] + rng.normal(0, 0.3, rows)
        return replace(Data.from_arrays(x[groups], alike), groups=groups)
    outcome, y = {
        "normal": (NUMBER, rng.normal(5, 2, rows)),
        "skewed": (NUMBER, rng.lognormal(0, 1, rows)),
        "yes/no": (YES_NO, 1.0 * (rng.random(rows) < 0.35)),
        "counts": (COUNT, rng.poisson(rng.gamma(2, 2, rows))),
    }[name]
    return replace(Data.from_arrays(x, y), outcome=outcome)


def main() -> None:
    parts = {"errors": errors, "coverage": coverage, "no-signal": no_signal}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=list(parts))
    parser.add_argument("--tables", type=int, default=20, help="simulated for each line")
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 1000], help="for coverage")
    parser.add_argument("--evaluations", type=int, default=20_000, help="of each search")
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
