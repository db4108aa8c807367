"""A search's state as bytes: versioned JSON and arrays in one npz archive, never a pickle."""

import io
import json
from typing import Any

import numpy as np

# Nested dicts with string keys, whose leaves are JSON values and NumPy arrays.
State = dict[str, Any]

VERSION = 1


def pack(state: State) -> bytes:
    arrays: dict[str, Any] = {}

    def set_aside(array: object) -> dict[str, str]:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"A state holds JSON values and arrays, not {type(array).__name__}.")
        name = str(len(arrays))
        arrays[name] = array
        return {"$array": name}

    text = json.dumps({"version": VERSION, "state": state}, default=set_aside)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, json=np.frombuffer(text.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def unpack(data: bytes) -> State:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        stored = json.loads(
            archive["json"].tobytes(),
            object_hook=lambda item: archive[item["$array"]] if "$array" in item else item,
        )
    if stored["version"] > VERSION:
        raise ValueError("This checkpoint was written by a newer release of ML-PIE.")
    return stored["state"]
