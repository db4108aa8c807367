"""Whether a model is a law: the same expression, up to the noise in its fitted numbers."""

import argparse
import time
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy.optimize import least_squares

from benchmarks.search_runs import Log, Result, search
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.engine import warm_up
from mlpie.regression.model import Model, numbers_of, with_numbers
from mlpie.regression.settings import SearchSettings

MOST_CHANGE = 0.15  # Of a fitted number, from noisy rows to exact ones.
MOST_EXPONENT_CHANGE = 0.02  # Where the law's own exponent is no simple fraction.


@dataclass(frozen=True)
class Law:
    name: str
    text: str
    ranges: Mapping[str, tuple[float, float]]

    @cached_property
    def expression(self) -> sympy.Expr:
        symbols = {name: sympy.Symbol(name, positive=True) for name in self.ranges}
        return sympy.sympify(self.text, {"arcsin": sympy.asin, **symbols})

    def rows(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Uniform in each range or, if that spans more than two decades, in its logarithm."""
        x = [
            np.exp(rng.uniform(np.log(low), np.log(high), count))
            if 0 < 100 * low < high
            else rng.uniform(low, high, count)
            for low, high in self.ranges.values()
        ]
        symbols = [sympy.Symbol(name, positive=True) for name in self.ranges]
        return np.array(x), sympy.lambdify(symbols, self.expression)(*x)


def recovers(model: Model, law: Law) -> bool:
    """Its fitted numbers, changed a little, make it identical to the law.

    So a part too many fails, as its weight would have to vanish; so does an exponent near the
    law's simple one. The identity is tested to nine digits at random points, which two different
    expressions of this size do not pass.
    """
    formula = model.whole
    x, y = law.rows(60, np.random.default_rng(1))
    columns, numbers = dict(zip(law.ranges, x, strict=True)), np.array(numbers_of(formula))
    powers = [node.args[1].value for node in formula.walk() if node.op == "pow"]
    odd = any(p.exp.is_Float and p.exp % 0.25 for p in law.expression.atoms(sympy.Pow))
    free = np.array([n not in model.fixed and (odd or n not in powers) for n in numbers], bool)

    def misses(changes: Array) -> Array:
        new = numbers.copy()
        new[free] *= 1 + changes
        values = with_numbers(formula, iter(new)).evaluate(columns)
        return np.nan_to_num((values - y) / (np.abs(y) + 1e-3 * np.median(np.abs(y))), nan=1e3)

    changes = np.zeros(free.sum())
    if free.any():
        changes = least_squares(misses, changes, method="lm", xtol=1e-14, max_nfev=300).x
    limits = np.where(np.isin(numbers[free], powers), MOST_EXPONENT_CHANGE, MOST_CHANGE)
    # A weight takes up the change of an exponent, or of a rate, beside it.
    limits[: int(odd or law.expression.has(sympy.exp))] = 0.6
    return bool(np.abs(misses(changes)).max() < 1e-9 and np.all(np.abs(changes) < limits))


def attempt(
    law: Law, rows: int, noise: float, relative: bool, seconds: float, early: bool
) -> Result:
    """The noise is a share of each value if ``relative``, and else of their root mean square.

    With ``early``, a search on noisy rows also stops once the law is suggested.
    """
    rng = np.random.default_rng(zlib.crc32(law.name.encode()))
    x, y = law.rows(rows, rng)
    y = y + noise * (y if relative else np.sqrt(np.mean(y * y))) * rng.normal(size=rows)
    train, start = Data.from_arrays(x.T, y, list(law.ranges)), time.process_time()
    # Without noise, nothing can displace the law once it is suggested.
    done = None if noise and not early else lambda model: recovers(model, law)
    model = search(train, SearchSettings(), seconds, done=done)[1]
    spent, formula = time.process_time() - start, model.whole.rounded(4).marked(train.columns)
    return {"recovered": recovers(model, law), "seconds": spent, "formula": str(formula)}


def report(laws: Sequence[Law], args: argparse.Namespace, relative: bool, early: bool) -> None:
    warm_up()
    log, chosen = Log(args.log), [law for law in laws if law.name in args.only or not args.only]
    for noise in args.noise:
        results = []
        for law in chosen:
            arguments = law, args.rows, noise, relative, args.seconds, early
            results.append(result := log.result(f"{law.name} {noise}", attempt, *arguments))
            mark = "law" if result["recovered"] else "-"
            print(
                f"{law.name:12} {mark:3} {result['seconds']:4.1f} s {result['formula']}", flush=True
            )
        count = sum(result["recovered"] for result in results)
        print(f"Noise {noise}: {count} of {len(chosen)} laws, {count / len(chosen):.0%}.\n")
