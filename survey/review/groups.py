"""Reducing rows to one figure a person, which is what the statistics take."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from survey.models import Study
from survey.review.statistics import IntervalEstimate, Shares, difference, holm, mean_of

Mask = NDArray[np.bool_]

MOST_BINS = 12


def columns(rows: Iterable[tuple[Any, ...]], count: int) -> Array:
    """(count, rows), from rows of numbers. None becomes NaN."""
    return np.array(list(rows), dtype=np.float64).reshape(-1, count).T


class PerPerson(NamedTuple):
    """One figure for each of some people, in order of their ids, with their baselines' seeds."""

    people: Array
    values: Array
    seeds: Array


def person_means(
    person: Array, totals: Array, counts: Array, among: Mask, seed: Array | None = None
) -> PerPerson:
    """Each person's total over their count, where that count is not 0."""
    among = among & (counts > 0)
    people, first, index = np.unique(person[among], return_index=True, return_inverse=True)
    values = np.bincount(index, totals[among]) / np.bincount(index, counts[among])
    return PerPerson(people, values, (person if seed is None else seed)[among][first])


def person_medians(person: Array, values: Array, among: Mask, seed: Array) -> PerPerson:
    among = among & ~np.isnan(values)
    order = np.lexsort((values[among], person[among]))
    people, first, counts = np.unique(person[among][order], return_index=True, return_counts=True)
    rising = values[among][order]
    middle = (rising[first + (counts - 1) // 2] + rising[first + counts // 2]) / 2
    return PerPerson(people, middle, seed[among][order][first])


def differences(first: PerPerson, second: PerPerson) -> PerPerson:
    """For those who have both figures, the first less the second."""
    people, here, there = np.intersect1d(first.people, second.people, return_indices=True)
    return PerPerson(people, first.values[here] - second.values[there], first.seeds[here])


def share(means: PerPerson) -> IntervalEstimate | None:
    return Shares(means.values, means.seeds).estimate() if len(means.values) else None


def mean(figures: PerPerson, within: tuple[float, float] = (-1, 1)) -> IntervalEstimate | None:
    return mean_of(figures.values, within, figures.seeds) if len(figures.values) else None


def bin_width(study: Study) -> int:
    """Answers in a bin: five, as in the thesis, or a multiple of five in a long study."""
    return 5 * -(-study.max_answers // (5 * MOST_BINS))


def corrected(estimates: list[IntervalEstimate | None]) -> list[IntervalEstimate | None]:
    """The same, with their p values corrected for being tested together."""
    values = iter(holm([each.p for each in estimates if each and each.p is not None]))
    return [replace(e, p=next(values)) if e and e.p is not None else e for e in estimates]


def contrasts(
    groups: Mapping[str, PerPerson], within: bool
) -> list[tuple[str, str, IntervalEstimate | None]]:
    """The difference between every two groups of shares that have people.

    ``within`` says that the same people are in each, so that each is compared with themselves.
    """

    def gap(first: PerPerson, second: PerPerson) -> IntervalEstimate | None:
        if within:
            return mean(differences(first, second))
        return difference(Shares(*first[1:]), Shares(*second[1:]))

    pairs = list(combinations([name for name, means in groups.items() if len(means.values)], 2))
    gaps = corrected([gap(groups[first], groups[second]) for first, second in pairs])
    return [(*pair, gap) for pair, gap in zip(pairs, gaps, strict=True)]
