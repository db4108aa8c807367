"""Lends the compiled loop its rows and its room, on one thread or several."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Formula, var
from mlpie.formula.compiled.fitting import make_bench
from mlpie.formula.compiled.jit import compiled
from mlpie.formula.compiled.nodes import NODE, Tree, decode, encode
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.found import Found
from mlpie.regression.memetic.brood import BROOD, Rows, Stock, breed
from mlpie.regression.memetic.judge import FACTS, Facts
from mlpie.regression.memetic.pieces import Urns
from mlpie.regression.memetic.rules import make_rules
from mlpie.regression.memetic.variation import Room, make_room
from mlpie.regression.model import Model, mean, spread
from mlpie.regression.settings import SearchSettings

HEAD_ROWS = 400  # On a table of more than twice as many rows, a child is first tried on these.
THOROUGH = 60  # Steps of fitting for a formula that is given.

KNOBS = np.zeros(32)
KNOBS[:21] = [0.1, 0.3, 1, 2, 0, 0, 0, 0, 16, 10, 0.5, 0.0, 6, 0.15, 0, 0, 0, 0, 1, 1e-9, 1]
P = dict(epoch=40000, merge=3, near=0.2, gen=512, pop=100)


def box_of(x: Array) -> Array:
    """Each variable's range (variables, 2), with a margin for the rows to come.

    The margin is the gap between the most extreme value and the third most extreme. It never
    takes a variable to zero or beyond if no row does.
    """
    box = np.empty((len(x), 2))
    third = min(2, x.shape[1] - 1)
    for bounds, values in zip(box, x, strict=True):
        places = [0, third, len(values) - 1 - third, len(values) - 1]
        low, above, under, high = np.partition(values, places)[places].tolist()
        bounds[0] = max(2 * low - above, low / 2) if low >= 0 else low + (low - above)
        bounds[1] = min(2 * high - under, high / 2) if high <= 0 else high + (high - under)
    return box


class Breeder:
    """``rows`` must be in random order, and ``box`` is as from ``box_of``."""

    def __init__(self, rows: Data, box: Array, settings: SearchSettings, threads: int = 1) -> None:
        self.rows = rows
        self.box = box
        self.threads = threads
        self.width = settings.max_size
        self.rules = make_rules(settings, sources_of(rows))
        self.leaves = [var(name) for name in rows.names]
        self._places = {name: place for place, name in enumerate(rows.names)}
        self._mean, self._spread = mean(rows.y, rows.weights), spread(rows.y, rows.weights)

    @cached_property
    def _workplaces(self) -> list[tuple[Room, Rows]]:
        count = self.rows.rows
        whole = _standardised(self.rows)
        head = whole
        if count > 2 * HEAD_ROWS:
            first = self.rows.take(np.arange(HEAD_ROWS))
            head = _standardised(first) if np.ptp(first.y) else whole
        noise = np.random.default_rng(0).choice([-1.0, 1.0], count) * np.linspace(0.9, 1.1, count)
        return [
            (make_room(), Rows(*(make_bench(*r) for r in (whole, head, head)), self.box, noise))
            for _ in range(self.threads)
        ]

    def breed(
        self,
        trees: Tree,
        given: int,
        seeds: NDArray[np.uint64],
        stock: Stock,
        urns: Sequence[NDArray[np.int64]],
        steps: int = THOROUGH,
    ) -> Facts:
        """Run ``brood.breed`` on ``trees`` (children, width), with the broods shared out."""
        facts = np.zeros(len(trees), FACTS)
        kernel = compiled(breed)
        shares = min(self.threads, len(seeds))

        def work(share: int) -> None:
            first, end = len(seeds) * share // shares, len(seeds) * (share + 1) // shares
            slots = slice(first * BROOD, end * BROOD)
            own = Urns(np.zeros(1, np.uint64), *urns)
            arguments = (given - slots.start, steps, stock, self.rules, own)
            kernel(
                trees[slots], facts[slots], seeds[first:end], *arguments, *self._workplaces[share]
            )

        if shares == 1:
            work(0)
        elif shares:
            self._workplaces  # noqa: B018  Made before the threads can race for it.
            list(self._pool.map(work, range(shares)))
        return facts

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads)

    def fit(self, formulas: Sequence[Formula], steps: int = THOROUGH) -> tuple[Tree, Facts]:
        """Fit the constants of formulas, and leave their shapes as they are."""
        trees = np.zeros((len(formulas), self.width), NODE)
        for place, formula in enumerate(formulas):
            trees[place] = encode(formula, self._places, self.width)
        none, nothing = np.empty(0, np.int64), np.empty(0)
        stock = Stock(trees[:0], np.empty(0, FACTS), nothing, nothing, np.empty((0, 2)), none, KNOBS)
        seeds = np.zeros(-(-len(trees) // BROOD), np.uint64)
        return trees, self.breed(trees, len(trees), seeds, stock, [none] * 3, steps)

    def formula(self, tree: Tree) -> Formula:
        return decode(tree, self.leaves)

    def found(self, formulas: Sequence[Formula], facts: Facts) -> list[Found]:
        """The formulas as models of the target in its own units."""
        numbers = facts[["intercept", "slope", "loss", "score"]].tolist()
        return [
            Found(Model(formula, self._mean + self._spread * a, self._spread * b), 1 - loss, score)
            for formula, (a, b, loss, score) in zip(formulas, numbers, strict=True)
        ]


def sources_of(data: Data) -> Mapping[str, str]:
    return {variable.name: variable.column for variable in data.variables}


def _standardised(data: Data) -> tuple[Array, Array, Array]:
    """The x, y and weights of a ``Bench``."""
    shares = np.ones(data.rows) if data.weights is None else data.weights / data.weights.max()
    weights = np.sqrt(shares / shares.sum())
    y = (data.y - mean(data.y, data.weights)) / (spread(data.y, data.weights) or 1.0)
    return data.x, y * weights, weights
