"""Lends the compiled loop its rows and its room, on one thread or several."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Formula, var
from mlpie.formula.compiled.fitting import make_workspace
from mlpie.formula.compiled.jit import compiled
from mlpie.formula.compiled.nodes import NODE, Tree, decode, encode
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.found import Found
from mlpie.regression.measures import mean, spread
from mlpie.regression.methods.memetic.brood import BROOD, Rows, Stock, breed
from mlpie.regression.methods.memetic.judge import FACTS, Facts
from mlpie.regression.methods.memetic.pieces import Urns
from mlpie.regression.methods.memetic.probes import NEARBY_ROWS, make_probes
from mlpie.regression.methods.memetic.rules import make_rules
from mlpie.regression.methods.memetic.variation import Room, make_room
from mlpie.regression.model import Model
from mlpie.regression.settings import SearchSettings, sources_of

HEAD_ROWS = 400  # On a table of more than twice as many rows, a child is first tried on these.
THOROUGH = 60  # Steps of fitting for a formula that is given.


class Breeder:
    """``rows`` must be in random order, and ``box`` is as from ``box_of``."""

    def __init__(self, rows: Data, box: Array, settings: SearchSettings, threads: int = 1) -> None:
        self.rows = rows
        self.box = box
        self.threads = threads
        self.width = settings.max_size
        self.rules = make_rules(settings, sources_of(rows.variables))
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
            head = _standardised(first) if spread(first.y) else whole
        probes = make_probes(self.rows.x[:, :NEARBY_ROWS], whole[1] / whole[2], self.box)
        workplaces = []
        for _ in range(self.threads):
            own = probes._replace(nearby=probes.nearby.copy())
            rows = Rows(make_workspace(*whole), make_workspace(*head), make_workspace(*head), own)
            workplaces.append((make_room(), rows))
        return workplaces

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
        kernel, workplaces = compiled(breed), self._workplaces
        shares = min(self.threads, len(seeds))

        def work(share: int) -> None:
            first, end = len(seeds) * share // shares, len(seeds) * (share + 1) // shares
            slots = slice(first * BROOD, end * BROOD)
            own = Urns(np.zeros(1, np.uint64), *urns)
            arguments = (given - slots.start, steps, stock, self.rules, own)
            kernel(trees[slots], facts[slots], seeds[first:end], *arguments, *workplaces[share])

        if shares == 1:
            work(0)
        elif shares:
            list(self._pool.map(work, range(shares)))
        return facts

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads)

    def fit(self, formulas: Sequence[Formula], steps: int = THOROUGH) -> tuple[Tree, Facts]:
        """Fit the constants of formulas, and leave their shapes as they are."""
        trees = self.encoded(formulas)
        return trees, self.fit_trees(trees, steps)

    def encoded(self, formulas: Sequence[Formula]) -> Tree:
        trees = np.zeros((len(formulas), self.width), NODE)
        for place, formula in enumerate(formulas):
            trees[place] = encode(formula, self._places, self.width)
        return trees

    def fit_trees(self, trees: Tree, steps: int) -> Facts:
        none, nothing = np.empty(0, np.int64), np.empty(0)
        stock = Stock(trees[:0], np.empty(0, FACTS), nothing, nothing, np.empty((0, 2)), none)
        seeds = np.zeros(-(-len(trees) // BROOD), np.uint64)
        return self.breed(trees, len(trees), seeds, stock, [none] * 3, steps)

    def facts(self, formulas: Sequence[Formula]) -> Facts:
        """Judge formulas with their constants as they are."""
        return self.fit(formulas, steps=0)[1]

    def formula(self, tree: Tree) -> Formula:
        return decode(tree, self.leaves)

    def found(self, formulas: Sequence[Formula], facts: Facts) -> list[Found]:
        """The formulas as models of the target in its own units."""
        numbers = facts[["intercept", "slope", "loss", "score"]].tolist()
        return [
            Found(Model(formula, self._mean + self._spread * a, self._spread * b), 1 - loss, score)
            for formula, (a, b, loss, score) in zip(formulas, numbers, strict=True)
        ]


def _standardised(data: Data) -> tuple[Array, Array, Array]:
    """The x, y and weights of a ``Workspace``."""
    shares = np.ones(data.rows) if data.weights is None else data.weights / data.weights.max()
    weights = np.sqrt(shares / shares.sum())
    y = (data.y - mean(data.y, data.weights)) / (spread(data.y, data.weights) or 1.0)
    return data.x, y * weights, weights
