"""Which environments may be made, and making them.

"module:Id" makes Gymnasium import that module, and arguments can name files. So a stored spec
gets neither, unless the user has named it in this process, or the operator lists the name in
MLPIE_ENVIRONMENTS.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import gymnasium

from mlpie.control.tasks.gym.catalogue import CATALOGUE, MUJOCO
from mlpie.errors import InputError
from mlpie.options import OptionError

ID = re.compile(r"([\w.]{1,200}:)?[\w./-]{1,200}", re.ASCII)
OWN = "python/"  # Begins the name of an environment that a program passed in.
NO_MUJOCO = "needs MuJoCo, which is not installed. `pip install 'gymnasium[mujoco]'` adds it."


class Recipe(NamedTuple):
    """All that a process needs to make an environment."""

    name: str
    arguments: str = "{}"  # A JSON object for ``gymnasium.make``.
    folder: str = ""  # Where its module may lie.
    registration: bytes = b""  # This process's, pickled for the other cores and never stored.
    maker: bytes = b""  # A program's own function, pickled likewise.
    local: Callable[[], Any] | None = None  # One that works in this process alone.


_named: dict[tuple[str, str], Recipe] = {}  # By name and arguments.
_trust: list[tuple[Path, str | None]] = []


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
def trusting(folder: Path, only: str | None = None) -> Iterator[None]:
    """Within it, read what the user named: their own spec, or a file of the ``only`` environment.

    That environment stays allowed afterwards, and its module may lie in ``folder``.
    """
    _trust.append((folder.resolve(), only))
    try:
        yield
    finally:
        _trust.pop()


def allow(recipe: Recipe) -> None:
    _named[recipe.name, recipe.arguments] = recipe


def is_named(recipe: Recipe) -> bool:
    """Whether this process's own user asked for it, and so it may be made here."""
    return recipe in _named.values()


def recipe_of(name: str, arguments: str) -> Recipe:
    """How to make that environment. Raises OptionError for one that nobody has allowed."""
    for folder, only in _trust:
        if only in (None, name) and not name.startswith(OWN):
            allow(Recipe(name, arguments, str(folder) if ":" in name else "", _registration(name)))
    if recipe := _named.get((name, arguments)):
        return recipe
    if name.startswith(OWN):
        raise OptionError("environment", "must be passed in from Python, as it was at first.")
    naming = f"in a spec on the command line, or given to distil as --environment {name}"
    if arguments != "{}":
        raise OptionError("arguments", f"must be left out, unless the environment is {naming}.")
    if ":" in name and name not in registered():
        raise OptionError(
            "environment",
            f"must be listed in MLPIE_ENVIRONMENTS, or be {naming}, as it names code to import.",
        )
    return Recipe(name)


def _registration(name: str) -> bytes:
    known = name in gymnasium.registry and name not in CATALOGUE
    return cloudpickle.dumps(gymnasium.spec(name)) if known else b""


def missing(name: str) -> str:
    """What must be installed for an environment of the catalogue, or ""."""
    absent = name in MUJOCO and not (find_spec("mujoco") and find_spec("imageio"))
    return f"{name} {NO_MUJOCO}" if absent else ""


def look_in(folder: str) -> None:
    """Let imports find the user's modules in this folder, after all that is installed."""
    if folder and folder not in sys.path:
        sys.path.append(folder)


def make(recipe: Recipe, limited: bool = False) -> Any:
    """Unless ``limited``, it lacks its registered time limit. Call it under ``blaming``."""
    look_in(recipe.folder)
    if recipe.local or recipe.maker:
        return (recipe.local or cloudpickle.loads(recipe.maker))()
    if recipe.name in MUJOCO:
        if missing(recipe.name):
            raise InputError(f"it {NO_MUJOCO}")
        # Or it writes a log into the working folder.
        import_module("mujoco").set_mju_user_warning(lambda text: None)
    arguments = json.loads(recipe.arguments)
    steps = None if limited else -1
    which = cloudpickle.loads(recipe.registration) if recipe.registration else recipe.name
    return gymnasium.make(which, steps, disable_env_checker=True, **arguments)
