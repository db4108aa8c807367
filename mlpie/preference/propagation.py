"""Expectation propagation for pairwise answers, under several normal priors at once.

See Rasmussen and Williams, Gaussian Processes for Machine Learning, section 3.6. The unknown of
each answer is its gap: how much more the other model costs than the preferred one. The person
sees the gap with normal noise, cannot tell if it seems smaller than a threshold, and now and then
slips and answers at random. The work grows with the answers, not with the features.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

SLIP = 0.05  # The chance that an answer is the wrong way round.
ROUNDS = 5
TRIAL_ROUNDS = 2  # Enough to tell which priors are out of the running.
DAMPING = 0.8
NEGLIGIBLE = 7.0  # A prior this far behind the best in log posterior is dropped.


@dataclass(frozen=True)
class Approximation:
    """For the K priors that stay in the running, and n answers."""

    kept: Tensor  # (K,): their indices.
    chances: Tensor  # (K,): their posterior probabilities.
    weights: Tensor  # (K, n): a mean moves by these, times its covariances with the gaps.
    whitener: Tensor  # (K, n, n): a covariance loses the Gram matrix of these, times the same.


def threshold(ties: Tensor, noise: Tensor) -> Tensor:
    """The gap below which a person cannot tell, from how often they could not.

    The gaps that they judge vary by their ``noise``, a variance, and by a few times as much
    again for a precise person, who also calls a small real difference a tie.
    """
    share = ties.double().sum() / (len(ties) + 2)
    deviation = noise.sqrt()
    return torch.special.ndtri(0.5 + share / 2) * (deviation + (5 * deviation).clamp(max=2.5))


def chance_of_preference(gap: Tensor, variance: Tensor, margin: Tensor) -> Tensor:
    """That the person prefers the model which is ``gap`` cheaper, by more than ``margin``."""
    return SLIP + (1 - 2 * SLIP) * torch.special.ndtr((gap - margin) / variance.sqrt())


def chance_of_answer(gap: Tensor, variance: Tensor, margin: Tensor, ties: Tensor) -> Tensor:
    """Of each answer as it was given, along the last axis."""
    chance = chance_of_preference(gap, variance, margin)
    if ties.any():
        wider = chance_of_preference(gap[..., ties], variance[..., ties], -margin[..., ties])
        chance[..., ties] = SLIP + wider - chance[..., ties]
    return chance


def propagate(
    chances: Tensor, mean: Tensor, covariance: Tensor, noise: Tensor, ties: Tensor, rounds: int
) -> Approximation:
    """Shapes: chances (K,); the gaps' mean (K, n), covariance (K, n, n), noise variance (K, n).

    The diagonal of ``covariance`` is overwritten.
    """
    count = len(ties)
    kept = torch.arange(len(chances))
    if not count:
        return Approximation(kept, chances, mean, covariance)
    identity = torch.eye(count, dtype=torch.float64)
    margin = threshold(ties, noise)
    undecided = ties if ties.any() else None
    # Each answer is replaced by a normal measurement, its site. The cavity is what all the other
    # sites say of its gap.
    variance = covariance.diagonal(dim1=1, dim2=2).clone()
    cavity, spread = mean, variance
    precision = shift = torch.zeros_like(mean)
    _, slope, curvature = _tilt(cavity, spread + noise, margin, undecided)
    # Under a wide prior a tie looks like a slip, and many such pull too far together. So at
    # first each is taken as a measurement of a gap of zero.
    width = spread + noise + margin.square() / 3
    slope, curvature = (
        torch.where(ties, -mean / width, slope),
        torch.where(ties, 1 / width, curvature),
    )
    for turn in range(rounds):
        # An answer that looks like a slip would get a negative precision. It keeps its pull only.
        curvature = curvature.clamp(min=1e-4 / (spread + noise))
        growth = 1 / (1 - spread * curvature)
        step = DAMPING if turn else 1.0
        precision = precision.lerp(curvature * growth, step)
        shift = shift.lerp((slope + curvature * cavity) * growth, step)
        site, blur = shift / precision, 1 / precision
        covariance.diagonal(dim1=1, dim2=2).copy_(variance + blur)
        factor = torch.linalg.cholesky(covariance.mT)  # Symmetric, and this layout saves a copy.
        whitener = torch.linalg.solve_triangular(factor, identity, upper=False)
        white = whitener @ (site - mean)[..., None]
        weights = (whitener.mT @ white)[..., 0]
        inverse = (whitener * whitener).sum(dim=1)
        cavity, spread = site - weights / inverse, (1 / inverse - blur).clamp(min=0)  # (5.12)
        fit, slope, curvature = _tilt(cavity, spread + noise, margin, undecided)
        pivots = factor.diagonal(dim1=1, dim2=2)
        terms = weights.square() / inverse - white[..., 0].square() - (inverse * pivots**2).log()
        # (3.65). Until the sites settle, the terms can claim that the answers are likelier than
        # each is given all the others, and a wrong prior would then oust the right one.
        posterior = chances[kept].log() + fit.log().sum(dim=1) + terms.sum(dim=1).clamp(max=0) / 2
        if turn + 1 == TRIAL_ROUNDS and len(stay := _survivors(posterior, count)) < len(kept):
            kept, posterior, weights, whitener, mean, covariance, noise, margin = (
                t[stay]
                for t in (kept, posterior, weights, whitener, mean, covariance, noise, margin)
            )
            variance, cavity, spread, slope, curvature, precision, shift = (
                t[stay] for t in (variance, cavity, spread, slope, curvature, precision, shift)
            )
    return Approximation(kept, posterior.softmax(dim=0), weights, whitener)


def _survivors(posterior: Tensor, count: int) -> Tensor:
    """The more answers, the dearer each prior is to follow, and the plainer which ones lead."""
    ranked = posterior.argsort(descending=True, stable=True)[: max(3, 360 // count)]
    return ranked[posterior[ranked] > posterior.max() - NEGLIGIBLE]


def _tilt(
    gap: Tensor, variance: Tensor, margin: Tensor, ties: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    """Each answer's probability, and the slope and negative curvature of its log in ``gap``."""
    scale = variance.rsqrt()
    mass, first, second = _above((gap - margin) * scale)
    if ties is not None:
        wider = _above((gap + margin) * scale)
        mass, first, second = (
            torch.where(ties, outer - inner, inner)
            for outer, inner in zip(wider, (mass, first, second), strict=True)
        )
    fit = SLIP + (1 - 2 * SLIP) * mass
    slope = (1 - 2 * SLIP) * first * scale / fit
    return fit, slope, slope.square() + (1 - 2 * SLIP) * second / (variance * fit)


def _above(z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Φ(z), its derivative, and minus its second derivative."""
    density = torch.exp(-0.5 * z.square()) / math.sqrt(2 * math.pi)
    return torch.special.ndtr(z), density, z * density
