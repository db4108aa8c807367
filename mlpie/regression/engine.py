"""The search for formulas that fit a table."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import compress

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Shown, const
from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.error_choice import choose_errors, first_errors
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import REFIT_ROWS, Errors, Sample
from mlpie.regression.found import Found
from mlpie.regression.methods.grammar.search import GrammarSearch
from mlpie.regression.methods.memetic.search import MemeticSearch
from mlpie.regression.methods.memetic.stored import archived_trees
from mlpie.regression.methods.method import Method
from mlpie.regression.methods.thesis import ThesisSearch
from mlpie.regression.model import Model
from mlpie.regression.nearby import box_of
from mlpie.regression.polish import Polisher, has_idle_part
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.suggestion import (
    as_equals,
    beats_mean,
    costs,
    most_accurate,
    most_oddness,
    suggested,
    without_poles,
    worthy,
)
from mlpie.regression.terms import has_term
from mlpie.search.engine import Candidate, Readability
from mlpie.search.nsga2 import survive
from mlpie.search.readability import by_size
from mlpie.search.steering import Step, steered
from mlpie.stored import State

METHODS: dict[str, type[Method]] = {
    "default": MemeticSearch,
    "grammar": GrammarSearch,
    "thesis": ThesisSearch,
}
SEARCH_ROWS = 2560  # On a longer table, the search sees a random sample.
REVIEWS = (0, 8192, 32_768, 114_688)  # After so many evaluations, the errors are chosen anew.
POOL = 60

_ODD_IN_PAIRS = 10.0  # No odder formula is asked about, unless the one to suggest is.
_ODDER_FINALIST = 3.0
_HELD = ("typed", "edited", "kept", "shelved")
_WIDE = 100  # With more variables than this, both samples shrink, to a quarter at the least.


class RegressionEngine:
    """An ``Engine`` whose quality is the share of the training rows' deviance that is explained.

    For absolute errors that is R². On a table of more than ``SEARCH_ROWS``, it is a sample's until
    ``finish``. Raises InputError if the settings do not suit the table.
    """

    _contenders: list[Found] | None  # The search's, until it changes.

    def __init__(
        self,
        train: Data,
        settings: SearchSettings,
        seed: int,
        threads: int = 1,
        state: State | None = None,
    ) -> None:
        self.train, self.seed, self._threads = train, seed, threads
        self._sources, self._first_settings = sources_of(train.variables), settings
        stored = state or {}
        self.evaluations: int = stored.get("evaluations", 0)
        self._finished: bool = stored.get("finished", False)
        self._steps = [*map(Step.from_json, stored.get("steps", ()))]
        # The person's formulas and the front of the last ``finish`` are lost only when they are
        # beaten. What a step rules out is shelved, in case the step is undone.
        self._typed, self._edited, self._kept, self._shelved = (
            [*map(Found.from_json, stored.get(name, ()))] for name in _HELD
        )
        errors = Errors.from_json(stored["errors"]) if "errors" in stored else None
        self._follow(steered(settings, self._steps), errors, stored.get("box"))
        trees = archived_trees(stored.get("search", {}), self.variables)
        self._begin(self._sample.errors, stored.get("search") if trees is None else None)
        if trees:
            archive = self._polisher.surviving([Found(Model(f), 0.0, math.inf) for f in trees])
            self._search.add([found.model for found in archive])
            self._kept += [] if self._finished else archive
        for text in () if state else settings.start:
            self.add((SearchSpace(settings, self._sources).read(text),))

    def state(self) -> State:
        held = self._typed, self._edited, self._kept, self._shelved
        return {
            "evaluations": self.evaluations,
            "finished": self._finished,
            "steps": [step.to_json() for step in self._steps],
            **{name: [f.to_json() for f in each] for name, each in zip(_HELD, held, strict=True)},
            "box": self._box,
            "errors": self._sample.errors.to_json(),
            "search": self._search.state(),
        }

    def advance(self, evaluations: int, readability: Readability) -> None:
        end = self.evaluations + evaluations
        for stop in (
            *(at for at in REVIEWS if self.evaluations < at < end and self._choosing),
            end,
        ):
            if self.evaluations in REVIEWS:
                self._review(self._sample, early=self.evaluations < REVIEWS[2])
            self._search.advance(self.evaluations, stop - self.evaluations, readability)
            self.evaluations, self._finished, self._contenders = stop, False, None

    def add(self, formulas: Shown) -> None:
        """Fit a typed formula and keep it. Raises InputError if it is ruled out or not finite.

        One that breaks a promise is searched on from, but stays off the front.
        """
        found = self._fitted(formulas)
        if found not in self._typed and self._polisher.keeps_promises(found.model):
            self._typed.append(found)
        self._search.add([found.model])
        self._contenders = None

    def steer(self, steps: Sequence[Step]) -> None:
        """What the steps rule out leaves the front, and is bred from in a form that they allow."""
        before = [step.number for step in self._steps if step.redirects]
        self._steps = [step for step in steps if step.changes or step.edit]
        settings = steered(self._first_settings, self._steps)
        if before == [step.number for step in self._steps if step.redirects]:
            self.settings = settings
            return
        found, state = self._search.contenders(), self._search.state()
        self._follow(settings, self._sample.errors, None)
        self._begin(self._sample.errors, None if settings.method == "default" else state)
        usable, held = set(self.variables).issuperset, [*self._kept, *self._shelved, *self._typed]
        self._typed = [*filter(self._obeys, self._typed)]
        self._kept = [each for each in held if each not in self._typed and self._obeys(each)]
        self._shelved = [each for each in held if each not in (*self._kept, *self._typed)]
        edits = [Model.from_json(step.edit.model) for step in steps if step.edit][-1:]
        edits = [model for model in edits if usable(model.formula.variables)]
        judged = self._shown([fit.found for fit in self._fitter.refit(edits, steps=0)])
        self._edited = [*filter(self._obeys, self._polisher.surviving(judged))]
        if settings.method == "default":
            models = [*edits, *(each.model for each in (*held, *found)), *self._search.starts()]
            self._search.add([model for model in models if usable(model.formula.variables)])

    def assess(self, formulas: Shown, readability: Readability) -> Candidate:
        """A typed formula with its numbers fitted as ``add`` fits them. It changes nothing."""
        return _candidates([self._fitted(formulas)], readability)[0]

    def finish(self, readability: Readability) -> None:
        """Fit the front thoroughly, simplify its numbers, and check it on all the training rows."""
        larger = self._drawn(REFIT_ROWS, self._sample.errors)
        self._review(larger, early=False)
        everyone = without_poles(self._searched())
        # Rivals come along, as polishing can lift them, and a row not yet seen can fell others.
        chosen, ranks = survive([f.score for f in everyone], costs(everyone, readability), 2 * POOL)
        rivals = [everyone[i] for i in chosen[ranks <= 2]]
        rivals += [found for found in worthy(everyone, readability) if found not in rivals]
        best = without_poles(self._search.finalists(rivals))
        best = as_equals(best) if self.settings.method == "default" else best
        fitter = Fitter(larger.under(self._sample.errors))
        checked: list[Found] = []
        while fresh := [f for f in worthy(checked + best, readability) if f in best]:
            best = [found for found in best if found not in fresh]
            if self.settings.method != "thesis":
                fresh = self._polisher.polished(fresh, fitter)
            checked += self._polisher.surviving(fresh)
        new, rows = worthy(checked, readability), self._independent_rows
        self._kept = most_accurate(self._kept, new, readability, rows)
        self._finished = True

    def front(self, readability: Readability) -> list[Candidate]:
        """A model is left out if a more readable one is expected to do as well on unseen rows.

        The first is a constant if nothing beats that.
        """
        return _candidates(self._front(readability), readability)

    def pool(self, readability: Readability) -> list[Candidate]:
        front = [found for found in self._front(readability) if found.model.formula.variables]
        everyone = without_poles(self._searched())
        if self.settings.method == "default":
            most = most_oddness(everyone, _ODD_IN_PAIRS)
            front = [found for found in front if found.oddness <= most or found in self._typed]
            everyone = [found for found in everyone if found.oddness <= most]
        losses = [-found.quality for found in everyone]
        chosen = survive(losses, costs(everyone, readability), POOL + len(front)).indices
        known = {found.score for found in front}
        rivals = self._shown([everyone[i] for i in chosen if everyone[i].score not in known])
        models = front + rivals[: max(POOL - len(front), POOL // 3)]
        candidates, columns = (
            _candidates(models, readability),
            self._sample.rows.sample(400).columns,
        )
        best, pruned = candidates[: len(front)], self.settings.method == "default"
        pool: dict[Shown, Candidate] = {}
        for each in candidates:
            # An overfitted model that would beat the front in accuracy is no rival.
            beaten = any(
                b.quality >= each.quality and b.readability >= each.readability for b in best
            )
            if beaten and (pruned or not has_idle_part(each.formulas[0], columns)):
                pool.setdefault(each.formulas, each)
        return list(pool.values())

    def suggest(self, front: Sequence[Candidate]) -> int:
        """The most readable model that the data cannot tell from the best; 0 if there is none."""
        constants = [k for k, each in enumerate(front) if not each.formulas[0].variables]
        if constants or not front:
            return min(constants, default=0)
        if limit := self.settings.limit:
            return int(limit.admits(self._accuracies(front)).argmax())
        held = *self._kept, *self._typed, *self._edited
        known = {f.model: f for f in (*self._shown(self._searched()), *held)}
        models = [known.get(m := Model.of(c)) or Found(m, c.quality, math.inf) for c in front]
        return suggested(self._judged(models), self._independent_rows)

    def finalists(self, readability: Readability) -> list[Candidate]:
        """From this front and the one by size. With no limit, none that is less accurate than their
        suggestions, or much odder.
        """
        plain = copy(self)
        plain.finish(by_size)
        fronts = self._front(readability), plain._front(by_size)
        if not all(fronts):
            return []
        own, short = (_candidates(front, readability) for front in fronts)
        first = [own[self.suggest(own)], short[plain.suggest(short)]]
        everyone = list({each.formulas: each for each in short + own}.values())
        if not first[0].formulas[0].variables:
            return first[:1]
        if limit := self.settings.limit:
            return list(compress(everyone, limit.admits(self._accuracies(everyone))))
        least = min(each.quality for each in first)
        oddness = {f.model.formula: f.oddness for f in (*fronts[0], *fronts[1])}
        most = max(oddness[each.formulas[0]] for each in first) + _ODDER_FINALIST
        return [c for c in everyone if c.quality >= least and oddness[c.formulas[0]] <= most]

    def _accuracies(self, models: Sequence[Candidate]) -> list[float]:
        """As pages state them, and so as a limit means them: under any errors, a number's is R²."""
        rows = self.train.sample(REFIT_ROWS)
        predictions = (Model.of(each).predict(rows.columns) for each in models)
        scores = [rows.outcome.explained(rows.y, each, rows.weights) for each in predictions]
        return np.nan_to_num(scores, nan=-math.inf).tolist()

    def _follow(self, settings: SearchSettings, errors: Errors | None, box: Array | None) -> None:
        """Set up all that follows from the settings, but for the search itself."""
        train, self.settings = self.train, settings
        self._space = SearchSpace(settings, self._sources)
        self.variables: Sequence[str] = self._space.usable()
        self.operators: Sequence[str] = (
            self._space.language().operators if settings.grammar else settings.operators
        )
        self._places = np.flatnonzero(np.isin(train.names, self.variables))
        self._box = box_of(train)[self._places] if box is None else box
        self._ranges = dict(zip(self.variables, map(tuple, self._box.tolist()), strict=True))
        self._polisher = Polisher(train, settings, self._ranges)
        self._sample = self._drawn(SEARCH_ROWS, errors or first_errors(train, settings.errors))

    def _obeys(self, found: Found) -> bool:
        columns, kept = self._sample.rows.columns, self._space.kept_terms()
        return self._polisher.allows(found.model) and all(
            has_term(found.model.whole, term, weight, columns) for term, weight in kept.items()
        )

    @property
    def _choosing(self) -> bool:
        """Whether the data may still change how errors count. A finished front has settled that."""
        return not (self._kept or self.settings.scaled)

    @property
    def _independent_rows(self) -> float:
        return self._sample.rows.rows / math.sqrt(self._sample.errors.design_effect)

    def _begin(self, errors: Errors, state: State | None) -> None:
        self._sample = self._sample.under(errors)
        self._fitter = Fitter(self._sample)
        method = METHODS[self.settings.method]
        self._search = method(self._sample, self.settings, self.seed, self._threads, state)
        self._contenders = None

    def _review(self, sample: Sample, early: bool) -> None:
        """Choose how errors count by the best models so far. A grammar's are fitted as given."""
        wanted = self.settings.errors
        wanted = "absolute" if wanted == "auto" and self.settings.grammar else wanted
        independent = self.train.groups is None and self.train.times is None
        if not self._choosing or (wanted in ("absolute", "relative") and independent):
            return
        pilots = [found.model for found in worthy(self._searched(), by_size)]
        pilots += self._search.starts() if not self.evaluations else []
        errors = choose_errors(sample, pilots, wanted, early)
        if errors != self._sample.errors:
            self._begin(errors, self._search.state())
            self._search.rescore()
            fits = self._fitter.refit([found.model for found in self._typed])
            self._typed = self._polisher.surviving([fit.found for fit in fits])

    def _drawn(self, most: int, errors: Errors) -> Sample:
        """At most ``most`` rows in random order, with the variables that may be used."""
        train, places = self.train, self._places
        count = min(train.rows, most, max(most // 4, most * _WIDE // len(places)))
        rows = np.random.default_rng(self.seed).choice(train.rows, count, False)
        drawn, variables = train.take(rows), tuple(train.variables[place] for place in places)
        return Sample(
            replace(drawn, variables=variables, x=drawn.x[places]), rows, self._ranges, errors
        )

    def _searched(self) -> list[Found]:
        if self._contenders is None:
            self._contenders = self._search.contenders()
            if self.settings.method == "thesis":  # The others prove their promises as they go.
                keeps = self._polisher.keeps_promises
                self._contenders = [found for found in self._contenders if keeps(found.model)]
        return self._contenders

    def _shown(self, models: Sequence[Found]) -> list[Found]:
        if self.settings.method != "default" or not self.settings.scaled:
            return list(models)
        return [f for f in map(self._polisher.shown, models) if self._polisher.allows(f.model)]

    def _judged(self, models: Sequence[Found]) -> list[Found]:
        """With a score, a length and a verdict on poles for those that lack them."""
        fits = iter(self._fitter.refit([f.model for f in models if f.length is None], steps=0))
        return [
            next(fits).found._replace(model=f.model, quality=f.quality) if f.length is None else f
            for f in models
        ]

    def _front(self, readability: Readability) -> list[Found]:
        live = [] if self._finished else worthy(without_poles(self._searched()), readability)
        held = [*self._edited, *self._typed, *self._kept]
        front = most_accurate(held, self._shown(live), readability, self._independent_rows)
        front = [found for found in front if found.quality > 0 or found in self._typed] or front
        settings = self.settings
        if settings.scaled or settings.grammar or settings.required or settings.kept:
            return front
        if not (front or self.evaluations):
            return front
        rows, loss = self._sample.rows, self._sample.errors.loss
        mean = self._fitter.refit([Model(const(loss.centre(rows)))])[0].found._replace(quality=0.0)
        if front and beats_mean(self._judged(front), mean, self._independent_rows):
            return front
        if not self._polisher.keeps_promises(mean.model):
            return front
        bar = costs([mean], readability)[0]
        rest = zip(front, costs(front, readability), strict=True)
        return [mean, *(found for found, cost in rest if cost > bar and found.quality > 0)]

    def _fitted(self, formulas: Shown) -> Found:
        if len(formulas) != 1:
            raise InputError("A model of a table is one formula.")
        self._space.check_formula(formulas[0])
        return self._polisher.typed(formulas[0], self._fitter)


def warm_up() -> None:
    """Compile the kernels, or load them from the user's cache."""
    data = Data.from_arrays([[1.0], [2.0], [4.0]], [1.0, 2.0, 3.0])
    RegressionEngine(data, SearchSettings(start=("x0",)), 0)


def _candidates(models: Sequence[Found], readability: Readability) -> list[Candidate]:
    return [
        Candidate((found.model.formula,), found.quality, 0.0 - float(cost), found.model.detail())
        for found, cost in zip(models, costs(models, readability), strict=True)
    ]
