"""Which models make the front, and which of them to show first."""

import math
from collections.abc import Sequence

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.fitting.fitter import free_places
from mlpie.regression.fitting.lengths import LAW
from mlpie.regression.found import Found, costs_of
from mlpie.regression.loss import EXACT
from mlpie.regression.terms import shape_of
from mlpie.search.engine import Readability
from mlpie.search.nsga2 import staircase

_SAME_SCORE = 1e-6
_SAME_FIT = 0.002  # Of the loss.
CHOICE = 6  # Models on a front.
LEEWAY = 3.0  # Nats of description length within which the data cannot tell two models apart,
_MISFIT = 1.0  # if the likelihood alone is within so many.
_MOST_ROWS = 1000  # More rows do not narrow that.
AS_PLAIN = 0.5  # Nats of oddness within which two formulas are as easy to explain.
BEATS_MEAN = 2.2  # Nats more for the first step, as so many formulas were tried for it.
_ALL_TRIED = 12.0  # The logarithm of the formulas in a search. No close fit gains more by chance.
_REAL_POLE = 0.2  # By so much, a law with a pole must beat the score of any model that has none.


def costs(models: Sequence[Found], readability: Readability) -> Array:
    return costs_of([found.model.formula for found in models], readability)


def without_poles(models: Sequence[Found]) -> list[Found]:
    """A model that may have a pole stays only if it is a law: a close fit that is both shorter and
    clearly better than the best that has none.
    """
    best = min((f for f in models if not f.pole), key=lambda found: found.score, default=None)
    return [
        found
        for found in models
        if best is None
        or not found.pole
        or (
            found.quality > 1 - LAW
            and found.score < best.score - _REAL_POLE
            and (
                found.model.formula.size <= best.model.formula.size
                or found.quality > 1 - 100 * EXACT
            )
        )
    ]


def as_equals(models: Sequence[Found]) -> list[Found]:
    """Spellings of one model get the score of the best, so that readability decides among them."""

    def key(found: Found) -> tuple[float, int, bool]:
        loss = math.log(max(1 - found.quality, EXACT))
        return round(loss, 5), len(free_places(found.model)), found.pole

    best = {key(found): found for found in sorted(models, key=lambda found: -found.score)}
    return [
        found._replace(score=twin.score, length=twin.length, burden=twin.burden)
        if found.oddness <= (twin := best[key(found)]).oddness + AS_PLAIN
        else found
        for found in models
    ]


def worthy(models: Sequence[Found], readability: Readability) -> list[Found]:
    """The front in readability and in the error to expect on unseen rows, with and without the
    burden of explaining it.

    One that would offer no choice goes on, with models that are judged more leniently.
    """
    scores, prices = np.array([found.score for found in models]), costs(models, readability)
    places = staircase(scores, prices, _SAME_SCORE)
    if 0 < len(places) < CHOICE and models[places[-1]].quality < 1 - LAW:
        lenient = scores - np.array([found.length or 0.0 for found in models])
        further = staircase(lenient, prices, _SAME_SCORE)
        places = np.r_[places, further[prices[further] > prices[places[-1]]]][:CHOICE]
    plain = staircase(_strict(models), prices, _SAME_SCORE)
    places = np.r_[places, np.setdiff1d(plain, places)]
    return [models[i] for i in places[np.argsort(prices[places], kind="stable")]]


def most_accurate(
    kept: Sequence[Found], new: Sequence[Found], readability: Readability, rows: float
) -> list[Found]:
    """The front in readability and training accuracy. Of equals, the first one stays.

    No ``new`` model displaces the one to suggest, by fitting the rows a little better.
    """
    models = [*kept, *_distinct(kept, new)]
    losses, prices = np.rint([(1 - f.quality) / EXACT for f in models]), costs(models, readability)
    if models and all(found.length is not None for found in models):
        order = np.lexsort((_strict(models), prices))
        best = order[suggested([models[i] for i in order], rows)]
        rivals = (prices <= prices[best]) & (losses <= losses[best]) & (2 * losses > losses[best])
        rivals[: len(kept)] = rivals[best] = False
        losses[rivals] = np.inf
    return [models[i] for i in staircase(losses, prices)]


def _distinct(kept: Sequence[Found], new: Sequence[Found]) -> list[Found]:
    """Without the ``new`` models that differ from another only in their last digits."""
    losses: dict[tuple[int, str], float] = {}
    copies = []
    for found in (*kept, *sorted(new, key=lambda found: found.score)):
        key, loss = (found.model.formula.size, shape_of(found.model.formula)), 1 - found.quality
        if found.length is not None and math.isclose(loss, losses.get(key, -1), rel_tol=_SAME_FIT):
            copies.append(found)
        losses.setdefault(key, loss)
    return [found for found in new if found not in copies]


def most_oddness(models: Sequence[Found], least: float) -> float:
    """That of the one to suggest, if it is more than ``least``."""
    return max(least, models[int(_strict(models).argmin())].oddness) if models else least


def beats_mean(models: Sequence[Found], mean: Found, rows: float) -> bool:
    """``rows`` is the number of independent rows."""
    best = models[int(_strict(models).argmin())]
    gain = (mean.score - best.score + (best.length or 0.0)) * rows / 2
    no_chance = best.quality > 1 - LAW and gain > _ALL_TRIED
    return no_chance or bool(_strict([best])[0] + 2 * BEATS_MEAN / rows < _strict([mean])[0])


def suggested(front: Sequence[Found], rows: float) -> int:
    """The most readable model that the data cannot tell from the best."""
    sound = [not found.pole or found.quality > 1 - LAW for found in front]
    places = np.flatnonzero(sound) if any(sound) else np.arange(len(front))
    models = [front[k] for k in places.tolist()]
    scores, misfits = _strict(models), np.array([f.score - (f.length or 0.0) for f in models])
    best = int(scores.argmin())
    lawlike = models[best].quality > 1 - LAW
    nat = 2 / (rows if lawlike else min(rows, _MOST_ROWS))
    enough = scores <= scores[best] + LEEWAY * nat
    enough &= ~(misfits > misfits[best] + (_ALL_TRIED if lawlike else _MISFIT) * nat)
    enough &= np.array([found.oddness for found in models]) <= models[best].oddness + AS_PLAIN
    return int(places[enough.argmax()])


def _strict(models: Sequence[Found]) -> Array:
    return np.array([found.score + found.burden for found in models])
