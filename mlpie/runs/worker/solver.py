"""What workers need to know of each kind of problem."""

from abc import ABC, abstractmethod
from typing import Any, cast

from mlpie.formula import Shown
from mlpie.loop.final_round import FinalFront
from mlpie.loop.loop import Loop
from mlpie.runs.models import Run
from mlpie.runs.problem import PROBLEMS, ScoredModel
from mlpie.search.engine import Candidate, Engine
from mlpie.stored import State
from mlpie.work.registry import load_worker_code


class Solver(ABC):
    """Searches and scores. Each Problem has one subclass that is also a Solver."""

    long_turns = False  # Whether a worker runs many slices between two checkpoints.

    @staticmethod
    def of(run: Run) -> "Solver":
        load_worker_code()
        (solver,) = PROBLEMS[run.spec.problem].__subclasses__()
        return cast(Solver, solver(run))

    @abstractmethod
    def engine(self, state: State | None, threads: int) -> Engine: ...

    @abstractmethod
    def legend(self) -> dict[str, str]:
        """What each variable means."""

    def overview(self, loop: Loop, result: FinalFront) -> dict[str, Any]:
        """JSON for pages, which is stored with each checkpoint."""
        return {}

    def identity(self, model: dict[str, Any]) -> Any:
        """What tells one model of a checkpoint from another."""
        return model["formulas"]

    @abstractmethod
    def score(self, formulas: Shown, found: Candidate | None) -> ScoredModel:
        """``found`` is None for a typed model. May raise InputError."""
