"""Models and answers as the matrices that the Bayesian estimator computes with."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from mlpie.formula.operators import Array
from mlpie.preference.features import LEVELS, PLACES, SYMBOLS, TRAITS, Features
from mlpie.preference.kinds import hardness
from mlpie.preference.phi import Model
from mlpie.preference.prior import Prior

TYPICAL_SIZE = 12  # A kind's noise is that of a pair of formulas this long.


@dataclass(frozen=True)
class Design:
    """One row for each model, or for each answer: the other model less the preferred one."""

    traits: Tensor  # (rows, TRAITS)
    details: tuple[Tensor, ...]  # For each of DETAILS, (rows, its features), in single precision.
    names: list[str]  # The variables, in the order of details[0].
    carried: Tensor  # (rows,): what the prior's taste charges for places and variables.
    noise: Tensor  # (rows,): a variance, in units of the kind's. Long formulas blur more.

    @staticmethod
    def of_models(models: Sequence[Model], prior: Prior, names: Sequence[str] = ()) -> Design:
        """The variables in ``names`` come first."""
        features = Features(models)
        number = {name: i for i, name in enumerate(dict.fromkeys([*names, *features.names]))}
        uses = np.zeros((len(models), len(number)), np.float32)
        uses[:, [number[name] for name in features.names]] = features.by_name()
        carried = features.cost(np.zeros(len(TRAITS)), prior.places, prior.variables)
        traits = torch.tensor(features.traits)
        level_of, scales = _layout()
        model, place, symbol = map(
            torch.from_numpy, (features.model, features.place, features.symbol)
        )
        level, scale = level_of[place], scales[symbol]

        def table(columns: Tensor, width: int, amounts: Tensor) -> Tensor:
            cells = amounts.new_zeros(len(models) * width)
            return cells.scatter_add_(0, model * width + columns, amounts).view(-1, width)

        details = (
            table(level, LEVELS, torch.ones_like(scale)),
            table(level * len(SYMBOLS) + symbol, LEVELS * len(SYMBOLS), scale),
            table(place * len(SYMBOLS) + symbol, PLACES * len(SYMBOLS), scale),
        )
        noise = (traits[:, TRAITS.index("size")] + 2) / (2 * TYPICAL_SIZE + 4)
        return Design(
            traits, (torch.tensor(uses), *details), list(number), torch.tensor(carried), noise
        )

    def differences(self) -> Design:
        """Row 1 less row 0, row 3 less row 2, and so on."""
        traits, carried, *details = (
            t[1::2] - t[::2] for t in (self.traits, self.carried, *self.details)
        )
        return Design(
            traits, tuple(details), self.names, carried, self.noise[1::2] + self.noise[::2]
        )

    def rows(self, chosen: Tensor) -> Design:
        details = tuple(t[chosen] for t in self.details)
        return Design(
            self.traits[chosen], details, self.names, self.carried[chosen], self.noise[chosen]
        )

    def detail_products(self, other: Design) -> Tensor:
        """(DETAILS, rows, other's rows). The variables of one must begin with the other's."""
        shared = [
            min(a.shape[1], b.shape[1]) for a, b in zip(self.details, other.details, strict=True)
        ]
        return torch.stack(
            [
                a[:, :n] @ b[:, :n].T
                for a, b, n in zip(self.details, other.details, shared, strict=True)
            ]
        ).double()

    def spreads(self) -> Array:
        """How far each trait, and then each variable, is from 0 in the average row."""
        counts = torch.cat([self.traits, self.details[0]], dim=1)
        return (counts.abs().sum(dim=0) / max(len(counts), 1)).numpy()

    def checksums(self, ties: Tensor) -> list[int]:
        """Equal for answers that say the same of the same symbols, in any process."""
        by_level = (self.details[2] * 100).round()
        counts = torch.cat([self.traits, by_level, ties[:, None]], dim=1)
        keys = torch.tensor([zlib.crc32(name.encode(errors="replace")) for name in self.names])
        named = (self.details[0].long() * keys.long()).sum(dim=1).tolist()
        rows = counts.numpy().astype("<i4")
        return [zlib.crc32(row, start % 2**32) for row, start in zip(rows, named, strict=True)]


def place_costs(levels: Tensor, by_level: Tensor, by_place: Tensor) -> Array:
    """Add up weights on the last three details as costs of shape (PLACES, SYMBOLS)."""
    level_of, scales = _layout()
    table = levels[:, None] + by_level.view(LEVELS, -1) * scales
    return (table[level_of] + by_place.view(PLACES, len(SYMBOLS)) * scales).numpy()


@cache
def _layout() -> tuple[Tensor, Tensor]:
    """The level of each place, and how much each symbol's cost varies.

    The second is in sixteenths, so that the details' products are exact in single precision.
    """
    level = torch.tensor([(place + 1).bit_length() - 1 for place in range(PLACES)])
    return level, torch.tensor(np.round(16 * hardness(2.2)) / 16, dtype=torch.float32)
