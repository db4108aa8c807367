"""What every kind of task provides. It is all that the engine knows of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.base import Controller
from mlpie.options import Part
from mlpie.search.genomes.base import Genes, Genome, Ports


@dataclass(frozen=True, eq=False)
class Agent:
    """What genes grow into."""

    controller: Controller
    body: Any = None  # Of the task's own type.
    structure: Callable[[], tuple[float, float]] = lambda: (0.0, 0.0)  # Of its brain's genes.


class Trial(NamedTuple):
    reward: float  # Finite.
    episode: Any = None  # Of the task's own type, for descriptors to measure.


class Port(NamedTuple):
    """What a reader needs to know of an input or an output."""

    meaning: str
    sensor: str = ""
    offset: tuple[int, int] | None = None  # Rows down and columns right of the reading voxel.
    cell: tuple[int, int] | None = None  # The row and column, if it is the same for all readers.


class ControlTask(Part, ABC):
    """The web process makes these too, so Taichi and numba load only when one simulates."""

    pack: ClassVar[int] = 16  # So many agents are worth evaluating at once.
    # Above 1, an agent joins the front only after a second trial of so many times the episodes.
    confirmation: ClassVar[int] = 1
    reports_checked: ClassVar[bool] = False  # Whether a result's "reward" is the checked one.
    retests: ClassVar[tuple[str, ...]] = ("transfer", "sensors")  # The kinds that it has.

    @property
    @abstractmethod
    def ports(self) -> Ports: ...

    @abstractmethod
    def legend(self) -> dict[str, Port]:
        """Every input and output, by name."""

    @abstractmethod
    def seconds(self, share: float = 1.0) -> float:
        """Roughly the CPU time of one agent in ``evaluate``."""

    @abstractmethod
    def evaluate(self, agents: Sequence[Agent], seed: int, share: float = 1.0) -> list[Trial]:
        """An agent's trial depends on that agent and the seed alone, never on the others.

        A ``share`` below 1 asks for a brief trial: about that share of one episode. One above 1
        is the ``confirmation``.
        """

    @abstractmethod
    def checked_reward(self, agent: Agent) -> float:
        """The reward in episodes that no search has seen."""

    def checked_figures(self, agent: Agent) -> dict[str, float]:
        """More of those episodes. A task with a goal gives the share of "arrivals" at it."""
        return {}

    @abstractmethod
    def record(self, agent: Agent) -> dict[str, Any]:
        """One episode as JSON for a player, with "kind" (which player) and "reward"."""

    @abstractmethod
    def demonstrate(
        self, agent: Agent, seed: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """What the controller read and put out in an episode, each with a row for a decision."""

    def for_pupils(self, teacher: Agent) -> "ControlTask":
        """The task in which formulas learn from that agent, and in which it acts as it did."""
        return self

    def corrections(
        self, teacher: Agent, driver: Agent, seed: int
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """What the driver read in an episode, and what the teacher would have put out there."""
        inputs, _ = self.demonstrate(driver, seed)
        return inputs, self.advise(teacher, inputs)

    @np.errstate(all="ignore")
    def advise(self, agent: Agent, inputs: NDArray[Any]) -> NDArray[np.float32]:
        """What the controller would put out, given the inputs that ``demonstrate`` gave of any."""
        act, memory = agent.controller.act(), dict[str, Any]()
        outputs = np.array([act(row, memory) for row in inputs.astype(float)], float)
        squashed = bool(agent.controller.formulas) & np.isin(self.ports.outputs, self.ports.raw)
        return np.where(squashed, np.nan_to_num(np.tanh(outputs)), outputs).astype(np.float32)

    @abstractmethod
    def files(self, agent: Agent) -> dict[str, bytes]:
        """What runs the agent without ML-PIE, by file name. "policy.py" is among them."""

    def missing(self) -> str:
        """What this machine lacks to run it, and how to install that; or ""."""
        return ""

    def warm_up(self, threads: int | None) -> None:
        """Load and compile what ``evaluate`` needs. No ``threads`` means every core."""

    @property
    def body_genome(self) -> Genome | None:
        """What evolves beside the brain."""
        return None

    def build_body(self, genes: Genes) -> Any:
        """``genes`` are of the ``body_genome``, or None."""
        return None

    def describe_body(self, body: Any) -> Any:
        """A body as JSON."""
        return None

    def identify_body(self, body: Any) -> Any:
        """JSON that is equal only for bodies that act alike."""
        return self.describe_body(body)

    def transfers(self) -> Mapping[str, "ControlTask"]:
        """Other tasks that its agents can attempt, by name."""
        return {}

    def impairments(self) -> Mapping[str, "ControlTask"]:
        """The same task with one sensor reading zero, by that sensor's name."""
        return {}
