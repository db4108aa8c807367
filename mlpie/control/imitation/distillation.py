"""From a teacher to a pupil: offline, with the teacher's corrections, and by evolution."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from mlpie.control import evaluation
from mlpie.control.engine import ControlEngine
from mlpie.control.evaluation import Evaluate, Outcome, TrialBatch
from mlpie.control.imitation import fitting
from mlpie.control.imitation.examiner import Examiner
from mlpie.control.imitation.fitting import Array
from mlpie.control.imitation.outside import OutsideTeacher
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import ControlTask, FreshRewards
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tuning.algorithm import Tuning
from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.loop.unattended import Budget
from mlpie.options import Part, Whole, option
from mlpie.progress import Show
from mlpie.search.algorithms.base import fittest
from mlpie.search.algorithms.nsga2 import NSGA2
from mlpie.search.algorithms.population import Member
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.formulas import MOST_NODES
from mlpie.search.readability import by_size

STAGES = {
    "teacher": "The teacher",
    "offline": "Fitted to the teacher's episodes",
    "corrected": "After the teacher's corrections",
    "evolved": "Evolved further",
}
NODES_EACH = 25  # For each output, by default.
EVOLUTION_SECONDS = 30.0  # Of CPU time, by default. Tuning gets twice that.
EPISODES = 3  # In each round.
MOST_HELPINGS = 10  # Of so many episodes, before the first fit.
MOST_ROWS = 3000  # In one fit.
MOST_TRIED = 16  # Of one fit's sizes.


class DistilSettings(Part):
    size: int = option(
        0, f"The most nodes in all; 0 is {NODES_EACH} for each output.", Whole(0, MOST_NODES)
    )
    rounds: int = option(8, "The most rounds in which the pupil drives.", Whole(0, 100))
    evaluations: int = option(
        0, "Controllers to try in the evolution; 0 is up to a CPU-minute's.", Whole(0, 10**8)
    )
    seed: int = option(0, "Chooses the episodes and the course of the search.", Whole(0, 2**31))


class DistilStage(NamedTuple):
    stage: str  # One of STAGES.
    solution: Solution | None  # A teacher from outside has none.
    reward: float  # In the trial by which it was chosen.
    fresh: FreshRewards
    error: float  # Against the teacher, in episodes of the teacher's that no fit has seen.
    own_error: float  # Against the teacher, in the pupil's own.

    def to_json(self) -> dict[str, Any]:
        figures = self.fresh.to_json() | {"error": self.error, "own_error": self.own_error}
        summary = self.solution.summary() if self.solution else {"size": None, "formulas": []}
        return {"stage": self.stage, **figures, **summary}


def pupil_spec(task: ControlTask, plan: DistilSettings, steps: int = 0) -> Spec:
    """Formula trees for that task, under the search that suits it. Raises InputError.

    The teacher's episodes have so many ``steps``, which a task without a time limit cannot know.
    """
    ports = task.ports
    size = plan.size or min(NODES_EACH * len(ports.outputs), MOST_NODES)
    if size < len(ports.outputs):
        raise InputError(f"The size must be at least {len(ports.outputs)}, a node for each output.")
    algorithm = (
        Tuning() if isinstance(task, Gym) else NSGA2(population=32, offspring=32, tournament=3)
    )
    spec = Spec(task=task, brain=Forest(max_size=size, max_depth=30), algorithm=algorithm)
    seconds_each = spec.seconds_each * max(1, steps / ports.steps)
    usual = int(np.clip(EVOLUTION_SECONDS * (1 + spec.tuned) / seconds_each, 256, 20_000))
    return replace(spec, evaluations=plan.evaluations or usual)


class Distillation:
    """The stages from a teacher to formulas, on the teacher's body. Raises InputError."""

    def __init__(
        self,
        teacher: Solution | OutsideTeacher,
        plan: DistilSettings,
        evaluate: Evaluate = evaluation.evaluate,
    ) -> None:
        self.teacher, self.plan, self._evaluate = teacher, plan, evaluate
        self._acting: OutsideTeacher | None = None  # The teacher in a Gymnasium environment.
        if isinstance(teacher, Solution):
            task = teacher.spec.task.for_pupils(teacher.agent)
            self._body = {name: genes for name, genes in teacher.genes.items() if name == "body"}
            if isinstance(task, Gym):
                self._acting = OutsideTeacher(task.policy(teacher.agent), task)
        else:
            task, self._body, self._acting = teacher.task, {}, teacher
        self.spec = pupil_spec(task, plan, len(self._acting.sample.inputs) if self._acting else 0)
        self._task, self._rng = self.spec.task, np.random.default_rng(plan.seed)
        self._unseen = self._seeds()

    def results(self, show: Show = lambda doing, share: None) -> Iterator[DistilStage]:
        """One for each of the STAGES, as soon as it is known."""
        show("Watching the teacher", None)
        if isinstance(teacher := self.teacher, Solution):
            [own] = evaluation.tried(self._evaluate, teacher.spec, [teacher.genes], seed=0)
            yield DistilStage("teacher", teacher, own.reward, teacher.fresh, 0.0, 0.0)
        else:
            yield DistilStage("teacher", None, (fresh := teacher.fresh()).mean, fresh, 0.0, 0.0)

        examples = [self._demonstrations()]
        pupils = self._fitted(examples)
        driver = pupils[-1]  # The closest fit: offline imitation never sees a reward.
        yield self._result("offline", driver)

        show("Correcting the pupil", 0.0)
        examiner = self._acting and Examiner(self._acting, self._tried, self.spec.final_share)
        for done in range(self.plan.rounds):  # DAgger: Ross, Gordon and Bagnell, 2011.
            if examiner and examiner.is_satisfied(pupils):
                break
            examples.append(self._examples(self._pupil(driver.shown), self._seeds()))
            pupils += (latest := self._fitted(examples))
            [driver] = fittest(latest[len(latest) // 2 :], 1)
            show("Correcting the pupil", (done + 1) / self.plan.rounds)
        pupils = [examiner.chosen(pupils)] if examiner else fittest(pupils, 32)
        yield self._result("corrected", pupils[0])
        yield self.evolved([each.shown for each in pupils] + self._teachers_own(), show)

    def _teachers_own(self) -> list[Shown]:
        """A teacher whose formulas are short enough is a pupil too, so that none ends up worse."""
        own = self.teacher.formulas if isinstance(self.teacher, Solution) else ()
        assert isinstance(self.spec.brain, Forest)
        return [own] if own and self.spec.brain.adopt(own) else []

    def evolved(
        self, starts: Sequence[Shown], show: Show = lambda doing, share: None
    ) -> DistilStage:
        """Direct evolution, with these formulas in its population."""
        engine = ControlEngine(self.spec, self.plan.seed, self._on_the_body)
        for formulas in dict.fromkeys(starts):
            engine.add(formulas)
        report = partial(show, "Evolving further")
        Budget(self.spec.evaluations).spend(engine, by_size, report, step=lambda: engine.due)
        best = engine.suggested() if self.spec.tuned else engine.best()
        assert best is not None
        return self._result("evolved", best)

    def _on_the_body(self, batch: TrialBatch) -> list[Outcome]:
        return self._evaluate({**batch, "genes": [each | self._body for each in batch["genes"]]})

    def _pupil(self, formulas: Shown) -> Solution:
        return Solution(self.spec, self._body).with_formulas(formulas)

    def _tried(self, pupils: Sequence[Shown], share: float = 1.0) -> list[Member]:
        genes = [self._pupil(formulas).genes for formulas in pupils]
        return evaluation.tried(self._evaluate, self.spec, genes, 0, share)

    def _seeds(self) -> list[int]:
        return self._rng.integers(1, 2**31, EPISODES).tolist()

    def _demonstrations(self) -> tuple[Array, Array]:
        """The teacher's own episodes. In Gymnasium, its actions are shaken (DART: Laskey et al.,
        2017), and short episodes are made up for by more.
        """
        if not self._acting:
            return self._examples(None, seeds=self._seeds())
        shake = self._acting.bearable_shake(self._seeds())
        found: list[tuple[Array, Array]] = []
        while len(found) < MOST_HELPINGS and sum(len(rows) for rows, _ in found) < MOST_ROWS:
            found.append(self._examples(None, self._seeds(), shake))
        inputs, outputs = map(np.vstack, zip(*found, strict=True))
        return inputs, outputs

    def _corrections(self, pupil: Solution | None, seed: int, shake: float) -> tuple[Array, Array]:
        teacher, driver = self.teacher, pupil.agent if pupil else None
        if isinstance(teacher, OutsideTeacher):
            return teacher.lesson(seed, driver, shake)[:2]
        if self._acting and shake:
            inputs = self._acting.lesson(seed, shake=shake).inputs
            return inputs, self._task.advise(teacher.agent, inputs).astype(float)
        seen, outputs = self._task.corrections(teacher.agent, driver or teacher.agent, seed)
        return seen.astype(float), outputs.astype(float)

    def _examples(
        self, pupil: Solution | None, seeds: Sequence[int], shake: float = 0.0
    ) -> tuple[Array, Array]:
        """From episodes in which the pupil drives, or else the teacher."""
        episodes = [self._corrections(pupil, seed, shake) for seed in seeds]
        inputs, outputs = (np.vstack(each) for each in zip(*episodes, strict=True))
        sound = np.isfinite(inputs).all(axis=1) & np.isfinite(outputs).all(axis=1)
        return inputs[sound], outputs[sound]

    def _fitted(self, examples: Sequence[tuple[Array, Array]]) -> list[Member]:
        """Pupils of rising size, each with its reward. Plain weighted sums come first."""
        inputs, outputs = map(np.vstack, zip(*examples, strict=True))
        rows = self._rng.permutation(len(inputs))[:MOST_ROWS]
        assert isinstance(self.spec.brain, Forest)
        task, size, pupils = self._task, self.spec.brain.max_size, list[Shown]()
        kinds = (fitting.READINGS, fitting.PRODUCTS) if self.spec.tuned else (fitting.ANY,)
        for shapes in kinds:
            with threadpool_limits(1, "blas"):  # Its idle threads would spin on the other cores.
                path = fitting.fit(
                    task.ports, inputs[rows], outputs[rows], size, task.unbounded, shapes
                )
            pupils += path[:: -math.ceil(len(kinds) * len(path) / MOST_TRIED)][::-1]
        return self._tried(pupils)

    def _result(self, stage: str, member: Member) -> DistilStage:
        pupil = self._pupil(member.shown)
        errors = (
            fitting.error(
                member.shown,
                self._task.ports,
                *self._examples(driver, self._unseen),
                self._task.unbounded,
            )
            for driver in (None, pupil)
        )
        return DistilStage(stage, pupil, member.reward, pupil.fresh, *errors)
