"""The traits of a saved taste, which has no pairs of its own to weigh them by."""

from functools import cache

import numpy as np

from mlpie.formula.operators import PLAIN_OPERATORS, Array
from mlpie.formula.sampling import random_formula
from mlpie.preference.features import TRAITS, Features
from mlpie.preference.insights import Insights, strongest
from mlpie.preference.taste import Taste

SAMPLE_PAIRS = 100


def describe(taste: Taste) -> Insights:
    """Each trait's share is of what sways its reader between two random formulas."""
    deviations = np.sqrt(taste.covariance.diagonal().clip(0))
    return Insights(taste.answers, strongest(TRAITS, taste.traits, deviations, _spreads()))


@cache
def _spreads() -> Array:
    rng, names = np.random.default_rng(0), ["a", "b", "c", "d"]
    formulas = [random_formula(rng, names, PLAIN_OPERATORS) for _ in range(2 * SAMPLE_PAIRS)]
    traits = Features(formulas).traits
    return np.abs(traits[::2] - traits[1::2]).mean(axis=0)
