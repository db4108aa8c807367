"""A search that lives in a folder, with its checkpoint and its results."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.spec import Spec
from mlpie.csv_files import csv_line
from mlpie.errors import InputError
from mlpie.loop.fixed_taste import TasteSource, identity_of, readability_for
from mlpie.loop.unattended import Budget, CheckpointFile
from mlpie.stored import State, write_file

SLICE_SECONDS = 2.0  # Of CPU time; a stop is noticed between slices.


class FolderSearch:
    """Goes on from the folder's checkpoint, unless ``fresh``. Raises InputError."""

    def __init__(
        self, folder: Path, spec: Spec, seed: int, fresh: bool = False, taste: TasteSource = "size"
    ) -> None:
        self.folder, self.readability = folder, readability_for(taste)
        if taste != "size" and not spec.readable:
            raise InputError("A taste ranks formulas, and this brain is not made of them.")
        identity = {"seed": seed, "spec": _without_budget(spec), "taste": identity_of(taste)}
        self.checkpoint = CheckpointFile(folder, identity, fresh, _upgraded)
        self.engine = ControlEngine(spec, seed, state=self.checkpoint.engine_state)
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
        Budget(spec.evaluations, seconds).spend(
            engine, self.readability, report, clock, self.checkpoint, lambda: min(engine.due, most)
        )

    def write(self, name: str, data: bytes) -> None:
        write_file(self.folder, name, data)

    def report(self) -> dict[str, Any]:
        """Write the best controller's files and the records of the search; return a summary."""
        engine, best = self.engine, self.engine.best()
        assert best is not None
        solution = engine.solution(best)
        front, checked = engine.front(self.readability), solution.checked_reward()
        result = {
            "evaluations": engine.evaluations,
            "seconds": round(self.checkpoint.seconds, 1),
            "best": {
                "reward": checked if engine.spec.task.reports_checked else best.reward,
                "search_reward": best.reward,
                "checked_reward": checked,
                **engine.spec.task.checked_figures(solution.agent),
                **solution.summary(),
            },
            "front": [
                {"reward": each.reward, **engine.solution(each).summary()}
                for each in engine.front_members(self.readability)
            ],
            "folder": str(self.folder),
        }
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


def _without_budget(spec: Spec) -> State:
    """A larger budget may take up where a smaller one ended."""
    return spec.to_json() | {"evaluations": None}


def _upgraded(saved: State) -> State:
    spec = Spec.from_json(saved["spec"] | {"evaluations": 1}, stored=True)
    return {"taste": "size", **saved, "spec": _without_budget(spec)}
