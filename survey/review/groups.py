"""Reducing rows to one figure a person, which is what the statistics take."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from survey.models import Study
from survey.review.statistics import Estimate, Shares, difference, holm

Mask = NDArray[np.bool_]

MOST_BINS = 12


def columns(rows: Iterable[tuple[Any, ...]], count: int) -> Array:
    """(count, rows), from rows of numbers. None becomes NaN."""
    return np.array(list(rows), dtype=np.float64).reshape(-1, count).T


def person_means(person: Array, totals: Array, counts: Array, among: Mask) -> Array:
    """Each person's total over their count, in order of id, where that count is not 0."""
    among = among & (counts > 0)
    index = np.unique(person[among], return_inverse=True)[1]
    return np.bincount(index, totals[among]) / np.bincount(index, counts[among])


def share(means: Array) -> Estimate | None:
    return Shares(means).estimate() if len(means) else None


def bin_width(study: Study) -> int:
    """Answers in a bin: five, as in the thesis, or a multiple of five in a long study."""
    return 5 * -(-study.max_answers // (5 * MOST_BINS))


def corrected(estimates: list[Estimate | None]) -> list[Estimate | None]:
    """The same, with their p values corrected for being tested together."""
    values = iter(holm([each.p for each in estimates if each and each.p is not None]))
    return [replace(e, p=next(values)) if e and e.p is not None else e for e in estimates]


def contrasts(groups: Mapping[str, Array]) -> list[tuple[str, str, Estimate | None]]:
    """The difference between every two conditions that have people."""
    shares = {name: Shares(means) for name, means in groups.items() if len(means)}
    pairs = list(combinations(shares, 2))
    gaps = corrected([difference(shares[first], shares[second]) for first, second in pairs])
    return [(*pair, gap) for pair, gap in zip(pairs, gaps, strict=True)]
