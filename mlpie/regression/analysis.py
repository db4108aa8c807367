"""A whole fit of a table with no person in it: the search, its scores and what it means."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

from mlpie.errors import InputError
from mlpie.progress import Show
from mlpie.regression.cross_validation import CrossValidation
from mlpie.regression.data import Data
from mlpie.regression.explain.assessment import Assessment, Trial
from mlpie.regression.explain.baselines import compare
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.explain.gathering import assess, short_search
from mlpie.regression.front import Front, FrontEntry, as_given_out
from mlpie.regression.report import Scores
from mlpie.regression.searching import TableEngine, cross_validate, found_front, refit
from mlpie.regression.spec import FitSpec
from mlpie.search.engine import Readability


@dataclass(frozen=True)
class Analysis:
    """A front, scored on ``test`` or by a ``validation`` if the spec asks for either."""

    spec: FitSpec
    train: Data
    test: Data | None
    front: Front
    evaluations: int
    validation: CrossValidation | None = None
    refitted: Front | None = None  # The same forms, with constants from all the rows.

    @staticmethod
    def of(
        engine: TableEngine,
        readability: Readability,
        spec: FitSpec,
        rows: tuple[Data, Data | None],
        threads: int,
        show: Show,
    ) -> Analysis:
        """Score what a finished engine has found. ``rows`` are the spec's split."""
        (train, test), validation, spent = rows, None, engine.evaluations
        front = found_front(engine, readability, train, spec.search)
        if spec.cross_validate:
            report = partial(show, "Cross-validating")
            validation = cross_validate(
                train, spec.search, spent, readability, spec.split_seed, threads, report
            )

        def scored(index: int, entry: FrontEntry) -> FrontEntry:
            if validation:
                size = None if index == front.suggested else entry.size
                return replace(entry, held_out=validation.scores(train, size))
            scores = Scores.of(test, entry.model.predict(test.columns)) if test else None
            return replace(entry, held_out=scores)

        entries = tuple(scored(index, entry) for index, entry in enumerate(front))
        return Analysis(spec, train, test, replace(front, entries=entries), spent, validation)

    @property
    def result(self) -> Front:
        return self.refitted or self.front

    @property
    def fitted_rows(self) -> Data:
        """Those that the constants of ``result`` come from."""
        return self.train.followed_by(self.test) if self.refitted and self.test else self.train

    def refit(self) -> Analysis:
        """Fit every model's constants to all the rows. Its held-out scores stay those of before."""
        if self.test is None:
            return self
        rows, settings, entries = self.train.followed_by(self.test), self.spec.search, []
        for entry in self.front:
            try:
                model = as_given_out(refit(entry.model, rows, settings), rows, settings)
            except InputError:
                if entry is self.front[self.front.suggested]:
                    raise
                model = entry.model  # One that nobody asked for need not end the command.
            scores = Scores.of(rows, model.predict(rows.columns))
            entries.append(replace(entry, model=model, train=scores))
        return replace(self, refitted=replace(self.front, entries=tuple(entries)))

    def assessment(self, resample: bool, threads: int, show: Show) -> Assessment:
        """Of the suggested model. To ``resample`` takes as long again as the search did."""
        spec, train, suggested = self.spec, self.train, self.front.suggested
        search = short_search(spec.search, self.evaluations, threads) if resample else None
        model, report = self.front[suggested].model, partial(show, "Resampling")
        found = assess(model, train, self.test, spec.hold_out, search, report)
        found = replace(found, own_form=bool(spec.search.grammar or spec.search.start))
        if self.validation:
            trial = Trial(*self.validation.predicted(train), spec.hold_out.sentence(train, None))
            return replace(found, trial=trial, comparison=compare(train, None, spec.split_seed))
        if self.refitted:
            explanation = Explanation(self.refitted[suggested].model, self.fitted_rows)
            return replace(found, explanation=explanation)
        return found
