"""How everything is stored: as JSON and NumPy arrays with a version, and never as a pickle."""

import io
import json
import os
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from mlpie.errors import InputError

# Nested dicts with string keys, whose leaves are JSON values and NumPy arrays.
State = dict[str, Any]

MOVE_PAUSES = (0.01, 0.1, 0.4, 1.5)  # Seconds.


@dataclass(frozen=True)
class Format:
    """A kind of stored record. A release writes its own ``version`` and reads every earlier one.

    ``noun`` names the record in messages. A file that users pass around also has a ``tag``.
    """

    noun: str
    version: int = 1
    tag: str = ""

    def stamp(self, record: Mapping[str, Any]) -> State:
        return ({"format": self.tag} if self.tag else {}) | {"version": self.version, **record}

    def check(self, record: Any) -> State:
        """The record itself. Raises InputError if it is of another kind or a later version."""
        ours = isinstance(record, dict) and record.get("format", "") == self.tag
        if not ours or type(record.get("version")) is not int:
            raise InputError(f"This is not a {self.noun} saved by ML-PIE.")
        if record["version"] > self.version:
            raise InputError(
                f"This {self.noun} was saved by a newer version of ML-PIE. Upgrade to read it."
            )
        return record

    def save(self, path: Path, record: State, arrays: Mapping[str, Any]) -> None:
        """A record with large arrays: a JSON file, and beside it a file for each array."""
        path.parent.mkdir(parents=True, exist_ok=True)
        for name, array in arrays.items():
            np.save(path.with_name(f"{name}.npy"), array)
        path.write_text(json.dumps(self.stamp(record)))

    def load(self, path: Path) -> State:
        """The record that ``save`` wrote. ``map_array`` gives its arrays."""
        return self.check(json.loads(path.read_text()))


_mapped: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()


def map_array(folder: str | Path, name: str) -> Any:
    """All who hold it share one mapping, since each would count anew in the process's memory."""
    path = Path(folder, f"{name}.npy")
    file = path.stat()
    key = path.absolute(), file.st_ino, file.st_size, file.st_mtime_ns
    if (array := _mapped.get(key)) is None:
        # Copy-on-write keeps the file safe, and the array has the type that compiled code expects.
        array = _mapped[key] = np.load(path, mmap_mode="c")
    return np.asarray(array)


CHECKPOINT = Format("checkpoint")


def pack(state: State) -> bytes:
    """A state as one npz archive."""
    arrays: dict[str, Any] = {}

    def set_aside(array: object) -> dict[str, str]:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"A state holds JSON values and arrays, not {type(array).__name__}.")
        name = str(len(arrays))
        arrays[name] = array
        return {"$array": name}

    text = json.dumps(CHECKPOINT.stamp({"state": state}), default=set_aside)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> State:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        stored = json.loads(
            archive["json"].tobytes(),
            object_hook=lambda item: archive[item["$array"]] if "$array" in item else item,
        )
    return CHECKPOINT.check(stored)["state"]


def move(source: Path, target: Path) -> None:
    """Windows refuses for as long as a reader or a virus scanner has one of the files open."""
    for pause in MOVE_PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        if target.is_dir():  # It refuses that too, and for good.
            break
        time.sleep(pause)
    source.replace(target)


def write_file(folder: Path, name: str, data: bytes) -> None:
    """Replace a file at once, so that a kill or a power cut leaves the old one or the new."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as drafts:
            with (draft := Path(drafts) / name).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            move(draft, folder / name)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
