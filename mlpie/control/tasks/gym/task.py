"""A policy maps a Gymnasium environment's observation to its action."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.formulas import FormulaController
from mlpie.control.c_source import CFrame
from mlpie.control.tasks.base import UNCHANGED, Agent, AgentTrial, ControlTask, FreshRewards, Port
from mlpie.control.tasks.gym import export, practice, recipes, replay
from mlpie.control.tasks.gym.actions import Discrete
from mlpie.control.tasks.gym.catalogue import Description, as_in_first_release
from mlpie.control.tasks.gym.episodes import Conditions, ReaderSettings, Rollout, Total, steps_of
from mlpie.control.tasks.gym.inspection import MOST_OBSERVATIONS, MOST_STEPS, NAME, describe
from mlpie.control.tasks.gym.runner import RUNNER
from mlpie.options import ByName, Choice, Domain, Flag, OptionError, Real, Several, Whole, option
from mlpie.search.genomes.base import Ports

FRESH_SEEDS = range(2**31, 2**31 + 25)  # No search draws them.
IDLE_EPISODES = 3  # They show how soon a controller that does nothing falls.
AGENT_SECONDS, POLICY_SECONDS = 5e-4, 8e-6  # To set a controller up, and for each of its steps.
NOISES, DELAYS, FACTORS = (0.1, 0.3), (1, 3), (0.8, 1.25)  # Of the test of robustness.
FACTOR = Real(0.01, 100)  # Of a parameter that is changed.


class Name(Domain):
    allowed = "a name of letters, digits and underscores"

    def read(self, value: Any) -> str:
        if not isinstance(value, str) or not NAME.fullmatch(value):
            raise self.refusal(value)
        return value


class Arguments(Domain):
    """It is held as JSON text, which can be hashed."""

    allowed = "a table of numbers, text, flags and lists"

    def read(self, value: Any) -> str:
        try:
            table = json.loads(value) if isinstance(value, str) else value
            if isinstance(table, dict):
                return json.dumps(table, sort_keys=True, allow_nan=False)
        except (TypeError, ValueError, RecursionError):
            pass
        raise self.refusal(value)


class Edition(Whole):
    """A whole number that a stored spec carries, and that no form offers."""


NAMES = Several(Name(), most=MOST_OBSERVATIONS)


class Gym(ControlTask):
    label = "Gymnasium environment"
    pack = 2
    retests = ("robustness", "sensors")

    environment: str = option("CartPole-v1", "Its name in Gymnasium.", Choice(recipes.Offered()))
    episodes: int = option(5, "Episodes in a trial. Their mean is the reward.", Whole(1, 200))
    resample: bool = option(
        False, "Draw new episodes for each generation, and not the same for all.", Flag()
    )
    steps: int = option(
        0, "The most steps in an episode; 0 is the environment's own.", Whole(0, MOST_STEPS)
    )
    history: bool = option(
        False, "Also offer each reading's last value and its change, for hidden velocities.", Flag()
    )
    noise: float = option(0.0, "Noise on each reading, in its standard deviations.", Real(0, 10))
    delay: int = option(0, "The steps by which readings arrive late.", Whole(0, 100))
    changes: tuple[tuple[str, float], ...] = option(
        (), "A factor for each of some of the environment's parameters.", ByName(FACTOR)
    )
    arguments: str = option("{}", "What else gymnasium.make is given.", Arguments())
    observations: tuple[str, ...] = option((), "Names for the observation's entries.", NAMES)
    actions: tuple[str, ...] = option((), "Names for the outputs.", NAMES)
    disabled: tuple[str, ...] = option((), "Observations that read zero.", NAMES)
    rules: int = option(
        2,
        "1 keeps those of release 0.1: the median episode, open actions within ±1, at most 1,000 "
        "steps where there is no limit, and its names for the ant's legs.",
        Edition(1, 2),
        before=1,
    )

    def check(self) -> None:
        described = self.description
        for field, known in (
            ("observations", described.observations),
            ("actions", described.outputs),
        ):
            if len(getattr(self, field)) not in (0, len(known)):
                raise OptionError(field, f"must be a list of {len(known)} names.")
        names = (*self.ports.inputs, *self.ports.outputs)
        if len(set(names)) < len(names):
            raise OptionError("observations", "must be unlike each other and the actions' names.")
        if not set(self.disabled) <= set(self._readings):
            raise OptionError("disabled", f"must be among {', '.join(self._readings)}.")
        if not set(dict(self.changes)) <= set(described.parameters):
            known_ones = ", ".join(described.parameters) or "its parameters, and it shows none"
            raise OptionError("changes", f"must be among {known_ones}.")

    @cached_property
    def recipe(self) -> recipes.Recipe:
        return recipes.recipe_of(self.environment, self.arguments)

    @cached_property
    def description(self) -> Description:
        found = describe(self.recipe, to_the_end=not self.steps and self.rules > 1)
        return found if self.rules > 1 else as_in_first_release(found)

    @cached_property
    def _readings(self) -> dict[str, str]:
        described = self.description.observations
        return dict(zip(self.observations or described, described.values(), strict=True))

    @cached_property
    def _inputs(self) -> dict[str, str]:
        inputs = dict(self._readings)
        if self.history:
            inputs |= {f"{name}_last": f"{name} one step ago" for name in self._readings}
            inputs |= {f"{name}_change": f"{name} less its last value" for name in self._readings}
            if len(inputs) < 3 * len(self._readings):
                raise OptionError("history", "must be false while a name ends in _last or _change.")
        return inputs

    @cached_property
    def ports(self) -> Ports:
        described = self.description
        outputs = self.actions or tuple(described.outputs)
        raw = tuple(name for name, it in zip(outputs, described.actions.raw, strict=True) if it)
        return Ports(tuple(self._inputs), outputs, steps=self.steps or described.steps, raw=raw)

    @cached_property
    def conditions(self) -> Conditions:
        described, names = self.description, list(self._readings)
        disabled = tuple(map(names.index, self.disabled))
        reading = ReaderSettings(described.layout, len(names), disabled, self.history)
        disturbances = self.noise, self.delay, self.changes
        size = described.size or len(names)
        return Conditions(self.recipe, size, reading, described.actions, *disturbances)

    def legend(self) -> dict[str, Port]:
        described, outputs = self.description, self.ports.outputs
        driven = zip(
            outputs, described.actions.rules(outputs), described.outputs.values(), strict=True
        )
        meanings = self._inputs | {name: rule.format(it) for name, rule, it in driven}
        return {name: Port(meaning) for name, meaning in meanings.items()}

    def missing(self) -> str:
        return recipes.missing(self.environment)

    @property
    def confirmation(self) -> int:
        return 5

    def seconds(self, share: float = 1.0) -> float:
        return AGENT_SECONDS + self.decisions(share) * self.episode_seconds / self.ports.steps

    def decisions(self, share: float = 1.0) -> float:
        episodes = share * (self.episodes if share >= 1 else 1)
        return self.description.lasting * episodes * self.ports.steps

    @property
    def challenge(self) -> Any:
        disturbances = self.noise, self.delay, self.changes
        return self.environment, self.arguments, self._limit, self.rules, disturbances

    @property
    def episode_seconds(self) -> float:
        return (self.description.step_seconds + POLICY_SECONDS) * self.ports.steps

    def warm_up(self, threads: int | None) -> None:
        RUNNER.start(self.recipe, threads)

    def evaluate(self, agents: Sequence[Agent], seed: int, share: float = 1.0) -> list[AgentTrial]:
        """A trial's episode is the share of the steps in which each foot touched the ground."""
        steps = self._limit if share >= 1 else max(1, round(share * self.ports.steps))
        conditions = self.conditions._replace(feet=self.description.feet)
        rows = self._totals(agents, self.trial_seeds(seed, share), steps, conditions)
        average = np.mean if self.rules > 1 else np.median
        return [
            AgentTrial(float(average([each.reward for each in row])), row[0].contacts)
            for row in rows
        ]

    def trial_seeds(self, seed: int, share: float) -> list[int]:
        return _seeds(seed * self.resample, round(self.episodes * share) if share >= 1 else 1)

    def practise(self, agents: Sequence[Agent], seed: int, episodes: int) -> list[float]:
        seeds = _seeds(seed, episodes * (practice.MOST_STARTS if self._opening else 1))
        rows = [[self.rollout(agent, each) for each in seeds] for agent in agents]
        return practice.practised(rows, episodes, self._opening)

    @cached_property
    def _opening(self) -> int:
        idle = Agent(FormulaController.idle(self.ports))
        starts = [self.rollout(idle, seed) for seed in _seeds(0, IDLE_EPISODES)]
        return practice.opening_of(starts, self.ports.steps)

    def fresh(self, agent: Agent) -> FreshRewards:
        [row] = self._totals([agent], FRESH_SEEDS, self._limit, self.conditions)
        return FreshRewards(tuple(each.reward for each in row))

    def record(self, agent: Agent) -> dict[str, Any]:
        """The fresh episode whose reward is the median."""
        order = np.argsort(self.fresh(agent).rewards, kind="stable")
        recording = replay.recorded(self.rollout(agent, FRESH_SEEDS[order[len(order) // 2]]))
        outputs = self.advise(agent, recording.inputs)
        return replay.to_json(recording, self.ports, agent.controller, outputs)

    def observed(self, agent: Agent, seed: int) -> NDArray[Any]:
        return np.array([inputs for _, inputs, _, _ in steps_of(self.rollout(agent, seed))][:-1])

    def demonstrate(
        self, agent: Agent, seed: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        inputs = self.observed(agent, seed)
        return inputs.astype(np.float32), self.advise(agent, inputs)

    @property
    def unbounded(self) -> tuple[str, ...]:
        return () if isinstance(self.description.actions, Discrete) else self.ports.raw

    def files(self, agent: Agent) -> dict[str, bytes]:
        file = export.policy_file(agent.controller, self.conditions, self._limit, FRESH_SEEDS)
        return {"policy.py": file}

    def policy(self, agent: Agent) -> Callable[..., Any]:
        return export.policy_call(self.conditions)(agent.controller.act())

    def c_frame(self) -> CFrame:
        return export.c_frame(self.conditions, self.ports)

    def variants(self, test: str) -> Mapping[str, ControlTask]:
        if test == "sensors":
            working = [name for name in self._readings if name not in self.disabled]
            return {name: replace(self, disabled=(*self.disabled, name)) for name in working}
        changes: dict[str, dict[str, Any]] = {UNCHANGED: {}}
        changes |= {f"noise of {k:.0%}": {"noise": k} for k in NOISES}
        changes |= {f"a delay of {k} step{'s' * (k > 1)}": {"delay": k} for k in DELAYS}
        for name in self.description.parameters:
            changes |= {f"{name} × {k:g}": {"changes": self._times(name, k)} for k in FACTORS}
        return {name: replace(self, **change) for name, change in changes.items()}

    def _times(self, parameter: str, factor: float) -> tuple[tuple[str, float], ...]:
        """Its own changes stay, and this one comes on top."""
        changes = dict(self.changes)
        product = min(max(changes.get(parameter, 1.0) * factor, FACTOR.least), FACTOR.most)
        return tuple((changes | {parameter: product}).items())

    @property
    def _limit(self) -> int:
        """The steps after which an episode is cut, or 0."""
        return self.ports.steps if self.steps or self.description.limited else 0

    def rollout(self, agent: Agent, seed: int) -> Rollout:
        return Rollout(self.conditions, agent.controller, seed, self._limit)

    def _totals(
        self, agents: Sequence[Agent], seeds: Sequence[int], steps: int, conditions: Conditions
    ) -> list[list[Total]]:
        """A row for each agent."""
        return RUNNER.rows(
            [
                [Rollout(conditions, each.controller, seed, steps) for seed in seeds]
                for each in agents
            ]
        )


def _seeds(seed: int, count: int) -> list[int]:
    return np.random.default_rng(seed).integers(2**31, size=count).tolist()
