"""What the app needs to know of each kind of problem. A new kind is one line in PROBLEMS."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.utils.module_loading import import_string

from mlpie.formula import Shown
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import Wiring
from mlpie.search.engine import Candidate, Engine
from mlpie.stored import State

if TYPE_CHECKING:
    from mlpie.loop.loop import Loop
    from mlpie.runs.models import Run

PROBLEMS = {
    "table": "mlpie.problems.tables.problem.TableProblem",
    "robot": "mlpie.problems.robots.problem.RobotProblem",
}


@dataclass(frozen=True)
class Download:
    label: str
    filename: str
    content: str | bytes

    @property
    def text(self) -> str:
        """What a page offers to copy."""
        return self.content if isinstance(self.content, str) else ""


class Problem(ABC):
    """One run's problem. The web process makes these too, so heavy imports stay in the methods
    that only workers call: ``warm_up``, ``engine``, ``legend``, ``present``, ``overview`` and
    ``score``.
    """

    template: str  # Extends runs/result.html.
    home: str  # The name of the page that lists such runs.
    noun: str  # What a page calls one of its models.
    quality_noun: str
    quality_label: str
    checked_label: str  # For the quality on cases that the search never saw.
    takes_formulas = True  # Whether a person can add a model of their own.
    long_turns = False  # Whether a worker runs many slices between two checkpoints.

    def __init__(self, run: Run) -> None:
        self.run = run

    @classmethod
    def queue_for(cls, spec: RunSpec) -> str:
        """The queue of all its slices. With "", that depends on whether a person waits."""
        return ""

    @classmethod
    @abstractmethod
    def warm_up(cls, interactive: bool) -> None:
        """Load what a person would otherwise wait for."""

    @abstractmethod
    def engine(self, state: State | None, threads: int) -> Engine: ...

    @abstractmethod
    def legend(self) -> dict[str, str]:
        """What each variable means."""

    @property
    def wiring(self) -> Wiring:
        return Wiring()

    def overview(self, loop: Loop) -> dict[str, Any]:
        """JSON for pages, which is stored with each checkpoint."""
        return {}

    def identity(self, model: dict[str, Any]) -> Any:
        """What tells one model of a checkpoint from another."""
        return model["formulas"]

    def present(self, formulas: Shown) -> Shown:
        """The same formulas, as a pair shows them."""
        return formulas

    @abstractmethod
    def score(self, formulas: Shown, found: Candidate | None) -> dict[str, Any]:
        """The data of a scorecard: "formulas", "size", "quality", "checked", and the problem's
        own. ``found`` is None for a typed model. May raise InputError.
        """

    @abstractmethod
    def read(self, text: str) -> Shown:
        """A person's own model. Raises InputError."""

    @abstractmethod
    def downloads(self, card: dict[str, Any]) -> dict[str, Download]: ...

    @abstractmethod
    def page(self, card: dict[str, Any] | None) -> dict[str, Any]:
        """The problem's own context for the result page. With "waiting", the page looks again."""


def problem_class(name: str) -> type[Problem]:
    return import_string(PROBLEMS[name])


def problem_classes() -> list[type[Problem]]:
    return [problem_class(name) for name in PROBLEMS]
