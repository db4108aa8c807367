"""Linear genetic programming: a list of instructions on registers."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Shown, const
from mlpie.options import Real, Whole, option
from mlpie.search.genomes.base import Genes, Rng, flipped
from mlpie.search.genomes.formulas import ARITY, FormulaGenome, applied, census


class Linear(FormulaGenome):
    """Genes are lines of [target, function, argument, argument].

    The registers start as the terminals and then zeros. The last ones are the outputs.
    """

    label = "Formulas from a program (LGP)"

    lines: int = option(15, "The lines of the program, in use or not.", Whole(1, 500))
    spare_registers: int = option(5, "Registers beyond the inputs and outputs.", Whole(0, 100))
    crossover: float = option(1.0, "The chance of one-point crossover before mutation.", Real())
    target_rate: float = option(0.3, "The chance that a line's target mutates.", Real())
    function_rate: float = option(0.1, "The chance that a line's function mutates.", Real())
    input_rate: float = option(0.1, "The chance that a line's argument mutates.", Real())

    def draw(self, rng: Rng) -> Genes:
        return rng.integers(self._bounds).tolist()

    def draw_child(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        cut = rng.integers(self.lines + 1) if rng.random() < self.crossover else self.lines
        rates = [self.target_rate, self.function_rate, self.input_rate, self.input_rate]
        return flipped(rng, first[:cut] + other[cut:], self._bounds, rates)

    def least(self, rng: Rng) -> Genes:
        return [[0, *line[1:]] for line in self.draw(rng)]

    def formulas(self, genes: Genes) -> Shown:
        values = [*self.terminals, *[const(0)] * (self._registers - len(self.terminals))]
        for target, function, first, second in self._active(genes):
            values[target] = applied(self.operators[function], values[first], values[second])
        return tuple(values[-len(self.ports.outputs) :])

    def in_use(self, genes: Genes) -> float:
        return len(self._active(genes)) / self.lines

    def structure(self, genes: Genes) -> tuple[float, float]:
        return census((self.operators[line[1]] for line in self._active(genes)), self.lines)

    def _active(self, genes: Genes) -> list[list[int]]:
        """The lines that some output depends on, in order."""
        wanted = set(range(self._registers - len(self.ports.outputs), self._registers))
        active = []
        for line in reversed(genes):
            target, function, *arguments = line
            if target in wanted:
                wanted.remove(target)
                wanted.update(arguments[: ARITY[self.operators[function]]])
                active.append(line)
        return active[::-1]

    @cached_property
    def _registers(self) -> int:
        return len(self.terminals) + self.spare_registers + len(self.ports.outputs)

    @cached_property
    def _bounds(self) -> NDArray[np.int64]:
        line = [self._registers, len(self.operators), self._registers, self._registers]
        return np.tile(line, (self.lines, 1))
