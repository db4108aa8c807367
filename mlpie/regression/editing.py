"""A person's edits to a model. After each, the rest of it is fitted again.

An edit also gives the settings under which a search would go on from the result.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, const
from mlpie.formula.rewrite.neaten import tidy
from mlpie.regression.data import Data
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import Errors, Sample
from mlpie.regression.model import Model, numbers_of, with_numbers
from mlpie.regression.nearby import box_of
from mlpie.regression.polish import Polisher
from mlpie.regression.settings import SearchSettings, members, sources_of, split_weight

ROWS = 40_000  # Of a longer table, so many are fitted to.


@dataclass(frozen=True)
class Edited:
    """``quality`` is on the training rows, and ``expected`` is its leave-one-out estimate there."""

    model: Model
    settings: SearchSettings
    quality: float
    expected: float


def terms_of(formula: Formula, negated: bool = False) -> list[Formula]:
    """The terms of a sum in reading order, each with its sign."""
    if formula.op in ("add", "sub"):
        first, last = formula.args
        return [*terms_of(first, negated), *terms_of(last, negated != (formula.op == "sub"))]
    return [tidy(Formula("mul", (const(-1), formula))) if negated else formula]


class Editor:
    """Edits one whole model of the training rows. Each method raises InputError if it cannot."""

    def __init__(self, model: Model, train: Data, settings: SearchSettings) -> None:
        self.model, self.train, self.settings = model, train, settings
        self.terms = terms_of(model.whole)

    def refitted(self) -> Edited:
        """The model itself, with its form and its fixed numbers."""
        return self._fitted(self.model.whole, self.settings)

    def without_term(self, place: int) -> Edited:
        rest, gone = self.terms[:place] + self.terms[place + 1 :], self.terms[place]
        return self._fitted(_sum(rest), self._keeping(gone, None))

    def keeping_term(self, place: int) -> Edited:
        """Every later model has this term, with a fitted weight and its other numbers as here."""
        term = self.terms[place]
        return self._fitted(self.model.whole, self._keeping(term, _unweighted(term)))

    def with_number(self, place: int, value: float) -> Edited:
        """Fix one of the whole model's ``numbers_of``. Later models keep its term as it then is."""
        if not math.isfinite(value):
            raise InputError("A number of a formula must be finite.")
        numbers = numbers_of(self.model.whole)
        numbers[place] = value
        ends = np.cumsum([len(numbers_of(term)) for term in _operands(self.model.whole)])
        index = int(np.searchsorted(ends, place, side="right"))
        formula = with_numbers(self.model.whole, iter(numbers))
        edited = self._fitted(formula, self.settings, value, neat=False)
        term = terms_of(edited.model.whole)[index]
        kept = term if abs(split_weight(term)[1]) == abs(value) else _unweighted(term)
        if term.variables and not term.levels:
            edited = replace(edited, settings=self._keeping(self.terms[index], kept))
        return edited

    def without_column(self, column: str) -> Edited:
        """Each factor that uses the column goes, and no later model uses it."""
        names = set(members(column, sources_of(self.train.variables)))
        own = self.settings
        banned = {
            option: tuple(name for name in getattr(own, option) if name != column)
            for option in ("required", "increasing", "decreasing")
        }
        settings = replace(own, forbidden=(*own.forbidden, column), **banned)  # type: ignore[arg-type]
        return self._without(
            lambda node: not (node.args or names.isdisjoint(node.variables)), settings
        )

    def without_operator(self, op: str) -> Edited:
        """A function or a power gives way to its argument, and no later model uses it."""
        if OPERATORS[op].arithmetic:
            raise InputError(f"To do without {OPERATORS[op].words}, start a new search.")
        operators = tuple(name for name in self.settings.operators if name != op)
        return self._without(
            lambda node: node.op == op, replace(self.settings, operators=operators)
        )

    def _without(self, banned: Callable[[Formula], bool], settings: SearchSettings) -> Edited:
        columns = self.train.sample(2000).columns
        kept = [t for t in settings.kept if not any(map(banned, Formula.parse(t).walk()))]

        def rid(node: Formula) -> Formula:
            if not banned(node):
                new = node.with_args([rid(arg) for arg in node.args])
                return new if new.variables else const(float(new.evaluate({})))
            old = node.evaluate(columns)
            inner = (
                rid(max(node.args, key=lambda arg: len(arg.variables))) if node.args else const(1)
            )
            ratio = np.abs(old).mean() / np.abs(inner.evaluate(columns)).mean()
            weight = const(math.copysign(ratio, old.mean() * inner.evaluate(columns).mean()))
            return Formula("mul", (weight, inner)) if inner.variables else const(old.mean())

        return self._fitted(rid(self.model.whole), replace(settings, kept=tuple(kept)))

    def _keeping(self, old: Formula, new: Formula | None) -> SearchSettings:
        shape = _unweighted(old)
        kept = [text for text in self.settings.kept if _unweighted(Formula.parse(text)) != shape]
        settings = replace(self.settings, kept=(*kept, *([str(new)] if new else [])))
        settings.usable(sources_of(self.train.variables))
        return settings

    def _fitted(
        self, formula: Formula, settings: SearchSettings, *fixed: float, neat: bool = True
    ) -> Edited:
        train, old = self.train, self.model
        places = np.random.default_rng(0).permutation(train.rows)[:ROWS]
        ranges = dict(zip(train.names, map(tuple, box_of(train).tolist()), strict=True))
        loss = old.loss if old.loss.name != "absolute" else old.loss.plain(train)
        sample = Sample(train.take(places), places, ranges, Errors(loss, tuple(old.outliers)))
        fitter, polisher = Fitter(sample), Polisher(train, replace(settings, scaled=False), ranges)
        formula = formula if not neat or formula == old.whole else tidy(formula, settings.operators)
        fit = fitter.refit([sample.model(formula, (*old.fixed, *fixed))])[0]
        found = polisher.checked(fit.found)
        if not polisher.keeps_promises(found.model):
            raise InputError("The formula would then break a promise.")
        return Edited(found.model, settings, found.quality, fit.expected)


def _operands(formula: Formula) -> Iterator[Formula]:
    if formula.op in ("add", "sub"):
        for arg in formula.args:
            yield from _operands(arg)
    else:
        yield formula


def _unweighted(term: Formula) -> Formula:
    return split_weight(term)[0]


def _sum(terms: list[Formula]) -> Formula:
    return reduce(lambda a, b: Formula("add", (a, b)), terms) if terms else const(1.5)
