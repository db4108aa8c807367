"""A withdrawn participant's id, in all that the app keeps."""

import subprocess
from pathlib import Path
from zipfile import ZipFile

from django.db import connection

from mlpie.runs.models import BackgroundTask
from mlpie.site.backup.archive import BEFORE_RESTORE, back_up
from survey.erasure import EraseTraces
from survey.taking.joining import withdraw
from tests.runs.tools import drain
from tests.survey.reviewing import download
from tests.survey.studies import Visitor, make_study

LEAVING, STAYING = "5f3a9c1e7b2d4f6a8c0e1d2b", "6a1b2c3d4e5f6a7b8c9d0e1f"


def holders(home, text):
    """The names of the files that hold the text. Archives are searched unpacked."""
    database = Path(connection.settings_dict["NAME"])
    copy = subprocess.check_output(["cat", *database.parent.glob(f"{database.name}*")])
    contents = {"database": copy}  # Closing the file in this process would drop SQLite's locks.
    for path in filter(Path.is_file, home.rglob("*")):
        contents[path.name] = path.read_bytes()
        if path.suffix == ".zip":
            with ZipFile(path) as archive:
                contents[path.name] = b"".join(map(archive.read, archive.namelist()))
    return {name for name, content in contents.items() if text.encode() in content}


def test_it_is_gone_from_the_database_s_files_the_exports_and_the_app_s_archives(
    home, alice, signed_in
):
    study = make_study(alice)
    people = [Visitor(study).consent().participant for _ in range(2)]
    for who, recruiter_id in zip(people, (LEAVING, STAYING), strict=True):
        who.recruiter_id = recruiter_id
        who.save()
    download(signed_in, study, form="json", identified="on")
    back_up(archive := home / f"{BEFORE_RESTORE}1.zip")
    assert holders(home, LEAVING) == {"database", "study.json", archive.name}
    withdraw(people[0])
    assert holders(home, LEAVING) == {archive.name}
    drain()
    assert holders(home, LEAVING) == set()
    assert holders(home, STAYING) == {"database", archive.name}
    assert not BackgroundTask.objects.of(EraseTraces).exists()
