"""Which environments may be made, and making them.

"module:Id" makes Gymnasium import that module, and arguments can name files. So both are refused
unless a command has called ``trusting``, or the operator lists the name in MLPIE_ENVIRONMENTS.
"""

import json
import math
import os
import re
import sys
import time
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
from gymnasium.spaces import Box
from joblib.externals.loky import ProcessPoolExecutor

from mlpie.control.tasks.gym.actions import actions_of
from mlpie.control.tasks.gym.catalogue import CATALOGUE, MUJOCO, Description, Words
from mlpie.errors import InputError
from mlpie.options import OptionError

ID = re.compile(r"([\w.]{1,200}:)?[\w./-]{1,200}", re.ASCII)
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
MOST_OBSERVATIONS, MOST_OUTPUTS = 1000, 100
USUAL_STEPS = 1000  # Where an environment has no limit of its own.
TIMED_STEPS = 20
NO_MUJOCO = "needs MuJoCo, which is not installed. `pip install 'gymnasium[mujoco]'` adds it."

_trusted: list[str] = []


class Recipe(NamedTuple):
    """What ``gymnasium.make`` is given. ``arguments`` is a JSON object."""

    name: str
    arguments: str = "{}"


def registered() -> list[str]:
    return os.environ.get("MLPIE_ENVIRONMENTS", "").replace(",", " ").split()


class Offered(Collection[str]):
    """A menu lists the catalogue and the operator's. A spec may spell any name."""

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*CATALOGUE, *registered()]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and bool(ID.fullmatch(name))


@contextmanager
def trusting(folder: Path) -> Iterator[None]:
    """For a command: its user's spec may name their own code, which may lie in ``folder``."""
    _trusted.append(place := str(folder.resolve()))
    sys.path.append(place)
    try:
        yield
    finally:
        _trusted.remove(place)
        sys.path.remove(place)


def missing(name: str) -> str:
    """What must be installed for an environment of the catalogue, or ""."""
    absent = name in MUJOCO and not (find_spec("mujoco") and find_spec("imageio"))
    return f"{name} {NO_MUJOCO}" if absent else ""


def describe(recipe: Recipe) -> Description:
    """Raises OptionError."""
    if recipe == Recipe(recipe.name) and recipe.name in CATALOGUE:
        return CATALOGUE[recipe.name]
    if not _trusted and recipe != Recipe(recipe.name):
        raise OptionError("arguments", "must be left out, except in a spec on the command line.")
    if not _trusted and ":" in recipe.name and recipe.name not in registered():
        raise OptionError(
            "environment",
            "must be listed in MLPIE_ENVIRONMENTS, or be in a spec on the command line, as it "
            "names code to import.",
        )
    try:
        return _inspect(recipe) if _trusted else _inspect_elsewhere(recipe)
    except InputError as error:
        raise OptionError("environment", str(error)) from error


@cache
def _inspect_elsewhere(recipe: Recipe) -> Description:
    """In another process, so that the web process stays free of what the environment imports."""
    with ProcessPoolExecutor(1) as executor:
        return executor.submit(_inspect, recipe).result()


@cache
def _inspect(recipe: Recipe) -> Description:
    with blaming(recipe), make(recipe) as env:
        space = env.observation_space
        if not isinstance(space, Box):
            raise InputError(
                f"its observation is a {type(space).__name__}, and must be a Box. Register it "
                "wrapped in gymnasium.wrappers.FlattenObservation."
            )
        actions, driven = actions_of(env.action_space)
        count = math.prod(space.shape)
        if not (0 < count <= MOST_OBSERVATIONS and 0 < actions.count <= MOST_OUTPUTS):
            raise InputError(
                f"it has {count:,} observations and needs {actions.count:,} outputs; the most are "
                f"{MOST_OBSERVATIONS:,} and {MOST_OUTPUTS}."
            )
        observed = [f"entry {k} of the observation" for k in range(count)]
        observations = _named(env.metadata, "observation_names", "x", observed)
        outputs = _named(env.metadata, "action_names", "action", driven)
        known = CATALOGUE.get(recipe.name)
        if known and (len(known.observations), known.actions) == (count, actions):
            observations, outputs = known.observations, known.outputs
        steps = env.spec.max_episode_steps or USUAL_STEPS
        return Description(observations, outputs, actions, steps, steps * _step_seconds(env))


def _named(metadata: dict[str, Any], key: str, stem: str, meanings: list[str]) -> Words:
    names = list(metadata.get(key) or [f"{stem}{k}" for k in range(len(meanings))])
    if not len(names) == len(set(names)) == len(meanings) or not all(map(NAME.fullmatch, names)):
        raise InputError(
            f'its metadata["{key}"] must be {len(meanings)} different names of letters, digits '
            "and underscores."
        )
    return dict(zip(names, meanings, strict=True))


def _step_seconds(env: Any) -> float:
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(TIMED_STEPS)]
    start = time.perf_counter()
    for action in actions:
        if any(env.step(action)[2:4]):
            env.reset()
    return (time.perf_counter() - start) / TIMED_STEPS


def make(recipe: Recipe, steps: int | None = None) -> Any:
    """Only for a recipe that ``describe`` has let through. Call it under ``blaming``."""
    if recipe.name in MUJOCO:
        if missing(recipe.name):
            raise InputError(f"it {NO_MUJOCO}")
        import mujoco

        mujoco.set_mju_user_warning(lambda text: None)  # Or it writes a log into the folder.
    arguments = json.loads(recipe.arguments)
    return gymnasium.make(recipe.name, steps, disable_env_checker=True, **arguments)


@contextmanager
def blaming(recipe: Recipe) -> Iterator[None]:
    """What an environment raises becomes an InputError, and what it prints avoids the result."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError as error:
        raise InputError(f"{recipe.name} cannot be used: {error}") from error
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        own = Path(last.filename).is_file() and "site-packages" not in last.filename
        where = f" ({Path(last.filename).name}, line {last.lineno})" if own else ""
        raise InputError(f"{recipe.name} raised {type(error).__name__}: {error}{where}") from error
