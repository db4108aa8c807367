"""A policy maps a Gymnasium environment's observation to its action (thesis 9)."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control.policy import gym
from mlpie.control.tasks.base import Agent, ControlTask, Port, Trial
from mlpie.control.tasks.gym import environments, export, replay
from mlpie.control.tasks.gym.actions import Discrete
from mlpie.control.tasks.gym.catalogue import Description
from mlpie.control.tasks.gym.environments import NAME, Offered, Recipe
from mlpie.control.tasks.gym.episodes import RUNNER, Rollout
from mlpie.options import Choice, Domain, Flag, OptionError, Several, Whole, option
from mlpie.search.genomes.base import Ports

FRESH_SEEDS = range(2**31, 2**31 + 25)  # No search draws them.
AGENT_SECONDS = 5e-4
MOST_TRACES = 8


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


NAMES = Several(Name(), most=environments.MOST_OBSERVATIONS)


class Gym(ControlTask):
    label = "Gymnasium environment"
    pack = 2
    confirmation = 5
    reports_checked = True
    retests = ("sensors",)

    environment: str = option("CartPole-v1", "Its name in Gymnasium.", Choice(Offered()))
    episodes: int = option(5, "Episodes in a trial. Their median is the reward.", Whole(1, 200))
    resample: bool = option(
        False, "Draw new episodes for each generation, and not the same for all.", Flag()
    )
    steps: int = option(
        0, "The most steps in an episode; 0 is the environment's own.", Whole(0, 100_000)
    )
    arguments: str = option("{}", "What else gymnasium.make is given.", Arguments())
    observations: tuple[str, ...] = option((), "Names for the observation's entries.", NAMES)
    actions: tuple[str, ...] = option((), "Names for the outputs.", NAMES)
    disabled: tuple[str, ...] = option((), "Observations that read zero.", NAMES)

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
        if not set(self.disabled) <= set(self.ports.inputs):
            raise OptionError("disabled", f"must be among {', '.join(self.ports.inputs)}.")

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.environment, self.arguments)

    @cached_property
    def description(self) -> Description:
        return environments.describe(self.recipe)

    @cached_property
    def ports(self) -> Ports:
        described = self.description
        return Ports(
            self.observations or tuple(described.observations),
            outputs := self.actions or tuple(described.outputs),
            steps=self.steps or described.steps,
            raw=outputs if isinstance(described.actions, Discrete) else (),
        )

    def legend(self) -> dict[str, Port]:
        described, ports = self.description, self.ports
        driven = zip(
            described.actions.rules(ports.outputs), described.outputs.values(), strict=True
        )
        meanings = [*described.observations.values(), *(rule.format(it) for rule, it in driven)]
        return dict(zip((*ports.inputs, *ports.outputs), map(Port, meanings), strict=True))

    def missing(self) -> str:
        return environments.missing(self.environment)

    def seconds(self, share: float = 1.0) -> float:
        episode = self.description.seconds * self.ports.steps / self.description.steps
        return AGENT_SECONDS + episode * share * (self.episodes if share >= 1 else 1)

    def warm_up(self, threads: int | None) -> None:
        RUNNER.start(self.recipe, self.ports.steps, threads)

    def evaluate(self, agents: Sequence[Agent], seed: int, share: float = 1.0) -> list[Trial]:
        count = round(self.episodes * share) if share >= 1 else 1
        seeds = np.random.default_rng(seed * self.resample).integers(2**31, size=count).tolist()
        steps = max(1, round(min(share, 1) * self.ports.steps))
        return list(map(Trial, np.median(self._totals(agents, seeds, steps), axis=1).tolist()))

    def checked_reward(self, agent: Agent) -> float:
        return float(np.median(self.fresh_rewards(agent)))

    def fresh_rewards(self, agent: Agent) -> NDArray[np.float64]:
        return self._totals([agent], FRESH_SEEDS, self.ports.steps)[0]

    def record(self, agent: Agent) -> dict[str, Any]:
        """The fresh episode whose reward is the median."""
        order = np.argsort(self.fresh_rewards(agent), kind="stable")
        recording = self._recorded(agent, FRESH_SEEDS[order[len(order) // 2]])
        inputs, ports = self._inputs(recording), self.ports
        outputs = dict(zip(ports.outputs, self.advise(agent, inputs).T, strict=True))
        read = {name: inputs[:, ports.inputs.index(name)] for name in agent.controller.reads}
        return replay.to_json(recording, dict([*(outputs | read).items()][:MOST_TRACES]))

    def demonstrate(
        self, agent: Agent, seed: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        inputs = self._inputs(self._recorded(agent, seed))[:-1]
        return inputs.astype(np.float32), self.advise(agent, inputs)

    def files(self, agent: Agent) -> dict[str, bytes]:
        steps = self.ports.steps
        file = export.policy_file(agent.controller, self._policy, self.recipe, steps, FRESH_SEEDS)
        return {"policy.py": file}

    def impairments(self) -> Mapping[str, ControlTask]:
        working = [name for name in self.ports.inputs if name not in self.disabled]
        return {name: replace(self, disabled=(*self.disabled, name)) for name in working}

    @cached_property
    def _policy(self) -> partial[Any]:
        inputs, action = self.ports.inputs, asdict(self.description.actions)
        disabled = [inputs.index(name) for name in self.disabled]
        return partial(gym.policy_of, inputs=len(inputs), disabled=disabled, action=action)

    def _totals(
        self, agents: Sequence[Agent], seeds: Sequence[int], steps: int
    ) -> NDArray[np.float64]:
        """A row for each agent."""
        episodes = [self._episode(agent, seed, steps) for agent in agents for seed in seeds]
        return np.reshape(RUNNER.totals(episodes), (len(agents), len(seeds)))

    def _recorded(self, agent: Agent, seed: int) -> replay.Recording:
        return replay.recorded(self._episode(agent, seed, self.ports.steps))

    def _episode(self, agent: Agent, seed: int, steps: int) -> Rollout:
        return Rollout(self.recipe, agent.controller, self._policy, seed, steps)

    def _inputs(self, recording: replay.Recording) -> NDArray[np.float64]:
        names = self.ports.inputs
        return np.where(np.isin(names, self.disabled), 0, recording.observations[:, : len(names)])
