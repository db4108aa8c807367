"""A teacher from outside ML-PIE: a function, or a model with ``predict`` as Stable-Baselines3's."""

import inspect
from collections.abc import Callable
from importlib import import_module
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control.brains.formulas import FormulaController
from mlpie.control.tasks.base import Agent, FreshRewards
from mlpie.control.tasks.gym.episodes import steps_of
from mlpie.control.tasks.gym.task import FRESH_SEEDS, Gym
from mlpie.errors import InputError
from mlpie.formula import const

Advise = Callable[[Any, dict[str, Any]], Any]  # From an observation and a memory to an action.


class OutsideTeacher:
    """It sees the environment's own observations, and acts in this process. Raises InputError."""

    def __init__(self, teacher: Any, task: Gym) -> None:
        self.task, self._advise = task, _as_function(teacher)
        self._idle = Agent(FormulaController(task.ports, (const(0),) * len(task.ports.outputs)))

    def fresh(self) -> FreshRewards:
        return FreshRewards(tuple(self._episode(None, seed)[2] for seed in FRESH_SEEDS))

    def corrections(self, driver: Agent | None, seed: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The inputs of an episode of a pupil, or else the teacher, and the right outputs."""
        return self._episode(driver, seed)[:2]

    def _episode(self, driver: Agent | None, seed: int) -> tuple[NDArray[Any], NDArray[Any], float]:
        advice, memory = [], dict[str, Any]()

        def guide(observation: Any, own: Any) -> Any:
            try:
                action = self._advise(observation, memory)
            except Exception as error:
                raise InputError(f"the teacher raised {type(error).__name__}: {error}") from error
            advice.append(self.task.description.actions.outputs_for(action))
            return own if driver else self.task.description.actions.checked(action)

        steps = [
            step[1:3] for step in steps_of(self.task.rollout(driver or self._idle, seed), guide)
        ]
        inputs, rewards = zip(*steps, strict=True)
        return np.array(inputs[:-1]), np.array(advice), sum(rewards)


def import_teacher(reference: str) -> Any:
    """What "module:name" stands for. A class or a function without parameters is called first."""
    module, _, name = reference.partition(":")
    if not (module and name):
        raise InputError(f"A teacher is named as MODULE:NAME, not as {reference!r}.")
    try:
        found = attrgetter(name)(import_module(module))
        made = inspect.isclass(found) or (inspect.isfunction(found) and not _parameters(found))
        return found() if made else found
    except Exception as error:
        raise InputError(f"Cannot load {reference}: {type(error).__name__}: {error}") from error


def _as_function(teacher: Any) -> Advise:
    if callable(predict := getattr(teacher, "predict", None)):
        known = _parameters(predict)

        def advise(observation: Any, memory: dict[str, Any]) -> Any:
            given = {"deterministic": True, "state": memory.get("state")}
            given["episode_start"] = np.array(["state" not in memory])
            answer = predict(observation, **{k: given[k] for k in given if k in known})
            action, memory["state"] = answer if isinstance(answer, tuple) else (answer, None)
            return action

        return advise
    if not callable(teacher):
        raise InputError(
            "A teacher is a function from an observation to an action, or has a method predict; "
            f"this is a {type(teacher).__name__}."
        )
    if "memory" in _parameters(teacher):
        return lambda observation, memory: teacher(observation, memory=memory)
    return lambda observation, memory: teacher(observation)


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except ValueError:  # Some built-in functions show none.
        return []
