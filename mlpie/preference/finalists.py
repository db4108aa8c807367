"""Settle by a few direct questions which of the best models the person likes most.

The model in the lead meets its likeliest rival, until no rival is left with a fair chance. An
answer between two finalists outweighs the estimator: the loser is out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula import as_shown
from mlpie.preference.base import SHORTLIST, BaseEstimator
from mlpie.preference.phi import Model, size

MOST_PAIRS = 8
SURE = 0.97  # The chance of being the favourite at which asking stops.
_WHIM = 0.5  # The variance of what a person makes of one model beyond its traits, in symbols².
_DRAWS = 1000


@dataclass(frozen=True)
class Standing:
    """Where the finalists stand. Each number is an index into them."""

    favourite: int  # The one to suggest.
    chosen: bool  # Whether the person has picked it over another finalist, or found it as easy.
    chance: float  # That no other finalist is clearly easier to them.
    next_pair: tuple[int, int] | None  # None once more answers would not change the favourite.
    shortest: int  # The one that size alone would suggest.


def standing(
    estimator: BaseEstimator, finalists: Sequence[Model], quality: ArrayLike, asked: int = 0
) -> Standing:
    """``finalists`` are the models within the person's limit, exactly as pairs show them.

    Larger ``quality`` is better, and decides between models that are equally easy. ``asked``
    counts the final pairs so far. The result is a function of these and the estimator's answers.
    """
    shown = [as_shown(model) for model in finalists]
    quality = np.asarray(quality, np.float64)
    best_first = np.argsort(-quality, kind="stable").tolist()
    index = {shown[i]: i for i in reversed(best_first)}
    winners, losers, last = set(), set(), 0
    for preferred, other, tie in estimator.answers:
        if preferred in index and other in index and preferred != other:
            pair = [index[preferred], index[other]]
            winner, loser = sorted(pair, key=best_first.index) if tie else pair
            winners.add(winner)
            losers.add(loser)
            last = winner
    # If answers go round in a circle, the latest one counts.
    left = [i for i in best_first if index[shown[i]] == i and i not in losers] or [last]
    scores = estimator.score([shown[i] for i in left])
    left = [left[k] for k in np.argsort(-scores, kind="stable")[:SHORTLIST]]
    favourite = next((i for i in left if i in winners), left[0])
    rivals = [i for i in left if i != favourite]

    belief = estimator.belief([shown[i] for i in (favourite, *rivals)])
    covariance = belief.covariance + np.diag((belief.noise + _WHIM) * estimator.settings.learns)
    rng = np.random.default_rng([estimator.seed % 2**64, len(estimator.answers)])
    draws = rng.multivariate_normal(belief.mean, covariance, _DRAWS, "ignore", method="eigh")
    chances = np.bincount(draws.argmax(axis=1), minlength=len(left)) / _DRAWS
    chosen = favourite in winners
    asking = rivals and asked < MOST_PAIRS and (chances[0] < SURE or not chosen)
    return Standing(
        favourite=favourite,
        chosen=chosen,
        chance=float(chances[0]),
        next_pair=(favourite, rivals[chances[1:].argmax()]) if asking else None,
        shortest=min(best_first, key=lambda i: size(shown[i])),
    )
