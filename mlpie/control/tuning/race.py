"""Racing: candidates meet the same episodes, and after each heat the worse half drops out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from mlpie.control.tuning.sums import Sums


@dataclass
class Race:
    """Every field is JSON. The first ``safe`` candidates never drop out."""

    candidates: list[Sums]
    heats: list[int]  # The episodes of each.
    safe: int = 0
    rewards: list[list[float]] = field(default_factory=list)  # Of each candidate in each heat.

    def __post_init__(self) -> None:
        self.rewards = self.rewards or [[] for _ in self.candidates]

    @property
    def heat(self) -> int:
        """The number of those that are over."""
        return max(map(len, self.rewards))

    @property
    def over(self) -> bool:
        return self.heat == len(self.heats)

    @property
    def runners(self) -> list[int]:
        """The candidates of the next heat."""
        still = [k for k in self.ranking if len(self.rewards[k]) == self.heat]
        chosen = still[: math.ceil(len(still) / 2)] if self.heat else still
        return sorted({*chosen, *range(self.safe)})

    @property
    def ranking(self) -> list[int]:
        """The best first. Of two that did not last equally long, the heats of both decide."""
        places = range(len(self.candidates))
        return sorted(places, key=lambda k: (-len(self.rewards[k]), -self.mean(k)))

    def mean(self, candidate: int) -> float:
        pairs = list(zip(self.rewards[candidate], self.heats, strict=False))
        return sum(reward * count for reward, count in pairs) / (sum(n for _, n in pairs) or 1)

    def note(self, rewards: Sequence[float]) -> None:
        for runner, reward in zip(self.runners, rewards, strict=True):
            self.rewards[runner].append(reward)
