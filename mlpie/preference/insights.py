"""What a person's choices show, in plain words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from mlpie.formula import OPERATORS
from mlpie.formula.operators import Array
from mlpie.preference.features import EXTRAS, HAS, SHAPES, USES

MOST_TRAITS = 4
LEADING = 0.25  # A trait of this strength is named, however unsure.
NINETY_PERCENT = 1.645  # Standard deviations to each side.


@dataclass(frozen=True)
class Trait:
    """One thing that a person minds or likes.

    ``strength`` is its share of all that sways them in the pairs that they decided, from 0 to 1.
    ``low`` and ``high`` bound it with 90% probability; below 0, it might pull the other way.
    """

    key: str
    words: str  # Completes "formulas with ...". It may hold a column's name, which is any text.
    direction: str  # "harder" or "easier"
    strength: float
    low: float
    high: float

    @property
    def sure(self) -> bool:
        return self.low > 0

    @property
    def sentence(self) -> str:
        verb = "find" if self.sure else "may find"
        return f"You {verb} formulas with {self.words} {self.direction} to understand."


@dataclass(frozen=True)
class Insights:
    answers: int = 0
    traits: tuple[Trait, ...] = ()  # The strongest first.
    settled: bool = False  # More answers would change little.
    corrections: Mapping[str, str] = field(default_factory=dict)  # The stance, by trait's key.

    def to_json(self) -> dict[str, Any]:
        traits = [asdict(t) | {"sure": t.sure, "sentence": t.sentence} for t in self.traits]
        return {**vars(self), "traits": traits, "corrections": dict(self.corrections)}


def words(key: str) -> str:
    """What completes "formulas with ..." for a member of TRAITS, or a variable's feature."""
    if key.startswith(HAS):
        return f"the variable {key.removeprefix(HAS)}"
    if key.startswith(USES):
        return f"more uses of {key.removeprefix(USES)}"
    if key in OPERATORS:
        return OPERATORS[key].words
    return {**SHAPES, **EXTRAS, "var": "more uses of variables", "const": "more numbers"}[key]


def shares(costs: Array, spreads: Array) -> Array:
    """The factors that turn each cost into its signed share of all that sways a person.

    ``spreads`` says by how much each trait differs between the two sides of a typical pair.
    """
    return spreads / max(float(np.abs(costs) @ spreads), 1e-12)


def twins(gaps: Array, costs: Array) -> Array:
    """(traits, traits): adds up the costs of traits that the answers cannot tell apart.

    Such traits differed alike in every pair, as powers and squares do where all powers are
    squares. The one that costs most stands for the others. ``gaps`` is (answers, traits).
    """
    leaders: dict[bytes, int] = {}
    joined = np.zeros((len(costs), len(costs)))
    for i in np.argsort(-np.abs(costs), kind="stable").tolist():
        joined[leaders.setdefault(gaps[:, i].tobytes(), i), i] = 1
    return joined


def strongest(
    keys: Sequence[str], costs: Array, deviations: Array, spreads: Array
) -> tuple[Trait, ...]:
    """The few traits that weigh most, of those more likely than not to matter."""
    factor = shares(costs, spreads)
    strength, error = np.abs(costs) * factor, deviations * factor
    return tuple(
        Trait(
            keys[i],
            words(keys[i]),
            "harder" if costs[i] > 0 else "easier",
            float(strength[i]),
            float(max(strength[i] - NINETY_PERCENT * error[i], -1)),
            float(min(strength[i] + NINETY_PERCENT * error[i], 1)),
        )
        for i in np.argsort(-strength, kind="stable")
        if strength[i] > max(min(error[i], LEADING), 0.05)
    )[:MOST_TRAITS]
