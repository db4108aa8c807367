"""What is believed of a person before they answer: they are one of a few kinds of reader.

Each kind is a normal distribution over costs, and says which groups of features may matter.
The answers then weigh the kinds, so that a person who minds few things is learnt in few answers.
Costs are scaled so that a typical symbol costs about 1.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.formula import OPERATORS
from mlpie.formula.operators import PLAIN_OPERATORS, Array
from mlpie.preference.features import PLACES, SHAPES, SYMBOLS, TRAITS
from mlpie.preference.phi import CHAIN, FUNCTION, NODE, OPERATOR
from mlpie.preference.taste import Taste

# From easy to hard for most people, roughly in the order that school teaches them.
_TIERS = (
    ("var", "const"),
    ("add", "sub"),
    ("mul",),
    ("div", "square", "cube", "sqrt", "abs"),
    ("exp", "log", "sin", "cos", "max", "min"),
)

# What one unit of each shape might cost a person who minds it.
_SHAPE_SCALES = {
    "size": 0.0,
    "depth": 2.0,
    "buried": 0.1,
    "breadth": 0.7,
    "imbalance": 0.35,
    "uneven": 0.7,
    "lean": 0.15,
    "terms": 0.7,
    "brackets": 1.5,
    "chain": 2.0,
    "nested": 1.2,
    "stacked": 1.5,
    "inside": 0.3,
    "fractions": 1.5,
    "variables": 1.5,
    "operators": 1.0,
}
_EITHER_WAY = ("lean", "terms", "breadth")  # The other shapes are more often minded than liked.

CARRIED = 0.85  # The chance that a saved taste still holds.


@dataclass(frozen=True)
class Kind:
    """Costs as (mean, standard deviation), or as a standard deviation about 0."""

    chance: float
    noise: float
    size: tuple[float, float] = (0.0, 0.0)
    phi: tuple[float, float] = (0.0, 0.0)
    hardness: tuple[float, float] = (0.0, 0.0)  # All symbols together, by their tiers.
    steepness: float = 1.45  # How much harder each tier is than the one before.
    by_hardness: float = 0.0  # Each symbol alone, the hard ones varying more.
    by_symbol: float = 0.0  # Each symbol alone, all varying alike.
    shapes: tuple[float, float] = (0.0, 0.0)
    variables: float = 0.0
    levels: float = 0.0
    by_level: float = 0.0
    by_place: float = 0.0
    quirk: tuple[str, float, float] = ("size", 0.0, 0.0)  # One trait that stands out.
    general: bool = False  # Can explain most people, so it is always tried on all the answers.


def _kinds() -> list[Kind]:
    blend: dict[str, Any] = {"size": (0.4, 0.25), "phi": (0.3, 0.2), "hardness": (0.3, 0.2)}
    steep: dict[str, Any] = {"size": (0.05, 0.05), "hardness": (1.0, 0.1), "steepness": 2.2}
    broad = Kind(1, 0.6, **blend, by_hardness=0.3, by_symbol=0.7, shapes=(0.15, 0.5), variables=0.5,
                 levels=0.2, by_level=0.1, by_place=0.1, general=True)  # fmt: skip
    return [
        Kind(2, 0.2, size=(1, 0.1), by_symbol=0.01),
        Kind(1.5, 0.1, size=(0.05, 0.05), phi=(1, 0.1), by_hardness=0.02, shapes=(0, 0.02)),
        Kind(1, 0.4, **blend, by_hardness=0.15, shapes=(0.05, 0.15), variables=0.05),
        Kind(1, 0.3, size=(0.3, 0.2), hardness=(0.7, 0.2), by_hardness=0.5, variables=0.1),
        Kind(1.5, 0.1, **steep, by_hardness=0.7, variables=0.1),
        Kind(1.5, 0.15, **steep, by_hardness=0.25, variables=0.05, by_level=0.7),
        Kind(1.5, 0.25, **steep, by_hardness=0.2, variables=0.05, by_place=0.7, general=True),
        Kind(1, 0.3, **blend, by_symbol=1.5),
        Kind(1.5, 0.3, size=(0.25, 0.25), shapes=(0.35, 0.7), levels=0.05, by_symbol=0.05),
        Kind(1, 0.3, size=(0.7, 0.3), hardness=(0.15, 0.2), by_symbol=0.1, variables=1.1),
        broad,
        replace(broad, chance=0.7, noise=3.0),
        Kind(1.5, 2.5, **blend, by_hardness=0.3, by_symbol=0.2, shapes=(0.05, 0.2), variables=0.2),
        Kind(0.6, 15.0, **blend),  # Answers almost at random.
    ]


def _quirks() -> list[Kind]:
    """Plain readers but for one symbol, liked or disliked, or for one shape."""
    plain = Kind(0.25, 0.3, size=(0.6, 0.35), phi=(0.2, 0.25), hardness=(0.2, 0.2), by_symbol=0.1)
    shapely = Kind(0.2, 0.3, size=(0.4, 0.25), shapes=(0.03, 0.12), by_symbol=0.05)
    return [
        *(replace(plain, quirk=(symbol, 0.5, 4.0)) for symbol in SYMBOLS),
        *(
            replace(shapely, quirk=(shape, 1.5 * scale * (shape not in _EITHER_WAY), 1.2 * scale))
            for shape, scale in _SHAPE_SCALES.items()
            if scale
        ),
    ]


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
    taste: Taste | None = None

    @property
    def places(self) -> Array:
        return self.taste.places if self.taste else np.zeros((PLACES, len(SYMBOLS)))

    @property
    def variables(self) -> dict[str, float]:
        return dict(self.taste.variables) if self.taste else {}

    def collapsed(self) -> "Prior":
        """One normal distribution with the mixture's mean and covariance."""
        noise, traits, covariance, details, carried = (
            np.average(array, axis=0, weights=self.chances, keepdims=True)
            for array in (self.noise, self.traits, self.covariance, self.details, self.carried)
        )
        between = np.cov(self.traits.T, aweights=self.chances, ddof=0)
        one = np.ones(1)
        return Prior(
            one, noise, traits, covariance + between, details, carried, one > 0, self.taste
        )


def hardness(steepness: float) -> Array:
    """(SYMBOLS,): the cost of each symbol by its tier, with multiplication at 1."""
    tier = {symbol: rank for rank, symbols in enumerate(_TIERS) for symbol in symbols}
    return steepness ** np.array([tier[symbol] - 2.0 for symbol in SYMBOLS])


def normal(kind: Kind) -> tuple[Array, Array, Array]:
    """The mean and covariance of a kind's traits, and the variances of its details."""
    size, phi, hard = np.zeros((3, len(TRAITS)))
    symbols = slice(len(SHAPES), None)
    size[TRAITS.index("size")] = 1
    phi[TRAITS.index("size")], phi[TRAITS.index("chain")] = NODE, CHAIN
    for op in PLAIN_OPERATORS:
        phi[TRAITS.index(op)] = OPERATOR + FUNCTION * (not OPERATORS[op].arithmetic)
    tiers = hardness(kind.steepness)
    # The cost of the easiest symbol goes to size, so that each symbol's own cost is an extra.
    hard[TRAITS.index("size")], hard[symbols] = tiers.min(), tiers - tiers.min()
    scales = np.array([_SHAPE_SCALES[shape] for shape in SHAPES])
    minded = np.array([shape not in _EITHER_WAY for shape in SHAPES])

    mean = np.concatenate([kind.shapes[0] * scales * minded, np.zeros(len(SYMBOLS))])
    own = np.hypot(kind.by_hardness * tiers, kind.by_symbol)
    covariance = np.diag(np.concatenate([kind.shapes[1] * scales, own]) ** 2)
    for direction, (weight, deviation) in [
        (size, kind.size),
        (phi / 15, kind.phi),
        (hard, kind.hardness),
        (np.eye(len(TRAITS))[TRAITS.index(kind.quirk[0])], kind.quirk[1:]),
    ]:
        mean += weight * direction
        covariance += deviation**2 * np.outer(direction, direction)
    details = np.array([kind.variables, kind.levels, kind.by_level, kind.by_place]) ** 2
    return mean, covariance, details


@cache
def default_prior() -> Prior:
    kinds = _kinds() + _quirks()
    traits, covariance, details = map(np.array, zip(*map(normal, kinds), strict=True))
    chances = np.array([kind.chance for kind in kinds])
    noise = np.array([kind.noise for kind in kinds])
    general = np.array([kind.general for kind in kinds])
    return Prior(chances / chances.sum(), noise, traits, covariance, details, 0 * noise, general)


def prior_from(taste: Taste | None) -> Prior:
    """A taste may hold as it was, or have drifted, or the person may be someone else.

    The drift keeps even a taste of thousands of answers able to learn.
    """
    fresh = default_prior()
    if taste is None:
        return fresh
    drift = np.array([0.02, 0.4])
    anyone = fresh.collapsed()
    return Prior(
        chances=np.concatenate([CARRIED * np.array([0.7, 0.3]), (1 - CARRIED) * fresh.chances]),
        noise=np.concatenate([np.hypot(taste.noise, drift), fresh.noise]),
        traits=np.concatenate([[taste.traits] * 2, fresh.traits]),
        covariance=np.concatenate(
            [taste.covariance + drift[:, None, None] * anyone.covariance, fresh.covariance]
        ),
        details=np.concatenate([taste.details + drift[:, None] * anyone.details, fresh.details]),
        carried=np.concatenate([np.ones(2), fresh.carried]),
        general=np.concatenate([[True, True], fresh.general]),
        taste=taste,
    )
