"""What all estimators have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from mlpie.errors import InputError
from mlpie.formula import Shown, as_shown
from mlpie.formula.operators import Array
from mlpie.preference.belief import Belief
from mlpie.preference.insights import Insights
from mlpie.preference.phi import Model
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.taste import Taste

Member = TypeVar("Member", bound=Model)

SHORTLIST = 128  # The most models whose pairs are all weighed.


class Judgement(NamedTuple):
    """One answer. In a tie, the two sides are in the order in which they were told."""

    preferred: Shown
    other: Shown
    tie: bool = False


class BaseEstimator(ABC):
    """Ranks models, each a formula or a sequence of formulas, by how readable they are.

    Every result is a function of the settings, the seed and the answers in their order, bit for
    bit. Answers are only noted; the work is done when a result is next wanted.
    """

    def __init__(self, settings: EstimatorSettings, seed: int) -> None:
        self.settings = settings
        self.seed = seed
        self.answers: tuple[Judgement, ...] = ()

    def tell(self, preferred: Model, other: Model) -> None:
        self.answers += (Judgement(as_shown(preferred), as_shown(other)),)

    def tell_tie(self, a: Model, b: Model) -> None:
        """The person cannot tell which of the two is easier."""
        self.answers += (Judgement(as_shown(a), as_shown(b), tie=True),)

    def tell_outcome(self, left: Model, right: Model, outcome: str) -> None:
        """``outcome`` is "left", "right" or "tie"."""
        if outcome == "left":
            self.tell(left, right)
        elif outcome == "right":
            self.tell(right, left)
        elif outcome == "tie":
            self.tell_tie(left, right)
        else:
            raise InputError(f"An answer is left, right or tie, not {outcome!r}.")

    def undo(self) -> None:
        """Forget the last answer, as if it had never been given."""
        if not self.answers:
            raise InputError("There is no answer to undo.")
        self.answers = self.answers[:-1]

    def correct(self, key: str, stance: str | None) -> None:
        """Take the person's word on a trait: one of STANCES, or None to withdraw it."""
        raise InputError("Only the Bayesian estimator has traits to correct.")

    @abstractmethod
    def score(self, models: Sequence[Model]) -> Array:
        """Higher is more readable. A model's score does not depend on the rest of the batch."""

    @abstractmethod
    def probability(self, a: Model, b: Model) -> float:
        """That the person prefers ``a``, if they prefer either."""

    @abstractmethod
    def belief(self, models: Sequence[Model]) -> Belief: ...

    def uncertainty(self, models: Sequence[Model]) -> Array:
        """The variance of each score."""
        batches = (models[i : i + SHORTLIST] for i in range(0, len(models), SHORTLIST))
        return np.concatenate([self.belief(batch).covariance.diagonal() for batch in batches])

    def taste(self) -> Taste | None:
        """What has been learnt, if this estimator can start another run from it."""
        return None

    def insights(self) -> Insights:
        return Insights(len(self.answers), settled=not self.settings.learns)

    def ask(self, pool: Sequence[Member]) -> tuple[Member, Member]:
        """Two different members of ``pool``, in random order, by the settings' rule.

        An answered pair comes again only when the pool has no other.
        """
        members = {as_shown(member): member for member in pool}
        if len(members) < 2:
            raise InputError("A pair needs a pool of at least two different models.")
        rng = np.random.default_rng([self.seed % 2**64, len(self.answers)])
        listed = list(members)
        shuffled = [listed[i] for i in rng.permutation(len(listed))]
        if self.settings.pair_choice != "informative":
            shown = {model for answer in self.answers for model in answer[:2]}
            shuffled = sorted((shuffled[i] for i in self.in_turn(shuffled)), key=shown.__contains__)
        # So many models make more pairs than have been answered.
        shortlist = shuffled[: max(SHORTLIST, int((2 * len(self.answers)) ** 0.5) + 2)]
        if self.settings.pair_choice == "informative":
            merit = self.belief(shortlist).gains(np.ones(len(shortlist)))
        else:
            merit = merit_of_order(len(shortlist))
        number = {model: i for i, model in enumerate(shortlist)}
        for turn, (a, b, _) in enumerate(self.answers):
            if a in number and b in number:
                merit[number[a], number[b]] = merit[number[b], number[a]] = -1 - turn
        np.fill_diagonal(merit, -np.inf)
        i, j = rng.permutation(np.unravel_index(merit.argmax(), merit.shape))
        return members[shortlist[i]], members[shortlist[j]]

    def in_turn(self, shuffled: Sequence[Model]) -> list[int]:
        """The indices in the thesis's order: as they are, or by uncertainty."""
        if self.settings.pair_choice == "random":
            return list(range(len(shuffled)))
        return np.argsort(-self.uncertainty(shuffled), kind="stable").tolist()


def merit_of_order(count: int) -> Array:
    """(count, count): positive, and highest for the pairs of the earliest models."""
    turn = np.arange(count, 0, -1.0)
    return np.add.outer(turn, turn)
