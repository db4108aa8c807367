"""The data folder and the backup of release 0.1."""

import os
import shutil
import subprocess
import sys

import pytest

import simulator
from tests.programs import ROOT
from tests.stored.samples import SAMPLES

pytestmark = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")


def python(*arguments, **variables):
    environment = {**os.environ, **variables, "DJANGO_SETTINGS_MODULE": "mlpie.site.settings"}
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-6000:]


def test_the_data_folder_opens_whole_and_goes_on(tmp_path):
    shutil.unpack_archive(SAMPLES / "data-folder.zip", tmp_path)
    python("-m", "tests.stored.going_on", MLPIE_HOME=str(tmp_path))


def test_the_backup_opens_whole_and_goes_on_in_postgresql(tmp_path, postgres):
    place = {"MLPIE_HOME": str(tmp_path), "DATABASE_URL": postgres.new_database("release_0_1")}
    python("-m", "mlpie", "restore", SAMPLES / "backup.zip", **place)
    python("-m", "tests.stored.going_on", **place)


def test_the_backup_opens_whole_in_sqlite(tmp_path):
    python("-m", "mlpie", "restore", SAMPLES / "backup.zip", MLPIE_HOME=str(tmp_path))
    checks = (
        "import tests.stored.going_on as g; g.every_row_is_there(); g.runs_hold_what_they_held()"
    )
    python("-c", checks, MLPIE_HOME=str(tmp_path))
