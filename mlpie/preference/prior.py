"""What is believed of a person before they answer: a mixture of the kinds of reader."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from mlpie.formula.operators import Array
from mlpie.preference.features import EXTRAS, PLACES, SYMBOLS, TRAITS
from mlpie.preference.kinds import KINDS, SCALES, normal, population
from mlpie.preference.taste import Taste

CARRIED = 0.85  # The chance that a saved taste still holds.


@dataclass(frozen=True)
class Prior:
    """A mixture of K normal distributions over the costs.

    Each is about ``traits[k]``, plus ``carried[k]`` times the places and variables of ``taste``.
    """

    chances: Array  # (K,)
    noise: Array  # (K,)
    traits: Array  # (K, TRAITS)
    covariance: Array  # (K, TRAITS, TRAITS)
    details: Array  # (K, DETAILS)
    carried: Array  # (K,)
    general: NDArray[np.bool_]  # (K,)
    quirks: NDArray[np.int64]  # (K,): the place of the one trait that stands out, or -1.
    taste: Taste | None = None

    @property
    def places(self) -> Array:
        return self.taste.places if self.taste else np.zeros((PLACES, len(SYMBOLS)))

    @property
    def variables(self) -> dict[str, float]:
        return dict(self.taste.variables) if self.taste else {}


@cache
def default_prior() -> Prior:
    traits, covariance, details = map(np.array, zip(*map(normal, KINDS), strict=True))
    chances = np.array([kind.chance for kind in KINDS])
    noise = np.array([kind.noise for kind in KINDS])
    general = np.array([kind.general for kind in KINDS])
    quirks = np.array([TRAITS.index(kind.quirk[0]) if kind.quirk[0] else -1 for kind in KINDS])
    chances /= chances.sum()
    return Prior(chances, noise, traits, covariance, details, 0 * noise, general, quirks)


@cache
def normal_prior() -> Prior:
    """One normal distribution with the default mixture's mean and covariance."""
    mixture, one = default_prior(), np.ones(1)
    noise, details = (mixture.chances[None] @ each for each in (mixture.noise, mixture.details))
    traits, covariance = population()
    return Prior(
        one, noise, traits[None], covariance[None], details, 0 * one, one > 0, np.array([-1])
    )


def prior_from(taste: Taste | None) -> Prior:
    """A taste may hold as it was, have drifted, or have missed one of the rarer traits; or the
    person may be someone else. The drift keeps even a taste of thousands of answers able to learn.
    """
    fresh = default_prior()
    if taste is None:
        return fresh
    quirks = np.array([-1, -1, *map(TRAITS.index, EXTRAS)])
    shares = np.array([0.62, 0.28, *[0.1 / len(EXTRAS)] * len(EXTRAS)])
    drift = np.array([0.02, 0.4, *[0.02] * len(EXTRAS)])
    missed = np.eye(len(TRAITS))[quirks] * np.array([0, 0, *map(SCALES.get, EXTRAS)])[:, None]
    anyone = normal_prior()
    covariance = taste.covariance + drift[:, None, None] * anyone.covariance
    covariance += 1.2**2 * missed[:, :, None] * missed[:, None, :]
    return Prior(
        chances=np.concatenate([CARRIED * shares, (1 - CARRIED) * fresh.chances]),
        noise=np.concatenate([np.hypot(taste.noise, drift), fresh.noise]),
        traits=np.concatenate([taste.traits + 1.5 * missed, fresh.traits]),
        covariance=np.concatenate([covariance, fresh.covariance]),
        details=np.concatenate([taste.details + drift[:, None] * anyone.details, fresh.details]),
        carried=np.concatenate([np.ones(len(quirks)), fresh.carried]),
        general=np.concatenate([quirks < 0, fresh.general]),
        quirks=np.concatenate([quirks, fresh.quirks]),
        taste=taste,
    )
