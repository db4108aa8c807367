"""Genomes whose genes stand for formulas, one for each output."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from typing import Self

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, Shown, const, var
from mlpie.formula.rewrite.simplify import simplify
from mlpie.options import Choice, OptionError, Real, Several, Whole, option
from mlpie.search.genomes.base import FunctionGenome, Genes, Ports, Rng

ATTEMPTS = 100
MOST_NODES = 2000
DIGITS = 3  # No more than a pair shows.
# The thesis's other comparisons, as the arguments of "less".
_COMPARED = {"greater": (1, 0), "is_negative": (0, 2), "is_positive": (2, 0)}
ARITY = {name: operator.arity for name, operator in OPERATORS.items() if operator.for_controllers}
ARITY |= {"greater": 2, "is_negative": 1, "is_positive": 1}


def check_symbols(symbols: Iterable[str]) -> None:
    """Raises InputError for an operator, or a kind of leaf, that only a table's formula has."""
    if set(symbols) - {*ARITY, "var", "const"}:
        raise InputError(
            "A controller has no categories, and its powers are 0.5, 1, 2, 3, 4 or 6, or the "
            "negative of one. Write any other x^p as exp(p * log(x))."
        )


def applied(function: str, first: Formula, second: Formula) -> Formula:
    """A function of ARITY as a formula. One with a single argument ignores ``second``."""
    if function in _COMPARED:
        return Formula("less", tuple((first, second, const(0))[k] for k in _COMPARED[function]))
    return Formula(function, (first, second)[: ARITY[function]])


@lru_cache(maxsize=8192)
def tidied(formula: Formula) -> Formula:
    """Simplified, with constants of DIGITS digits. Either step can make work for the other."""
    while (rounded := (formula := simplify(formula)).rounded(DIGITS)) != formula:
        formula = rounded
    return formula


def census(functions: Iterable[str], room: int) -> tuple[float, float]:
    """The shares of ``room`` that functions of one and of two arguments take."""
    arities = [ARITY[function] for function in functions]
    return arities.count(1) / room, arities.count(2) / room


class FormulaGenome(FunctionGenome):
    """A subclass makes and varies genes freely; those with too many nodes are made again."""

    operators: tuple[str, ...] = option(
        ("add", "sub", "mul", "pdiv", "abs", "sin", "cos", "max", "min"),
        "The functions that formulas are made of; pdiv and plog are protected.",
        Several(Choice(ARITY), least=1),
    )
    constants: tuple[float, ...] = option(
        (0.1, 1.0), "The numbers that formulas are made of.", Several(Real(-1e6, 1e6))
    )
    max_size: int = option(
        200, "The most nodes in all formulas together, written out.", Whole(1, MOST_NODES)
    )

    structure_axes = ("functions of one argument", "functions of two arguments")

    def on(self, ports: Ports) -> Self:
        if self.max_size < len(ports.outputs):
            raise OptionError(
                "max_size", f"must be at least {len(ports.outputs)}, a node for each output."
            )
        if not ports.inputs:
            raise OptionError("kind", "formulas need a task with at least one sensor.")
        return super().on(ports)

    @abstractmethod
    def formulas(self, genes: Genes) -> Shown:
        """As the genes spell them, not simplified."""

    @abstractmethod
    def draw(self, rng: Rng) -> Genes: ...

    @abstractmethod
    def draw_child(self, rng: Rng, first: Genes, other: Genes) -> Genes: ...

    @abstractmethod
    def least(self, rng: Rng) -> Genes:
        """Genes with one node for each output, for when no random ones are small enough."""

    @property
    def keeps_form(self) -> bool:
        """Whether its formulas must stay as they are spelled, and not be simplified."""
        return False

    def structure(self, genes: Genes) -> tuple[float, float]:
        nodes = (node for tree in self.formulas(genes) for node in tree.walk())
        return census((node.op for node in nodes if node.args), self.max_size)

    def in_use(self, genes: Genes) -> float:
        """The share of the genes' nodes or lines that some output depends on."""
        return 1.0

    def adopt(self, formulas: Shown) -> Genes | None:
        """Genes for these formulas, if it can spell them."""
        return None

    def create(self, rng: Rng) -> Genes:
        return self._small(lambda: self.draw(rng)) or self.least(rng)

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        return self._small(lambda: self.draw_child(rng, first, other)) or first

    def _small(self, make: Callable[[], Genes]) -> Genes | None:
        for _ in range(ATTEMPTS):
            genes = make()
            if sum(formula.size for formula in self.formulas(genes)) <= self.max_size:
                return genes
        return None

    @cached_property
    def terminals(self) -> tuple[Formula, ...]:
        """The inputs, and then the constants."""
        return (*map(var, self.ports.inputs), *map(const, self.constants))
