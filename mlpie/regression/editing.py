"""A person's edits to a model. After each, the rest of it is fitted again.

An edit also gives the settings under which the search goes on from the result.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, const
from mlpie.formula.rewrite.neaten import tidy
from mlpie.formula.tree import joined
from mlpie.regression.data import Data
from mlpie.regression.explain.wording import number
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import Errors, Sample
from mlpie.regression.model import Model, numbers_of, require_finite, with_numbers
from mlpie.regression.polish import keeps_promises, rounded
from mlpie.regression.settings import MAX_SIZE, SearchSettings, members, sources_of
from mlpie.regression.terms import shape_of, split_weight


@dataclass(frozen=True)
class Edited:
    model: Model
    settings: SearchSettings
    words: str  # What was done, as a sentence.
    given: tuple[float, ...]  # The numbers that the person has fixed so far.


class Editor:
    """Edits one whole model of ``train``. Each method raises InputError if it cannot.

    The ``given`` numbers, those within kept terms and any simple exponents stay as they are.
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
        signed = (Formula("mul", (const(-1), term)) if minus else term for minus, term in rest)
        formula = joined("add", signed)
        settings = self._forgetting(gone)
        if gone.variables and shape_of(gone) not in [shape_of(term) for _, term in rest]:
            settings = replace(settings, removed=(*settings.removed, str(split_weight(gone)[0])))
        if not gone.variables:
            return self._fitted(
                tidy(formula, settings.operators), settings, "Removed the intercept.", 0
            )
        return self._rest(formula, settings, f"Removed the term {gone}.")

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
        settings = self._forgetting(self._term(index))
        edited = self._fitted(formula, settings, words, value)
        model = rounded(edited.model, settings, self.train)
        minus, term = list(model.whole.parts("add", "sub"))[index]
        if term.variables and not term.categories:
            bare, weight = split_weight(term)
            weight = 1.0 if value == 1 and math.isnan(weight) and term.op == "div" else weight
            if abs(weight) in map(abs, edited.given):
                bare = Formula("mul", (const(-weight if minus else weight), bare))
            settings = replace(settings, kept=(*settings.kept, str(bare)))
        model = replace(model, fixed=(*model.fixed, *numbers_of(split_weight(term)[0])))
        if value in (0, 1):  # Such a factor or exponent is not written.
            model = replace(model, formula=tidy(model.formula, settings.operators))
        return self._checked(replace(edited, model=model, settings=settings))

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

        return self._without(banned, settings, f"Banned the column {column}.")

    def without_operator(self, op: str) -> Edited:
        """It gives way to a multiple of its argument, and no later model uses it."""
        if op not in self.settings.operators or op in ("add", "sub", "mul"):
            raise InputError("That is not an operator that can be banned.")
        if not (operators := tuple(name for name in self.settings.operators if name != op)):
            raise InputError("That is the last operator that this search has.")

        def banned(node: Formula) -> bool:
            return node.op == op

        settings = self._forgetting(None, replace(self.settings, operators=operators), banned)
        return self._without(banned, settings, f"Banned {OPERATORS[op].words}.")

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
    ) -> Edited:
        """A ban always holds: if the rest cannot be fitted within the rules, a constant is left."""
        columns = self.train.sample(2000).columns

        def rid(node: Formula) -> Formula:
            if not banned(node):
                return node.with_args([rid(arg) for arg in node.args])
            old = node.evaluate(columns)
            arguments = node.args[:1] if node.op == "div" else node.args
            inner = rid(max(arguments, key=lambda arg: len(arg.variables), default=const(1)))
            if not inner.variables:
                return const(float(old.mean()))
            new = inner.evaluate(columns)
            return Formula("mul", (const(float(old @ new / (new @ new or 1.0))), inner))

        try:
            return self._rest(rid(self.model.whole), settings, words)
        except InputError:
            return self._checked(
                Edited(self._sample.model(const(self._level)), settings, words, self.given)
            )

    def _rest(self, formula: Formula, settings: SearchSettings, words: str) -> Edited:
        """What is left may need an intercept, unless the person has removed one."""
        formula = tidy(formula, settings.operators)
        if 0 not in self.given and all(
            term.args or term.op == "var" for _, term in formula.parts("add", "sub")
        ):
            wider = Formula("add", (formula, const(self._level)))
            fits = self._fitter.refit([self._model(form, ()) for form in (formula, wider)])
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

    def _model(self, formula: Formula, new: Sequence[float]) -> Model:
        exponents = {node.args[1].value for node in formula.walk() if node.op == "pow"}
        plain = [x for leaf in formula.categories for x in leaf.pooled if x in (0, 1)]
        plain += [x for term in self.settings.kept_terms(self._sources) for x in numbers_of(term)]
        given = [sign * x for x in (*self.given, *new) for sign in (1, -1)]  # Tidying moves signs.
        return self._sample.model(
            formula, (*given, *plain, *exponents.intersection(self.model.fixed))
        )

    def _fitted(
        self, formula: Formula, settings: SearchSettings, words: str, *new: float
    ) -> Edited:
        require_finite(formula, self.train)
        model = self._fitter.refit([self._model(formula, new)])[0].found.model
        require_finite(model.whole, self.train)
        if not keeps_promises(model, self.train, settings):
            raise InputError("With that change, the formula would break a promise.")
        if model.whole.variables:
            replace(settings, max_size=MAX_SIZE).check_formula(model.whole, self._sources)
        return self._checked(Edited(model, settings, words, (*self.given, *new)))

    def _checked(self, edited: Edited) -> Edited:
        edited.settings.usable(self._sources)
        return edited
