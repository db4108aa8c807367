"""Cartesian genetic programming on one row of nodes."""

from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import Shown
from mlpie.options import Flag, OptionError, Real, Whole, option
from mlpie.search.genomes.base import Genes, Ports, Rng, flipped
from mlpie.search.genomes.formulas import ARITY, FormulaGenome, applied, census


class Cartesian(FormulaGenome):
    """Genes are (function, argument, argument) for each node, and then an address for each output.

    Addresses count the terminals and then the nodes. A node reads only lower addresses.
    """

    label = "Formulas from a graph (CGP)"

    nodes: int = option(50, "The nodes of the graph, in use or not.", Whole(1, 500))
    last_outputs: bool = option(False, "Take the outputs from the last nodes.", Flag())
    function_rate: float = option(0.1, "The chance that a node's function mutates.", Real())
    input_rate: float = option(0.1, "The chance that a node's argument mutates.", Real())
    output_rate: float = option(0.3, "The chance that an output's address mutates.", Real())

    def on(self, ports: Ports) -> Self:
        # The last nodes are functions, of up to two terminals.
        count = len(ports.outputs)
        if self.last_outputs and (self.nodes < count or self.max_size < 3 * count):
            raise OptionError(
                "last_outputs", f"needs nodes of {count} or more, and a max_size of {3 * count}."
            )
        return super().on(ports)

    def draw(self, rng: Rng) -> Genes:
        return rng.integers(self._bounds).tolist()

    def draw_child(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        return flipped(rng, first, self._bounds, self._rates)

    def least(self, rng: Rng) -> Genes:
        return rng.integers(np.minimum(self._bounds, len(self.terminals))).tolist()

    def formulas(self, genes: Genes) -> Shown:
        values = dict(enumerate(self.terminals))
        for address, (function, *arguments) in sorted(self._active(genes).items()):
            values[address] = applied(function, values[arguments[0]], values[arguments[-1]])
        return tuple(values[address] for address in self._outputs(genes))

    def in_use(self, genes: Genes) -> float:
        return len(self._active(genes)) / self.nodes

    def structure(self, genes: Genes) -> tuple[float, float]:
        return census((node[0] for node in self._active(genes).values()), self.nodes)

    def _outputs(self, genes: Genes) -> list[int]:
        end = len(self.terminals) + self.nodes
        last = list(range(end - len(self.ports.outputs), end))
        return last if self.last_outputs else genes[3 * self.nodes :]

    def _active(self, genes: Genes) -> dict[int, list[Genes]]:
        """For the address of each node in use, its function and the addresses that it reads."""
        active, wanted = {}, self._outputs(genes)
        for address in wanted:  # The list grows as it is read.
            start = 3 * (address - len(self.terminals))
            if start >= 0 and address not in active:
                function = self.operators[genes[start]]
                arguments = genes[start + 1 : start + 1 + ARITY[function]]
                active[address] = [function, *arguments]
                wanted += arguments
        return active

    @cached_property
    def _bounds(self) -> NDArray[np.int64]:
        earlier = len(self.terminals) + np.arange(self.nodes)
        nodes = np.column_stack([np.full(self.nodes, len(self.operators)), earlier, earlier])
        free = 0 if self.last_outputs else len(self.ports.outputs)
        return np.r_[nodes.ravel(), np.full(free, earlier[-1] + 1)]

    @cached_property
    def _rates(self) -> NDArray[np.float64]:
        nodes = np.tile([self.function_rate, self.input_rate, self.input_rate], self.nodes)
        return np.r_[nodes, np.full(len(self._bounds) - len(nodes), self.output_rate)]
