"""What the app's pages need to know of each kind of problem."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from mlpie.errors import InputError
from mlpie.formula import Shown
from mlpie.runs.spec import RunSpec
from mlpie.runs.wiring import ModelWiring
from mlpie.search.limit import Limit
from mlpie.search.steering import Step, steered

PROBLEMS: dict[str, type["Problem"]] = {}


class UnusableRun(InputError):
    """Something outside the app that a run needs has gone, such as the code of its environment."""

    def __init__(self, cause: str, run_id: UUID) -> None:
        super().__init__(f"{cause} The run is kept, and opens once that is mended.")
        self.run_id = run_id


@dataclass(frozen=True, kw_only=True)
class ScoredModel:
    """A model as a scorecard holds it. Each problem's subclass adds its own scores."""

    formulas: list[Any]  # As JSON.
    size: int
    quality: float
    checked: float | None  # The quality on cases that the search never saw.
    origin: str = ""  # Where it came from, unless from the front or from the person.
    key: str = ""  # Its scorecard's, once it is stored.


@dataclass(frozen=True)
class Download:
    label: str
    filename: str
    build: Callable[[], str | bytes]
    is_text: bool = True  # Then a page offers to copy it.


class Problem(ABC):
    """One run's problem, as far as the web process needs it. Its Solver adds the search."""

    scored_class: type[ScoredModel]
    template: str  # Extends runs/result.html.
    home: str  # The name of the page that lists such runs.
    noun: str  # What a page calls one of its models.
    quality_noun: str
    takes_formulas = True  # Whether a person can add a model of their own.

    def __init_subclass__(cls, name: str = "") -> None:
        """Specs store the ``name``, so it never changes."""
        if name:
            PROBLEMS[name] = cls

    @abstractmethod
    def __init__(self, run: Any) -> None: ...

    @classmethod
    def queue_for(cls, spec: RunSpec) -> str:
        """The queue of all its slices. With "", that depends on whether a person waits."""
        return ""

    @property
    @abstractmethod
    def quality_label(self) -> str: ...

    @property
    @abstractmethod
    def checked_label(self) -> str:
        """The quality on cases that the search never saw."""

    @property
    def wiring(self) -> ModelWiring:
        return ModelWiring()

    @property
    def measure(self) -> str:
        """The quality's name within a sentence."""
        return self.quality_noun.lower()

    def present(self, formulas: Shown) -> Shown:
        """The same formulas, as a pair shows them."""
        return formulas

    @abstractmethod
    def read(self, text: str) -> Shown:
        """A person's own model. Raises InputError."""

    def caveat(self, formulas: Shown) -> str:
        """What a person should know if their own model cannot join the search."""
        return ""

    def limit(self, steps: Sequence[Step]) -> Limit:
        """What may be given up, after these steps."""
        return steered(Limit(), steps)

    def check_steps(self, steps: Sequence[Step]) -> None:
        """Raise InputError, with the reason, unless the search can go on under these steps."""
        self.limit(steps)

    @abstractmethod
    def downloads(self, card: Any) -> dict[str, Download]:
        """The forms of a ``scored_class`` model, by the name in their address. None is built."""

    @abstractmethod
    def page(self, card: Any) -> dict[str, Any]:
        """The result page's context for that model or None. With "waiting", it looks again."""
