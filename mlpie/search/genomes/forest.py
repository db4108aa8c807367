"""Genetic programming with a tree for each output, and small edits as a further mutation."""

import json
import math
from functools import cached_property, partial

from mlpie.formula import Formula, Shown, const, var
from mlpie.formula.tree import shown_to_json
from mlpie.options import OptionError, Real, Several, Whole, option
from mlpie.search.genomes import rhythms
from mlpie.search.genomes.base import Clock, Genes, Rng, pick
from mlpie.search.genomes.formulas import ARITY, FormulaGenome, applied, tidied
from mlpie.search.parsed import parsed
from mlpie.search.trees import replaced, subtree

CONSTANT_SHARE = 0.25  # Of the leaves, where constants are free.
EDIT_DEPTH = 1  # Of what an edit grows.
# Where there are rhythms: the share of the first whose phase a sensor shifts, and the share of
# children that differ in a constant alone.
SHIFTED_SHARE, TUNED_SHARE = 0.6, 0.3
PULSE_SIZE, PULSE_DEPTH = 10, 4  # The most of a first rhythm.


class Forest(FormulaGenome):
    """Genes are the trees themselves. A leaf has depth 0."""

    label = "Formula trees"

    constants: tuple[float, ...] = option(
        (), "The numbers that formulas are made of; none means any.", Several(Real(-1e6, 1e6))
    )
    max_size: int = option(25, "The most nodes in all formulas together.", Whole(1, 2000))
    min_depth: int = option(1, "The least depth that a first tree aims at.", Whole(0, 10))
    first_depth: int = option(3, "The greatest depth of a first tree.", Whole(0, 10))
    max_depth: int = option(8, "The greatest depth of any tree.", Whole(0, 30))
    crossover: float = option(0.1, "The chance of crossover, in place of mutation.", Real())
    edits: float = option(
        0.9, "The share of mutations that change one node, and not a subtree of each tree.", Real()
    )
    rhythms: float = option(
        0.0,
        "The share of first trees that are a * sin(w * time + shift), if time is among the "
        "sensors and constants are free; sin need not be among the operators. Above 0, the search "
        "reads the time only in such rhythms.",
        Real(),
    )

    def check(self) -> None:
        if not self.min_depth <= self.first_depth <= self.max_depth:
            raise OptionError(
                "first_depth",
                f"must be from min_depth to max_depth, {self.min_depth} to {self.max_depth}.",
            )

    @cached_property
    def clock(self) -> Clock | None:
        """The one that its rhythms follow. They need free constants, and some depth."""
        spelt = not self.constants and self.max_depth >= PULSE_DEPTH
        return self.ports.clock if self.rhythms and spelt else None

    @cached_property
    def _sensors(self) -> tuple[str, ...]:
        times = self.ports.clock.inputs if self.rhythms and self.ports.clock else ()
        return tuple(name for name in self.ports.inputs if name not in times)

    @cached_property
    def terminals(self) -> tuple[Formula, ...]:
        return (*map(var, self._sensors), *map(const, self.constants))

    def formulas(self, genes: Genes) -> Shown:
        return parsed(json.dumps(genes))

    def adopt(self, formulas: Shown) -> Genes | None:
        small = sum(formula.size for formula in formulas) <= self.max_size
        trees = tuple(map(tidied, formulas)) if self.clock else formulas  # As its children are.
        return shown_to_json(trees) if small else None

    def least(self, rng: Rng) -> Genes:
        return [self._leaf(rng).to_json() for _ in self.ports.outputs]

    def draw(self, rng: Rng) -> Genes:
        """Ramped half-and-half, or else a rhythm for as many outputs as there is room for."""
        if self.clock and rng.random() < self.rhythms:
            outputs = len(self.ports.outputs)
            room = max(1, (self.max_size - outputs) // (PULSE_SIZE - 1))
            chosen = range(outputs) if room >= outputs else rng.permutation(outputs)[:room]
            return [
                (self._pulse(rng, self.clock) if k in chosen else self._leaf(rng)).to_json()
                for k in range(outputs)
            ]
        depths = rng.integers(self.min_depth, self.first_depth + 1, len(self.ports.outputs))
        return [self._grown(rng, depth, rng.random() < 0.5).to_json() for depth in depths.tolist()]

    def draw_child(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        if not (clock := self.clock):
            return self._child(rng, first, other)
        parents = self.formulas(first)
        if rng.random() < TUNED_SHARE:
            trees = tuple(self._tuned(rng, tree) for tree in parents)
        else:
            trees = self.formulas(self._child(rng, first, other))
        trees = tuple(map(tidied, trees))
        strays = partial(rhythms.strays, clock=clock, free_sines="sin" in self.operators)
        sound = sum(map(strays, trees)) <= sum(map(strays, parents))
        shallow = all(tree.depth <= self.max_depth for tree in trees)
        return shown_to_json(trees) if sound and shallow else first

    def _child(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        if rng.random() < self.crossover:
            if len(first) > 1 and rng.random() < 0.5:
                return [pick(rng, pair) for pair in zip(first, other, strict=True)]
            pairs = zip(self.formulas(first), self.formulas(other), strict=True)
            trees = [self._crossed(rng, *pair) for pair in pairs]
        elif rng.random() < self.edits:
            trees = list(self.formulas(first))
            which = int(rng.integers(len(trees)))
            place = int(rng.integers(trees[which].size))
            edited = self._edited(rng, subtree(trees[which], place))
            trees[which] = replaced(trees[which], place, edited)
        else:
            trees = [self._mutated(rng, tree) for tree in self.formulas(first)]
        return [
            tree.to_json() if tree.depth <= self.max_depth else parent
            for tree, parent in zip(trees, first, strict=True)
        ]

    def _pulse(self, rng: Rng, clock: Clock) -> Formula:
        shifted = self._sensors and rng.random() < SHIFTED_SHARE
        rhythm = rhythms.drawn(rng, clock, var(pick(rng, self._sensors)) if shifted else None)
        return rhythms.weighted(10 ** rng.uniform(0.3, 1.2), rhythm)

    def _tuned(self, rng: Rng, tree: Formula) -> Formula:
        """One constant changes by 3% to 50%, as a rhythm works only near its body's resonance."""
        numbers = [(k, node.value) for k, node in enumerate(tree.walk()) if node.op == "const"]
        if not numbers:
            return tree
        place, value = pick(rng, numbers)
        factor = math.exp(rng.normal(0, 10 ** rng.uniform(-1.5, -0.3)))
        return replaced(tree, place, const(value * factor).rounded(2))

    def _crossed(self, rng: Rng, tree: Formula, donor: Formula) -> Formula:
        gift = subtree(donor, int(rng.integers(donor.size)))
        return replaced(tree, int(rng.integers(tree.size)), gift)

    def _mutated(self, rng: Rng, tree: Formula) -> Formula:
        new = self._grown(rng, int(rng.integers(min(self.first_depth, 3) + 1)), full=False)
        return replaced(tree, int(rng.integers(tree.size)), new)

    def _edited(self, rng: Rng, node: Formula) -> Formula:
        """Tune a constant, put a function above the node, drop its own, or exchange it."""
        draw = rng.random()
        if node.op == "const" and not self.constants and draw < 0.8:
            return const(node.value * math.exp(rng.normal(0, 0.3))).rounded(2)
        if draw < 0.15 and "mul" in self.operators:
            return Formula("mul", (self._constant(rng), node))
        if draw < 0.5:
            new = self._grown(rng, int(rng.integers(EDIT_DEPTH + 1)), full=True)
            function = pick(rng, self.operators)
            swapped = ARITY[function] == 2 and rng.random() < 0.5
            return applied(function, *((new, node) if swapped else (node, new)))
        if not node.args:
            return self._leaf(rng)
        if draw < 0.75:
            return pick(rng, node.args)
        second = node.args[1] if len(node.args) == 2 else self._leaf(rng)
        return applied(pick(rng, self.operators), node.args[0], second)

    def _grown(self, rng: Rng, depth: int, full: bool) -> Formula:
        if not depth:
            return self._leaf(rng)
        function = pick(rng, self.operators)
        args = [
            self._grown(rng, depth - 1 if full or rng.random() < 0.5 else 0, full)
            for _ in range(ARITY[function])
        ]
        return applied(function, args[0], args[-1])

    def _leaf(self, rng: Rng) -> Formula:
        if self.constants:
            return pick(rng, self.terminals)
        free = rng.random() < CONSTANT_SHARE or not self._sensors
        return self._constant(rng) if free else var(pick(rng, self._sensors))

    def _constant(self, rng: Rng) -> Formula:
        """A free constant has either sign, and a magnitude from 0.1 to 30."""
        if self.constants:
            return const(pick(rng, self.constants))
        return const(pick(rng, (-1, 1)) * 10 ** rng.uniform(-1, 1.5)).rounded(2)
