"""Folders that belong to a row: they appear whole, outlast a power cut, and go when it goes."""

import os
import re
import shutil
import socket
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import psutil
from django.conf import settings
from django.db import models, transaction

from mlpie.stored import move

FOLDERS = {"runs.Dataset": "datasets", "runs.BackgroundTask": "chores"}  # As backups name them.
DRAFT = "draft-"  # Starts the name of whatever is still being written.
DRAFT_SECONDS = 6 * 3600
REMOVED = "removed"
DAMAGE = (OSError, EOFError, KeyError, ValueError)  # What a missing or truncated file raises.

T = TypeVar("T")


def folder_of(row: models.Model) -> Path:
    return Path(settings.MEDIA_ROOT, FOLDERS[row._meta.label], str(row.pk))


def remove_folder(instance: models.Model, **_: Any) -> None:
    """A receiver for post_delete."""
    transaction.on_commit(partial(remove, folder_of(instance)))


def remove(folder: Path) -> None:
    """Windows keeps a file that some process has open. ``tidy`` removes that later."""
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        (folder / REMOVED).touch()


def tidy() -> None:
    """Remove what killed processes and open files have left in the data folder."""
    remove_drafts(settings.HOME)
    remove_drafts(settings.MEDIA_ROOT)
    for folder in (
        path for name in FOLDERS.values() for path in settings.MEDIA_ROOT.glob(f"{name}/*")
    ):
        remove(folder) if (folder / REMOVED).exists() else remove_drafts(folder)


def remove_drafts(parent: Path) -> None:
    """Those whose process has ended. Of another machine's, only old ones in the data folder."""
    for draft in parent.glob(f"{DRAFT}*"):
        with suppress(OSError):
            if own := re.fullmatch(rf"{_own_drafts()}(\d+)-\w+", draft.name):
                abandoned = not psutil.pid_exists(int(own[1]))
            else:
                old = draft.stat().st_mtime < time.time() - DRAFT_SECONDS
                abandoned = old and parent.is_relative_to(settings.MEDIA_ROOT)
            if abandoned:
                shutil.rmtree(draft)


def _own_drafts() -> str:
    return f"{DRAFT}{zlib.crc32(socket.gethostname().encode()):x}-"


@contextmanager
def drafting(parent: Path) -> Iterator[Path]:
    """A folder for what is not whole yet. If this process is killed, the next one removes it."""
    remove_drafts(parent)
    prefix = f"{_own_drafts()}{os.getpid()}-"
    with tempfile.TemporaryDirectory(dir=parent, prefix=prefix, ignore_cleanup_errors=True) as name:
        yield Path(name)


def write_once(folder: Path, write: Callable[[Path], object], again: bool = False) -> None:
    """Fill ``folder`` unless it exists, or ``again`` in place of what is there.

    It appears whole and synced or not at all, whoever else tries.
    """
    if folder.exists() and not again:
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with drafting(folder.parent) as scratch:
        (draft := scratch / "whole").mkdir()
        write(draft)
        sync(draft)
        if again:
            with suppress(FileNotFoundError):
                move(folder, scratch / "former")
        try:
            move(draft, folder)
        except OSError:
            if not folder.exists():  # Or else another worker was quicker, with the same content.
                raise
    sync_names(folder.parent)


def derived(folder: Path, write: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """Read a folder that ``write`` can make at any time: when it is absent, and when damaged."""
    write_once(folder, write)
    try:
        return read(folder)
    except DAMAGE:
        write_once(folder, write, again=True)
        return read(folder)


def sync(folder: Path) -> None:
    """Put all that is in a folder on the disk, so that a power cut keeps it."""
    for parent, _, names in os.walk(folder):
        for name in names:
            with Path(parent, name).open("r+b") as file:
                os.fsync(file.fileno())
        sync_names(Path(parent))
    for parent_folder in folder.parents[:3]:  # They may be new as well.
        sync_names(parent_folder)


def sync_names(folder: Path) -> None:
    """Windows and some network drives cannot sync a folder, and journal its names themselves."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
