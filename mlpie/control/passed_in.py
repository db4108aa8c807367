"""Environments that a program passes in. A spec holds only a name, which stands for the latest."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle
import gymnasium

from mlpie.control.solution import forget_specs
from mlpie.control.tasks.base import ControlTask
from mlpie.control.tasks.gym import inspection
from mlpie.control.tasks.gym.faults import blaming
from mlpie.control.tasks.gym.recipes import ID, OWN, Recipe, allow, make
from mlpie.control.tasks.gym.runner import RUNNER
from mlpie.control.tasks.gym.task import Gym
from mlpie.errors import InputError

Environment = str | gymnasium.Env | Callable[[], Any]


def name_of(environment: Environment) -> str:
    """The name that stands for it in this process from now on. Raises InputError."""
    _forget()
    if isinstance(environment, str):
        return environment
    if isinstance(environment, gymnasium.Env):
        return _allowed(lambda: environment)
    if not callable(environment):
        raise InputError(
            "An environment is a gymnasium.Env, its id, or a function that makes one; this is "
            + _what(environment)
        )
    return _allowed(environment)


def return_to(task: ControlTask) -> None:
    """Let an earlier result's name stand for its own environment again."""
    if isinstance(task, Gym):
        _forget()
        allow(task.recipe)


def _forget() -> None:
    RUNNER.forget()
    inspection.inspect.cache_clear()
    forget_specs()


def _what(wrong: object) -> str:
    advice = " Pass one environment, and not a vector of them." * hasattr(wrong, "num_envs")
    return f"a {type(wrong).__name__}.{advice}"


def _allowed(maker: Callable[[], Any]) -> str:
    """Other cores get copies only if one acts alike: a copy loses changes to a MuJoCo model."""
    with blaming("The environment") as moment:
        if not isinstance(env := maker(), gymnasium.Env):
            raise InputError(f"its function must return a gymnasium.Env, and returned {_what(env)}")
        title = env.spec.id if env.spec else type(env.unwrapped).__name__
        name = OWN + (title if ID.fullmatch(title) and ":" not in title else "Environment")
        recipe, copy = Recipe(name, local=lambda: env), None
        with suppress(Exception):  # Whatever cannot be copied runs in this process alone.
            copy = make(pickled := Recipe(name, maker=cloudpickle.dumps(maker)))
        openings = [inspection.opening(each, moment) for each in (env, copy) if each is not None]
        if copy is not None and inspection.alike(*openings):
            recipe = pickled
    allow(recipe)
    return name
