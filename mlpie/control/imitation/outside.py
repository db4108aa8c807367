"""A teacher from outside ML-PIE: a function, or a model with ``predict`` as Stable-Baselines3's."""

import inspect
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control import interruption
from mlpie.control.brains.formulas import FormulaController
from mlpie.control.policy.gym import actor
from mlpie.control.tasks.base import Agent, FreshRewards
from mlpie.control.tasks.gym.episodes import steps_of
from mlpie.control.tasks.gym.faults import blaming_another
from mlpie.control.tasks.gym.task import FRESH_SEEDS, Gym
from mlpie.errors import InputError

Advise = Callable[[Any, dict[str, Any]], Any]  # From an observation and a memory to an action.

SHAKES = (1.0, 0.5, 0.25, 0.1, 0.05, 0.02)  # Of half an action's range.
BEARABLE = 0.1  # Of the teacher's lead over doing nothing: what shaking may cost it.


class Lesson(NamedTuple):
    """An episode, with a row for each step."""

    inputs: NDArray[np.float64]
    outputs: NDArray[np.float64]  # Those that give the teacher's actions.
    reward: float


class OutsideTeacher:
    """It sees the environment's own observations, and acts in this process. Raises InputError.

    A class, or a function without parameters, is called to make the ``teacher``.
    """

    def __init__(self, teacher: Any, task: Gym) -> None:
        if inspect.isclass(teacher) or (inspect.isfunction(teacher) and not _parameters(teacher)):
            try:
                teacher = teacher()
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise InputError(f"Cannot make the teacher: {cause}") from error
        self.task, self._advise = task, _as_function(teacher)
        self._idle = Agent(FormulaController.idle(task.ports))

    def fresh(self) -> FreshRewards:
        return FreshRewards(tuple(self.lesson(seed).reward for seed in FRESH_SEEDS))

    def mean_reward(self, seeds: Sequence[int], shake: float = 0.0) -> float:
        return float(np.mean([self.lesson(seed, shake=shake).reward for seed in seeds]))

    def bearable_shake(self, seeds: Sequence[int]) -> float:
        """The most noise on its actions under which it still does its task.

        A good teacher hardly leaves its best states, so only noise shows how it returns to them.
        """
        calm = self.mean_reward(seeds)
        idle = np.mean([self.lesson(seed, self._idle).reward for seed in seeds])
        enough = calm - BEARABLE * abs(calm - idle)
        return next((each for each in SHAKES if self.mean_reward(seeds, each) >= enough), 0.0)

    def lesson(self, seed: int, driver: Agent | None = None, shake: float = 0.0) -> Lesson:
        """An episode of a pupil, or else of the teacher with this much noise on its actions."""
        actions, rng = self.task.description.actions, np.random.default_rng([seed, 2])
        advice, memory, action_of = [], dict[str, Any](), actor(**actions.settings())
        noise = shake * (self._ranges if shake else np.zeros(1))

        def guide(observation: Any, own: Any) -> Any:
            with blaming_another("The teacher"):
                advice.append(outputs := actions.outputs_for(self._advise(observation, memory)))
            return own if driver else action_of(rng.normal(outputs, noise) if shake else outputs)

        interruption.check()
        rollout = self.task.rollout(driver or self._idle, seed)
        inputs, rewards = zip(*(step[1:3] for step in steps_of(rollout, guide)), strict=True)
        return Lesson(np.array(inputs[:-1]), np.array(advice), sum(rewards))

    @cached_property
    def sample(self) -> Lesson:
        """One of its own episodes."""
        return self.lesson(0)

    @cached_property
    def _ranges(self) -> NDArray[np.float64]:
        """Half of each output's. One without bounds has the spread of the teacher's own."""
        unbounded = np.isin(self.task.ports.outputs, self.task.unbounded)
        return np.where(unbounded, self.sample.outputs.std(axis=0), 1.0)


def import_teacher(reference: str) -> Any:
    """What "module:name" stands for."""
    module, _, name = reference.partition(":")
    if not (module and name):
        raise InputError(f"A teacher is named as MODULE:NAME, not as {reference!r}.")
    try:
        return attrgetter(name)(import_module(module.removesuffix(".py")))
    except Exception as error:
        raise InputError(f"Cannot load {reference}: {type(error).__name__}: {error}") from error


def _as_function(teacher: Any) -> Advise:
    """It is given whichever of Stable-Baselines3's arguments, and of ``memory``, it names."""
    function = predict if callable(predict := getattr(teacher, "predict", None)) else teacher
    if not callable(function):
        raise InputError(
            "A teacher is a function from an observation to an action, or has a method predict; "
            f"this is a {type(teacher).__name__}."
        )
    parameters = _parameters(function)[1:]
    named = {each.name for each in parameters}
    if function is predict and any(each.kind is each.VAR_KEYWORD for each in parameters):
        named.add("deterministic")  # It passes that on to a model.
    recurrent = {"state", "episode_start"} & named

    def advise(observation: Any, memory: dict[str, Any]) -> Any:
        given = {"deterministic": True, "memory": memory}
        if recurrent:
            given |= {"state": memory.get("state"), "episode_start": np.array([not memory])}
        answer = function(observation, **{k: given[k] for k in given if k in named})
        # Two plain numbers are an action, and any other pair is one with the teacher's state.
        paired = isinstance(answer, tuple) and len(answer) == 2 and not np.isscalar(answer[1])
        action, state = answer if paired else (answer, None)
        if recurrent:
            memory["state"] = state
        return action.detach().cpu() if hasattr(action, "detach") else action

    return advise


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # Some built-in functions show none.
        return []
