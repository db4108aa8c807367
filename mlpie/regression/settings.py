"""What a search for formulas may and may not do. Light enough for the web process."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from numbers import Integral
from typing import TYPE_CHECKING, Any

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula
from mlpie.formula.operators import TABLE_OPERATORS, THESIS_OPERATORS, check_operators
from mlpie.regression.methods.grammar.tables import check_form, in_form, language_of
from mlpie.regression.model import Model
from mlpie.search.grammar.bnf import read_rules
from mlpie.search.grammar.language import Language

if TYPE_CHECKING:
    from mlpie.regression.data import Data, Variable

PRESETS = ("default", "thesis")
DEFAULT_OPERATORS = ("add", "sub", "mul", "div", "square", "sqrt", "exp", "log", "max", "min")
FUNCTIONS = tuple(name for name in TABLE_OPERATORS if not OPERATORS[name].arithmetic)
MAX_SIZE = 60
MAX_STARTS = 20
THESIS_DEPTH = 4
POPULATIONS = {"default": 100, "thesis": 200}

_PROTECTED = {"div": "pdiv", "log": "plog"}


@dataclass(frozen=True)
class SearchSettings:
    """Checked when made: a wrong value raises InputError. Lists are stored as tuples.

    preset: "default", or "thesis" for the plain NSGA-II of the thesis, with protected operators,
        a depth of at most 4 and no fitted constants.
    operators: empty means the preset's.
    max_size: the most nodes in a formula.
    max_depth: the most levels below the root.
    max_nesting: the most functions inside one another; + − × ÷ do not count.
    nested: (outer, inner, n) lets ``inner`` nest at most n deep inside ``outer``.
        ("exp", "exp", 0) rules out exp(exp(x)).
    required, forbidden: columns that every formula must use, and that none may.
        A text column stands for its indicators, and any one of them meets the requirement.
    start: formulas, as typed, from which the search starts.
    population: the survivors of each generation. None means the preset's.
    grammar: rules in BNF that fix the form of the whole model, in place of the operators.
    """

    preset: str = "default"
    operators: tuple[str, ...] = ()
    max_size: int = 31
    max_depth: int | None = None
    max_nesting: int | None = None
    nested: tuple[tuple[str, str, int], ...] = ()
    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    start: tuple[str, ...] = ()
    population: int | None = None
    grammar: str = ""

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(f"There is no preset {self.preset!r}. Choose default or thesis.")
        thesis = self.preset == "thesis"
        operators = _texts(self.operators) or (THESIS_OPERATORS if thesis else DEFAULT_OPERATORS)
        if thesis:
            operators = tuple(_PROTECTED.get(op, op) for op in operators)
        elif {"pdiv", "plog"} & set(operators):
            raise InputError("Only the thesis preset has protected operators. Use div and log.")
        depth = THESIS_DEPTH if thesis and self.max_depth is None else self.max_depth
        nesting = self.max_nesting
        population = POPULATIONS[self.preset] if self.population is None else self.population
        checked = {
            "operators": self._check_grammar() if self.grammar else check_operators(operators),
            "max_size": _whole("The size limit", self.max_size, 1, MAX_SIZE),
            "max_depth": None if depth is None else _whole("The depth limit", depth, 1, MAX_SIZE),
            "max_nesting": None if nesting is None else _whole("Nesting", nesting, 0, MAX_SIZE),
            "nested": tuple(_nesting_rule(rule, thesis) for rule in self.nested),
            "required": _texts(self.required),
            "forbidden": _texts(self.forbidden),
            "start": _texts(self.start),
            "population": _whole("The population", population, 10, 500),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._check_together()

    def _check_grammar(self) -> tuple[str, ...]:
        if not isinstance(self.grammar, str):
            raise InputError("A grammar must be text.")
        if self.preset == "thesis":
            raise InputError("A grammar has its own search, so the method cannot be the thesis's.")
        if _texts(self.operators):
            raise InputError("A grammar names its own operators, so choose no others.")
        read_rules(self.grammar)
        return ()

    def _check_together(self) -> None:
        if both := [name for name in self.required if name in self.forbidden]:
            raise InputError(f"The column {both[0]!r} is both required and forbidden.")
        if len(self.start) > MAX_STARTS:
            raise InputError(f"A search starts from at most {MAX_STARTS} formulas.")
        count = len(self.required)
        if 2 * count - 1 > self.max_size:
            raise InputError(f"{count} required columns need a size of at least {2 * count - 1}.")
        if self.max_depth is not None and count > 2**self.max_depth:
            raise InputError(f"{count} required columns do not fit in a depth of {self.max_depth}.")
        if count > 1 and self.operators and all(OPERATORS[op].arity == 1 for op in self.operators):
            raise InputError("Several required columns need an operator that joins two, like add.")

    def to_json(self) -> dict[str, Any]:
        return {
            **{k: list(v) if isinstance(v, tuple) else v for k, v in asdict(self).items()},
            "nested": [list(rule) for rule in self.nested],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "SearchSettings":
        if unknown := sorted(data.keys() - {field.name for field in fields(cls)}):
            raise InputError(f"There is no search setting {unknown[0]!r}.")
        return cls(**data)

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
        """Parse a typed formula and ``check`` it."""
        formula = Formula.parse(text, sources)
        if self.preset == "thesis":
            formula = _protected(formula)
        elif self.grammar:
            formula = in_form(self.language(sources), formula)
        self.check(formula, sources)
        return formula

    def check(self, formula: Formula, sources: Mapping[str, str]) -> None:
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
            if node.args and node.op not in self.operators:
                chosen = ", ".join(self.operators)
                raise InputError(f"The formula uses {node.op}, but the operators are {chosen}.")
        if formula.size > self.max_size:
            raise InputError(f"The formula has {formula.size} nodes; the limit is {self.max_size}.")
        if self.max_depth is not None and formula.depth > self.max_depth:
            raise InputError(f"The formula is {formula.depth} deep; the limit is {self.max_depth}.")
        if self.max_nesting is not None and _chain(formula, FUNCTIONS) > self.max_nesting:
            raise InputError(f"Functions may nest at most {self.max_nesting} deep.")
        for outer, inner, limit in self.nested:
            inside = (arg for node in formula.walk() if node.op == outer for arg in node.args)
            if any(_chain(arg, [inner]) > limit for arg in inside):
                raise InputError(f"Inside {outer}, {inner} may nest at most {limit} deep.")
        if self.grammar:
            check_form(self.language(sources), formula)

    def allows(self, formula: Formula, sources: Mapping[str, str]) -> bool:
        try:
            self.check(formula, sources)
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


def _texts(values: Any) -> tuple[str, ...]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    items = list(values) if several else [] if values is None else [values]
    if not all(isinstance(item, str) for item in items):
        raise InputError(f"Expected a list of texts, but found {values!r}.")
    return tuple(dict.fromkeys(map(str, items)))


def _whole(what: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{what} must be a whole number from {low} to {high}.")
    return int(value)


def _nesting_rule(rule: object, protected: bool) -> tuple[str, str, int]:
    if not isinstance(rule, list | tuple) or len(rule) != 3:
        raise InputError("A nesting limit names the outer operator, the inner one and a number.")
    outer, inner, limit = rule
    check_operators(_texts([outer, inner]))
    if protected:
        outer, inner = _PROTECTED.get(outer, outer), _PROTECTED.get(inner, inner)
    return outer, inner, _whole("A nesting limit", limit, 0, MAX_SIZE)
