"""Clearing a withdrawn participant out of the database's files and the app's own archives."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from filelock import FileLock

from mlpie.runs.models import BackgroundTask, Submission
from mlpie.runs.models.files import drafting
from mlpie.runs.scrubbing import empty_log, rewrite
from mlpie.site.backup.archive import BEFORE_RESTORE
from mlpie.site.home import SECRET_KEY_FILE, write_secret_key
from mlpie.work.registry import perform
from survey.erasure import EraseTraces, marks_of
from survey.models import Participant


@perform.register
def erase_traces(wanted: EraseTraces, task: BackgroundTask) -> None:
    with FileLock(settings.HOME / "lock"):
        for archive in settings.HOME.glob(f"{BEFORE_RESTORE}*.zip"):
            if tokens := _tokens_in(archive, set(wanted.marks)):
                _rewrite_without(archive, tokens)
    Submission.objects.exclude(location="").delete()  # An address may name them.
    rewrite(Participant)
    while not empty_log():
        time.sleep(1)
    BackgroundTask.objects.filter(pk=task.pk).delete()
    empty_log()


def _tokens_in(archive: Path, marks: set[str]) -> list[str]:
    try:
        with ZipFile(archive) as opened:
            lines = opened.read(f"database/{Participant._meta.db_table}.jsonl").splitlines()
    except (BadZipFile, KeyError):
        return []
    names, *rows = map(json.loads, lines)
    people = (dict(zip(names, row, strict=True)) for row in rows)
    return [
        who["token"]
        for who in people
        if marks.intersection(marks_of(who["study_id"], who["token"], who["recruiter_id"]))
    ]


def _rewrite_without(archive: Path, tokens: list[str]) -> None:
    """Through a data folder of its own, so that all goes that a withdrawal deletes."""
    with drafting(settings.HOME) as home, ZipFile(archive) as opened:
        variables = {"MLPIE_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""}
        variables["DJANGO_SETTINGS_MODULE"] = "mlpie.site.settings"
        if SECRET_KEY_FILE in opened.namelist():
            write_secret_key(home, opened.read(SECRET_KEY_FILE))
            variables["MLPIE_SECRET_KEY"] = ""
        opened.close()
        command = ["-m", "django", "copy_without", str(archive), str(home / "copy.zip")]
        subprocess.run(
            [sys.executable, "-P", *command],
            input="\n".join(tokens).encode(),
            env=os.environ | variables,
            check=True,
        )
        (home / "copy.zip").replace(archive)
