"""The search for formulas that fit a table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Formula, Shown
from mlpie.formula.compiled.fitting import EXACT
from mlpie.formula.operators import Array
from mlpie.formula.simplify import simplify
from mlpie.regression.data import Data
from mlpie.regression.found import Found, Search, costs_of
from mlpie.regression.memetic.breeder import Breeder, box_of, sources_of
from mlpie.regression.memetic.search import MemeticSearch
from mlpie.regression.model import Model, r2
from mlpie.regression.settings import SearchSettings
from mlpie.regression.thesis import ThesisSearch
from mlpie.search.engine import Candidate, Readability, State
from mlpie.search.nsga2 import staircase, survive

SEARCH_ROWS = 4000  # On a longer table, the search sees a random sample,
REFIT_ROWS = 50_000  # and ``finish`` fits the constants again on a larger one.
POOL = 60


class RegressionEngine:
    """An ``Engine`` whose quality is the training R², with ``intercept`` and ``slope`` as detail.

    On a table of more than ``SEARCH_ROWS``, that is the R² of a sample until ``finish``.
    Raises InputError if the settings do not suit the table.
    """

    def __init__(
        self,
        train: Data,
        settings: SearchSettings,
        seed: int,
        threads: int = 1,
        state: State | None = None,
    ) -> None:
        self.train = train
        self.settings = settings
        self.seed = seed
        self.variables: Sequence[str] = settings.usable(sources_of(train))
        self.operators: Sequence[str] = settings.operators
        self.evaluations: int = state["evaluations"] if state else 0
        self._finished: bool = state["finished"] if state else False
        # These are lost only when beaten: typed formulas, and the front of an earlier ``finish``.
        self._kept = [Found.from_json(each) for each in state["kept"]] if state else []
        self._typed: int = state["typed"] if state else 0  # So many of them come first.
        self._places = [train.names.index(name) for name in self.variables]
        self._box: Array = state["box"] if state else box_of(train.x)[self._places]
        rows = self._sample(SEARCH_ROWS)
        self._breeder = Breeder(rows, self._box, settings, threads)
        stored = state["search"] if state else None
        self._search: Search = (
            ThesisSearch(rows, settings, seed, stored)
            if settings.preset == "thesis"
            else MemeticSearch(self._breeder, settings, seed, stored)
        )
        self._contenders: list[Found] | None = None
        for text in () if state else settings.start:
            self.add((settings.read(text, sources_of(train)),))

    def state(self) -> State:
        return {
            "evaluations": self.evaluations,
            "finished": self._finished,
            "kept": [found.to_json() for found in self._kept],
            "typed": self._typed,
            "box": self._box,
            "search": self._search.state(),
        }

    def advance(self, evaluations: int, readability: Readability) -> None:
        self._search.advance(self.evaluations, evaluations, readability)
        self.evaluations += evaluations
        self._finished, self._contenders = False, None

    def add(self, formulas: Shown) -> None:
        """Raises InputError if the settings rule the formula out, or it is not finite on a row."""
        found = self._fitted(formulas)
        simpler = self._simplified(found.model.formula)
        if simpler != found.model.formula:
            found = self._fitted((simpler,))
        if found not in self._kept[: self._typed]:
            self._kept.insert(self._typed, found)
            self._typed += 1
        self._search.add([found.model.formula])
        self._contenders = None

    def assess(self, formulas: Shown, readability: Readability) -> Candidate:
        """A typed formula with its constants fitted as ``add`` fits them. It changes nothing."""
        found = self._fitted(formulas)
        return _candidate(found, costs_of([found.model.formula], readability)[0])

    def finish(self, readability: Readability) -> None:
        """Simplify the front, fit it thoroughly, and check it on all the training rows."""
        everyone, costs = self._everyone(readability, searched=True)
        polished = []
        if self.settings.preset == "default" or self._sampled:
            chosen = survive([found.score for found in everyone], costs, POOL)
            best = [everyone[i] for i in chosen.indices[chosen.ranks <= self._sampled]]
            polished = self._polished([found.model.formula for found in best])
        else:
            polished = everyone
        polished_costs = costs_of([found.model.formula for found in polished], readability)
        worthy = staircase([found.score for found in polished], polished_costs, 1e-6)
        kept = self._kept + [polished[i] for i in worthy]
        kept_costs = costs_of([found.model.formula for found in kept], readability)
        front = staircase([-found.r2 for found in kept], kept_costs, EXACT)
        self._kept = kept[: self._typed] + [kept[i] for i in front if i >= self._typed]
        self._finished = True

    def front(self, readability: Readability) -> list[Candidate]:
        """A model is left out if a more readable one is expected to do as well on unseen rows."""
        everyone, costs = self._everyone(readability, searched=not self._finished)
        return [_candidate(everyone[i], costs[i]) for i in self._front(everyone, costs)]

    def pool(self, readability: Readability) -> list[Candidate]:
        everyone, costs = self._everyone(readability, searched=True)
        front = self._front(everyone, costs)
        r2s = np.array([found.r2 for found in everyone])
        # An overfitted model that beats the front in R² is no rival.
        beaten = ((r2s[:, None] < r2s[front] - EXACT) & (costs[:, None] >= costs[front])).any(axis=1)
        rivals = np.flatnonzero(beaten)
        rivals = rivals[survive(-r2s[rivals], costs[rivals], POOL).indices]
        pool: dict[Formula, Candidate] = {}
        for i in [*front, *rivals[: max(POOL - len(front), POOL // 3)]]:
            formula = everyone[i].model.formula
            if self.settings.preset == "default" or simplify(formula).size == formula.size:
                pool.setdefault(formula, _candidate(everyone[i], costs[i]))
        return list(pool.values())

    def suggest(self, front: Sequence[Candidate]) -> int:
        """The most readable model that is about as good as the best on unseen rows.

        A model that may have a pole within the ranges of the variables is passed over, unless it
        has less than a tenth of the error of all the others: then the pole is real.
        """
        if not front:
            return 0
        _, facts = self._breeder.fit([candidate.formulas[0] for candidate in front], steps=0)
        scores = facts["score"] + math.log(100) * facts["pole"]
        tolerance = 0.03 + 1 / math.sqrt(self._breeder.rows.rows)
        return int(np.argmax(scores <= scores.min() + tolerance))

    @property
    def _sampled(self) -> bool:
        return self.train.rows > SEARCH_ROWS

    def _sample(self, most: int) -> Data:
        """At most ``most`` rows in random order, with the variables that may be used."""
        train = self.train
        rows = np.random.default_rng(self.seed).choice(train.rows, min(most, train.rows), False)
        sample = train.take(rows)
        variables = tuple(train.variables[place] for place in self._places)
        return replace(sample, variables=variables, x=sample.x[self._places])

    def _everyone(self, readability: Readability, searched: bool) -> tuple[list[Found], Array]:
        """The kept models first, and then the search's own; with their costs."""
        if searched and self._contenders is None:
            self._contenders = self._search.contenders()
        everyone = self._kept + ((self._contenders or []) if searched else [])
        return everyone, costs_of([found.model.formula for found in everyone], readability)

    def _front(self, everyone: list[Found], costs: Array) -> list[int]:
        worthy = staircase([found.score for found in everyone], costs, 1e-6)
        chosen = np.union1d(np.arange(len(self._kept)), worthy)
        return chosen[staircase([-everyone[i].r2 for i in chosen], costs[chosen], EXACT)].tolist()

    def _simplified(self, formula: Formula) -> Formula:
        simpler = simplify(formula)
        try:
            self.settings.check(simpler, sources_of(self.train))
        except InputError:
            return formula
        return simpler if simpler.size < formula.size else formula

    def _fitted(self, formulas: Shown) -> Found:
        if len(formulas) != 1:
            raise InputError("A model of a table is one formula.")
        self.settings.check(formulas[0], sources_of(self.train))
        trees, facts = self._breeder.fit(formulas)
        return self._checked(self._breeder.formula(trees[0]), facts["score"][0])

    def _checked(self, formula: Formula, score: float) -> Found:
        """Scale and score on all the training rows, with NumPy, just as exports compute."""
        train = self.train
        model = Model.fit(formula, train)
        return Found(model, r2(train.y, model.predict(train.columns), train.weights), float(score))

    def _polished(self, formulas: list[Formula]) -> list[Found]:
        breeder = self._breeder
        if self._sampled:
            breeder = Breeder(self._sample(REFIT_ROWS), self._box, self.settings, breeder.threads)
        default = self.settings.preset == "default"
        simpler = [self._simplified(formula) if default else formula for formula in formulas]
        trees, facts = breeder.fit(simpler, steps=20 if default else 0)
        polished = []
        for tree, score in zip(trees, facts["score"], strict=True):
            try:
                polished.append(self._checked(breeder.formula(tree), score))
            except InputError:
                continue
        return polished


def warm_up() -> None:
    """Compile the kernels, or load them from the user's cache."""
    data = Data.from_arrays([[1.0], [2.0], [4.0]], [1.0, 2.0, 3.0])
    breeder = Breeder(data, box_of(data.x), SearchSettings())
    breeder.fit(breeder.leaves)


def _candidate(found: Found, cost: float) -> Candidate:
    model = found.model
    detail = {"intercept": model.intercept, "slope": model.slope}
    return Candidate((model.formula,), found.r2, 0.0 - float(cost), detail)
