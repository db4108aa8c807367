"""The search for formulas that fit a table."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.formula.compiled.fitting import EXACT
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.found import Found, Search, costs_of
from mlpie.regression.methods.grammar.forms import FormBreeder
from mlpie.regression.methods.grammar.search import GrammarSearch
from mlpie.regression.methods.memetic.breeder import Breeder
from mlpie.regression.methods.memetic.probes import box_of
from mlpie.regression.methods.memetic.search import MemeticSearch
from mlpie.regression.methods.thesis import ThesisSearch
from mlpie.regression.polish import Polisher
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.search.engine import Candidate, Readability
from mlpie.search.nsga2 import staircase, survive
from mlpie.stored import State

SEARCH_ROWS = 4000  # On a longer table, the search sees a random sample,
REFIT_ROWS = 40_000  # and ``finish`` fits the constants again on a larger one.
POOL = 60

_WIDE = 100  # With more variables than this, both samples shrink, to a quarter at the least.
_SAME_SCORE = 1e-6
# A suggestion may give up this much R², but no less than 1.5% and no more than 10% of the error.
_SPARE_R2, _SPARE_ERROR = 0.01, (0.015, 0.1)
_REAL_POLE = math.log(100)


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
        self._sources = sources_of(train.variables)
        self.variables: Sequence[str] = settings.usable(self._sources)
        self.operators: Sequence[str] = (
            settings.language(self._sources).operators if settings.grammar else settings.operators
        )
        self.evaluations: int = state["evaluations"] if state else 0
        self._finished: bool = state["finished"] if state else False
        # Typed formulas and the front of the last ``finish`` are lost only when they are beaten.
        self._typed = [Found.from_json(each) for each in state["typed"]] if state else []
        self._kept = [Found.from_json(each) for each in state["kept"]] if state else []
        self._places = np.flatnonzero(np.isin(train.names, self.variables))
        self._box: Array = state["box"] if state else box_of(train.x)[self._places]
        self._thesis = settings.preset == "thesis"
        self._polisher = Polisher(train, settings)
        kind = FormBreeder if settings.grammar else Breeder
        self._breeder = kind(self._sample(SEARCH_ROWS), self._box, settings, threads)
        stored = state["search"] if state else None
        self._search: Search = (
            ThesisSearch(self._breeder.rows, settings, seed, stored)
            if self._thesis
            else GrammarSearch(self._breeder, settings, seed, stored)
            if isinstance(self._breeder, FormBreeder)
            else MemeticSearch(self._breeder, settings, seed, stored)
        )
        self._contenders: list[Found] | None = None
        for text in () if state else settings.start:
            self.add((settings.read(text, self._sources),))

    def state(self) -> State:
        return {
            "evaluations": self.evaluations,
            "finished": self._finished,
            "typed": [found.to_json() for found in self._typed],
            "kept": [found.to_json() for found in self._kept],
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
        if found not in self._typed:
            self._typed.append(found)
        self._search.add([self._polisher.simplified(found.model.formula)])
        self._contenders = None

    def assess(self, formulas: Shown, readability: Readability) -> Candidate:
        """A typed formula with its constants fitted as ``add`` fits them. It changes nothing."""
        found = self._fitted(formulas)
        return _candidate(found, _costs([found], readability)[0])

    def finish(self, readability: Readability) -> None:
        """Simplify the front, fit it thoroughly, and check it on all the training rows."""
        everyone = self._searched()
        # Rivals come along, as polishing can lift them, and a row not yet seen can fell others.
        chosen, ranks = survive(_scores(everyone), _costs(everyone, readability), 2 * POOL)
        best = [everyone[i] for i in chosen[ranks <= 2]]
        if not self._thesis:
            breeder = self._breeder
            if breeder.rows.rows < self.train.rows:
                breeder = type(breeder)(self._sample(REFIT_ROWS), self._box, self.settings)
            best = self._polisher.polished(best, breeder, readability)
        checked: list[Found] = []
        while unchecked := [f for f in _worthy(checked + best, readability) if f in best]:
            best = [found for found in best if found not in unchecked]
            checked += self._polisher.surviving(unchecked)
        self._kept = _most_accurate(self._kept + _worthy(checked, readability), readability)
        self._finished = True

    def front(self, readability: Readability) -> list[Candidate]:
        """A model is left out if a more readable one is expected to do as well on unseen rows."""
        return _candidates(self._front(readability), readability)

    def pool(self, readability: Readability) -> list[Candidate]:
        front, everyone = self._front(readability), self._searched()
        r2s = np.array([found.r2 for found in everyone])
        chosen = survive(-r2s, _costs(everyone, readability), POOL + len(front)).indices
        known = {found.score for found in front}
        rivals = [self._shown(everyone[i]) for i in chosen if everyone[i].score not in known]
        models = front + rivals[: max(POOL - len(front), POOL // 3)]
        candidates = _candidates(models, readability)
        best = candidates[: len(front)]
        dead = self._breeder.facts([found.model.formula for found in models])["dead"]
        pool: dict[Shown, Candidate] = {}
        for candidate, has_dead_part in zip(candidates, dead, strict=True):
            # An overfitted model that would beat the front in R² is no rival.
            if not has_dead_part and any(_covers(member, candidate) for member in best):
                pool.setdefault(candidate.formulas, candidate)
        return list(pool.values())

    def suggest(self, front: Sequence[Candidate]) -> int:
        """The most readable model that is about as good as the best on unseen rows; 0 if none.

        A model that may have a pole within the ranges of the variables is passed over, unless it
        has less than a tenth of the error of all the others: then the pole is real.
        """
        if not front:
            return 0
        facts = self._breeder.facts([candidate.formulas[0] for candidate in front])
        scores = facts["score"] + _REAL_POLE * facts["pole"]
        error = max(1 - front[int(scores.argmin())].quality, _SPARE_R2)
        spare = np.clip(_SPARE_R2 / error, *_SPARE_ERROR)
        return int(np.argmax(scores <= scores.min() + math.log1p(spare)))

    def _sample(self, most: int) -> Data:
        """At most ``most`` rows in random order, with the variables that may be used."""
        train, places = self.train, self._places
        count = min(train.rows, most, max(most // 4, most * _WIDE // len(places)))
        sample = train.take(np.random.default_rng(self.seed).choice(train.rows, count, False))
        variables = tuple(train.variables[place] for place in places)
        return replace(sample, variables=variables, x=sample.x[places])

    def _searched(self) -> list[Found]:
        if self._contenders is None:
            self._contenders = self._search.contenders()
        return self._contenders

    def _shown(self, found: Found) -> Found:
        return found if self._thesis else self._polisher.neatened(found)

    def _front(self, readability: Readability) -> list[Found]:
        live = [] if self._finished else _worthy(self._searched(), readability)
        return _most_accurate([*self._typed, *self._kept, *map(self._shown, live)], readability)

    def _fitted(self, formulas: Shown) -> Found:
        if len(formulas) != 1:
            raise InputError("A model of a table is one formula.")
        self.settings.check_formula(formulas[0], self._sources)
        trees, facts = self._breeder.fit(formulas)
        fitted = self._breeder.formula(trees[0])
        return self._polisher.checked(fitted, float(facts["score"][0]))


def warm_up() -> None:
    """Compile the kernels, or load them from the user's cache."""
    data = Data.from_arrays([[1.0], [2.0], [4.0]], [1.0, 2.0, 3.0])
    breeder = Breeder(data, box_of(data.x), SearchSettings())
    breeder.fit(breeder.leaves)
    FormBreeder(data, breeder.box, SearchSettings(grammar="<f> ::= <var>")).fit(breeder.leaves)


def _costs(models: Sequence[Found], readability: Readability) -> Array:
    return costs_of([found.model.formula for found in models], readability)


def _scores(models: Sequence[Found]) -> list[float]:
    return [found.score for found in models]


def _worthy(models: Sequence[Found], readability: Readability) -> list[Found]:
    """The front in readability and in the error to expect on unseen rows."""
    return [models[i] for i in staircase(_scores(models), _costs(models, readability), _SAME_SCORE)]


def _most_accurate(models: Sequence[Found], readability: Readability) -> list[Found]:
    """The front in readability and training R². Of equals, the first one stays."""
    losses = np.rint([(1 - found.r2) / EXACT for found in models])
    return [models[i] for i in staircase(losses, _costs(models, readability))]


def _covers(one: Candidate, other: Candidate) -> bool:
    return one.quality >= other.quality and one.readability >= other.readability


def _candidate(found: Found, cost: float) -> Candidate:
    model = found.model
    return Candidate((model.formula,), found.r2, 0.0 - float(cost), model.detail())


def _candidates(models: Sequence[Found], readability: Readability) -> list[Candidate]:
    return list(map(_candidate, models, _costs(models, readability)))
