"""The search for a controller, and the scores of what it finds."""

from typing import Any, cast

from django.utils import timezone

from mlpie.control import evaluation
from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.solution import Solution
from mlpie.formula import Shown
from mlpie.loop.final_round import FinalFront
from mlpie.loop.loop import Loop
from mlpie.problems.robots.problem import RobotProblem, ScoredController, stored_overview
from mlpie.problems.robots.worker.sharing import Evaluator, evaluate_here, simulating
from mlpie.runs.models import Checkpoint
from mlpie.runs.worker.solver import Solver
from mlpie.search.engine import Candidate
from mlpie.stored import State

CURVE_POINTS = 150
MEMORY = 0.6  # The weight of earlier turns in the rate.


class RobotSolver(RobotProblem, Solver):
    long_turns = True

    def engine(self, state: State | None, threads: int) -> ControlEngine:
        return ControlEngine(self.search, self.run.spec.seed, Evaluator(self.run), state)

    def legend(self) -> dict[str, str]:
        return self.spec.legend()

    def overview(self, loop: Loop, result: FinalFront) -> dict[str, Any]:
        """The "pace" is recent evaluations and their seconds. Those include the wait in the
        queue, so that the time left holds among other jobs.
        """
        run, engine = self.run, cast(ControlEngine, loop.engine)
        pace = None
        # The first turn also loads the simulator, and a person's answers come at their own pace.
        if run.slices and not run.asking:
            done, seconds = stored_overview(run, "pace") or (0, 0)
            pace = [
                MEMORY * done + engine.evaluations - run.evaluations,
                MEMORY * seconds + (timezone.now() - run.due_at).total_seconds(),
            ]
        history, learns = engine.history(), run.spec.estimator.learns
        fresh = None
        if history and engine.evaluations >= run.budget:
            suggested = Solution.from_detail(result.models[result.suggested].detail)
            with simulating(run, suggested.spec.task):
                fresh = suggested.fresh.to_json()
        return {
            "fresh": fresh,
            "history": _thinned(history),
            "latest": history[-1] if history else None,
            "archives": heat_maps(engine, loop.estimator.score if learns else None),
            "archive_names": list(engine.population.archives),
            "pace": pace,
            "back_ends": engine.back_ends,
        }

    def identity(self, model: dict[str, Any]) -> Any:
        return [model["formulas"], model.get("detail"), model.get("quality")]

    def score(self, formulas: Shown, found: Candidate | None) -> ScoredController:
        """A typed controller is tried on the body of the best robot so far."""
        if found:
            return ScoredController.of(Solution.from_detail(found.detail), found.quality)
        front = Checkpoint.objects.only("front").get(run=self.run).candidates
        best = max(front, key=lambda candidate: candidate.quality)
        solution = Solution.from_detail(best.detail).with_formulas(formulas)
        [tried] = evaluation.tried(
            evaluate_here, self.search, [solution.genes], 0, self.search.final_share
        )
        return ScoredController.of(solution, tried.reward)


def _thinned(history: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Evenly spaced rows, and each row in which the best changed: that curve stays exact."""
    stride = 1 + len(history) // CURVE_POINTS
    return [
        row
        for index, row in enumerate(history)
        if index % stride == 0 or row is history[-1] or row["best"] != history[index - 1]["best"]
    ]
