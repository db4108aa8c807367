"""What a search for formulas may and may not do. Light enough for the web process."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import (
    PLAIN_OPERATORS,
    TABLE_OPERATORS,
    THESIS_OPERATORS,
    check_operators,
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
from mlpie.regression.terms import shape_of
from mlpie.search.grammar.bnf import read_rules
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

_BOUND = OrNone(Real(-1e300, 1e300))
PROTECTED = {"div": "pdiv", "log": "plog"}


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
            protect = PROTECTED.get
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


def sources_of(variables: Iterable[Variable]) -> dict[str, str]:
    return {variable.name: variable.column for variable in variables}


def members(name: str, sources: Mapping[str, str]) -> list[str]:
    """The variables that ``name``, a column or a variable, stands for."""
    return [variable for variable, column in sources.items() if name in (variable, column)]
