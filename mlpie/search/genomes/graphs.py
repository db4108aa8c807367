"""GraphEA's genome: an acyclic graph that begins empty and gains nodes.

A new node's number is a hash of its function and of the edge that it splits. The same innovation
so has the same number in any lineage, and species can be told apart by their sets of nodes.
"""

import hashlib
from typing import Any

from mlpie.formula import Shown
from mlpie.options import OptionError, Real, Whole, option
from mlpie.search.genomes.base import Genes, Rng, pick
from mlpie.search.genomes.formulas import ARITY, FormulaGenome, applied, census

OUTPUTS = -1  # The number of the node whose arguments are the outputs.
FIRST_HIDDEN = 1 << 48  # Lower numbers are the terminals.

Nodes = dict[int, list[Genes]]  # By number: a function, and the numbers that it reads.


class Graphs(FormulaGenome):
    """Genes are [number, function, *arguments] for each node in use, after those that it reads.
    The last is OUTPUTS. There is no crossover.
    """

    label = "Formulas from a growing graph (GraphEA)"

    nodes: int = option(50, "The most hidden nodes.", Whole(1, 200))
    add_node: float = option(1.0, "How often a new node splits an edge.", Real(0, 100))
    move_edge: float = option(3.0, "How often an edge gets another source.", Real(0, 100))
    change_function: float = option(1.0, "How often a node's function changes.", Real(0, 100))
    remove_node: float = option(0.5, "How often a node gives way to an argument.", Real(0, 100))

    def check(self) -> None:
        if not self.add_node:
            raise OptionError("add_node", "must be above 0, or no graph would ever grow.")

    def least(self, rng: Rng) -> Genes:
        sources = rng.integers(len(self.terminals), size=len(self.ports.outputs))
        return [[OUTPUTS, "", *sources.tolist()]]

    def draw(self, rng: Rng) -> Genes:
        return self.least(rng)

    def draw_child(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        """One mutation, chosen by the four weights, at one edge."""
        nodes: Nodes = {number: list(node) for number, *node in first}
        edges = [(number, slot) for number, node in nodes.items() for slot in range(1, len(node))]
        target, slot = pick(rng, edges)
        source, sources = nodes[target][slot], self._sources(nodes, target)
        total = self.add_node + self.move_edge + self.change_function + self.remove_node
        draw = rng.random() * total - self.add_node
        new: tuple[int, list[Any] | None]
        if draw < 0:
            new = self._node(rng, [source], sources, (target, slot))
        elif draw < self.move_edge or source not in nodes:
            new = pick(rng, [each for each in sources if each != source] or sources), None
        elif draw < self.move_edge + self.change_function:
            new = source, self._node(rng, nodes[source][1:], self._sources(nodes, source), ())[1]
        else:
            new = pick(rng, nodes[source][1:]), None
        number, node = new
        if node and number in nodes and number != source:  # It has this innovation already.
            return first
        nodes[target][slot] = number
        child = _ordered(nodes | ({number: node} if node else {}))
        return child if len(child) <= self.nodes + 1 else first

    def formulas(self, genes: Genes) -> Shown:
        values = dict(enumerate(self.terminals))
        for number, function, *arguments in genes[:-1]:
            values[number] = applied(function, values[arguments[0]], values[arguments[-1]])
        return tuple(values[number] for number in genes[-1][2:])

    def structure(self, genes: Genes) -> tuple[float, float]:
        return census((node[1] for node in genes[:-1]), self.nodes)

    def distance(self, first: Genes, other: Genes) -> float:
        """Jaccard's, between the sets of nodes. All graphs share the terminals and outputs."""
        ours, theirs = ({node[0] for node in genes[:-1]} for genes in (first, other))
        shared = len(self.terminals) + len(self.ports.outputs)
        return len(ours ^ theirs) / (len(ours | theirs) + shared)

    def _sources(self, nodes: Nodes, target: int) -> list[int]:
        """What ``target`` can read without making a cycle. ``nodes`` are in the genes' order."""
        later = {target, OUTPUTS}
        for number, (_, *arguments) in nodes.items():
            if not later.isdisjoint(arguments):
                later.add(number)
        return [*range(len(self.terminals)), *(number for number in nodes if number not in later)]

    def _node(
        self, rng: Rng, kept: list[int], sources: list[int], edge: tuple[int, ...]
    ) -> tuple[int, list[Genes]]:
        """A number and a random function, which reads what is ``kept`` and else any source."""
        function = pick(rng, self.operators)
        arguments = [*kept, pick(rng, sources)][: ARITY[function]]
        if len(kept) == 1 and rng.random() < 0.5:
            arguments.reverse()
        digest = hashlib.blake2b(repr((function, kept, edge)).encode(), digest_size=6).digest()
        return FIRST_HIDDEN + int.from_bytes(digest), [function, *arguments]


def _ordered(nodes: Nodes) -> Genes:
    """The genes of the nodes that some output depends on."""
    genes: dict[int, list[Genes]] = {}

    def visit(number: int) -> None:
        if number in nodes and number not in genes:
            for argument in nodes[number][1:]:
                visit(argument)
            genes[number] = [number, *nodes[number]]

    visit(OUTPUTS)
    return list(genes.values())
