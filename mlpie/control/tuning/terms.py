"""The terms that a cycle starts from, and those that it may add. Each has the weight 0."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, permutations
from typing import Any

from mlpie.control.tuning.sums import Sums
from mlpie.search.genomes.base import Ports, Rng
from mlpie.search.genomes.formulas import MOST_NODES, FormulaGenome

MOST_WEIGHTS = 300  # CMA-ES takes time by their cube.
SMALL, NEW_TERMS, PAIRED = 8, 10, 12  # Weights; nonlinear terms of a cycle, and their readings.


def usual_size(ports: Ports) -> int:
    """Room in each output for every reading and two more terms, but at most 25 nodes."""
    return min(min(4 * len(ports.inputs) + 7, 25) * len(ports.outputs), MOST_NODES)


def is_small(ports: Ports) -> bool:
    """Whether there are so few readings and outputs that most of their products can be tried."""
    return (len(ports.inputs) + 1) * len(ports.outputs) <= SMALL


def dense(rng: Rng, ports: Ports) -> Sums:
    """Every reading and a constant for each output, or as many of them as can be tuned."""
    return _some(rng, _linear(ports), MOST_WEIGHTS)


def grown(rng: Rng, brain: FormulaGenome, sums: Sums, guide: Sums, rare: bool) -> Sums:
    """With some readings that it lacks, and products and cubes, first of those in ``guide``.

    ``rare`` lets in other shapes too. No term adds readings, so none mixes units.
    """
    ports = brain.ports
    used = [name for name in ports.inputs if any(name in factors for _, factors, _ in guide)]
    chosen = [*dict.fromkeys(_some(rng, used, PAIRED) + _some(rng, ports.inputs, PAIRED))][:PAIRED]
    names = [name for name in ports.inputs if name in chosen]
    pairs = combinations_with_replacement(names, 2)
    products: list[list[Any]] = [[["square", a]] if a == b else [a, b] for a, b in pairs]
    products += [[["cube", name]] for name in names]
    others: list[list[Any]] = [[a, ["square", b]] for a, b in permutations(names, 2)]
    if "abs" in brain.operators:
        others += [[["abs", a]] for a in names] + [[a, ["abs", b]] for a in names for b in names]
    few, known = NEW_TERMS // 4 * rare, [term[:2] for term in sums]
    for terms, most in (
        (_linear(ports), NEW_TERMS // 2),
        (_for_each_output(ports, products), NEW_TERMS - few),
        (_for_each_output(ports, others), few),
    ):
        sums = sums + _some(rng, [term for term in terms if term[:2] not in known], most)
    return sums


def _linear(ports: Ports) -> Sums:
    return _for_each_output(ports, [*([name] for name in ports.inputs), []])


def _for_each_output(ports: Ports, products: Sequence[Sequence[Any]]) -> Sums:
    return [[output, each, 0.0] for output in range(len(ports.outputs)) for each in products]


def _some(rng: Rng, items: Sequence[Any], most: int) -> list[Any]:
    """At most so many, drawn at random and kept in their order."""
    return [items[k] for k in sorted(rng.permutation(len(items))[:most])]
