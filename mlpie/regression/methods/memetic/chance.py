"""Random numbers, and random choices among genes, for compiled code."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.compiled.jit import kernel
from mlpie.regression.fitting.genes import CATEGORY, LEVEL, TERM, Genes, is_choice, is_sum

Stream = NDArray[np.uint64]  # One number: the state of SplitMix64.
Sampler = NDArray[np.int64]  # Each entry is repeated in proportion to its chance.

A_TERM, A_FACTOR, A_SUM, AN_INNER_SUM = range(4)


class Samplers(NamedTuple):
    """What variation draws from."""

    moves: Sampler
    shapes: Sampler  # Brackets and operators around a sum.
    columns: Sampler  # The inputs that are numbers,
    categories: Sampler  # and the others.
    steps: NDArray[np.float64]  # Changes of an exponent that the operators can write.
    products: NDArray[np.float64]  # (products, inputs): exponents that make a pure number.


@kernel
def uniform(stream: Stream) -> float:
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    z = stream[0]
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((z ^ z >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


@kernel
def below(stream: Stream, count: int) -> int:
    return int(uniform(stream) * count)


@kernel
def draw(stream: Stream, sampler: Sampler) -> int:
    return sampler[below(stream, len(sampler))]


@kernel
def sign(stream: Stream) -> float:
    return -1.0 if uniform(stream) < 0.5 else 1.0


@kernel
def stretch(stream: Stream) -> float:
    """A factor around 1, mostly between a third and three."""
    return math.exp(2 * (uniform(stream) - uniform(stream)))


@kernel
def pick(stream: Stream, genes: Genes, kind: int) -> int:
    """One of the arranged genes of that kind, or 0 if there is none."""
    chosen = seen = 0
    for i in range(genes[0].span):
        op = genes[i].op
        if kind == A_TERM:
            fits = op == TERM
        elif kind == A_FACTOR:
            fits = i > 0 and op not in (TERM, LEVEL, CATEGORY)
        else:
            fits = is_sum(op) and (not is_choice(op) if kind == A_SUM else i > 0)
        seen += fits
        if fits and not below(stream, seen):
            chosen = i
    return chosen
