"""The archive: a ZIP file of manifest.json, database/TABLE.jsonl, files/ and the secret key."""

import json
import os
import shutil
import zlib
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError
from django.utils import timezone

from mlpie.errors import InputError
from mlpie.runs.models.files import DRAFT, drafting, sync, sync_names
from mlpie.site.backup import database
from mlpie.site.home import SECRET_KEY_FILE, write_secret_key
from mlpie.stored import Format, move

FORMAT = Format("backup")
MANIFEST = "manifest.json"
BEFORE_RESTORE = "before-restore-"  # Starts the name of an archive that the app keeps by itself.
ATTEMPTS = 5
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError)
BAD_ROWS = (ValidationError, DataError, IntegrityError)


def back_up(path: Path) -> None:
    """Write the archive, whole or not at all, and readable by this user alone."""
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name.")
    if path.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise InputError(f"An archive cannot be kept in {settings.MEDIA_ROOT}, which it holds.")
    if not database.applied_migrations():
        raise InputError(f"There is no data to back up. Is MLPIE_HOME meant to be {settings.HOME}?")
    try:
        with drafting(path.parent) as scratch:
            draft = scratch / "archive"
            draft.touch(0o600)
            for _ in range(ATTEMPTS):
                with draft.open("wb") as file:
                    if _write(file):
                        file.flush()
                        os.fsync(file.fileno())
                        break
            else:
                raise InputError("Files kept being deleted during the backup. Try again.")
            move(draft, path)
        sync_names(path.parent)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def restore(path: Path, replace: bool = False) -> Path | None:
    """Returns the archive to which the former data was saved, if there was any."""
    try:
        with ZipFile(path) as archive:
            migrations = _migrations_of(archive)
            database.require_sole_use()
            saved = _save_present_data(replace)
            _unpack(archive, migrations)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot restore {path}: {error.strerror}.") from None
    except (*DAMAGE, *BAD_ROWS) as error:
        raise InputError(
            f"{path} is damaged, or is no backup ({error}). Nothing was changed."
        ) from None
    call_command("migrate", verbosity=0, skip_checks=True)
    return saved


def _write(file: IO[bytes]) -> bool:
    """False if a file was deleted meanwhile, since the snapshot may have rows that need it.

    A file is written before its row commits and deleted after its row is, and never changes in
    between. So the files from just before and just after the snapshot include all that it needs.
    """
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        paths = _files()
        with database.snapshot():
            migrations = database.applied_migrations()
            paths |= _files()
            manifest = {
                "format": FORMAT.version,
                "made": str(timezone.now()),
                "migrations": migrations,
            }
            archive.writestr(MANIFEST, json.dumps(manifest))
            for table, model in database.tables_after(migrations).items():
                with archive.open(f"database/{table}.jsonl", "w", force_zip64=True) as member:
                    member.writelines(database.dump(model))
        try:
            for path in sorted(paths):
                archive.write(settings.MEDIA_ROOT / path, f"files/{path.as_posix()}")
        except FileNotFoundError:
            return False
        if not os.environ.get("MLPIE_SECRET_KEY"):  # Participants' sessions are signed with it.
            archive.writestr(SECRET_KEY_FILE, settings.SECRET_KEY)
    return True


def _files() -> set[Path]:
    """Every file and folder that is not a draft, relative to the files folder."""

    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    found: set[Path] = set()
    for parent, folders, names in os.walk(settings.MEDIA_ROOT, onerror=unreadable):
        folders[:] = [name for name in folders if not name.startswith(DRAFT)]
        found |= {Path(parent, name).relative_to(settings.MEDIA_ROOT) for name in folders + names}
    return found


def _migrations_of(archive: ZipFile) -> database.Migrations:
    manifest = json.loads(archive.read(MANIFEST))
    FORMAT.check({"version": manifest["format"]})
    migrations = [(app, name) for app, name in manifest["migrations"]]
    if not database.tables_after(migrations):
        raise ValueError("The archive has no tables.")
    return migrations


def _save_present_data(replace: bool) -> Path | None:
    """Every record belongs to an account, so a database with none holds nothing of value."""
    accounts = database.tables_after(database.applied_migrations()).get("auth_user")
    if not _files() and not (accounts and accounts._base_manager.exists()):
        return None
    if not replace:
        raise InputError(
            f"There is data already, in the database or in {settings.MEDIA_ROOT}. "
            "Add --replace to save it to an archive and then replace it."
        )
    if accounts is None:  # A new database, beside the files of the old one.
        call_command("migrate", verbosity=0, skip_checks=True)
    saved = settings.HOME / f"{BEFORE_RESTORE}{timezone.now():%Y%m%d-%H%M%S-%f}.zip"
    back_up(saved)
    return saved


def _unpack(archive: ZipFile, migrations: database.Migrations) -> None:
    """All of the archive is read and checked before anything is replaced."""
    root = Path(settings.MEDIA_ROOT)
    root.mkdir(exist_ok=True)
    names = archive.namelist()
    key = archive.read(SECRET_KEY_FILE) if SECRET_KEY_FILE in names else None
    with drafting(root) as scratch:
        archive.extractall(scratch, [name for name in names if name.startswith("files/")])
        with database.rebuilding(migrations) as tables:
            for table, model in tables.items():
                with archive.open(f"database/{table}.jsonl") as member:
                    database.load(model, member)
        # The folder itself stays, as it may be a mount point.
        former = scratch / "former"
        former.mkdir()
        for path in set(root.iterdir()) - {scratch}:
            shutil.move(path, former)
        for path in list(scratch.glob("files/*")):
            shutil.move(path, root)
    sync(root)
    if key:
        write_secret_key(settings.HOME, key)
