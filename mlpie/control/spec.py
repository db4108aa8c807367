"""Everything that, with a seed, decides a search for controllers.

The web process imports this module, so it loads neither Taichi, torch nor numba.
"""

import math
from dataclasses import replace
from functools import cached_property

from mlpie.control.algorithms import ALGORITHMS, most_held
from mlpie.control.brains import BRAINS
from mlpie.control.brains.mlp import Perceptron
from mlpie.control.descriptors import DESCRIPTORS
from mlpie.control.tasks import TASKS
from mlpie.control.tasks.base import ControlTask, Port
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.control.tuning.algorithm import Tuning
from mlpie.formula import Shown
from mlpie.options import Flag, OptionError, Part, Real, Section, Whole, option
from mlpie.search.algorithms.base import Algorithm, Region
from mlpie.search.algorithms.nsga2 import NSGA2
from mlpie.search.genomes.base import FunctionGenome, Genome, Joined
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.formulas import FormulaGenome
from simulator import Backend

MOST_HELD_WEIGHTS = 20_000_000  # In a search at once. Each takes about 25 bytes, with its copies.
TUNING_EPISODES = 2  # Of one evaluation of weighted sums, on average.


class Spec(Part):
    evaluations: int = option(20_000, "How many controllers to try in all.", Whole(1, 10**8))
    screening: float = option(
        1.0, "Below 1, each child is first tried for this share of an episode.", Real(0.01, 1)
    )
    finalists: float = option(
        0.25, "The share of the screened children that go on to a full trial.", Real(0.01, 1)
    )
    vary_together: bool = option(
        True, "Mutate a child's body and its brain, and not only one of them.", Flag()
    )
    task: ControlTask = option(
        Voxels(), "What is controlled, and how it is rewarded.", Section(TASKS)
    )
    brain: FunctionGenome = option(Forest(), "What a controller is made of.", Section(BRAINS))
    algorithm: Algorithm = option(NSGA2(), "How controllers are searched.", Section(ALGORITHMS))

    def check(self) -> None:
        try:
            object.__setattr__(self, "brain", self.brain.on(self.task.ports))
        except OptionError as error:
            raise error.within("brain") from None
        if self.task.unbounded and not self.readable:
            raise OptionError(
                "brain.kind",
                f"must be made of formulas, as {self.task.unbounded[0]} has no bounds to scale a "
                "network's output to. Or give the environment's action_space finite bounds.",
            )
        try:
            self.algorithm.check_genome(self.genome)
        except OptionError as error:
            raise error.within("algorithm") from None
        if self.tuned and self.screening < 1:
            raise OptionError("screening", "must be 1 for weighted sums, which race by themselves.")
        if self.tuned and self.task.stage_ends:
            raise OptionError("task.reward", "must have one stage for weighted sums.")
        if self.task.stage_ends and isinstance(self.algorithm, NSGA2):
            # A restart would throw away what the earlier stages prepared.
            self.settle("algorithm", replace(self.algorithm, restarts=0))
        if isinstance(self.brain, Perceptron):
            held = most_held(self.algorithm)
            if held * self.brain.length > MOST_HELD_WEIGHTS:
                raise OptionError(
                    "brain.hidden",
                    f"makes {self.brain.length:,} weights for each of {held:,} networks at once, "
                    f"and a search holds at most {MOST_HELD_WEIGHTS:,} weights. Choose a smaller "
                    "network, or fewer members, offspring or cells.",
                )
        fitting = [name for name, each in DESCRIPTORS.items() if each.fits(self.task)]
        if not set(self.algorithm.descriptors) <= set(fitting):
            raise OptionError("algorithm.archives", f"must be among {', '.join(fitting)}.")

    @cached_property
    def genome(self) -> Genome:
        """Its genes are a dict with "brain", and with "body" if that evolves."""
        parts: tuple[tuple[str, Genome], ...] = (("brain", self.brain),)
        if body := self.task.body_genome:
            parts += (("body", body),)
        return Joined(genomes=parts, together=self.vary_together)

    @property
    def readable(self) -> bool:
        """Whether its controllers are formulas, so that a person can steer the search."""
        return isinstance(self.brain, FormulaGenome)

    @property
    def tuned(self) -> bool:
        return isinstance(self.algorithm, Tuning)

    @property
    def final_share(self) -> float:
        """The length of the trial that gives a controller its place on the front."""
        share = self.task.confirmation
        return 2 * share if self.tuned and share > 1 else share

    def for_steering(self) -> "Spec":
        """A person needs varied formulas to choose between, which NSGA-II breeds."""
        return replace(self, algorithm=NSGA2()) if self.tuned else self

    def why_not_bred(self, formulas: Shown) -> str:
        """Why the search cannot build on a person's own formulas, or "" if it can."""
        assert isinstance(self.brain, FormulaGenome)
        size, most = sum(formula.size for formula in formulas), self.brain.max_size
        if self.tuned or self.brain.adopt(formulas):
            return ""
        if size > most:
            return f"it has {size:,} parts, and this search's limit is {most:,}"
        return f"this search's brain, “{self.brain.label}”, has no genes for it"

    def back_end(self) -> Backend | None:
        """Settle where this process simulates for it, so that a replay repeats its trial."""
        return self.task.back_end(self.algorithm.offspring)

    def legend(self) -> dict[str, Port]:
        return self.task.legend()

    def axes(self, descriptor: str) -> tuple[str, ...]:
        return DESCRIPTORS[descriptor].axes(self.task, self.brain)

    @property
    def regions(self) -> dict[str, Region]:
        return {
            name: Region(len(self.axes(name)), DESCRIPTORS[name].simplex)
            for name in self.algorithm.descriptors
        }

    @property
    def finalist_count(self) -> int:
        """How many of each generation are evaluated a second time, in full."""
        return math.ceil(self.finalists * self.algorithm.offspring) if self.screening < 1 else 0

    @property
    def generation(self) -> int:
        """The evaluations in one generation."""
        return self.algorithm.offspring + self.finalist_count

    def seconds(self, share: float = 1.0) -> float:
        """Roughly the CPU time of one trial, with what a large network adds to the task's."""
        seconds = self.task.seconds(share)
        if isinstance(self.brain, Perceptron):
            seconds += self.brain.seconds(self.task.decisions(share))
        return seconds

    @property
    def seconds_each(self) -> float:
        """Roughly the CPU time of one evaluation, to within a factor of two."""
        if self.tuned:
            return self.task.seconds(0.01) + TUNING_EPISODES * self.task.episode_seconds
        first = self.algorithm.offspring * self.seconds(self.screening)
        return (first + self.finalist_count * self.seconds()) / self.generation
