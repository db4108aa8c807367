"""The folder that holds a user's database, tables and secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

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
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(64))
            draft.flush()
            with suppress(FileExistsError):  # Of processes that start together, the first wins.
                os.link(draft.name, path)
    return path.read_text()
