"""The smaller controllers that are worth trying, once each term has been left out in turn."""

import math

import numpy as np

from mlpie.control.tuning.sums import Basis, Sums, size_of

TERM_NODES = 4  # A reading, its weight, times and plus.


def cuts_of(
    sums: Sums, basis: Basis, ranking: list[int], tied: list[int], outputs: int, most: int
) -> list[Sums]:
    """Without ever more of the terms that were missed least, the way to ``most`` nodes.

    Of ``tied`` terms, products go first, and then small weights. The first two are equally small,
    and in the first the other terms make up for what goes.
    """
    weights = np.abs(basis.normalised(sums))
    order = sorted(tied, key=lambda k: (len(sums[k][1]) < 2, weights[k]))
    order += [k for k in ranking if k not in tied]
    excess = (size_of(sums, outputs) - most) / TERM_NODES
    least = max(1, math.ceil(excess / 3), len(sums) // 12)
    counts = {min(k, len(sums) - 1) for k in (least, least + 1, 2 * least + 1, 4 * least)}
    cuts = [basis.without(sums, order[:count]) for count in sorted(counts)]
    return [basis.shrunk(sums, outputs, size_of(cuts[0], outputs)) or cuts[0], *cuts]
