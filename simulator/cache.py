"""The user's cache folder, which keeps compiled kernels and verdicts on GPUs."""

import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs


def cache_path(kind: str, *identity: object) -> Path:
    """A place in the cache, named by the simulator's source and all else that it depends on."""
    digest = hashlib.sha256(repr(identity).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return platformdirs.user_cache_path("mlpie") / kind / digest.hexdigest()[:16]


def writable(folder: Path) -> bool:
    """Make the folder, and say whether new files and Taichi's own can be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return all(os.access(path, os.W_OK) for path in folder.glob("*.tcb"))
    except OSError:
        return False
