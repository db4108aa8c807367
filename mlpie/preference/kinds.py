"""The kinds of reader, one of which a person is believed to be before they answer.

Each kind is a normal distribution over costs, and says which groups of features may matter.
The answers then weigh the kinds, so that a person who minds few things is learnt in few answers.
Costs are scaled so that a typical symbol costs about 1.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from mlpie.formula import OPERATORS
from mlpie.formula.operators import PLAIN_OPERATORS, Array
from mlpie.preference.features import EXTRAS, SHAPES, SYMBOLS, TRAITS
from mlpie.preference.phi import CHAIN, FUNCTION, NODE, OPERATOR

# What one unit of each trait might cost a person who minds it.
SCALES = dict.fromkeys(SYMBOLS, 2.0) | {
    "size": 1.0,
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
    "decimals": 1.5,
    "places": 1.0,
    "digits": 0.8,
    "figures": 0.8,
    "negatives": 1.5,
    "repeats": 1.5,
    "repeated": 1.5,
    "sums": 1.0,
    "powers": 1.5,
    "functions": 1.5,
    "tables": 2.0,
    "levels": 0.6,
}
_EITHER_WAY = ("lean", "terms", "breadth")  # The other shapes are more often minded than liked.
# Traits that go with plainer ones, and that hardly anybody would make their only rule.
_SUBTLE = (
    *("buried", "breadth", "imbalance", "uneven", "lean", "stacked", "inside", "chain", "var"),
    *("add", "sub", "sums", "places", "digits", "figures", "negatives", "repeated", "tables"),
)
_RULE_CHANCES = {"terms": 0.1, "variables": 0.1, "powers": 0.04, "functions": 0.04}
_TABLE_ROW = 0.4  # What a row of a category's table costs, beside a symbol's 1.


@dataclass(frozen=True)
class Reader:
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
    extras: float = 0.0
    variables: float = 0.0
    levels: float = 0.0
    by_level: float = 0.0
    by_place: float = 0.0
    quirk: tuple[str, float, float] = ("", 0.0, 0.0)  # One trait that stands out.
    general: bool = False  # Can explain most people, so it is always tried on all the answers.


def _kinds() -> list[Reader]:
    blend: dict[str, Any] = {"size": (0.4, 0.25), "phi": (0.3, 0.2), "hardness": (0.3, 0.2)}
    steep: dict[str, Any] = {"size": (0.05, 0.05), "hardness": (1.0, 0.1), "steepness": 2.2}
    broad = Reader(1, 0.6, **blend, by_hardness=0.3, by_symbol=0.7, shapes=(0.15, 0.5),
                   extras=0.2, variables=0.5, levels=0.2, by_level=0.1, by_place=0.1,
                   general=True)  # fmt: skip
    return [
        Reader(2, 0.2, size=(1, 0.1), by_symbol=0.01),
        Reader(1.5, 0.1, size=(0.05, 0.05), phi=(1, 0.1), by_hardness=0.02, shapes=(0, 0.02)),
        Reader(1, 0.4, **blend, by_hardness=0.15, shapes=(0.05, 0.15), variables=0.05),
        Reader(1, 0.3, size=(0.3, 0.2), hardness=(0.7, 0.2), by_hardness=0.5, variables=0.1),
        Reader(1.5, 0.1, **steep, by_hardness=0.7, variables=0.1),
        Reader(1.5, 0.15, **steep, by_hardness=0.25, variables=0.05, by_level=0.7),
        Reader(1.5, 0.25, **steep, by_hardness=0.2, variables=0.05, by_place=0.7, general=True),
        Reader(1, 0.3, **blend, by_symbol=1.5),
        Reader(2, 0.3, size=(0.25, 0.25), shapes=(0.35, 0.7), levels=0.05, by_symbol=0.05),
        Reader(1, 0.3, size=(0.7, 0.3), hardness=(0.15, 0.2), by_symbol=0.1, variables=1.1),
        broad,
        replace(broad, chance=0.7, noise=3.0),
        Reader(
            1.5, 2.5, **blend, by_hardness=0.3, by_symbol=0.2, shapes=(0.05, 0.2), variables=0.2
        ),
        Reader(0.6, 15.0, **blend),  # Answers almost at random.
    ]


def _quirks() -> list[Reader]:
    """Plain readers but for one trait, and readers with one rule, who mind next to nothing else."""
    plain = Reader(0.25, 0.3, size=(0.6, 0.35), phi=(0.2, 0.25), hardness=(0.2, 0.2), by_symbol=0.1)
    shapely = Reader(0.2, 0.3, size=(0.4, 0.25), shapes=(0.03, 0.12), by_symbol=0.05)
    sparse = Reader(0.15, 0.15, size=(0.45, 0.2), phi=(0.01, 0.04), by_symbol=0.02)
    kinds = [replace(plain, quirk=(symbol, 0.5, 4.0)) for symbol in SYMBOLS]
    for trait in TRAITS:
        scale, often = SCALES[trait], 0.4 if trait in _SUBTLE else 1.0
        quirk = trait, 1.5 * scale * (trait not in _EITHER_WAY), 1.2 * scale
        if trait in EXTRAS:
            kinds.append(replace(sparse, chance=often * sparse.chance, quirk=quirk))
        if trait != "size":
            kinds += [replace(shapely, quirk=quirk)] * (trait in SHAPES)
            unit = min(scale, 1.0)
            rule = trait, 3 * unit, 0.5 * unit
            kinds.append(
                Reader(
                    _RULE_CHANCES.get(trait, 0.05) * often**2,
                    0.2 * unit,
                    size=(0.01, 0.005),
                    quirk=rule,
                )
            )
    return kinds


def hardness(steepness: float) -> Array:
    """(SYMBOLS,): the cost of each symbol by its tier, with multiplication at 1."""
    tiers = [OPERATORS[symbol].tier if symbol in OPERATORS else 0 for symbol in SYMBOLS]
    return steepness ** (np.array(tiers) - 2.0)


def normal(kind: Reader) -> tuple[Array, Array, Array]:
    """The mean and covariance of a kind's traits, and the variances of its details."""
    size, phi, hard = np.zeros((3, len(TRAITS)))
    symbols = slice(-len(SYMBOLS), None)
    size[TRAITS.index("size")] = 1
    phi[TRAITS.index("size")], phi[TRAITS.index("chain")] = NODE, CHAIN
    for op in PLAIN_OPERATORS:
        phi[TRAITS.index(op)] = OPERATOR + FUNCTION * (not OPERATORS[op].arithmetic)
    tiers = hardness(kind.steepness)
    # The cost of the easiest symbol goes to size, so that each symbol's own cost is an extra.
    hard[TRAITS.index("size")], hard[symbols] = tiers.min(), tiers - tiers.min()
    scales = np.array([SCALES[shape] * (shape != "size") for shape in SHAPES])
    minded = np.array([shape not in _EITHER_WAY for shape in SHAPES])

    mean = np.concatenate([kind.shapes[0] * scales * minded, np.zeros(len(EXTRAS) + len(SYMBOLS))])
    own = np.hypot(kind.by_hardness * tiers, kind.by_symbol)
    extras = [kind.extras * SCALES[extra] for extra in EXTRAS]
    covariance = np.diag(np.concatenate([kind.shapes[1] * scales, extras, own]) ** 2)
    for direction, (weight, deviation) in [
        (np.equal(TRAITS, "levels"), (_TABLE_ROW * kind.size[0],) * 2),
        (size, kind.size),
        (phi / 15, kind.phi),
        (hard, kind.hardness),
        (np.equal(TRAITS, kind.quirk[0]), kind.quirk[1:]),
    ]:
        mean += weight * direction
        covariance += deviation**2 * np.outer(direction, direction)
    details = np.array([kind.variables, kind.levels, kind.by_level, kind.by_place]) ** 2
    return mean, covariance, details


KINDS = _kinds() + _quirks()


@cache
def population() -> tuple[Array, Array]:
    """The mean and covariance of the traits over all the kinds."""
    means, covariances, _ = map(np.array, zip(*map(normal, KINDS), strict=True))
    chances = [kind.chance for kind in KINDS]
    between = np.cov(means.T, aweights=chances, ddof=0)
    return np.average(means, 0, chances), np.average(covariances, 0, chances) + between
