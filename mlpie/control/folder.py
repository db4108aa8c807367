"""A search that lives in a folder, with its checkpoint and its results."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.solution import Solution, read_formulas
from mlpie.control.spec import Spec
from mlpie.control.tasks.gym.task import Gym
from mlpie.control.tasks.voxels.task import Voxels
from mlpie.csv_files import csv_line
from mlpie.errors import InputError
from mlpie.formula import Formula
from mlpie.formula.tree import shown_to_json
from mlpie.loop.fixed_taste import TasteSource, identity_of, readability_for
from mlpie.loop.unattended import CHECKPOINT, Budget, CheckpointFile
from mlpie.search.limit import Limit
from mlpie.stored import State, unpack, write_file

SLICE_SECONDS = 4.0  # Of CPU time; a stop is noticed between slices.
KEPT = "The search so far is kept in its checkpoint."
# The options of the preset walker that a checkpoint of release 0.1 holds, and what they are now.
_SENSORS = ["area", "velocity_x", "velocity_y"]
WALKER_CHANGES: State = {
    "finalists": (0.25, 0.125),
    "task": {
        "sensors": (_SENSORS, [*_SENSORS, "time"]),
        "body": {"voxels": (16, 0), "materials": ([1, 2, 3, 4], [1, 2, 3, 3, 4, 4])},
    },
    "brain": {"rhythms": (0.0, 0.6)},
    "algorithm": {"population": (128, 64), "restarts": (0, 3)},
}

# A formula for each output: as text, in their order, or by the outputs' names.
Start = str | Formula | Sequence[str | Formula] | Mapping[str, str | Formula]


class FolderSearch:
    """Goes on from the folder's checkpoint, unless ``fresh``. Raises InputError.

    ``start`` is a formula for each output, which a new search builds on.
    """

    def __init__(
        self,
        folder: Path,
        spec: Spec,
        seed: int,
        fresh: bool = False,
        taste: TasteSource = "size",
        start: Start = (),
        limit: Limit | None = None,
    ) -> None:
        self.folder, self.readability = folder, readability_for(taste)
        if (taste != "size" or start) and not spec.readable:
            what = "A start is" if start else "A taste ranks"
            raise InputError(f"{what} formulas, and this brain is not made of them.")
        spec = spec if fresh else _as_begun(folder, spec)
        self._start = read_formulas(spec, _as_text(start, spec)) if start else ()
        if cause := self._start and spec.why_not_bred(self._start):
            raise InputError(f"The search cannot start from that controller: {cause}.")
        identity = {"seed": seed, "spec": _without_budget(spec), "taste": identity_of(taste)}
        identity["start"] = shown_to_json(self._start)
        identity["environment"] = fingerprint = fingerprint_of(spec)
        self.checkpoint = CheckpointFile(folder, identity, fresh, partial(_upgraded, fingerprint))
        self.engine = ControlEngine(spec, seed, state=self.checkpoint.engine_state)
        self.engine.limit = limit or Limit()
        self.checkpoint.save(self.engine)

    def run(
        self,
        seconds: float | None = None,
        report: Callable[[float], None] = lambda share: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """Search until the spec's budget or the time is spent."""
        engine, spec = self.engine, self.engine.spec
        packs = 2 * spec.task.pack
        most = packs * max(1, int(SLICE_SECONDS / spec.seconds_each) // packs)
        budget = Budget(spec.evaluations, seconds)

        def step() -> int:
            engine.time_spent = self.checkpoint.seconds / seconds if seconds else 0.0
            return min(engine.due, most)

        if self._start and not engine.best():
            engine.add(self._start)
        try:
            budget.spend(engine, self.readability, report, clock, self.checkpoint, step)
        except InputError as error:  # The task's fault, which leaves the engine sound.
            self.checkpoint.save(engine)
            raise InputError(f"{error} {KEPT}") from error

    def suggested(self) -> Solution:
        return self.engine.solution(self.engine.suggested(self.readability))

    def write(self, name: str, data: bytes) -> None:
        write_file(self.folder, name, data)

    def report(self) -> dict[str, Any]:
        """Write the suggested controller's files and the search's records; return a summary."""
        engine, solution = self.engine, self.suggested()
        front = engine.front(self.readability)
        result = {
            "evaluations": engine.evaluations,
            "seconds": round(self.checkpoint.seconds, 1),
            "best": {
                **solution.figures(),
                "checked_reward": solution.fresh.mean,
                "search_reward": engine.suggested(self.readability).reward,
                **solution.summary(),
            },
            "front": [
                {"reward": each.reward, **engine.solution(each).summary()}
                for each in engine.front_members(self.readability)
            ],
            "back_ends": engine.back_ends,
            "folder": str(self.folder),
        }
        if spread := engine.trade_off():
            result["trade_off"] = [
                {"usual": each.usual[-1], "worst": each.reward, **engine.solution(each).summary()}
                for each in spread
            ]
        documents = {"result.json": result, "front.json": [each.to_json() for each in front]}
        if engine.population.archives:
            documents["archives.json"] = heat_maps(engine)
        files = {name: json.dumps(each).encode() for name, each in documents.items()}
        for name, data in (files | solution.files() | {"history.csv": self._history()}).items():
            self.write(name, data)
        return result

    def _history(self) -> bytes:
        rows = [
            {name: value for name, value in row.items() if name != "coverage"}
            | {f"coverage_{name}": share for name, share in row["coverage"].items()}
            for row in self.engine.history()
        ]
        table = [rows[-1], *([row.get(name) for name in rows[-1]] for row in rows)]
        return "".join(map(csv_line, table)).encode()


def fingerprint_of(spec: Spec) -> str:
    """It changes when a user edits their environment, whose earlier rewards then mean nothing."""
    return spec.task.description.fingerprint if isinstance(spec.task, Gym) else ""


def _as_text(start: Start, spec: Spec) -> str:
    if isinstance(start, Mapping):
        if set(start) != set(outputs := spec.task.ports.outputs):
            raise InputError(f"Give one formula for each of: {', '.join(outputs)}.")
        start = [start[name] for name in outputs]
    return str(start) if isinstance(start, str | Formula) else "\n".join(map(str, start))


def _without_budget(spec: Spec) -> State:
    """A larger budget may take up where a smaller one ended."""
    return spec.to_json() | {"evaluations": None}


def _upgraded(fingerprint: str, saved: State) -> State:
    spec = Spec.from_json(saved["spec"] | {"evaluations": 1}, stored=True)
    then = {"taste": "size", "start": [], "environment": fingerprint}  # 0.1 stored none of these.
    return then | saved | {"spec": _without_budget(spec)}


def _as_begun(folder: Path, spec: Spec) -> Spec:
    """A search of the same task that release 0.1 began goes on as then: a voxel robot without the
    world's readings or WALKER_CHANGES, and a Gymnasium task by its rules, brain and algorithm.
    """
    if not isinstance(spec.task, Gym | Voxels) or not (folder / CHECKPOINT).is_file():
        return spec
    try:
        saved = unpack((folder / CHECKPOINT).read_bytes())["spec"]
        then = Spec.from_json(saved | {"evaluations": spec.evaluations}, stored=True)
        if isinstance(spec.task, Voxels):
            plain = replace(spec, task=replace(spec.task, readings=False)).to_json()
            walker = _undone(plain, then.to_json(), WALKER_CHANGES)
            return then if then == Spec.from_json(walker) else spec
        now = replace(spec, task=replace(spec.task, rules=1))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile):
        return spec  # Reading the checkpoint says what is wrong with it.
    return then if then == now or (then.task == now.task and spec.tuned) else spec


def _undone(options: State, saved: State, changes: State) -> State:
    """Without the changes that lie between the saved options and these."""
    undone = dict(options)
    for name in changes.keys() & options.keys() & saved.keys():
        if isinstance(change := changes[name], dict):
            undone[name] = _undone(options[name], saved[name], change)
        elif (saved[name], options[name]) == change:
            undone[name] = saved[name]
    return undone
