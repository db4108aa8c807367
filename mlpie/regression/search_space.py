"""The formulas that a search's settings allow over one table's variables."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.operators import describe
from mlpie.regression.languages import check_form, in_form, language_of
from mlpie.regression.settings import FUNCTIONS, PROTECTED, SearchSettings, members
from mlpie.regression.terms import split_weight
from mlpie.search.grammar.language import Language

_MOST_TOGETHER = 6  # Required columns that a grammar is checked for at once.


class SearchSpace(NamedTuple):
    settings: SearchSettings
    sources: Mapping[str, str]  # From each variable's name to the column that it comes from.

    def usable(self) -> tuple[str, ...]:
        """The variables that are not forbidden. Raises InputError if the table does not suit."""
        settings, sources = self
        known = {*sources, *sources.values()}
        for name in settings.required:
            if name not in known:
                raise InputError(f"The required column {name!r} is not among the inputs.")
        for name in settings.forbidden:
            if name not in known:
                raise InputError(f"The forbidden column {name!r} is not among the inputs.")
        for name in (*settings.increasing, *settings.decreasing):
            if name not in known:
                raise InputError(f"The column {name!r} has a direction, but is not an input.")
            if len(members(name, sources)) > 1:
                raise InputError(f"The column {name!r} is a category, so it has no direction.")
        self.kept_terms()
        for text in settings.removed:
            Formula.parse(text, sources)
        usable = {v: c for v, c in sources.items() if not {v, c} & set(settings.forbidden)}
        if not usable:
            raise InputError("Every column is forbidden, so there is nothing to search with.")
        if lost := [name for name in settings.required if not members(name, usable)]:
            raise InputError(f"The column {lost[0]!r} is both required and forbidden.")
        if settings.grammar:
            language = self._replace(sources=usable).language()
            for name in settings.required:
                if language.variables.isdisjoint(members(name, usable)):
                    raise InputError(f"The grammar never uses the required column {name!r}.")
            together = settings.required[:_MOST_TOGETHER]
            least = language.least_using(language.starts[0], [members(n, usable) for n in together])
            if least > settings.max_size:
                limit = f" within the size limit of {settings.max_size}" * (least < math.inf)
                listed = ", ".join(map(repr, together))
                raise InputError(f"No formula of the grammar can hold all of {listed}{limit}.")
        return tuple(usable)

    def language(self) -> Language:
        """The formulas of the grammar. Raises InputError if it does not suit the table."""
        settings, sources = self
        return language_of(
            settings.grammar, tuple(sources.items()), settings.forbidden, settings.max_size
        )

    def kept_terms(self) -> dict[Formula, float]:
        """Each kept term without its weight, and that weight, or NaN if it is to be fitted."""
        terms = dict(
            map(split_weight, (Formula.parse(text, self.sources) for text in self.settings.kept))
        )
        for term in terms:
            if not term.variables or term.levels:
                raise InputError(f"“{term}” cannot be kept as a term. Require its column instead.")
            self._check_parts(term)
        if (least := sum(term.size + 3 for term in terms) - 1) > self.settings.max_size:
            raise InputError(f"The kept terms need a size of at least {least}.")
        return terms

    def read(self, text: str) -> Formula:
        """Parse a typed formula and check it."""
        formula = Formula.parse(text, self.sources)
        if self.settings.preset == "thesis":
            formula = _protected(formula)
        elif self.settings.grammar:
            formula = in_form(self.language(), formula)
        self.check_formula(formula)
        return formula

    def check_formula(self, formula: Formula) -> None:
        """Raise InputError, naming the cause, unless the search could return ``formula``."""
        settings, sources = self
        used = set(formula.variables)
        if not used:
            raise InputError("The formula uses no column.")
        self._check_parts(formula)
        for name in settings.required:
            if used.isdisjoint(members(name, sources)):
                raise InputError(f"The formula lacks the required column {name!r}.")
        if settings.has_removed_term(formula):
            raise InputError("The formula has a term that was removed.")
        if formula.size > settings.max_size:
            raise InputError(
                f"The formula has {formula.size} nodes; the limit is {settings.max_size}."
            )
        if settings.max_depth is not None and formula.depth > settings.max_depth:
            raise InputError(
                f"The formula is {formula.depth} deep; the limit is {settings.max_depth}."
            )
        if settings.max_nesting is not None and _chain(formula, FUNCTIONS) > settings.max_nesting:
            raise InputError(f"Functions may nest at most {settings.max_nesting} deep.")
        for outer, inner, limit in settings.nested:
            inside = (arg for node in formula.walk() if node.op == outer for arg in node.args)
            if any(_chain(arg, [inner]) > limit for arg in inside):
                outside, within = describe([outer]), describe([inner])
                raise InputError(f"Inside {outside}, {within} may nest at most {limit} deep.")
        if settings.grammar:
            check_form(self.language(), formula)

    def _check_parts(self, formula: Formula) -> None:
        settings, sources = self
        for name in sorted(formula.variables):
            if name not in sources or not {name, sources[name]}.isdisjoint(settings.forbidden):
                raise InputError(f"The column {name!r} is not one that this search may use.")
        for node in () if settings.grammar else formula.walk():
            if node.args and node.op not in settings.operators and not self._is_free(node):
                what, chosen = describe([node.op]), describe(settings.operators)
                raise InputError(f"The formula uses {what}, but this search has only {chosen}.")

    def _is_free(self, node: Formula) -> bool:
        """A weight and an added constant need no operator, and + stands for − too."""
        if node.op == "abs":  # |u| is the plain spelling of √(u²).
            return {"square", "sqrt"} <= set(self.settings.operators)
        if self.settings.preset == "thesis":
            return False
        sums, numeric = {"add", "sub"}, any(arg.op == "const" for arg in node.args)
        if node.op in sums:
            return numeric or not sums.isdisjoint(self.settings.operators)
        return numeric and node.op == "mul"

    def allows(self, formula: Formula) -> bool:
        try:
            self.check_formula(formula)
        except InputError:
            return False
        return True


def _chain(formula: Formula, operators: Collection[str]) -> int:
    below = max((_chain(arg, operators) for arg in formula.args), default=0)
    return below + (formula.op in operators)


def _protected(formula: Formula) -> Formula:
    if not formula.args:
        return formula
    op = PROTECTED.get(formula.op, formula.op)
    return Formula(op, tuple(_protected(arg) for arg in formula.args))
