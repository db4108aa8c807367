"""A search that lives in a folder, with its checkpoint and its results."""

import csv
import io
import json
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from mlpie.control.archives import heat_maps
from mlpie.control.engine import ControlEngine
from mlpie.control.spec import Spec
from mlpie.errors import InputError
from mlpie.stored import pack, unpack, write_file

CHECKPOINT = "checkpoint.npz"
SAVE_SECONDS = 5.0
SAVE_SHARE = 0.02  # Of the time, where a large checkpoint would take more.
SLICE_SECONDS = 2.0  # Of CPU time; a stop is noticed between slices.


class FolderSearch:
    """Goes on from the folder's checkpoint, unless ``fresh``. Raises InputError."""

    def __init__(
        self,
        folder: Path,
        spec: Spec,
        seed: int,
        fresh: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.folder, self._clock = folder, clock
        # A larger budget may take up where a smaller one ended.
        self._identity = {"seed": seed, "spec": spec.to_json() | {"evaluations": None}}
        saved = {} if fresh else self._load()
        self.seconds: float = saved.get("seconds", 0.0)  # Of searching, in all sittings.
        self.engine = ControlEngine(spec, seed, state=saved.get("engine"))
        self.save()

    def slices(self, seconds: float | None = None) -> Iterator[None]:
        """Search until the budget or the time is spent, pausing after each slice."""
        engine, spec = self.engine, self.engine.spec
        packs = 2 * spec.task.pack
        most = packs * max(1, int(SLICE_SECONDS / spec.seconds_each) // packs)
        start = self._clock() - self.seconds
        next_save = self._clock() + SAVE_SECONDS
        while left := max(spec.evaluations - engine.evaluations, 0):
            if seconds is not None and self.seconds >= seconds and engine.evaluations:
                break
            engine.advance(min(left, engine.due, most))
            self.seconds = (now := self._clock()) - start
            if now >= next_save:
                self.save()
                next_save = now + max(SAVE_SECONDS, (self._clock() - now) / SAVE_SHARE)
            yield

    def save(self) -> None:
        state = {**self._identity, "seconds": self.seconds, "engine": self.engine.state()}
        self.write(CHECKPOINT, pack(state))

    def write(self, name: str, data: bytes) -> None:
        write_file(self.folder, name, data)

    def report(self) -> dict[str, Any]:
        """Write the best controller's files and the records of the search; return a summary."""
        engine, best = self.engine, self.engine.best()
        assert best is not None
        solution = engine.solution(best)
        front, checked = engine.front(), solution.checked_reward()
        result = {
            "evaluations": engine.evaluations,
            "seconds": round(self.seconds, 1),
            "best": {
                "reward": checked if engine.spec.task.reports_checked else best.reward,
                "search_reward": best.reward,
                "checked_reward": checked,
                **engine.spec.task.checked_figures(solution.agent),
                **solution.summary(),
            },
            "front": [
                {"reward": each.reward, **engine.solution(each).summary()}
                for each in engine.front_members()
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
        text = io.StringIO()
        writer = csv.DictWriter(text, rows[-1])
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue().encode()

    def _load(self) -> dict[str, Any]:
        path = self.folder / CHECKPOINT
        if not path.is_file():
            return {}
        try:
            saved = unpack(path.read_bytes())
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(f"Cannot read {path} ({error}). Start again with --fresh.") from error
        if any(saved.get(name) != value for name, value in self._identity.items()):
            raise InputError(
                f"{self.folder} holds a search with another spec or seed. Choose another folder, "
                "or replace that search with --fresh."
            )
        return saved
