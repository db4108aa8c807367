"""Which model of a person's front meets which of a rival's.

The rule treats the two fronts alike: exchanging them exchanges the two models. So when the same
method found both, neither side is favoured.
"""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from mlpie.formula import Shown
from mlpie.search.engine import Candidate
from survey.stimuli.likeness import shape

TAUS = (5, 25)  # The percentiles of readability in the blind survey; 0 is the most accurate.
TASK_TAU = 50  # That of the models in tasks, which people work out by hand.

Front = Sequence[Candidate]


class Match(NamedTuple):
    """Two models, and how often the person had been shown each before."""

    own: Candidate
    other: Candidate
    own_seen: int
    other_seen: int

    @property
    def identical(self) -> bool:
        return shape(self.own.formulas) == shape(self.other.formulas)


class Matcher:
    """Chooses one person's pairs, in the order of asking. ``shown`` is all that they have seen."""

    def __init__(self, shown: Iterable[Shown]) -> None:
        self.seen = Counter(map(shape, shown))
        self.used: set[frozenset[str]] = set()

    def match(self, own: Front, other: Front, tau: float, distinct: bool = False) -> Match:
        """Two models that are each other's nearest in quality, as near percentile τ as can be.

        Before that come equal exposure, then being ``distinct`` if asked for, then being new.
        """
        own_places, other_places = _percentiles(own), _percentiles(other)

        def fault(match: Match) -> tuple[float, ...]:
            place = (own_places[id(match.own)] + other_places[id(match.other)]) / 2
            return (
                abs(match.own_seen - match.other_seen),
                distinct and match.identical,
                _shapes(match) in self.used,
                abs(place - tau),
                -match.own.quality - match.other.quality,
            )

        nearest = [(a, closest_in_quality(other, a.quality)) for a in own]
        gaps = [(a, b, abs(a.quality - b.quality)) for a, b in nearest]
        mutual = [
            self._with_exposure(a, b)
            for a, b, gap in gaps
            if gap <= abs(closest_in_quality(own, b.quality).quality - b.quality)
        ]
        return self._ask(min(mutual, key=fault))

    def survey(
        self, own: Front, rivals: Mapping[str, Front], rng: random.Random, fair: bool = True
    ) -> list[tuple[str, int, Match]]:
        """A blind survey's pairs in the order of asking, each with its rival's name and its τ."""
        wanted, match = list(product(rivals, TAUS)), self.match if fair else self._as_published
        rng.shuffle(wanted)
        return [(rival, tau, match(own, rivals[rival], tau)) for rival, tau in wanted]

    def contrast(self, own: Front, rivals: Mapping[str, Front], turn: int) -> tuple[str, Match]:
        """For a set of tasks: the rival whose ``turn`` it is, or the next whose model differs."""
        names = list(rivals)
        for skipped in range(len(names) + 1):
            name = names[(turn + skipped) % len(names)]
            if not (match := self.match(own, rivals[name], TASK_TAU, distinct=True)).identical:
                break
        return name, match

    def _as_published(self, own: Front, other: Front, tau: float) -> Match:
        """The first protocol's rule: the own model at τ, and the rival's nearest to it."""
        mine = at_percentile(own, tau)
        return self._ask(self._with_exposure(mine, closest_in_quality(other, mine.quality)))

    def _with_exposure(self, own: Candidate, other: Candidate) -> Match:
        return Match(own, other, self.seen[shape(own.formulas)], self.seen[shape(other.formulas)])

    def _ask(self, match: Match) -> Match:
        self.used.add(_shapes(match))
        if not match.identical:
            self.seen.update(_shapes(match))
        return match


def _shapes(match: Match) -> frozenset[str]:
    return frozenset((shape(match.own.formulas), shape(match.other.formulas)))


def _percentiles(front: Front) -> dict[int, float]:
    """By each model's ``id``: 0 for the most accurate, and 100 for the most readable."""
    ranked = _ranked(front)
    return {id(model): 100 * rank / max(len(ranked) - 1, 1) for rank, model in enumerate(ranked)}


def at_percentile(front: Front, tau: float) -> Candidate:
    """The model at percentile τ of readability: 0 is the most accurate, 100 the most readable."""
    if not 0 <= tau <= 100:
        raise ValueError(f"A percentile is from 0 to 100, not {tau}.")
    return _ranked(front)[int(tau / 100 * (len(front) - 1) + 0.5)]


def closest_in_quality(front: Front, quality: float) -> Candidate:
    """The model whose quality is nearest; of two as near, the more readable."""
    return min(front, key=lambda model: (abs(model.quality - quality), -model.readability))


def _ranked(front: Front) -> Front:
    return sorted(front, key=lambda model: (model.readability, -model.quality))
