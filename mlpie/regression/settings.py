"""What a search for formulas may and may not do. Light enough for the web process."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import (
    PLAIN_OPERATORS,
    TABLE_OPERATORS,
    THESIS_OPERATORS,
    check_operators,
    describe,
)
from mlpie.options import NAME, Choice, Domain, OrNone, Part, Several, Text, Whole, option
from mlpie.regression.methods.grammar.tables import check_form, in_form, language_of
from mlpie.regression.model import Model
from mlpie.search.grammar.bnf import read_rules
from mlpie.search.grammar.language import Language

if TYPE_CHECKING:
    from mlpie.regression.data import Data, Variable

PRESETS = {"default": "ML-PIE's own", "thesis": "The thesis's: NSGA-II without fitted numbers"}
DEFAULT_OPERATORS = ("add", "sub", "mul", "div", "square", "sqrt", "exp", "log", "max", "min")
FUNCTIONS = tuple(name for name in TABLE_OPERATORS if not OPERATORS[name].arithmetic)
MAX_SIZE = 60
MAX_STARTS = 20
THESIS_DEPTH = 4
POPULATIONS = {"default": 100, "thesis": 200}
COLUMNS = Several(NAME, most=100_000)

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
        31,
        "The most columns, numbers and operators in one formula.",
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
        self._check_required()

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
        if 2 * count - 1 > self.max_size:
            raise InputError(f"{count} required columns need a size of at least {2 * count - 1}.")
        if self.max_depth is not None and count > 2**self.max_depth:
            raise InputError(f"{count} required columns do not fit in a depth of {self.max_depth}.")
        if count > 1 and self.operators and all(OPERATORS[op].arity == 1 for op in self.operators):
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
        return tuple(usable)

    def language(self, sources: Mapping[str, str]) -> Language:
        """The formulas of the grammar. Raises InputError if it does not suit the table."""
        return language_of(self.grammar, tuple(sources.items()), self.forbidden, self.max_size)

    def model(self, formula: Formula, train: "Data") -> Model:
        """a + b · f, or under a grammar the formula alone. Raises InputError if not finite."""
        scaled = Model.fit(formula, train)
        if not self.grammar:
            return scaled
        return Model(formula, fixed=self.language(sources_of(train.variables)).numbers)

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
        for name in sorted(used):
            if name not in sources or not {name, sources[name]}.isdisjoint(self.forbidden):
                raise InputError(f"The column {name!r} is not one that this search may use.")
        for name in self.required:
            if used.isdisjoint(members(name, sources)):
                raise InputError(f"The formula lacks the required column {name!r}.")
        for node in () if self.grammar else formula.walk():
            # |u| is the plain spelling of √(u²).
            free = node.op == "abs" and {"square", "sqrt"} <= set(self.operators)
            if node.args and node.op not in self.operators and not free:
                what, chosen = describe([node.op]), describe(self.operators)
                raise InputError(f"The formula uses {what}, but this search has only {chosen}.")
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

    def allows(self, formula: Formula, sources: Mapping[str, str]) -> bool:
        try:
            self.check_formula(formula, sources)
        except InputError:
            return False
        return True


def sources_of(variables: Iterable["Variable"]) -> dict[str, str]:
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
