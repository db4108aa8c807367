"""Choose the next pair of a live run."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.formula import Shown, as_shown
from mlpie.formula.operators import Array
from mlpie.preference.base import SHORTLIST, BaseEstimator, merit_of_order
from mlpie.preference.belief import Belief
from mlpie.preference.phi import Model, size

Pair = Sequence[Model]

GLANCE = 25  # Symbols in a formula that can still be taken in at a glance.


def choose_pair(
    estimator: BaseEstimator,
    models: Sequence[Model],
    quality: ArrayLike,
    asked: Sequence[Pair],
    pending: Sequence[Pair],
    rng: np.random.Generator,
) -> tuple[int, int] | None:
    """The indices of two ``models`` to show, or None if they make no new pair.

    Larger ``quality`` is better. ``asked`` is every pair so far, and ``pending`` those that await
    an answer. A pair that differs from an earlier one only in sides or constants is not new.
    """
    shown = [as_shown(model) for model in models]
    quality = np.asarray(quality, dtype=np.float64)
    skeletons = [_skeleton(model) for model in shown]
    sizes = {size(model) for model in shown}
    old = {
        frozenset(map(_skeleton, pair))
        for pair in [*asked, *pending]
        if all(size(model) in sizes for model in pair)
    }
    best = {skeletons[i]: int(i) for i in np.argsort(quality, kind="stable")}
    distinct = rng.permutation(sorted(best.values()))
    for members in _shortlists(distinct):
        merit = _merit(estimator, [shown[i] for i in members], quality[members], pending)
        merit[np.tril_indices(len(members))] = -1
        while merit.max() >= 0:
            row, column = np.unravel_index(merit.argmax(), merit.shape)
            i, j = int(members[row]), int(members[column])
            if frozenset((skeletons[i], skeletons[j])) not in old:
                return i, j
            merit[row, column] = -1
    return None


def _shortlists(members: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    if len(members) > SHORTLIST:
        yield members[:SHORTLIST]
    if len(members) > 1:
        yield members


def _merit(
    estimator: BaseEstimator, models: list[Shown], quality: Array, pending: Sequence[Pair]
) -> Array:
    count = len(models)
    belief = estimator.belief([*models, *(model for pair in pending for model in pair)])
    for first in range(count, len(belief.mean), 2):
        belief = belief.expecting(first, first + 1)
    belief = Belief(belief.mean[:count], belief.covariance[:count, :count], belief.noise[:count])
    if estimator.settings.pair_choice != "informative":
        return merit_of_order(count)
    ease = 1 / (1 + (np.array([size(model) for model in models]) / GLANCE) ** 4)
    return belief.gains(np.ones(count)) * np.outer(ease, ease)


def _skeleton(model: Model) -> Hashable:
    """Equal for models that differ only in their constants."""
    nodes = list(as_shown(model))
    for node in nodes:
        nodes += node.args
    return tuple([node.op for node in nodes]), tuple([node.name for node in nodes])
