"""Evolving a controller, as a problem of the app."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self

import simulator
from mlpie.control.notation import beats, notes
from mlpie.control.solution import Solution, read_formulas
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.options import OptionError
from mlpie.problems.robots import tasks
from mlpie.problems.robots.spec import RobotSpec, taste_of
from mlpie.runs.models import Checkpoint, Run
from mlpie.runs.problem import Download, Problem, ScoredModel, UnusableRun
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import ModelWiring
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.grammatical import Grammatical
from mlpie.work.leases import BACKGROUND, GPU

FILE_LABELS = {
    "policy.py": "Python policy",
    "policy.c": "C function",
    "body.npz": "Body, for EvoGym",
    "world.json": "World, for EvoGym",
    "controller.json": "Controller, for ML-PIE",
    "formulas.txt": "Formulas",
}


@dataclass(frozen=True, kw_only=True)
class ScoredController(ScoredModel):
    """Its checked reward comes with its recording, as both are simulated."""

    in_use: float | None  # The share of its genome that matters.
    detail: dict[str, Any]  # A Solution, as JSON.

    @classmethod
    def of(cls, solution: Solution, reward: float, origin: str = "") -> Self:
        summary = solution.summary()
        return cls(
            formulas=shown_to_json(solution.formulas),
            size=summary["size"],
            quality=reward,
            checked=None,
            origin=origin,
            in_use=summary["in_use"],
            detail=solution.detail(),
        )

    @cached_property
    def solution(self) -> Solution:
        return Solution.from_detail(self.detail)

    def file(self, name: str) -> bytes:
        return self.solution.files()[name]


def stored_overview(run: Run, key: str) -> Any:
    """One part of what ``RobotSolver.overview`` last wrote, or None before that."""
    return Checkpoint.objects.filter(run=run).values_list(f"overview__{key}", flat=True).first()


class RobotProblem(Problem, name="robot"):
    scored_class = ScoredController
    template = "robots/result.html"
    home = "robots"
    noun = "controller"
    quality_noun = quality_label = "Reward"
    checked_label = "Reward in fresh episodes"

    def __init__(self, run: Run) -> None:
        self.run = run
        try:
            self.spec = RobotSpec.from_json(run.spec.task)
        except OptionError as error:
            raise UnusableRun(str(error), run.pk) from error
        self.search = self.spec.search
        self.takes_formulas = self.search.readable

    @classmethod
    def queue_for(cls, spec: RunSpec) -> str:
        """Never the interactive one, whose workers a simulation would keep from other people."""
        return GPU if spec.task["gpu"] else BACKGROUND

    @cached_property
    def wiring(self) -> ModelWiring:
        return self.spec.wiring

    def read(self, text: str) -> Shown:
        if not self.takes_formulas:
            raise InputError("This search is not for formulas, so it cannot take yours.")
        if not self.run.slices:
            raise InputError("The search has not begun yet. Try again in a moment.")
        return read_formulas(self.search, text)

    def caveat(self, formulas: Shown) -> str:
        cause = self.search.why_not_bred(formulas)
        return cause and f"It is tried and listed, but the search cannot build on it: {cause}."

    def downloads(self, card: ScoredController) -> dict[str, Download]:
        has = dict.fromkeys(("formulas.txt", "policy.c"), bool(card.formulas))
        has["body.npz"] = isinstance(task := self.search.task, Voxels)
        has["world.json"] = isinstance(task, Voxels) and task.world not in simulator.TASKS
        whole = Download("Everything, as a zip", "controller.zip", card.solution.zipped, False)
        return {"zip": whole} | {
            name.replace(".", "-"): Download(
                label, name, partial(card.file, name), name.endswith((".py", ".c", ".txt"))
            )
            for name, label in FILE_LABELS.items()
            if has.get(name, True)
        }

    def page(self, card: ScoredController | None) -> dict[str, Any]:
        run = self.run
        done, seconds = stored_overview(run, "pace") or (0, 0)
        rate = done / seconds if seconds > 0 and run.busy else 0
        tests = tasks.tests_of(run, self.search)
        distillations = list(run.tasks.of(tasks.Distil))
        imitation = distillations[-1] if distillations else None
        recording = card and tasks.recording_of(run, card.key)
        formulas = shown_from_json(card.formulas) if card else ()
        voxels = task if isinstance(task := self.search.task, Voxels) else None
        trade_off = tasks.trade_off_of(run) if voxels and voxels.robustness else None
        return {
            "history": stored_overview(run, "history") or [],
            "archives": stored_overview(run, "archive_names") or [],
            "has_taste": run.spec.estimator.learns or bool(tasks.saved_taste(run)),
            "back_ends": stored_overview(run, "back_ends") or [],
            "rate": rate,
            "voxels": voxels,
            "trade_off": trade_off,
            "seconds_left": rate and (run.budget - run.evaluations) / rate,
            "recording": recording,
            "diagram": self.wiring.diagram(name for each in formulas for name in each.variables),
            "notes": notes(formulas) + beats(formulas, self.search.task.ports.clock),
            "tests": tests,
            "imitation": imitation,
            "distillations": [task for task in distillations if task.result],
            "distilled": [task.arguments["key"] for task in distillations if task.result],
            "taste": taste_of(run.spec),
            "breeds_typed": isinstance(self.search.brain, Forest | Grammatical),
            "waiting": any(task and task.pending for task in (recording, imitation, trade_off))
            or any(test["left"] for test in tests),
        }
