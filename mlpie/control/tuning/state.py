"""All that the search for weighted sums remembers, as JSON and arrays."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mlpie.control.tasks.base import Purpose
from mlpie.control.tuning.sums import Sums
from mlpie.stored import State

MOST_EPISODES = 8  # In a heat.
MANY_TERMS = 20
# Shares of the span, which is how much more the best controller earns than one that does nothing.
SAME, GAIN, HARMLESS, BEHIND, HOPELESS = 0.005, 0.01, 0.02, 0.05, 0.3
BRIEF = 0.2  # An episode that lasts less than this share of its steps is a fall.


class Finalist(NamedTuple):
    """A rounded controller that has had the final trial."""

    sums: Sums
    size: int
    reward: float


@dataclass
class TuningState:
    race: State = field(default_factory=dict)  # The one that is being run,
    purpose: Purpose = "trial"
    step: str = "begun"  # and the step that takes it in.
    then: str = ""  # What follows once a controller has been put forward.
    seed: int = 0
    cycle: int = -1
    retries: int = 0  # Of the first cycle.
    starts: list[Sums] = field(default_factory=list)  # A person's own, for the next cycles.
    front: list[list[Any]] = field(default_factory=list)  # The finalists that no smaller matches.
    rows: Any = None  # Observations.
    floor: float = 0.0  # In practice: what doing nothing earns,
    top: float | None = None  # and the most that any controller has earned.

    # Of this cycle.
    sums: Sums = field(default_factory=list)  # Its best controller with the present terms,
    score: float = 0.0  # what that earned in practice,
    cut: Sums = field(default_factory=list)  # and the same with fewer terms, yet to be retuned.
    whole: Sums = field(default_factory=list)  # As it was last tuned, before any harmless cut.
    pruning: bool = False
    thinning: float | None = None  # The median to regain between cuts, while it is thinned.
    episodes: int = 1  # In a heat.
    lasting: float = 1.0  # The share of an episode that its controller survives.

    # Of this tuning.
    optimiser: State = field(default_factory=dict)
    mean: Sums = field(default_factory=list)  # The optimiser's, which outlasts a change of basis.
    medians: list[float] = field(default_factory=list)  # The reward of each generation.
    level: bool = False  # Whether the last generation's better half earned much the same.
    longest: float = 0.0  # The most of an episode that any observed controller survived.
    effort: float = 0.0  # Its generations, of which those of short episodes count less at first.
    gains: int = 0  # The comparisons that showed a gain,
    stalls: int = 0  # and those since the last that did.

    @property
    def finalists(self) -> list[Finalist]:
        """The smallest first. The last earns most."""
        return [Finalist(*each) for each in self.front]

    def admit(self, finalist: Finalist) -> None:
        rivals = sorted([*self.finalists, finalist], key=lambda each: (each.size, -each.reward))
        self.front = [
            list(each)
            for place, each in enumerate(rivals)
            if all(each.reward > smaller.reward for smaller in rivals[:place])
        ]

    @property
    def champion(self) -> Sums:
        """The smallest finalist that earns the most, give or take."""
        worst, *_, best = [each.reward for each in self.finalists * 2]
        return next(
            each.sums for each in self.finalists if each.reward >= best - SAME * (best - worst)
        )

    @property
    def span(self) -> float:
        return 0.0 if self.top is None else self.top - self.floor

    @property
    def least_gain(self) -> float:
        """Later cycles bother with smaller gains."""
        return GAIN * self.span / (1 + self.cycle)

    @property
    def least_episodes(self) -> int:
        """Later cycles get more."""
        return min(1 + self.cycle, MOST_EPISODES // 2)

    def patience(self, behind: float) -> int:
        """The stalls that end a tuning which is that share of the span behind its rival."""
        if self.level or (self.pruning and behind < HARMLESS):
            return 1
        return 2 if self.pruning else 5 if self.falling else 3

    @property
    def falling(self) -> bool:
        return self.lasting < BRIEF

    @property
    def many(self) -> bool:
        """Whether there are too many terms to try the controller without each, time after time."""
        return len(self.sums) > MANY_TERMS

    @property
    def stretch(self) -> int:
        """The generations between two comparisons."""
        return min(4 + len(self.sums) // 4, 16)
