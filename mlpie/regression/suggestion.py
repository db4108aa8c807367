"""Which models make the front, and which of them to show first."""

import math
from collections.abc import Sequence

import numpy as np

from mlpie.formula.operators import Array
from mlpie.regression.fitting.fitter import free_places
from mlpie.regression.found import Found, costs_of
from mlpie.regression.loss import EXACT
from mlpie.search.engine import Readability
from mlpie.search.nsga2 import staircase

_SAME_SCORE = 1e-6
_CHOICE = 6  # Models on a front.
# The search is lenient with a formula's form, so that the front goes on a little too far.
STRICTER = 0.3  # The suggestion counts the form's length by this much more.
LEEWAY = 3.0  # Nats within which the data cannot tell two models apart.
BEATS_MEAN = 1.5  # Nats more for the first step, as so many formulas were tried for it.
_ALL_TRIED = 12.0  # The logarithm of the formulas in a search. No close fit gains more by chance.
_SPARE = 0.003  # The share of the deviance that a suggestion may give up on a long table,
_MOST_SPARE = 0.01  # but no more than this share of what the best model leaves.
_LAW = 0.01  # A loss below this may be a law's.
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
            found.quality > 1 - _LAW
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
        found._replace(score=best[key(found)].score, length=best[key(found)].length)
        for found in models
    ]


def worthy(models: Sequence[Found], readability: Readability) -> list[Found]:
    """The front in readability and in the error to expect on unseen rows.

    One that would offer no choice goes on, with models that are judged more leniently.
    """
    scores, prices = np.array([found.score for found in models]), costs(models, readability)
    places = staircase(scores, prices, _SAME_SCORE)
    if 0 < len(places) < _CHOICE and models[places[-1]].quality < 1 - _LAW:
        lenient = scores - 0.8 * np.array([found.length or 0.0 for found in models])
        further = staircase(lenient, prices, _SAME_SCORE)
        places = np.r_[places, further[prices[further] > prices[places[-1]]]][:_CHOICE]
    return [models[i] for i in places]


def most_accurate(
    kept: Sequence[Found], new: Sequence[Found], readability: Readability, rows: float
) -> list[Found]:
    """The front in readability and training accuracy. Of equals, the first one stays.

    No ``new`` model displaces the one to suggest, by fitting the rows a little better.
    """
    models = [*kept, *new]
    losses, prices = np.rint([(1 - f.quality) / EXACT for f in models]), costs(models, readability)
    if models and all(found.length is not None for found in models):
        order = np.lexsort((_strict(models), prices))
        best = order[suggested([models[i] for i in order], rows)]
        rivals = (prices <= prices[best]) & (losses <= losses[best]) & (2 * losses > losses[best])
        rivals[: len(kept)] = rivals[best] = False
        losses[rivals] = np.inf
    return [models[i] for i in staircase(losses, prices)]


def beats_mean(models: Sequence[Found], mean: Found, rows: float) -> bool:
    """``rows`` is the number of independent rows."""
    best = models[int(_strict(models).argmin())]
    gain = (mean.score - best.score + (best.length or 0.0)) * rows / 2
    no_chance = best.quality > 1 - _LAW and gain > _ALL_TRIED
    return no_chance or bool(_strict([best])[0] + 2 * BEATS_MEAN / rows < _strict([mean])[0])


def suggested(front: Sequence[Found], rows: float) -> int:
    """The most readable model that the data cannot tell from the best."""
    sound = [not found.pole or found.quality > 1 - _LAW for found in front]
    places = np.flatnonzero(sound) if any(sound) else np.arange(len(front))
    scores, qualities = (
        _strict(front)[places],
        np.array([front[k].quality for k in places.tolist()]),
    )
    best = int(scores.argmin())
    spare = min(_SPARE / max(1 - qualities[best], EXACT), _MOST_SPARE) * (
        qualities[best] < 1 - _LAW
    )
    enough = scores <= scores[best] + max(2 * LEEWAY / rows, spare)
    if qualities[best] > 1 - _LAW:
        misfits = np.array([front[k].score - (front[k].length or 0.0) for k in places.tolist()])
        enough &= ~(misfits > misfits[best] + 2 * _ALL_TRIED / rows)
    return int(places[enough.argmax()])


def _strict(models: Sequence[Found]) -> Array:
    return np.array([found.score + STRICTER * (found.length or 0.0) for found in models])
