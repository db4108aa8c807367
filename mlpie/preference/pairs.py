"""Choose the next pair of a live run."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from mlpie.formula import Formula, Shown, as_shown
from mlpie.formula.operators import Array
from mlpie.preference.base import SHORTLIST, BaseEstimator, merit_of_order
from mlpie.preference.belief import Belief
from mlpie.preference.phi import Model, size

Pair = Sequence[Model]

GLANCE = 20  # The symbols in a model that can be taken in at a glance.
STALE = 0.8  # The share of its appeal that a model keeps, each time it is in a recent pair.
RECENT = 4
MOST_PENDING = 8

# Answers to pairs at even odds cannot show that a taste is wrong, or that a person is guessing.
# So once little is in doubt, every few pairs one is asked whose answer seems clear.
CHECK_EVERY = 4
CHECK_DOUBT = 0.1
CHECK_SURENESS = 1.5

# The constants that make an operator pointless, as its first and as its second argument.
_IDLE_FIRST = {("add", 0), ("mul", 0), ("mul", 1), ("div", 0), ("pdiv", 0)}
_IDLE_LAST = {("add", 0), ("sub", 0), ("mul", 0), ("mul", 1), ("div", 1), ("pdiv", 1)}
_CANCELLING = {"sub", "div", "pdiv", "max", "min"}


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
    an answer. Models that differ only in their constants count as one, and a model with a dead
    part is never shown.
    """
    shown = [as_shown(model) for model in models]
    quality = np.asarray(quality, dtype=np.float64)
    best: dict[Hashable, int] = {}
    for i in np.argsort(-quality, kind="stable").tolist():
        if not any(map(has_dead_part, shown[i])):
            best.setdefault(_skeleton(shown[i]), i)
    skeletons = {i: skeleton for skeleton, i in best.items()}
    members: list[int] = rng.permutation(list(skeletons)).tolist()
    if len(members) < 2:
        return None

    informative = estimator.settings.pair_choice == "informative"
    counted = asked[-RECENT:] if informative else asked
    times = Counter(_skeleton(model) for pair in counted for model in pair)
    if not informative:
        order = estimator.in_turn([shown[i] for i in members])
        members = sorted((members[k] for k in order), key=lambda i: times[skeletons[i]])
    # So many models make more pairs than have been asked.
    members = members[: max(SHORTLIST, int((2 * (len(asked) + len(pending))) ** 0.5) + 2)]
    if informative:
        fresh = STALE ** np.array([times[skeletons[i]] for i in members])
        checking = len(asked) % CHECK_EVERY == CHECK_EVERY - 1
        merit = _merit(estimator, [shown[i] for i in members], quality[members], pending, checking)
        merit *= np.outer(fresh, fresh)
    else:
        merit = merit_of_order(len(members))
    merit[np.tril_indices(len(members))] = -1

    by_sizes = defaultdict(list)
    for pair in [*asked, *pending]:
        by_sizes[frozenset(map(size, pair))].append(pair)
    while merit.max() >= 0:
        place = np.unravel_index(merit.argmax(), merit.shape)
        i, j = members[place[0]], members[place[1]]
        alike = by_sizes[frozenset([size(shown[i]), size(shown[j])])]
        if all(set(map(_skeleton, pair)) != {skeletons[i], skeletons[j]} for pair in alike):
            return i, j
        merit[place] = -1
    return None


def has_dead_part(formula: Formula) -> bool:
    """Whether it has a part such as x − x, 2 + 3, or the 1 · x that rounding can leave.

    An engine's pool has no subtler ones.
    """
    if not formula.args:
        return False
    op, first, last = formula.op, formula.args[0], formula.args[-1]
    if first.op == "const":
        dead = last.op == "const" or (op, first.value) in _IDLE_FIRST
    elif last.op == "const":
        dead = (op, last.value) in _IDLE_LAST
    else:
        dead = op in _CANCELLING and first.size == last.size and first == last
    return dead or any(map(has_dead_part, formula.args))


def _merit(
    estimator: BaseEstimator,
    models: list[Shown],
    quality: Array,
    pending: Sequence[Pair],
    checking: bool,
) -> Array:
    """What each pair would teach about the order of these models, if it is quick to judge."""
    count = len(models)
    belief = estimator.belief([*models, *(m for pair in pending[-MOST_PENDING:] for m in pair)])
    for first in range(count, len(belief.mean), 2):
        belief = belief.expecting(first, first + 1)
    belief = Belief(belief.mean[:count], belief.covariance[:count, :count], belief.noise[:count])
    # The best model counts twice as much as the worst.
    relevance = 1 + (quality[:, None] > quality).mean(axis=1)
    sizes = np.array([size(model) for model in models])
    ease = 1 / (1 + (sizes / max(GLANCE, np.median(sizes))) ** 4)
    merit = belief.gains(relevance) * np.outer(ease, ease)
    if checking and belief.doubt() < CHECK_DOUBT:
        merit[belief.sureness() < CHECK_SURENESS] *= 1e-6
    return merit


def _skeleton(model: Model) -> Hashable:
    """Equal for models that differ only in their constants."""
    nodes = list(as_shown(model))
    for node in nodes:  # The list grows as it is read.
        nodes += node.args
    return tuple([node.op for node in nodes]), tuple([node.name for node in nodes])
