"""The folder that holds a user's database, tables and secret key."""

import os
import secrets
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

SECRET_KEY_FILE = "secret-key"


def home_folder() -> Path:
    folder = Path(os.environ.get("MLPIE_HOME") or user_data_path("mlpie")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(home: Path) -> str:
    """The key kept in ``home``, made on first use and readable by this user alone."""
    path = home / SECRET_KEY_FILE
    if not path.exists():
        with FileLock(home / "lock"):  # Of processes that start together, the first wins.
            if not path.exists():
                write_secret_key(home, secrets.token_urlsafe(64).encode())
    return path.read_text()


def write_secret_key(home: Path, key: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=home, delete=False) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(home / SECRET_KEY_FILE)
