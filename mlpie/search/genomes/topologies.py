"""NEAT's genome (Stanley and Miikkulainen, 2002): networks that gain links and nodes.

A link's innovation number is a hash of its ends, and a new node takes the number of the link that
it splits. The same innovation so gets the same number in any lineage, with no shared counter.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.options import Choice, Real, Several, Whole, option
from mlpie.search.genomes.base import Genes, Genome, Rng, pick

Values = NDArray[np.float64]

FUNCTIONS: dict[str, Callable[[Values], Values]] = {
    "sin": np.sin,
    "tanh": np.tanh,
    "gauss": lambda x: np.exp(-x * x),
    "abs": np.abs,
    "square": np.square,
    "sqrt": lambda x: np.sqrt(np.abs(x)),
}
LARGEST = 1e3  # Of a node's sum, so that a chain of squares stays finite.
WEIGHT_DISTANCE = 0.4  # What a mean difference of 1 in the weights counts beside unmatched links.
DIGITS = 4


class Link(NamedTuple):
    innovation: int
    source: int
    target: int
    weight: float
    enabled: bool = True

    @classmethod
    def between(cls, source: int, target: int, weight: float) -> "Link":
        digest = hashlib.blake2b(f"{source} {target}".encode(), digest_size=6).digest()
        return cls((1 << 48) + int.from_bytes(digest), source, target, round(weight, DIGITS))


class Topologies(Genome):
    """Genes are "links", and "nodes": each hidden one's [number, function]. Inputs and then outputs
    are numbered from 0. Outputs are plain sums, and links form no cycle, disabled or not.
    """

    functions: tuple[str, ...] = option(
        tuple(FUNCTIONS), "What hidden nodes compute.", Several(Choice(FUNCTIONS), least=1)
    )
    crossover: float = option(0.5, "The chance of crossover by innovation number.", Real())
    add_node: float = option(0.15, "The chance that a node splits a link.", Real())
    add_link: float = option(0.3, "The chance of a new link.", Real())
    change_function: float = option(0.1, "The chance that a node gets another function.", Real())
    weight_rate: float = option(0.3, "The chance that each weight moves.", Real())
    sigma: float = option(0.5, "The standard deviation of that move.", Real(0, 100))
    max_nodes: int = option(50, "The most hidden nodes.", Whole(0, 500))

    @property
    @abstractmethod
    def ends(self) -> tuple[int, int]:
        """The numbers of inputs and of outputs."""

    def create(self, rng: Rng) -> Genes:
        """Every input feeds every output, and there is nothing else."""
        pairs = product(range(self.ends[0]), self._outputs)
        return {"nodes": [], "links": [[*Link.between(*ends, rng.normal())] for ends in pairs]}

    def vary(self, rng: Rng, first: Genes, other: Genes) -> Genes:
        """A matching link comes from either parent, and all else from ``first``, the fitter."""
        nodes, links = dict(first["nodes"]), _links(first)
        if rng.random() < self.crossover:
            theirs = _links(other).items()
            links |= {key: link for key, link in theirs if key in links and rng.random() < 0.5}
        for key, link in links.items():
            if rng.random() < self.weight_rate:
                links[key] = link._replace(
                    weight=round(rng.normal(link.weight, self.sigma), DIGITS)
                )
        if nodes and rng.random() < self.change_function:
            nodes[pick(rng, list(nodes))] = pick(rng, self.functions)
        if rng.random() < self.add_link:
            self._connect(rng, nodes, links)
        if rng.random() < self.add_node and len(nodes) < self.max_nodes:
            self._split(rng, nodes, links)
        return {"nodes": [*map(list, nodes.items())], "links": [*map(list, links.values())]}

    def distance(self, first: Genes, other: Genes) -> float:
        """Hashes have no order, so disjoint and excess links count alike, as is usual."""
        ours, theirs = ({link[0]: link[3] for link in genes["links"]} for genes in (first, other))
        gaps = [abs(weight - theirs[key]) for key, weight in ours.items() if key in theirs]
        unmatched = (len(ours) + len(theirs) - 2 * len(gaps)) / max(len(ours), len(theirs))
        return unmatched + WEIGHT_DISTANCE * sum(gaps) / len(gaps)

    def outputs(self, genes: Genes, inputs: Sequence[Values]) -> list[Values]:
        functions, values = dict(genes["nodes"]), dict(enumerate(inputs))
        feeds: dict[int, dict[int, float]] = {node: {} for node in (*functions, *self._outputs)}
        for link in _links(genes).values():
            if link.enabled:
                feeds[link.target][link.source] = link.weight
        for node in TopologicalSorter(feeds).static_order():
            if node in feeds:
                terms = (weight * values[source] for source, weight in feeds[node].items())
                total = sum(terms, np.zeros_like(inputs[0])).clip(-LARGEST, LARGEST)
                values[node] = FUNCTIONS[functions[node]](total) if node in functions else total
        return [values[node] for node in self._outputs]

    @property
    def _outputs(self) -> range:
        return range(self.ends[0], sum(self.ends))

    def _connect(self, rng: Rng, nodes: dict[int, str], links: dict[int, Link]) -> None:
        """Link two nodes that no enabled link joins, without making a cycle."""
        source = pick(rng, [*range(self.ends[0]), *nodes])
        upstream = [source]
        for node in upstream:  # The list grows as it is read.
            upstream += {each.source for each in links.values() if each.target == node} - {
                *upstream
            }
        taken = [each.target for each in links.values() if each.source == source and each.enabled]
        if targets := [node for node in (*self._outputs, *nodes) if node not in upstream + taken]:
            link = Link.between(source, pick(rng, targets), rng.normal())
            links[link.innovation] = link

    def _split(self, rng: Rng, nodes: dict[int, str], links: dict[int, Link]) -> None:
        if whole := [link for key, link in links.items() if link.enabled and key not in nodes]:
            node, source, target, weight, _ = old = pick(rng, whole)
            nodes[node], links[node] = pick(rng, self.functions), old._replace(enabled=False)
            for link in (Link.between(source, node, 1.0), Link.between(node, target, weight)):
                links[link.innovation] = link


def _links(genes: Genes) -> dict[int, Link]:
    return {link[0]: Link(*link) for link in genes["links"]}
