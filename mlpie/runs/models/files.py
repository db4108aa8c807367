"""Folders that belong to a row and go when it goes."""

import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models, transaction

FOLDERS = {"runs.Dataset": "datasets", "runs.BackgroundTask": "chores"}  # As backups name them.


def folder_of(row: models.Model) -> Path:
    return Path(settings.MEDIA_ROOT, FOLDERS[row._meta.label], str(row.pk))


def remove_folder(instance: models.Model, **_: Any) -> None:
    """A receiver for post_delete."""
    transaction.on_commit(partial(shutil.rmtree, folder_of(instance), ignore_errors=True))


def write_once(folder: Path, write: Callable[[Path], None]) -> None:
    """Fill ``folder`` unless it exists. It appears whole or not at all, whoever else tries."""
    if folder.exists():
        return
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix="draft-") as scratch:
        draft = Path(scratch, "whole")
        draft.mkdir()
        write(draft)
        with suppress(OSError):  # Another worker was quicker, with the same content.
            draft.rename(folder)
