"""Everything that, with a seed, decides a search for controllers.

The web process imports this module, so it loads neither Taichi, torch, numba nor SciPy.
"""

import math
from functools import cached_property

from mlpie.control.algorithms import ALGORITHMS
from mlpie.control.brains import BRAINS
from mlpie.control.descriptors import DESCRIPTORS
from mlpie.control.tasks import TASKS
from mlpie.control.tasks.base import ControlTask, Port
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.options import Flag, OptionError, Part, Real, Section, Whole, option
from mlpie.search.algorithms.base import Algorithm, Region
from mlpie.search.algorithms.nsga2 import NSGA2
from mlpie.search.genomes.base import FunctionGenome, Genome, Joined
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.formulas import FormulaGenome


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
        try:
            self.algorithm.check_genome(self.genome)
        except OptionError as error:
            raise error.within("algorithm") from None
        fitting = [name for name, each in DESCRIPTORS.items() if isinstance(self.task, each.task)]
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
        return (
            math.ceil(self.finalists * self.algorithm.generation_size) if self.screening < 1 else 0
        )

    @property
    def generation(self) -> int:
        """The evaluations in one generation."""
        return self.algorithm.generation_size + self.finalist_count

    @property
    def seconds_each(self) -> float:
        """Roughly the CPU time of one evaluation, to within a factor of two."""
        first = self.algorithm.generation_size * self.task.seconds(self.screening)
        return (first + self.finalist_count * self.task.seconds()) / self.generation
