"""A person's edits to a model. After each, the rest of it is fitted again.

An edit also gives the settings under which the search goes on from the result.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, const
from mlpie.formula.rewrite.neaten import negative, tidy
from mlpie.formula.tree import joined
from mlpie.regression.data import Data
from mlpie.regression.explain.wording import number
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import Errors, Sample
from mlpie.regression.model import Model, numbers_of, require_finite, with_numbers
from mlpie.regression.polish import keeps_promises, rounded
from mlpie.regression.promises import each_promise, in_words
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import MAX_SIZE, SearchSettings, members, sources_of
from mlpie.regression.terms import shape_of, split_weight

NO_INTERCEPT = "1"  # As a removed term.
_UNFITTED = 1e-9  # A new weight, too small to upset the fit's start. A zero would be tidied away.


@dataclass(frozen=True)
class Edited:
    model: Model
    settings: SearchSettings
    words: str  # What was done, as a sentence.
    given: tuple[float, ...]  # The numbers that the person has fixed so far.


class Editor:
    """Edits one whole model of ``train``. Each method raises InputError if it cannot.

    The ``given`` numbers and any simple exponents stay as they are. So do the numbers within a
    kept term, unless one of its own is given.
    """

    def __init__(
        self, model: Model, train: Data, settings: SearchSettings, given: Sequence[float] = ()
    ) -> None:
        self.model, self.train, self.settings, self.given = model, train, settings, tuple(given)
        self._terms = list(model.whole.parts("add", "sub"))
        self._sources = sources_of(train.variables)

    def without_term(self, place: int) -> Edited:
        """No later model has a term of its shape."""
        gone, rest = self._term(place), self._terms[:place] + self._terms[place + 1 :]
        if not rest:
            raise InputError("That is the formula's only term. Ban one of its columns instead.")
        settings = self._forgetting(gone)
        if shape_of(gone) not in [shape_of(term) for _, term in rest]:
            bare = str(split_weight(gone)[0]) if gone.variables else NO_INTERCEPT
            settings = replace(settings, removed=(*settings.removed, bare))
        words = f"Removed the term {gone}." if gone.variables else "Removed the intercept."
        return self._rest(_sum(rest), settings, words)

    def keeping_term(self, place: int) -> Edited:
        """Every later model has it, with a fitted weight; of a category, it has the columns."""
        term = self._term(place)
        settings, bare = self._forgetting(term), split_weight(term)[0]
        if bare.categories:
            columns = (self._sources[name] for name in bare.variables)
            settings = replace(settings, required=(*settings.required, *columns))
        else:
            settings = replace(settings, kept=(*settings.kept, str(bare)))
        return self._checked(Edited(self.model, settings, f"Kept the term {bare}.", self.given))

    def with_number(self, place: int, value: float) -> Edited:
        """Fix one of the whole model's ``numbers_of``. Later models keep its term as it then is."""
        numbers = numbers_of(self.model.whole)
        if not (0 <= place < len(numbers) and math.isfinite(value)):
            raise InputError("The formula has no such number, or the new one is not finite.")
        ends = np.cumsum([len(numbers_of(term)) for _, term in self._terms])
        index = int(np.searchsorted(ends, place, side="right"))
        old, numbers[place] = numbers[place], value
        formula = with_numbers(self.model.whole, iter(numbers))
        changed = list(formula.parts("add", "sub"))[index][1]
        if changed == const(0) or split_weight(changed)[1] == 0:
            return self.without_term(index)
        words = f"Fixed the number {number(old, 12)} at {number(value, 12)}."
        if not changed.variables or changed.categories:
            words += " In other formulas it is fitted anew."
        edited = self._fitted(formula, self._forgetting(self._term(index)), words, (index, value))
        if value not in (0, 1):
            return edited
        neat = tidy(edited.model.formula, edited.settings.operators)  # It has no factor of 1.
        return replace(edited, model=replace(edited.model, formula=neat))

    def without_column(self, column: str) -> Edited:
        """It gives way to its mean, and no later model uses it."""
        names, own = set(members(column, self._sources)), self.settings
        settings = replace(
            own,
            forbidden=(*own.forbidden, column),
            required=tuple(name for name in own.required if name != column),
        )
        settings = self._forgetting(None, settings, lambda n: not names.isdisjoint(n.variables))

        def banned(node: Formula) -> bool:
            return not (node.args or names.isdisjoint(node.variables))

        return next(self._without(banned, settings, f"Banned the column {column}."))

    def without_operator(self, op: str) -> Edited:
        """It gives way to whichever fits better: a multiple of its argument, or its term's plain
        columns. No later model uses it.
        """
        if op not in self.settings.operators or op in ("add", "sub", "mul"):
            raise InputError("That is not an operator that can be banned.")
        if not (operators := tuple(name for name in self.settings.operators if name != op)):
            raise InputError("That is the last operator that this search has.")

        def banned(node: Formula) -> bool:
            return node.op == op

        settings = self._forgetting(None, replace(self.settings, operators=operators), banned)
        ways = [*self._without(banned, settings, f"Banned {OPERATORS[op].words}.")]
        fits = self._fitter.refit([way.model for way in ways], steps=0)
        return ways[int(np.argmin([fit.found.score for fit in fits]))]

    def _term(self, place: int) -> Formula:
        if not 0 <= place < len(self._terms):
            raise InputError("The formula has no such term.")
        return self._terms[place][1]

    def _forgetting(
        self,
        term: Formula | None,
        settings: SearchSettings | None = None,
        banned: Callable[[Formula], bool] = lambda node: False,
    ) -> SearchSettings:
        """Without a rule on terms of that shape, or on any that have a ``banned`` node."""
        settings = settings or self.settings

        def others(texts: Sequence[str]) -> tuple[str, ...]:
            parsed = ((text, Formula.parse(text, self._sources)) for text in texts)
            return tuple(
                text
                for text, each in parsed
                if not (
                    (term and shape_of(each) == shape_of(term)) or any(map(banned, each.walk()))
                )
            )

        return replace(settings, kept=others(settings.kept), removed=others(settings.removed))

    def _without(
        self, banned: Callable[[Formula], bool], settings: SearchSettings, words: str
    ) -> Iterator[Edited]:
        """Ways to do without, the least change first. A constant is last, so a ban always holds."""
        columns = self.train.sample(2000).columns

        def mean(node: Formula) -> Formula:
            return const(float(np.mean(node.evaluate(columns))))

        def rid(node: Formula) -> Formula:
            if not banned(node):
                return node.with_args([rid(arg) for arg in node.args])
            arguments = node.args[:1] if node.op == "div" else node.args
            inner = rid(max(arguments, key=lambda arg: len(arg.variables), default=const(1)))
            if not inner.variables:
                return mean(node)
            old, new = node.evaluate(columns), inner.evaluate(columns)
            return Formula("mul", (const(float(old @ new / (new @ new or 1.0))), inner))

        def plain(term: Formula) -> Formula:
            if not any(map(banned, term.walk())):
                return term
            leaves = dict.fromkeys(n for n in term.walk() if n.name and not banned(n))
            weighted = (Formula("mul", (const(_UNFITTED), leaf)) for leaf in leaves)
            return joined("add", [mean(term), *weighted])

        for formula in rid(self.model.whole), _sum((m, plain(term)) for m, term in self._terms):
            with suppress(InputError):
                yield self._rest(formula, settings, words)
        yield self._checked(
            Edited(self._sample.model(const(self._level)), settings, words, self.given)
        )

    def _rest(self, formula: Formula, settings: SearchSettings, words: str) -> Edited:
        """What is left may need an intercept, unless the person has removed one."""
        formula = tidy(formula, settings.operators)
        terms = list(formula.parts("add", "sub"))
        if NO_INTERCEPT in settings.removed:
            formula = tidy(_sum([t for t in terms if t[1].variables] or terms), settings.operators)
        elif all(term.args or term.op == "var" for _, term in terms):
            wider = Formula("add", (formula, const(self._level)))
            fits = self._fitter.refit([self._model(each, settings) for each in (formula, wider)])
            if fits[1].found.score < fits[0].found.score:
                formula = tidy(fits[1].found.model.formula, settings.operators)
        return self._fitted(formula, settings, words)

    @property
    def _level(self) -> float:
        """The best constant model."""
        return self._sample.errors.loss.centre(self._sample.rows)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self._sample)

    @cached_property
    def _sample(self) -> Sample:
        train, model = self.train, self.model
        loss = model.loss if model.loss.name != "absolute" else model.loss.plain(train)
        return Sample.for_refit(train, Errors(loss, tuple(model.outliers)))

    def _model(self, formula: Formula, settings: SearchSettings, *new: float) -> Model:
        exponents = {node.args[1].value for node in formula.walk() if node.op == "pow"}
        plain = [x for leaf in formula.categories for x in leaf.pooled if x in (0, 1)]
        kept = (Formula.parse(text, self._sources) for text in settings.kept)
        plain += [x for term in kept if not self._has_given(term) for x in numbers_of(term)]
        given = [sign * x for x in (*self.given, *new) for sign in (1, -1)]  # Tidying moves signs.
        return self._sample.model(
            formula, (*given, *plain, *exponents.intersection(self.model.fixed))
        )

    def _has_given(self, term: Formula) -> bool:
        return any(abs(x) in map(abs, self.given) for x in numbers_of(term) if x not in (0, 1))

    def _fitted(
        self,
        formula: Formula,
        settings: SearchSettings,
        words: str,
        fixing: tuple[int, float] | None = None,
    ) -> Edited:
        """``fixing`` is the place of a term, and a number that has just been fixed in it.

        Each term with a fixed number is kept as it now is, in place of what it was.
        """
        place, *new = fixing or (None,)
        require_finite(formula, self.train)
        model = self._fitter.refit([self._model(formula, settings, *new)])[0].found.model
        require_finite(model.whole, self.train)
        if model.whole.variables:
            roomy = replace(settings, max_size=MAX_SIZE)
            SearchSpace(roomy, self._sources).check_formula(model.whole)
        before = [term for _, term in self._terms if self._has_given(term)]
        model = rounded(model, settings, self.train) if before or fixing else model
        given = (*self.given, *new)
        for term in before:
            settings = self._forgetting(term, settings)
        for index, (minus, term) in enumerate(model.whole.parts("add", "sub")):
            descends = any(set(term.variables) <= set(old.variables) for old in before)
            if index != place and not (descends and self._has_given(term)):
                continue
            bare, weight = split_weight(term)
            model = replace(model, fixed=(*model.fixed, *numbers_of(bare)))
            weight = 1.0 if new == [1] and math.isnan(weight) and term.op == "div" else weight
            if abs(weight) in map(abs, given):
                bare = Formula("mul", (const(-weight if minus else weight), bare))
            if term.variables and not term.categories:
                settings = replace(settings, kept=(*settings.kept, str(bare)))
        return self._checked(Edited(model, settings, words, given))

    def _checked(self, edited: Edited) -> Edited:
        SearchSpace(edited.settings, self._sources).usable()
        for promise in each_promise(edited.settings):
            if not keeps_promises(edited.model, self.train, promise):
                raise InputError(
                    "Nothing was changed: the formula would not be sure to keep your promise that "
                    f"the prediction {in_words(promise)}."
                )
        return edited


def _sum(terms: Iterable[tuple[bool, Formula]]) -> Formula:
    """Of terms that each come with whether they are subtracted."""
    return joined("add", (negative(term) if minus else term for minus, term in terms))
