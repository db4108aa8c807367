"""Evolving a controller, as a problem of the app."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from django.utils import timezone
from django.utils.text import slugify

from mlpie.control import evaluation
from mlpie.control.notation import notes
from mlpie.control.solution import Solution, read_formulas
from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.problems.robots import tasks
from mlpie.problems.robots.spec import RobotTask
from mlpie.runs.models import BACKGROUND, GPU, Checkpoint, Run
from mlpie.runs.problem import Download, Problem
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import Wiring
from mlpie.search.engine import Candidate
from mlpie.stored import State

if TYPE_CHECKING:
    from mlpie.control.engine import ControlEngine
    from mlpie.loop.loop import Loop

CURVE_POINTS = 150
MEMORY = 0.6  # The weight of earlier turns in the rate.
FILE_LABELS = {
    "policy.py": "Python policy",
    "formulas.txt": "Formulas",
    "body.npz": "Body, for EvoGym",
    "controller.json": "Controller, for ML-PIE",
}


def card_of(solution: Solution, reward: float) -> dict[str, Any]:
    """A scorecard's data. The checked reward comes with the recording, as both are simulated."""
    summary = solution.summary()
    return {
        "formulas": shown_to_json(solution.formulas),
        "size": summary["size"],
        "quality": reward,
        "checked": None,
        "in_use": summary["in_use"],
        "detail": solution.detail(),
    }


def stored_overview(run: Run, key: str) -> Any:
    """One part of what ``RobotProblem.overview`` last wrote, or None before that."""
    return Checkpoint.objects.filter(run=run).values_list(f"overview__{key}", flat=True).first()


class RobotProblem(Problem):
    template = "robots/result.html"
    home = "robots"
    noun = "controller"
    quality_noun = quality_label = "Reward"
    checked_label = "Reward in fresh episodes"
    long_turns = True

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.task = RobotTask.from_json(run.spec.task)
        self.search = self.task.search
        self.takes_formulas = self.search.readable

    @classmethod
    def queue_for(cls, spec: RunSpec) -> str:
        """Never the interactive one, whose workers a simulation would keep from other people."""
        return GPU if spec.task["gpu"] else BACKGROUND

    @classmethod
    def warm_up(cls, interactive: bool) -> None:
        """Nothing: a server that fits only tables never loads the simulator."""

    def engine(self, state: State | None, threads: int) -> ControlEngine:
        from mlpie.control.engine import ControlEngine
        from mlpie.problems.robots.worker.sharing import Evaluator

        return ControlEngine(self.search, self.run.spec.seed, Evaluator(self.run), state)

    def legend(self) -> dict[str, str]:
        return self.task.legend()

    @cached_property
    def wiring(self) -> Wiring:
        return self.task.wiring

    def overview(self, loop: Loop) -> dict[str, Any]:
        """The "pace" is recent evaluations and their seconds. Those include the wait in the
        queue, so that the time left holds among other jobs.
        """
        from mlpie.control.archives import heat_maps

        run, engine = self.run, cast("ControlEngine", loop.engine)
        pace = None
        # The first turn also loads the simulator, and a person's answers come at their own pace.
        if run.slices and not run.asking:
            done, seconds = stored_overview(run, "pace") or (0, 0)
            pace = [
                MEMORY * done + engine.evaluations - run.evaluations,
                MEMORY * seconds + (timezone.now() - run.due_at).total_seconds(),
            ]
        history, learns = engine.history(), run.spec.estimator.learns
        return {
            "history": _thinned(history),
            "latest": history[-1] if history else None,
            "archives": heat_maps(engine, loop.estimator.score if learns else None),
            "archive_names": list(engine.population.archives),
            "pace": pace,
        }

    def identity(self, model: dict[str, Any]) -> Any:
        return [model["formulas"], model.get("detail"), model.get("quality")]

    def score(self, formulas: Shown, found: Candidate | None) -> dict[str, Any]:
        """A typed controller is tried on the body of the best robot so far."""
        from mlpie.problems.robots.worker.sharing import evaluate_here

        if found:
            return card_of(Solution.from_detail(found.detail), found.quality)
        front = Checkpoint.objects.only("front").get(run=self.run).candidates
        best = max(front, key=lambda candidate: candidate.quality)
        solution = Solution.from_detail(best.detail).with_formulas(formulas)
        [tried] = evaluation.tried(evaluate_here, self.search, [solution.genes], seed=0)
        return card_of(solution, tried.reward)

    def read(self, text: str) -> Shown:
        if not self.takes_formulas:
            raise InputError("This search is not for formulas, so it cannot take yours.")
        if not self.run.slices:
            raise InputError("The search has not begun yet. Try again in a moment.")
        return read_formulas(self.search, text)

    def downloads(self, card: dict[str, Any]) -> dict[str, Download]:
        solution = Solution.from_detail(card["detail"])
        forms = {"zip": Download("Everything, as a zip", "controller.zip", solution.zipped())}
        for name, data in solution.files().items():
            content = data.decode() if name.endswith((".py", ".txt")) else data
            forms[slugify(name.replace(".", "-"))] = Download(
                FILE_LABELS.get(name, name), name, content
            )
        return forms

    def page(self, card: dict[str, Any] | None) -> dict[str, Any]:
        run = self.run
        done, seconds = stored_overview(run, "pace") or (0, 0)
        rate = done / seconds if seconds > 0 and run.busy else 0
        tests = [each for each in tasks.tests_of(run) if each["kind"] in self.search.task.retests]
        imitation = run.chores.filter(function=tasks.DISTIL).last()
        recording = card and tasks.recording_of(run, card["key"])
        formulas = shown_from_json(card["formulas"]) if card else ()
        return {
            "history": stored_overview(run, "history") or [],
            "archives": stored_overview(run, "archive_names") or [],
            "has_taste": run.spec.estimator.learns or bool(tasks.saved_taste(run)),
            "rate": rate,
            "seconds_left": rate and (run.budget - run.evaluations) / rate,
            "recording": recording,
            "diagram": self.wiring.diagram(name for each in formulas for name in each.variables),
            "notes": notes(formulas),
            "tests": tests,
            "imitation": imitation,
            "waiting": any(chore and chore.pending for chore in (recording, imitation))
            or any(test["left"] for test in tests),
        }


def _thinned(history: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Evenly spaced rows, and each row in which the best changed: that curve stays exact."""
    stride = 1 + len(history) // CURVE_POINTS
    return [
        row
        for index, row in enumerate(history)
        if index % stride == 0 or row is history[-1] or row["best"] != history[index - 1]["best"]
    ]
