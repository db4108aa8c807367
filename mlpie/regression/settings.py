"""What a search for formulas may and may not do. Light enough for the web process."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import (
    PLAIN_OPERATORS,
    TABLE_OPERATORS,
    THESIS_OPERATORS,
    check_operators,
    describe,
)
from mlpie.options import (
    NAME,
    Choice,
    Domain,
    Flag,
    OrNone,
    Part,
    Real,
    Several,
    Text,
    Whole,
    option,
)
from mlpie.regression.data import Variable
from mlpie.regression.languages import check_form, in_form, language_of
from mlpie.regression.terms import shape_of, split_weight
from mlpie.search.grammar.bnf import read_rules
from mlpie.search.grammar.language import Language
from mlpie.search.limit import Limit

PRESETS = {"default": "ML-PIE's own", "thesis": "The thesis's: NSGA-II without fitted numbers"}
ERRORS = {
    "auto": "As the data suggest",
    "absolute": "Absolute: least squares",
    "relative": "Relative: in proportion to the value",
    "robust": "Robust: far-off rows count less",
}
UNITS = {"on": "Unlike quantities meet only through a weight", "off": "Any sum is allowed"}
DEFAULT_OPERATORS = (
    *("add", "sub", "mul", "div", "square", "cube", "pow", "sqrt"),
    *("exp", "log", "sin", "cos", "max", "min"),
)
FUNCTIONS = tuple(name for name in TABLE_OPERATORS if not OPERATORS[name].arithmetic)
MAX_SIZE = 60
MAX_STARTS = 20
THESIS_DEPTH = 4
POPULATIONS = {"default": 100, "thesis": 200}
COLUMNS = Several(NAME, most=100_000)

_MOST_TOGETHER = 6  # Required columns that a grammar is checked for at once.
_BOUND = OrNone(Real(-1e300, 1e300))
_PROTECTED = {"div": "pdiv", "log": "plog"}


class _Operator(Choice):
    """A menu offers the plain operators. The thesis preset also holds protected ones."""

    def read(self, value: Any) -> str:
        return check_operators([NAME.read(value)])[0]


_OPERATOR = _Operator.labelled({name: OPERATORS[name].words for name in PLAIN_OPERATORS})


class _NestingRule(Domain):
    """(outer, inner, n) lets ``inner`` nest at most n deep inside ``outer``."""

    allowed = "the outer operator, the inner one and a number, like exp:exp:0"

    def read(self, value: Any) -> tuple[str, str, int]:
        if not isinstance(value, list | tuple) or len(value) != 3:
            raise self.refusal(value)
        return _OPERATOR.read(value[0]), _OPERATOR.read(value[1]), Whole(0, MAX_SIZE).read(value[2])

    def parse(self, texts: Sequence[str]) -> list[Any]:
        *operators, limit = texts[-1].split(":")
        return [*operators, int(limit) if limit.isdecimal() else limit]


class SearchSettings(Part, kw_only=False):
    """What a search for formulas may and may not do.

    The thesis preset has protected operators, a depth of at most 4 and no fitted constants.
    A text column stands for its indicators, and any one of them meets a requirement.
    """

    preset: str = option(
        "default", "How formulas are searched.", Choice.labelled(PRESETS), label="Search method"
    )
    operators: tuple[str, ...] = option(
        (),
        "What formulas are built with. With none, the method's own.",
        Several(_OPERATOR),
        label="A formula may use",
        flag="A,B",
    )
    max_size: int = option(
        40,
        "The most columns, numbers and operators in the whole formula.",
        Whole(1, MAX_SIZE),
        label="Size limit",
    )
    max_depth: int | None = option(
        None, "The most levels below the root.", OrNone(Whole(1, MAX_SIZE))
    )
    max_nesting: int | None = option(
        None,
        "The most functions inside one another: log(x²) has 2. With none, there is no limit.",
        OrNone(Whole(0, MAX_SIZE)),
        label="Nesting limit",
    )
    nested: tuple[tuple[str, str, int], ...] = option(
        (), "exp:exp:0 rules out exp(exp(x)).", Several(_NestingRule()), flag="OUTER:INNER:N"
    )
    required: tuple[str, ...] = option(
        (), "Every formula must use this column.", COLUMNS, flag="--require COLUMN"
    )
    forbidden: tuple[str, ...] = option(
        (), "No formula may use this column.", COLUMNS, flag="--forbid COLUMN"
    )
    start: tuple[str, ...] = option(
        (),
        "A formula of your own to fit and to start from.",
        Several(Text(100_000), most=MAX_STARTS),
        flag="FORMULA",
    )
    population: int | None = option(
        None, "The survivors of each generation.", OrNone(Whole(10, 500))
    )
    grammar: str = option(
        "",
        "Rules in BNF that fix the form of the whole formula, in place of the operators.",
        Text(1_000_000),
        label="Fix the form of the formula",
        flag="FILE",
    )
    units: str = option(
        "on",
        "With off, quantities of different units may be added with no weight between them.",
        Choice.labelled(UNITS),
        label="Units",
        flag="on|off",
        before="off",
    )
    errors: str = option(
        "auto",
        "How the errors of a number count.",
        Choice.labelled(ERRORS),
        label="Errors",
        flag="KIND",
        before="absolute",
    )
    increasing: tuple[str, ...] = option(
        (), "The prediction never falls as this column rises.", COLUMNS, flag="COLUMN"
    )
    decreasing: tuple[str, ...] = option(
        (), "The prediction never rises as this column rises.", COLUMNS, flag="COLUMN"
    )
    lowest: float | None = option(None, "No prediction is below this.", _BOUND, flag="X")
    highest: float | None = option(None, "No prediction is above this.", _BOUND, flag="X")
    kept: tuple[str, ...] = option(
        (),
        "A term that every formula has. Its weight is fitted, unless it begins with one.",
        Several(Text(100_000), most=MAX_STARTS),
        flag="--keep TERM",
    )
    removed: tuple[str, ...] = option(
        (),
        "A term that no formula has, with any numbers. The intercept is 1.",
        Several(Text(100_000)),
        flag="--remove TERM",
    )
    within: float | None = option(
        None,
        "Suggest the most readable model whose R² is within this share of the best, such as 0.02.",
        OrNone(Real()),
        label="Within this share of the best",
        flag="SHARE",
    )
    least_quality: float | None = option(
        None,
        "Suggest the most readable model with at least this R².",
        OrNone(Real(-1e300, 1.0)),
        label="Least R²",
        flag="--least-r2 X",
    )
    scaled: bool = option(
        False,
        "Show and limit only the f of a model a + b · f, as the thesis preset does.",
        Flag(),
        before=True,
        offered=False,
    )

    def check(self) -> None:
        thesis = self.preset == "thesis"
        operators = self.operators or (THESIS_OPERATORS if thesis else DEFAULT_OPERATORS)
        if thesis and "pow" in operators:
            raise InputError("The thesis preset fits no numbers, so it has no other powers.")
        if thesis:
            protect = _PROTECTED.get
            operators = tuple(protect(op, op) for op in operators)
            rules = tuple((protect(a, a), protect(b, b), most) for a, b, most in self.nested)
            self.settle("nested", rules)
            self.settle("max_depth", self.max_depth or THESIS_DEPTH)
        elif {"pdiv", "plog"} & set(operators):
            raise InputError("Only the thesis preset has protected operators. Use div and log.")
        self.settle("population", self.population or POPULATIONS[self.preset])
        if self.grammar:
            self._check_grammar()
        else:
            self.settle("operators", check_operators(operators))
        self.settle("scaled", (self.scaled or thesis) and not self.grammar)
        if self.scaled and self.errors not in ("auto", "absolute"):
            raise InputError("A model a + b · f, as the thesis's, is fitted by least squares only.")
        self._check_required()
        self._check_promises()

    @property
    def method(self) -> str:
        """The key of the method that searches."""
        return "grammar" if self.grammar else self.preset

    @property
    def survivors(self) -> int:
        return self.population or POPULATIONS[self.preset]

    @property
    def limit(self) -> Limit:
        return Limit(self.within, self.least_quality)

    def has_removed_term(self, formula: Formula) -> bool:
        shapes = self._removed_shapes
        return bool(shapes) and any(
            shape_of(term) in shapes for _, term in formula.parts("add", "sub")
        )

    @cached_property
    def _removed_shapes(self) -> set[str]:
        return {shape_of(Formula.parse(text)) for text in self.removed}

    def _check_promises(self) -> None:
        if both := [name for name in self.increasing if name in self.decreasing]:
            raise InputError(
                f"The prediction cannot both rise and fall with {both[0]!r}. "
                "To leave the column out, forbid it."
            )
        if self.lowest is not None and self.highest is not None and self.lowest >= self.highest:
            raise InputError("The lowest prediction must be below the highest.")
        if (self.kept or self.removed) and self.method != "default":
            raise InputError("Only ML-PIE's own method can keep or remove a term. Use a grammar.")
        for text in self.kept if self.removed else ():
            if self.has_removed_term(Formula.parse(text)):
                raise InputError(f"The term “{text}” is both kept and removed.")

    def _check_grammar(self) -> None:
        if self.preset == "thesis":
            raise InputError("A grammar has its own search, so the method cannot be the thesis's.")
        if self.operators:
            raise InputError("A grammar names its own operators, so choose no others.")
        read_rules(self.grammar)

    def _check_required(self) -> None:
        if both := [name for name in self.required if name in self.forbidden]:
            raise InputError(f"The column {both[0]!r} is both required and forbidden.")
        count = len(self.required)
        weighted = not (self.scaled or self.grammar)
        if count and (least := 2 * (count + weighted) - 1) > self.max_size:
            raise InputError(f"{count} required columns need a size of at least {least}.")
        if self.max_depth is not None and count + weighted > 2**self.max_depth:
            raise InputError(f"{count} required columns do not fit in a depth of {self.max_depth}.")
        if (
            count > 1
            and self.operators
            and all(OPERATORS[op].arity == 1 or op == "pow" for op in self.operators)
        ):
            raise InputError("Several required columns need an operator that joins two, like +.")

    def usable(self, sources: Mapping[str, str]) -> tuple[str, ...]:
        """The variables that are not forbidden. Raises InputError if the table does not suit.

        ``sources`` maps each variable's name to the column that it comes from.
        """
        known = {*sources, *sources.values()}
        for name in self.required:
            if name not in known:
                raise InputError(f"The required column {name!r} is not among the inputs.")
        for name in self.forbidden:
            if name not in known:
                raise InputError(f"The forbidden column {name!r} is not among the inputs.")
        for name in (*self.increasing, *self.decreasing):
            if name not in known:
                raise InputError(f"The column {name!r} has a direction, but is not an input.")
            if len(members(name, sources)) > 1:
                raise InputError(f"The column {name!r} is a category, so it has no direction.")
        self.kept_terms(sources)
        for text in self.removed:
            Formula.parse(text, sources)
        usable = {v: c for v, c in sources.items() if not {v, c} & set(self.forbidden)}
        if not usable:
            raise InputError("Every column is forbidden, so there is nothing to search with.")
        if lost := [name for name in self.required if not members(name, usable)]:
            raise InputError(f"The column {lost[0]!r} is both required and forbidden.")
        if self.grammar:
            language = self.language(usable)
            for name in self.required:
                if language.variables.isdisjoint(members(name, usable)):
                    raise InputError(f"The grammar never uses the required column {name!r}.")
            together = self.required[:_MOST_TOGETHER]
            least = language.least_using(language.starts[0], [members(n, usable) for n in together])
            if least > self.max_size:
                limit = f" within the size limit of {self.max_size}" * (least < math.inf)
                listed = ", ".join(map(repr, together))
                raise InputError(f"No formula of the grammar can hold all of {listed}{limit}.")
        return tuple(usable)

    def language(self, sources: Mapping[str, str]) -> Language:
        """The formulas of the grammar. Raises InputError if it does not suit the table."""
        return language_of(self.grammar, tuple(sources.items()), self.forbidden, self.max_size)

    def kept_terms(self, sources: Mapping[str, str]) -> dict[Formula, float]:
        """Each kept term without its weight, and that weight, or NaN if it is to be fitted."""
        terms = dict(map(split_weight, (Formula.parse(text, sources) for text in self.kept)))
        for term in terms:
            if not term.variables or term.levels:
                raise InputError(f"“{term}” cannot be kept as a term. Require its column instead.")
            self._check_parts(term, sources)
        if (least := sum(term.size + 3 for term in terms) - 1) > self.max_size:
            raise InputError(f"The kept terms need a size of at least {least}.")
        return terms

    def read(self, text: str, sources: Mapping[str, str]) -> Formula:
        """Parse a typed formula and check it."""
        formula = Formula.parse(text, sources)
        if self.preset == "thesis":
            formula = _protected(formula)
        elif self.grammar:
            formula = in_form(self.language(sources), formula)
        self.check_formula(formula, sources)
        return formula

    def check_formula(self, formula: Formula, sources: Mapping[str, str]) -> None:
        """Raise InputError, naming the cause, unless the search could return ``formula``."""
        used = set(formula.variables)
        if not used:
            raise InputError("The formula uses no column.")
        self._check_parts(formula, sources)
        for name in self.required:
            if used.isdisjoint(members(name, sources)):
                raise InputError(f"The formula lacks the required column {name!r}.")
        if self.has_removed_term(formula):
            raise InputError("The formula has a term that was removed.")
        if formula.size > self.max_size:
            raise InputError(f"The formula has {formula.size} nodes; the limit is {self.max_size}.")
        if self.max_depth is not None and formula.depth > self.max_depth:
            raise InputError(f"The formula is {formula.depth} deep; the limit is {self.max_depth}.")
        if self.max_nesting is not None and _chain(formula, FUNCTIONS) > self.max_nesting:
            raise InputError(f"Functions may nest at most {self.max_nesting} deep.")
        for outer, inner, limit in self.nested:
            inside = (arg for node in formula.walk() if node.op == outer for arg in node.args)
            if any(_chain(arg, [inner]) > limit for arg in inside):
                outside, within = describe([outer]), describe([inner])
                raise InputError(f"Inside {outside}, {within} may nest at most {limit} deep.")
        if self.grammar:
            check_form(self.language(sources), formula)

    def _check_parts(self, formula: Formula, sources: Mapping[str, str]) -> None:
        for name in sorted(formula.variables):
            if name not in sources or not {name, sources[name]}.isdisjoint(self.forbidden):
                raise InputError(f"The column {name!r} is not one that this search may use.")
        for node in () if self.grammar else formula.walk():
            if node.args and node.op not in self.operators and not self._is_free(node):
                what, chosen = describe([node.op]), describe(self.operators)
                raise InputError(f"The formula uses {what}, but this search has only {chosen}.")

    def _is_free(self, node: Formula) -> bool:
        """A weight and an added constant need no operator, and + stands for − too."""
        if node.op == "abs":  # |u| is the plain spelling of √(u²).
            return {"square", "sqrt"} <= set(self.operators)
        if self.preset == "thesis":
            return False
        sums, numeric = {"add", "sub"}, any(arg.op == "const" for arg in node.args)
        if node.op in sums:
            return numeric or not sums.isdisjoint(self.operators)
        return numeric and node.op == "mul"

    def allows(self, formula: Formula, sources: Mapping[str, str]) -> bool:
        try:
            self.check_formula(formula, sources)
        except InputError:
            return False
        return True


def sources_of(variables: Iterable[Variable]) -> dict[str, str]:
    return {variable.name: variable.column for variable in variables}


def members(name: str, sources: Mapping[str, str]) -> list[str]:
    """The variables that ``name``, a column or a variable, stands for."""
    return [variable for variable, column in sources.items() if name in (variable, column)]


def _chain(formula: Formula, operators: Collection[str]) -> int:
    below = max((_chain(arg, operators) for arg in formula.args), default=0)
    return below + (formula.op in operators)


def _protected(formula: Formula) -> Formula:
    if not formula.args:
        return formula
    op = _PROTECTED.get(formula.op, formula.op)
    return Formula(op, tuple(_protected(arg) for arg in formula.args))
