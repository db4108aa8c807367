"""What every kind of task provides. It is all that the engine knows of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.base import Controller
from mlpie.control.c_source import CFrame, plain_frame
from mlpie.options import Part
from mlpie.search.genomes.base import Genes, Genome, Ports
from simulator import Backend

# A trial gives the reward that counts, practice steers a search, and observation gathers inputs.
Purpose = Literal["trial", "practice", "observation"]
UNCHANGED = "no change"  # The variant that the others of a test of robustness are compared with.


@dataclass(frozen=True, eq=False)
class Agent:
    """What genes grow into."""

    controller: Controller
    body: Any = None  # Of the task's own type.
    structure: Callable[[], tuple[float, float]] = lambda: (0.0, 0.0)  # Of its brain's genes.


class AgentTrial(NamedTuple):
    reward: float  # Finite.
    episode: Any = None  # Of the task's own type, for descriptors to measure.
    stages: tuple[float, ...] = ()  # Its reward in each stage of the search, if there are several.
    # If those are the worst under changed physics: in each stage, the reward with no change.
    usual: tuple[float, ...] = ()


class FreshRewards(NamedTuple):
    """What a controller earned in each of the episodes that no search draws."""

    rewards: tuple[float, ...]
    arrivals: float | None = None  # The share of them that reached the goal, if there is one.
    doubt: str = ""  # Why these rewards should not be believed.

    @property
    def mean(self) -> float:
        return float(np.mean(self.rewards))

    @property
    def spread(self) -> float:
        """The standard deviation between episodes."""
        return float(np.std(self.rewards, ddof=1))

    def __str__(self) -> str:
        return f"{self.mean:z,.2f} ± {self.spread:,.2f} in {len(self.rewards)} fresh episodes"

    def to_json(self) -> dict[str, Any]:
        figures = {"reward": self.mean, "spread": self.spread, "worst": min(self.rewards)}
        goal = {} if self.arrivals is None else {"arrivals": self.arrivals}
        doubt = {"doubt": self.doubt} if self.doubt else {}
        return {**figures, "episodes": len(self.rewards), **goal, **doubt}


class ChangedPhysics(NamedTuple):
    """What a controller earned with gravity and friction lower and higher by a ``share``."""

    share: float
    rewards: tuple[float, ...]

    def to_json(self, usual: float) -> dict[str, float | None]:
        """It has "kept" no share of a ``usual`` reward that is 0 or less, and never below 0."""
        mean = float(np.mean(self.rewards))
        kept = max(mean, 0) / usual if usual > 0 else None
        return {"by": self.share, "reward": mean, "worst": min(self.rewards), "kept": kept}


class Port(NamedTuple):
    """What a reader needs to know of an input or an output."""

    meaning: str
    sensor: str = ""
    offset: tuple[int, int] | None = None  # Rows down and columns right of the reading voxel.
    cell: tuple[int, int] | None = None  # The row and column, if it is the same for all readers.


class ControlTask(Part, ABC):
    """The web process makes these too, so Taichi and numba load only when one simulates."""

    pack: ClassVar[int] = 16  # So many agents are worth evaluating at once.
    retests: ClassVar[tuple[str, ...]] = ("transfer", "sensors")  # Its kinds of ``variants``.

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
    def evaluate(self, agents: Sequence[Agent], seed: int, share: float = 1.0) -> list[AgentTrial]:
        """An agent's trial depends on that agent and the seed alone, never on the others.

        A ``share`` below 1 asks for a brief trial: about that share of one episode. One above 1
        is the ``confirmation``.
        """

    @abstractmethod
    def fresh(self, agent: Agent) -> FreshRewards: ...

    def changed_physics(self, agent: Agent) -> ChangedPhysics | None:
        """In fresh episodes, if the task has gravity and friction to change."""
        return None

    @property
    def confirmation(self) -> int:
        """Above 1, an agent joins the front only after a trial of so many times the episodes."""
        return 1

    @property
    def stage_ends(self) -> tuple[float, ...]:
        """The shares of the budget up to which a trial's earlier ``stages`` steer the search."""
        return ()

    def practise(self, agents: Sequence[Agent], seed: int, episodes: int) -> list[float]:
        """Mean rewards from the starts that the seed draws, with no bonus for staying alive."""
        return [trial.reward for trial in self.evaluate(agents, seed)]

    def decisions(self, share: float = 1.0) -> float:
        """Roughly how often one agent's brain thinks in ``evaluate``."""
        return share * self.ports.steps / self.ports.period

    @property
    def challenge(self) -> Any:
        """Equal for tasks whose rewards can be compared, whatever the body and its senses."""
        return type(self), self.ports.steps

    @property
    def episode_seconds(self) -> float:
        """Roughly the CPU time of an episode that lasts to its end."""
        return self.seconds()

    def observed(self, agent: Agent, seed: int) -> NDArray[Any]:
        """What the controller read in an episode, with a row for a decision."""
        return self.demonstrate(agent, seed)[0]

    @property
    def unbounded(self) -> tuple[str, ...]:
        """The outputs whose value may be any number, and not only one from -1 to 1."""
        return ()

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
        compared = np.isin(self.ports.outputs, [*{*self.ports.raw} - {*self.unbounded}])
        squashed = compared & bool(agent.controller.formulas)
        return np.where(squashed, np.nan_to_num(np.tanh(outputs)), outputs).astype(np.float32)

    @abstractmethod
    def files(self, agent: Agent) -> dict[str, bytes]:
        """What runs the agent without ML-PIE, by file name. "policy.py" is among them."""

    def policy(self, agent: Agent) -> Callable[..., Any]:
        """The function of an observation and a memory that the download holds."""
        return np.errstate(all="ignore")(agent.controller.act())

    def c_frame(self) -> CFrame:
        return plain_frame(self.ports)

    def missing(self) -> str:
        """What this machine lacks to run it, and how to install that; or ""."""
        return ""

    def warm_up(self, threads: int | None) -> None:
        """Load and compile what ``evaluate`` needs. No ``threads`` means every core."""

    def back_end(self, batch: int) -> Backend | None:
        """Settle where the simulator runs it, in a search of so many agents at once."""
        return None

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

    def variants(self, test: str) -> Mapping[str, "ControlTask"]:
        """By name, the tasks in which its agents take one of its ``retests``."""
        return {}
