"""Grammatical evolution (O'Neill and Ryan, 2001): codons choose among the rules of a grammar."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Self

from mlpie.errors import InputError
from mlpie.formula import Formula, Shown, var
from mlpie.formula.parser import MAX_DEPTH
from mlpie.formula.printing.code import to_text
from mlpie.options import OptionError, Real, Several, Text, Whole, option
from mlpie.search.genomes.base import Genes, Ports, Rng, flipped
from mlpie.search.genomes.derivations import Variation
from mlpie.search.genomes.formulas import MOST_NODES, FormulaGenome, applied, check_symbols
from mlpie.search.grammar.bnf import MAX_CHARACTERS
from mlpie.search.grammar.language import Language

CODONS = 1 << 16  # A codon lies below this.
FIRST_SPARE = 10  # The nodes beyond the least that a first formula may have.


class Grammatical(FormulaGenome):
    """Genes are a list of codons for each output. Only those that are read are kept."""

    label = "Formulas from a grammar (grammatical evolution)"

    grammar: str = option(
        "",
        "Rules in BNF, such as <f> ::= <const> * <var> | <f> + <f>. Without any, every formula "
        "of the operators is allowed.",
        Text(MAX_CHARACTERS),
    )
    constants: tuple[float, ...] = option(
        tuple(sign * size for size in (0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0) for sign in (1, -1)),
        "The numbers that <const> stands for.",
        Several(Real(-1e6, 1e6), least=1),
    )
    max_size: int = option(40, "The most nodes in all formulas together.", Whole(1, MOST_NODES))
    wraps: int = option(2, "How often the codons may be read again from the start.", Whole(0, 10))
    subtrees: float = option(
        0.8, "The share of children in which the codons of one whole rule change.", Real()
    )
    crossover: float = option(0.5, "For the others, the chance of one-point crossover.", Real())
    codon_rate: float = option(0.1, "For the others, the chance that a codon mutates.", Real())

    def on(self, ports: Ports) -> Self:
        ready = super().on(ports)
        try:
            language = ready.language
            check_symbols(language.operators)
        except InputError as error:
            raise OptionError("grammar", str(error)) from None
        if (least := ready._least_size) > self.max_size:
            raise OptionError("max_size", f"must be at least {least} for this grammar.")
        own = language.operators if self.keeps_form else ()
        return replace(ready, operators=own or self.operators)

    @property
    def keeps_form(self) -> bool:
        return bool(self.grammar.strip())

    @cached_property
    def language(self) -> Language:
        text = self.grammar if self.keeps_form else _any_formula(self.operators)
        return _language(text, self.ports.inputs, self.constants, self.ports.outputs, noun="sensor")

    def formulas(self, genes: Genes) -> Shown:
        return tuple(map(self._derived, self.language.starts, genes))

    def adopt(self, formulas: Shown) -> Genes | None:
        pairs = list(zip(self.language.starts, formulas, strict=True))
        small = sum(formula.size for formula in formulas) <= self.max_size
        if not (small and all(self.language.match(*pair) for pair in pairs)):
            return None
        return [[choice for choice, _ in self.language.codons(*pair)] for pair in pairs]

    def least(self, rng: Rng) -> Genes:
        return [[] for _ in self.language.starts]

    def draw(self, rng: Rng) -> Genes:
        """Sensible initialisation: formulas of various sizes are grown, and then encoded."""
        starts, shortest = self.language.starts, self.language.shortest
        spare = min(FIRST_SPARE, (self.max_size - self._least_size) // len(starts))
        rooms = [shortest[rule].size + int(rng.integers(spare + 1)) for rule in starts]
        return [
            self._encoded(rng, rule, self._variation.grown(rng, rule, room))
            for rule, room in zip(starts, rooms, strict=True)
        ]

    def draw_child(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        which = int(rng.integers(len(first)))
        rule, ours, theirs = self.language.starts[which], first[which], other[which]
        if rng.random() < self.subtrees:
            parents = self._derived(rule, ours), self._derived(rule, theirs)
            child = self._variation.varied(rng, rule, *parents, self.max_size)
        else:
            if rng.random() < self.crossover:
                ours = ours[: rng.integers(len(ours) + 1)] + theirs[rng.integers(len(theirs) + 1) :]
            child = self._derived(rule, flipped(rng, ours, [CODONS] * len(ours), self.codon_rate))
        if child.size > self.max_size or child.depth > MAX_DEPTH:
            return first
        return [*first[:which], self._encoded(rng, rule, child), *first[which + 1 :]]

    def _derived(self, rule: str, codons: list[int]) -> Formula:
        return self.language.derive(rule, codons, self.wraps, self.max_size)

    def _encoded(self, rng: Rng, rule: str, formula: Formula) -> list[int]:
        """Of the codons that make a choice, any one: it then means anything in another place."""
        steps = self.language.codons(rule, formula)
        return [choice + count * int(rng.random() * (CODONS // count)) for choice, count in steps]

    @cached_property
    def _least_size(self) -> int:
        return sum(self.language.shortest[rule].size for rule in self.language.starts)

    @cached_property
    def _variation(self) -> Variation:
        return Variation(self.language)


_language = lru_cache(maxsize=16)(Language)


def _any_formula(operators: tuple[str, ...]) -> str:
    calls = (to_text(applied(name, var("E"), var("E"))) for name in operators)
    return f"<e> ::= <call> | <var> | <const>\n<call> ::= {' | '.join(calls)}".replace("E", "<e>")
