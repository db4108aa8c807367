"""The last few pairs of a run, which settle the suggestion among the models within the limit."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.preference.base import BaseEstimator
from mlpie.preference.finalists import standing
from mlpie.preference.numerals import SHOWN_DIGITS
from mlpie.search.engine import Candidate
from mlpie.search.steering import Step


@dataclass(frozen=True)
class FinalRound:
    """Where the round stands, as JSON."""

    chosen: bool  # Whether the person has picked the suggestion over another finalist.
    shortest: int  # The model that size alone would suggest.
    pair: list[Any]  # The two models to ask about. None, once no answer would change anything.


@dataclass(frozen=True)
class FinalFront:
    """The front, most readable first, with the final round's two models even if they are off it."""

    models: list[Candidate]
    suggested: int
    final: FinalRound | None = None


def settled(
    front: list[Candidate],
    finalists: list[Candidate],
    estimator: BaseEstimator,
    steps: Sequence[Step],
) -> FinalFront:
    """The steps' choices count here alone, so the front holds still while they are made."""
    shown = [for_reading(candidate.formulas) for candidate in finalists]
    judge, asked = copy(estimator), 0
    for *sides, verdict in (step.choice for step in steps if step.choice):
        left, right = map(shown_from_json, sides)
        judge.tell_outcome(left, right, verdict)
        asked += left in shown and right in shown
    now = standing(judge, shown, [candidate.quality for candidate in finalists], asked)
    rng = np.random.default_rng([estimator.seed % 2**64, len(judge.answers)])
    pair = [shown_to_json(shown[k]) for k in rng.permutation(now.next_pair or ()).tolist()]
    models = list(front)
    for named in finalists[now.favourite], finalists[now.shortest]:
        models += [named] * (named not in models)
    models.sort(key=lambda candidate: -candidate.readability)
    favourite, shortest = (models.index(finalists[k]) for k in (now.favourite, now.shortest))
    return FinalFront(models, favourite, FinalRound(now.chosen, shortest, pair))


@lru_cache(maxsize=8192)
def for_reading(model: Shown) -> Shown:
    """As a pair shows it."""
    return tuple(formula.rounded(SHOWN_DIGITS) for formula in model)
