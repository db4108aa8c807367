"""What is believed of a person's costs after their answers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from mlpie.formula.operators import Array
from mlpie.preference.base import Judgement
from mlpie.preference.belief import Belief
from mlpie.preference.design import Design, place_costs
from mlpie.preference.phi import Model
from mlpie.preference.prior import Prior
from mlpie.preference.propagation import (
    ROUNDS,
    TRIAL_ROUNDS,
    chance_of_answer,
    chance_of_preference,
    propagate,
    threshold,
)
from mlpie.preference.taste import MAX_SEEN, MAX_VARIABLES, Taste

# With more answers than this, the special kinds are first tried on the first so many.
# Later pairs were chosen to be near ties, and by themselves would tell the kinds apart badly.
TRIAL_ANSWERS = 36
STRENGTHS = np.array(
    [-1.1, -0.5, 0.1, 0.7, 1.5]
)  # At which a quirk is tried, in standard deviations.
SAMPLE = 40  # The most shown models by which doubt is measured.


class Posterior:
    """A mixture over the prior's kinds. K counts those that the answers leave in the running."""

    def __init__(self, prior: Prior, answers: Sequence[Judgement]) -> None:
        self.prior = prior
        shown = Design.of_models([model for answer in answers for model in answer[:2]], prior)
        self.sample = shown.rows(torch.arange(0, 2 * len(answers), 1 + 2 * len(answers) // SAMPLE))
        gaps = shown.differences()
        ties = torch.tensor([answer.tie for answer in answers], dtype=torch.bool)
        self.checksums = gaps.checksums(ties)
        if prior.taste and (known := set(prior.taste.seen).intersection(self.checksums)):
            new = torch.tensor([checksum not in known for checksum in self.checksums])
            gaps, ties = gaps.rows(new), ties[new]
            self.checksums = [checksum for checksum in self.checksums if checksum not in known]
        self.gaps, self.ties = gaps, ties

        kinds = torch.arange(len(prior.chances))
        if len(ties) and (prior.quirks >= 0).any():
            kinds = self._screened(kinds)
        if len(ties) > TRIAL_ANSWERS and not prior.general.all():
            sample = torch.arange(TRIAL_ANSWERS)
            general = torch.tensor(prior.general)[kinds]
            self._fit(kinds[~general], gaps.rows(sample), ties[sample], TRIAL_ROUNDS)
            leading = self.kinds[self.chances.argsort(descending=True, stable=True)]
            kinds = torch.cat([kinds[general], leading[: max(2, 280 // len(ties))]])
        self._fit(kinds, gaps, ties, ROUNDS)

    def _screened(self, kinds: Tensor) -> Tensor:
        """Without most of the kinds with a quirk, which are too many to fit.

        Each is tried at a few strengths of its quirk, with its other doubts taken for noise.
        """
        prior, gaps, ties = self.prior, self.gaps, self.ties
        quirky = prior.quirks >= 0
        quirks, own = prior.quirks[quirky], np.arange(quirky.sum())
        variances = prior.covariance.diagonal(axis1=1, axis2=2)[quirky]
        steps = np.sqrt(variances[own, quirks])[:, None] * STRENGTHS
        variances[own, quirks] *= 0.3  # For the strengths between those that are tried.
        traits, carried, noise, chances = (
            torch.from_numpy(array[quirky])
            for array in (prior.traits, prior.carried, prior.noise, prior.chances)
        )
        mean = traits @ gaps.traits.T + carried[:, None] * gaps.carried
        tried = mean[:, None] + torch.from_numpy(steps)[..., None] * gaps.traits.T[quirks, None]
        blur = noise.square()[:, None] * gaps.noise
        doubt = blur + torch.from_numpy(variances) @ gaps.traits.square().T
        fits = chance_of_answer(tried, doubt[:, None], threshold(ties, blur)[:, None], ties)
        merit = chances.log() + fits.log().sum(dim=2).logsumexp(dim=1)
        best = merit.argsort(descending=True, stable=True)[: max(4, 300 // len(ties))]
        screened = torch.from_numpy(quirky)
        return torch.cat([kinds[~screened], kinds[screened][best]])

    def _fit(self, kinds: Tensor, gaps: Design, ties: Tensor, rounds: int) -> None:
        self._keep(kinds)
        solution = propagate(
            torch.tensor(self.prior.chances)[kinds],
            self._prior_mean(gaps),
            self._prior_covariance(gaps, gaps),
            self.noise.square()[:, None] * gaps.noise,
            ties,
            rounds,
        )
        self._keep(kinds[solution.kept])
        self.chances, self.weights = solution.chances, solution.weights
        self.whitener = solution.whitener

    def _keep(self, kinds: Tensor) -> None:
        prior = self.prior
        self.kinds = kinds
        self.noise, self.traits, self.covariance, self.details, self.carried = (
            torch.from_numpy(array)[kinds]
            for array in (prior.noise, prior.traits, prior.covariance, prior.details, prior.carried)
        )

    def _typical_noise(self) -> float:
        return float((self.chances @ self.noise.log()).exp())

    def _prior_mean(self, rows: Design) -> Tensor:
        return self.traits @ rows.traits.T + self.carried[:, None] * rows.carried

    def _prior_covariance(self, rows: Design, columns: Design) -> Tensor:
        details = torch.tensordot(self.details, rows.detail_products(columns), dims=1)
        left = (rows.traits @ self.covariance).flatten(0, 1)
        details.view(len(left), len(columns.traits)).addmm_(left, columns.traits.T)
        return details

    def _mixed(self, means: Tensor, prior: Tensor, learnt: Tensor) -> tuple[Tensor, Tensor]:
        """The mixture's mean and covariance.

        From each kind's means (K, m), the kinds' average prior covariance (m, m), and each kind's
        prior covariances with the gaps (K, n, m).
        """
        mean = self.chances @ means
        root = self.chances.sqrt()
        between = root[:, None] * (means - mean)
        explained = (root[:, None, None] * (self.whitener @ learnt)).flatten(0, 1)
        return mean, prior + between.T @ between - explained.T @ explained

    def belief(self, models: Sequence[Model]) -> Belief:
        return self._belief(Design.of_models(models, self.prior, self.gaps.names))

    def doubt(self) -> float:
        """Of all pairs among the models shown, the share expected to be ranked wrongly."""
        return self._belief(self.sample).doubt()

    def _belief(self, rows: Design) -> Belief:
        cross = self._prior_covariance(self.gaps, rows)
        means = self._prior_mean(rows) + (self.weights[:, None] @ cross)[:, 0]
        prior = rows.traits @ torch.tensordot(self.chances, self.covariance, dims=1) @ rows.traits.T
        prior += torch.tensordot(self.chances @ self.details, rows.detail_products(rows), dims=1)
        cost, covariance = self._mixed(means, prior, cross)
        noise = self._typical_noise() ** 2 * rows.noise
        return Belief(-cost.numpy(), covariance.numpy(), noise.numpy())

    def probability(self, a: Model, b: Model, lead: float) -> float:
        """That ``a`` is preferred, given that one of the two is, if it gets a further ``lead``."""
        pair = Design.of_models([a, b], self.prior, self.gaps.names).differences()
        cross = self._prior_covariance(self.gaps, pair)
        gap = self._prior_mean(pair).flatten() + (self.weights[:, None] @ cross).flatten()
        explained = (self.whitener @ cross).square().sum(dim=(1, 2))
        variance = (self._prior_covariance(pair, pair).flatten() - explained).clamp(min=0)
        noise = self.noise.square() * pair.noise
        margin = threshold(self.ties, noise)
        first, second = (
            float(self.chances @ chance_of_preference(side, variance + noise, margin))
            for side in (gap + lead, -gap - lead)
        )
        return first / (first + second)

    def variable_deviations(self) -> Array:
        """The standard deviation of the cost of each variable in ``gaps.names``."""
        variances = self.details[:, 0, None]
        cross = variances[..., None] * self.gaps.details[0]
        before = [self.prior.variables.get(name, 0.0) for name in self.gaps.names]
        means = self.carried[:, None] * torch.tensor(before) + (self.weights[:, None] @ cross)[:, 0]
        own = variances - (self.whitener @ cross).square().sum(dim=1)
        between = (means - self.chances @ means).square()
        return (self.chances @ (own + between)).clamp(min=0).sqrt().numpy()

    @cached_property
    def taste(self) -> Taste:
        """The mixture as one normal distribution, with details that are taken as unrelated."""
        before = self.prior.taste
        if before and not self.checksums:
            return before
        cross = self.gaps.traits @ self.covariance
        means = self.traits + (self.weights[:, None] @ cross)[:, 0]
        prior = torch.tensordot(self.chances, self.covariance, dims=1)
        traits, covariance = self._mixed(means, prior, cross)
        pulls = (self.chances[:, None] * self.details).T @ self.weights
        by_name, *by_place = (
            pull @ t.double() for pull, t in zip(pulls, self.gaps.details, strict=True)
        )
        carried = float(self.chances @ self.carried)
        variables = {name: carried * cost for name, cost in self.prior.variables.items()}
        for name, cost in zip(self.gaps.names, by_name.tolist(), strict=True):
            variables[name] = variables.get(name, 0.0) + cost
        return Taste(
            traits=traits.numpy(),
            covariance=((covariance + covariance.T) / 2).numpy(),
            places=carried * self.prior.places + place_costs(*by_place),
            variables=_largest(variables),
            details=(self.chances @ self.details).numpy(),
            noise=self._typical_noise(),
            answers=(before.answers if before and before.people == 1 else 0) + len(self.checksums),
            seen=(*(before.seen if before else ()), *self.checksums)[-MAX_SEEN:],
        )


def _largest(variables: dict[str, float]) -> dict[str, float]:
    """As many of the variables' costs as a taste may hold."""
    ranked = sorted(variables, key=lambda name: (-abs(variables[name]), name))
    return {name: variables[name] for name in ranked[:MAX_VARIABLES]}
