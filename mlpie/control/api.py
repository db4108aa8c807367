"""``mlpie.evolve`` and ``mlpie.distil``: what the commands do, from Python."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from mlpie.control import evaluation
from mlpie.control.folder import KEPT, FolderSearch, Start
from mlpie.control.imitation.distillation import Distillation, DistilSettings
from mlpie.control.imitation.outside import OutsideTeacher
from mlpie.control.imitation.teachers import read_teacher
from mlpie.control.passed_in import Environment, name_of, return_to
from mlpie.control.presets import read_spec
from mlpie.control.progress import run_shown, stages_shown
from mlpie.control.result import Evolved
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec
from mlpie.control.tasks.gym.recipes import trusting
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tasks.voxels.own_world import with_world_read
from mlpie.errors import InputError
from mlpie.loop.fixed_taste import TasteSource
from mlpie.progress import waiting
from mlpie.search.limit import Limit

Folder = str | PathLike[str]


def evolve(
    environment: Environment | None = None,
    *,
    seconds: float | None = None,
    seed: int = 0,
    start: Start = (),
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
    with _search_folder(out) as folder:
        search = FolderSearch(folder, spec, seed, fresh, taste, start, limit)
        with waiting("Starting the simulator") if progress else nullcontext():
            evaluation.warm_up(search.engine.spec, threads)
        run_shown(search, seconds, progress, "fresh=True")
        with waiting("Trying the result in fresh episodes") if progress else nullcontext():
            front = search.report()["front"]
            return Evolved(search.suggested(), front)


@contextmanager
def _search_folder(out: Folder | None) -> Iterator[Path]:
    """Without ``out``, a temporary one, which stays only if the search in it was cut short.

    The command's advice in a message becomes that for a call.
    """
    folder, stays = Path(out or mkdtemp(prefix="mlpie-")), bool(out)
    how = "The same call goes on" + ("." if out else f" with out={str(folder)!r}.")
    try:
        yield folder
    except (InputError, KeyboardInterrupt) as error:
        text = str(error).replace("--fresh", "fresh=True").replace(" The same command goes on.", "")
        if KEPT in text or isinstance(error, KeyboardInterrupt):
            text, stays = f"{text} {how}".strip(), True
        error.args = (text,)
        raise
    finally:
        if not stays:
            shutil.rmtree(folder, ignore_errors=True)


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
    plan = DistilSettings.from_json(settings)
    distillation = Distillation(_teacher(teacher, environment, task or {}), plan)
    stages = list(stages_shown(distillation, threads, progress))
    pupil = stages[-1].solution
    assert pupil is not None
    result = Evolved(pupil, [stage.to_json() for stage in stages])
    if out:
        result.save(out)
    return result


def _teacher(
    teacher: Any, environment: Environment | None, task: Mapping[str, Any]
) -> Solution | OutsideTeacher:
    stored = isinstance(teacher, str | PathLike)
    if task and (stored or environment is None):
        raise InputError("task is for a teacher of your own, in an environment that you pass in.")
    if stored:
        return read_teacher(Path(teacher), None if environment is None else name_of(environment))
    if isinstance(teacher, Evolved) and environment is None:
        return_to(teacher.solution.spec.task)
        return teacher.solution
    if environment is None:
        raise InputError("A teacher of your own needs the environment that it acts in.")
    made = _spec(environment, {"task": task}).task
    assert isinstance(made, Gym)
    return OutsideTeacher(teacher, made)


def _spec(environment: Environment | None, options: dict[str, Any]) -> Spec:
    if environment is not None:
        own = {"kind": "gymnasium", "environment": name_of(environment)}
        options = options | {"task": {**options.get("task", {}), **own}}
    elif not {"preset", "task"} & options.keys():
        raise InputError("Give an environment, a function that makes one, or a preset.")
    with trusting(Path()):
        spec = read_spec(with_world_read(options, Path()))
    if missing := spec.task.missing():
        raise InputError(missing)
    return spec
