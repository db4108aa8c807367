"""What a group of people have in common, and how they differ.

Each person's costs are taken as drawn about the group's. Their answers are reduced to a normal
likelihood of the group's costs, apart from everyone else's, so that leaving a person out is one
subtraction and leaks nothing of their answers.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.stats import t as student

from mlpie.errors import InputError
from mlpie.formula.operators import Array
from mlpie.preference.bayes import Estimator
from mlpie.preference.features import PLACES, SYMBOLS, TRAITS
from mlpie.preference.insights import shares, words
from mlpie.preference.phi import Model, phi, size
from mlpie.preference.posterior import Posterior
from mlpie.preference.prior import normal_prior
from mlpie.preference.taste import Taste
from mlpie.preference.threads import one_thread

Answers = Sequence[tuple[Model, Model, str]]  # Each is (left, right, "left" | "right" | "tie").

MOST_NAMES = 128  # Of the variables' features, those that most people met are pooled.
MOST_TRAITS = 12
PRIOR_PEOPLE = 3  # How people differ is judged as if this many had differed as the default expects.
PREDICTORS = ("pooled", "default", "size", "phi")


class _Group:
    """The people who gave any answer. Costs are of TRAITS, and then of ``names``."""

    @one_thread()
    def __init__(self, people: Sequence[Answers]) -> None:
        self.estimators = [_estimator(answers) for answers in people if answers]
        self.prior = normal_prior()
        fits = [Posterior(self.prior, estimator.answers) for estimator in self.estimators]
        met = Counter(name for fit in fits for name in fit.gaps.names)
        self.names = [name for name, _ in met.most_common(MOST_NAMES)]
        self.gaps: list[Array] = []  # For each person, (answers, costs).
        self.precisions, self.pulls = [], []
        for fit in fits:
            uses = dict(zip(fit.gaps.names, fit.gaps.details[0].T, strict=True))
            unused = torch.zeros_like(fit.gaps.noise)
            gaps = torch.column_stack([fit.gaps.traits, *(uses.get(n, unused) for n in self.names)])
            white = fit.whitener[0] @ gaps
            self.gaps.append(gaps.numpy())
            self.precisions.append((white.T @ white).numpy())
            self.pulls.append((fit.weights[0] @ gaps).numpy())
        self.start = np.concatenate([self.prior.traits[0], np.zeros(len(self.names))])
        self.doubt = np.eye(len(self.start)) * self.prior.details[0, 0]
        self.doubt[: len(TRAITS), : len(TRAITS)] = self.prior.covariance[0]

    def costs(self, precision: Array, pull: Array) -> Array:
        """The group's expected costs, given the sums of some people's precisions and pulls."""
        system = np.eye(len(pull)) + self.doubt @ precision
        return self.start + np.linalg.solve(system, self.doubt @ pull)


def pool_tastes(people: Sequence[Answers]) -> Taste:
    """The taste to expect of a newcomer, from several people's or runs' answers."""
    group = _Group(people)
    if not group.estimators:
        raise InputError("There are no answers to pool.")
    costs = group.costs(np.sum(group.precisions, axis=0), np.sum(group.pulls, axis=0))
    tastes = [estimator.taste() for estimator in group.estimators]
    traits = np.array([taste.traits for taste in tastes])
    apart = traits - traits.mean(axis=0)
    covariance = apart.T @ apart + sum(taste.covariance for taste in tastes)
    covariance += PRIOR_PEOPLE * group.prior.covariance[0]
    details = sum(taste.details for taste in tastes) + PRIOR_PEOPLE * group.prior.details[0]
    count = len(tastes) + PRIOR_PEOPLE
    return Taste(
        traits=costs[: len(TRAITS)],
        covariance=(covariance + covariance.T) / (2 * count),
        places=np.zeros((PLACES, len(SYMBOLS))),
        variables=dict(zip(group.names, costs[len(TRAITS) :].tolist(), strict=True)),
        details=details / count,
        noise=float(np.mean([taste.noise for taste in tastes])),
        answers=sum(map(len, people)),
        people=len(tastes),
    )


def leave_one_out(people: Sequence[Answers]) -> dict[str, Any]:
    """How often the others' pooled taste predicts a person's choices, beside fixed predictors.

    Each of PREDICTORS maps to its accuracy, averaged over people; "default" is the estimator
    before any answer. "each" lists the same for every person. "Can't tell" is not counted, and a
    predictor that cannot tell gets half a point. None stands where there is nothing to predict,
    or nobody else to predict from.
    """
    group = _Group(people)
    precision, pull = np.sum(group.precisions, axis=0), np.sum(group.pulls, axis=0)
    results: list[dict[str, float] | None] = []
    for i, estimator in enumerate(group.estimators):
        chosen = np.array([not answer.tie for answer in estimator.answers])
        if len(group.estimators) < 2 or not chosen.any():
            results.append(None)
            continue
        others = group.costs(precision - group.precisions[i], pull - group.pulls[i])
        margins: dict[str, Array | list[float]] = {
            "pooled": group.gaps[i] @ others,
            "default": group.gaps[i] @ group.start,
            "size": [size(other) - size(preferred) for preferred, other, _ in estimator.answers],
            "phi": [phi(preferred) - phi(other) for preferred, other, _ in estimator.answers],
        }
        accuracy = {key: float(np.sign(margins[key])[chosen].mean() + 1) / 2 for key in PREDICTORS}
        results.append({"answers": int(chosen.sum()), **accuracy})
    scored = [result for result in results if result]
    in_order = iter(results)
    return {
        "people": len(scored),
        "answers": sum(result["answers"] for result in scored),
        **{key: float(np.mean([r[key] for r in scored])) if scored else None for key in PREDICTORS},
        "each": [next(in_order) if answers else None for answers in people],
    }


def trait_weights(people: Sequence[Answers]) -> list[dict[str, Any]]:
    """The traits that the group weighs most or differs on most, the strongest first.

    "people" holds, for each person who answered, the trait's share of all that sways them; above
    0 it makes a formula harder. "spread" is their standard deviation, and "low" and "high" bound
    their "mean" with 95% confidence. A person of few answers stays near the default taste.
    """
    group = _Group(people)
    if not group.estimators:
        return []
    spreads = np.abs(np.concatenate(group.gaps)).mean(axis=0)
    rows = []
    for estimator in group.estimators:
        taste = estimator.taste()
        costs = np.concatenate([taste.traits, [taste.variables.get(n, 0.0) for n in group.names]])
        rows.append(costs * shares(costs, spreads))
    table, count = np.array(rows), len(rows)
    mean, spread = table.mean(axis=0), table.std(axis=0, ddof=min(count - 1, 1))
    reach = student.ppf(0.975, count - 1) * spread / np.sqrt(count) if count > 1 else spread + 2
    keys = [*TRAITS, *group.names]
    order = np.argsort(-np.hypot(mean, spread), kind="stable")[:MOST_TRAITS]
    return [
        {
            "key": keys[i],
            "words": words(keys[i]),
            "mean": float(mean[i]),
            "low": float(max(mean[i] - reach[i], -1)),
            "high": float(min(mean[i] + reach[i], 1)),
            "spread": float(spread[i]),
            "people": table[:, i].tolist(),
        }
        for i in order
        if spreads[i] > 0
    ]


def _estimator(answers: Answers) -> Estimator:
    estimator = Estimator()
    for answer in answers:
        estimator.tell_outcome(*answer)
    return estimator
