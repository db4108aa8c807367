"""``mlpie.evolve`` and ``mlpie.distil``: what the commands do, from Python."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import gymnasium

from mlpie.control import evaluation
from mlpie.control.folder import FolderSearch
from mlpie.control.imitation.distillation import STAGES, Distillation, DistilSettings
from mlpie.control.imitation.outside import OutsideTeacher
from mlpie.control.imitation.teachers import read_teacher
from mlpie.control.presets import read_spec
from mlpie.control.progress import error_console, run_shown
from mlpie.control.result import Evolved
from mlpie.control.solution import Solution, forget_specs
from mlpie.control.spec import Spec
from mlpie.control.tasks.gym import inspection
from mlpie.control.tasks.gym.faults import blaming
from mlpie.control.tasks.gym.recipes import ID, OWN, Recipe, allow, make, trusting
from mlpie.control.tasks.gym.runner import RUNNER
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tasks.voxels.own_world import with_world_read
from mlpie.errors import InputError
from mlpie.loop.fixed_taste import TasteSource
from mlpie.progress import waiting
from mlpie.search.limit import Limit

Environment = str | gymnasium.Env | Callable[[], Any]
Folder = str | PathLike[str]


def evolve(
    environment: Environment | None = None,
    *,
    seconds: float | None = None,
    seed: int = 0,
    start: str | Sequence[str] = (),
    taste: TasteSource = "size",
    within: float | None = None,
    least_reward: float | None = None,
    out: Folder | None = None,
    fresh: bool = False,
    threads: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Evolved:
    """Search for a readable controller of an environment, its id, or a function that makes one.

    ``options`` are those of a spec, such as ``evaluations=2000``, ``preset="biped"`` or
    ``brain={"max_size": 15}``; ``task={"world": ...}`` takes a file or a ``simulator.World`` too.
    ``start`` is a formula for each output. The result is the most readable controller ``within`` a
    share of the best reward, or with a ``least_reward``. With ``out``, the checkpoint and the
    results go to that folder, and the same call goes on. Raises InputError.
    """
    spec, limit = _spec(environment, options), Limit(within, least_reward)
    with TemporaryDirectory() as scratch:
        search = FolderSearch(Path(out or scratch), spec, seed, fresh, taste, start, limit)
        with waiting("Starting the simulator") if progress else nullcontext():
            evaluation.warm_up(search.engine.spec, threads)
        run_shown(search, seconds, error_console(quiet=not progress))
        with waiting("Trying the result in fresh episodes") if progress else nullcontext():
            front = search.report()["front"]
            return Evolved(search.suggested(), front)


def distil(
    teacher: Any,
    environment: Environment | None = None,
    *,
    task: Mapping[str, Any] | None = None,
    out: Folder | None = None,
    threads: int | None = None,
    progress: bool = True,
    **settings: int,
) -> Evolved:
    """Turn a teacher into formulas. Raises InputError.

    It is a function from an observation to an action or an object with ``predict``, in an
    ``environment`` with the spec's options ``task``; or what ``evolve`` returned or saved.
    ``settings`` are the command's: ``size``, ``rounds``, ``evaluations`` and ``seed``.
    """
    plan, stages = DistilSettings.from_json(settings), []
    distillation = Distillation(_teacher(teacher, environment, task or {}), plan)
    console = error_console(quiet=not progress)
    with waiting("Distilling") if progress else nullcontext():
        distillation.spec.task.warm_up(threads)
        for stage in distillation.results():
            console.print(f"{STAGES[stage.stage]}: {stage.fresh}")
            stages.append(stage.to_json())
    assert stage.solution is not None
    result = Evolved(stage.solution, stages)
    if out:
        result.save(out)
    return result


def _teacher(
    teacher: Any, environment: Environment | None, task: Mapping[str, Any]
) -> Solution | OutsideTeacher:
    if isinstance(teacher, str | PathLike):
        return read_teacher(Path(teacher), None if environment is None else _name(environment))
    if isinstance(teacher, Evolved) and environment is None:
        return teacher.solution
    if environment is None:
        raise InputError("A teacher of your own needs the environment that it acts in.")
    made = _spec(environment, {"task": task}).task
    assert isinstance(made, Gym)
    return OutsideTeacher(teacher, made)


def _spec(environment: Environment | None, options: dict[str, Any]) -> Spec:
    if environment is not None:
        own = {"kind": "gymnasium", "environment": _name(environment)}
        options = options | {"task": {**options.get("task", {}), **own}}
    elif not {"preset", "task"} & options.keys():
        raise InputError("Give an environment, a function that makes one, or a preset.")
    with trusting(Path()):
        spec = read_spec(with_world_read(options, Path()))
    if missing := spec.task.missing():
        raise InputError(missing)
    return spec


def _name(environment: Environment) -> str:
    """The name that stands for it in this process from now on."""
    RUNNER.forget()
    inspection.inspect.cache_clear()
    forget_specs()
    if isinstance(environment, str):
        return environment
    if isinstance(environment, gymnasium.Env):
        return _passed_in(lambda: environment)
    if not callable(environment):
        raise InputError(
            "An environment is a gymnasium.Env, its id, or a function that makes one; this is a "
            f"{type(environment).__name__}."
        )
    return _passed_in(environment)


def _passed_in(maker: Callable[[], Any]) -> str:
    """Other cores get copies only if one acts alike: a copy loses changes to a MuJoCo model."""
    with blaming("The environment") as moment:
        if not isinstance(env := maker(), gymnasium.Env):
            raise InputError(f"its function returned a {type(env).__name__}, not a gymnasium.Env.")
        title = env.spec.id if env.spec else type(env.unwrapped).__name__
        name = OWN + (title if ID.fullmatch(title) and ":" not in title else "Environment")
        recipe, copy = Recipe(name, local=lambda: env), None
        with suppress(Exception):  # Whatever cannot be copied runs in this process alone.
            copy = make(pickled := Recipe(name, maker=cloudpickle.dumps(maker)))
        openings = [inspection.opening(each, moment) for each in (env, copy) if each]
        if copy and inspection.alike(*openings):
            recipe = pickled
    allow(recipe)
    return name
