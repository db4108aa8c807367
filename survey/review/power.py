"""How many people a study needs for its 5% test to find an effect four times in five."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, nctdtr, stdtrit

from mlpie.errors import InputError
from survey.models import Study
from survey.models.study import MOST_PEOPLE, Rival
from survey.review.blind import BlindSurvey
from survey.review.groups import PerPerson, differences
from survey.review.records import Records
from survey.review.statistics import ALPHA
from survey.review.understanding import Understanding
from survey.stimuli.matching import TAUS

POWER = 0.8
FEWEST = 5  # In a pilot, and in any answer.

# Simulated people, on the log-odds scale. They get 77% of tasks right, and vary by person and by
# question about as the 335 people of Virgolin, De Lorenzo, Medvet and Randone (2020) did. Half of
# a question's variance is taken to be its formula's.
EASE, ABILITY, DIFFICULTY = 1.55, 0.9, 0.9 / 2**0.5
# In the blind survey, the luck of a baseline's search moves the share by some 12 points.
LIKING, LUCK = 0.8, 0.5


class VarianceComponents(NamedTuple):
    """The variance of one person's figure, and that which all who meet a baseline's seed share."""

    person: float
    seed: float


def needed(effect: float, variation: VarianceComponents, pool: Callable[[int], int]) -> int | None:
    """People in one condition, given the size of the pool for so many. None if none suffice."""

    def enough(people: int) -> bool:
        seeds = min(pool(people), people)
        freedom = (seeds if seeds > 1 else people) - 1
        # The last term is the padding that keeps a few people's interval wide.
        error = (variation.person / people + variation.seed / seeds + 0.25 / people**2) ** 0.5
        missed = nctdtr(freedom, effect / error, stdtrit(freedom, 1 - ALPHA / 2))
        return not missed > 1 - POWER  # Far out in the tail it is NaN.

    counts = range(FEWEST, MOST_PEOPLE + 1)
    place = bisect_left(counts, True, key=enough)
    return counts[place] if place < len(counts) else None


def simulated(study: Study, measure: str, searches: int) -> VarianceComponents:
    """From 4,000 simulated people, who do as many tasks or pairs as the study gives them."""
    rng, shape = np.random.default_rng(0), (400, 10)  # Seeds, and people for each.
    baselines = [rival for rival in study.rivals if rival != Rival.YOKED]

    def draw(spread: float, *more: int, shared: bool = False) -> np.ndarray:
        return rng.normal(0, spread, (shape[0], 1 if shared else shape[1], *more))

    if measure == "accuracy":
        sets, kinds = study.task_sets * searches, len(study.task_kinds)
        ease = EASE + draw(ABILITY, 1, 1)
        own, rival = (
            rng.random((*shape, sets, kinds))
            < expit(ease + draw(DIFFICULTY, sets, 1, shared=shared) + draw(DIFFICULTY, sets, kinds))
            for shared in (False, bool(baselines))
        )
        figures = own.mean(axis=(2, 3)) - rival.mean(axis=(2, 3))
    else:
        searched = max(len(baselines), 1) * searches
        odds = draw(LIKING, 1) + draw(LUCK, searched, shared=bool(baselines))
        figures = rng.binomial(len(TAUS), expit(odds)).mean(axis=2) / len(TAUS)
    seeds = np.repeat(np.arange(shape[0]), shape[1]).astype(np.float64)
    return _components(figures.ravel(), seeds)


def in_pilot(records: Records, measure: str, usual: VarianceComponents) -> VarianceComponents:
    """A pilot's variances, with the seeds' from ``usual`` if too few show. Raises InputError."""
    groups: list[PerPerson]
    if measure == "accuracy":
        tasks = Understanding(records)
        groups = [
            differences(tasks.accuracy(among & tasks.own), tasks.accuracy(among & tasks.rivals))
            for among in tasks.conditions.values()
        ]
    else:
        survey = BlindSurvey(records)
        against = survey.baselines if survey.baselines.any() else survey.everyone
        groups = [survey.means(among & against) for among in survey.conditions.values()]
    groups = [group for group in groups if len(group.values) > 1]
    if (people := sum(len(group.values) for group in groups)) < FEWEST:
        raise InputError(
            f"It has this measure from {people} people, and at least {FEWEST} are needed."
        )
    figures = np.concatenate([group.values - group.values.mean() for group in groups])
    figures *= ((people - 1) / (people - len(groups))) ** 0.5
    seeds = np.concatenate([group.seeds for group in groups])
    if FEWEST <= len(np.unique(seeds)) <= people / 2:
        return _components(figures, seeds)
    total, share = float(figures.var(ddof=1)), usual.seed / sum(usual)
    return VarianceComponents(total * (1 - share), total * share)


def _components(figures: np.ndarray, seeds: np.ndarray) -> VarianceComponents:
    """By one-way analysis of variance."""
    _, index, sizes = np.unique(seeds, return_inverse=True, return_counts=True)
    means, people, count = np.bincount(index, figures) / sizes, len(figures), len(sizes)
    within = float(np.sum((figures - means[index]) ** 2)) / (people - count)
    between = float(sizes @ (means - figures.mean()) ** 2) / (count - 1)
    typical = (people - sizes @ sizes / people) / (count - 1)
    return VarianceComponents(within, max(between - within, 0) / typical)
