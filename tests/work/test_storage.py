"""A full disk, damaged files, syncing, and the space that deletions give back."""

import errno
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from django.db import connection
from django.urls import reverse

from mlpie.cli import main
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables.spec import TableSpec
from mlpie.problems.tables.worker.solver import TableSolver
from mlpie.runs.models import Dataset, Run, files
from mlpie.runs.models.dataset import DIGEST
from mlpie.runs.scrubbing import empty_log, shrink_database
from mlpie.work import storage
from mlpie.work.leases import INTERACTIVE, MAX_ATTEMPTS
from mlpie.work.turns import work
from tests.runs.tools import (
    FEATURES,
    SMALL,
    as_file,
    cars,
    caught_up,
    drain,
    make_dataset,
    start_run,
)


def settled(client, url):
    for _ in range(6):
        page = client.get(url)
        drain()
        if page.status_code != 503 and "data-again" not in page.text:
            break
    return page


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_an_upload_to_a_full_disk_says_so_and_leaves_nothing(signed_in, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    with files_of_at_most(10_000):
        page = signed_in.post("/tables/", {"file": as_file(cars(2000))})
    assert (page.status_code, "The disk is full" in page.text) == (507, True)
    assert not Dataset.objects.exists() and not list(tmp_path.glob("datasets/*"))


@pytest.mark.django_db(transaction=True)
def test_a_run_on_a_full_database_blames_the_disk_and_resumes(dataset, signed_in):
    run = start_run(dataset)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count=1")  # No more than it has.
    caught_up(run)
    connection.close()
    assert (run.status, run.error) == ("failed", storage.DISK_FULL)
    assert "The disk is full" in signed_in.get(run.get_absolute_url()).text
    signed_in.post(reverse("control", args=[run.pk, "resume"]))
    assert caught_up(run).current_pair()


@pytest.mark.django_db(transaction=True)
def test_a_worker_that_cannot_write_rests_and_logs_once(dataset, monkeypatch, caplog):
    run, rests = start_run(dataset), []
    monkeypatch.setattr(storage.time, "sleep", rests.append)
    monkeypatch.setattr(storage, "_next_warning", 0)
    for _ in range(2 * MAX_ATTEMPTS):
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA query_only=ON")
        assert not work(INTERACTIVE)
    assert (len(rests), len(caplog.records)) == (2 * MAX_ATTEMPTS, 1)
    assert caught_up(run).current_pair()


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("harm", [truncate, Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_damaged_table_and_split_are_rebuilt_from_the_source(run, signed_in, harm):
    values = run.problem.train.x.copy()
    for path in list(run.dataset.folder.glob("*/**/*.*")):
        harm(path)
    assert "being rebuilt" in signed_in.get(run.dataset.get_absolute_url()).text
    assert settled(signed_in, run.dataset.get_absolute_url()).status_code == 200
    assert np.array_equal(Run.objects.get().problem.train.x, values)


@pytest.mark.parametrize("digest_kept", [True, False])
def test_a_run_never_gets_other_values_from_a_rebuilt_table(run, signed_in, digest_kept):
    source = run.dataset.folder / "source"
    source.write_text(source.read_text().rstrip()[:-2])  # It still has as many rows.
    shutil.rmtree(run.dataset.folder / "table")
    if not digest_kept:  # As with a table of release 0.1 that has not been opened since.
        (run.dataset.folder / DIGEST).unlink()
    assert "“cars.csv” is missing" in settled(signed_in, run.dataset.get_absolute_url()).text
    assert not (run.dataset.folder / "table").exists()


def test_a_worker_rebuilds_what_it_needs(run):
    for folder in (run.problem.folder, run.dataset.folder / "table"):
        shutil.rmtree(folder)
    run.finish()
    assert caught_up(run).status == "done"


def test_a_table_that_is_gone_for_a_while_is_named_and_then_works(run, signed_in, tmp_path):
    folder = run.dataset.folder
    shutil.move(folder, tmp_path / "away")
    run.finish()
    assert caught_up(run).status == "failed" and "“cars.csv” is missing or damaged" in run.error
    assert "“cars.csv” is missing" in settled(signed_in, run.dataset.get_absolute_url()).text
    shutil.copytree(tmp_path / "away", folder, dirs_exist_ok=True)
    run.resume()
    assert settled(signed_in, run.get_absolute_url()).context["chosen"]


def test_a_failed_scoring_is_tried_again(run, signed_in, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "")

    with monkeypatch.context() as patch:
        patch.setattr(TableSolver, "score", fail)
        signed_in.get(run.get_absolute_url())
        drain()
    assert "could not be scored. The disk is full" in signed_in.get(run.get_absolute_url()).text
    assert settled(signed_in, run.get_absolute_url()).context["chosen"]


def test_a_missing_file_of_predictions_is_made_again(run, signed_in):
    key = settled(signed_in, run.get_absolute_url()).context["chosen"].key
    form = {"model": key, "file": as_file(cars(5))}
    address = signed_in.post(reverse("predict", args=[run.pk]), form).url
    drain()
    (path,) = run.tasks.last().folder.glob("predictions*")
    path.unlink()
    assert signed_in.get(f"{address}file/").status_code == 503
    drain()
    assert signed_in.get(f"{address}file/").status_code == 200


@pytest.mark.django_db(transaction=True)
def test_a_backup_names_a_damaged_table(dataset, tmp_path, capsys):
    truncate(dataset.folder / "table" / "values.npy")
    assert main(["backup", str(tmp_path / "backup.zip")]) == 0
    assert "“cars.csv” is missing or damaged" in capsys.readouterr().err


def test_commits_and_stored_files_are_synced(alice, monkeypatch, settings, tmp_path):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    folder = caught_up(start_run(make_dataset(alice))).dataset.folder
    assert {path.stat().st_ino for path in [folder.parent, folder, *folder.rglob("*")]} <= synced
    with closing(sqlite3.connect(tmp_path / "db")) as fresh:
        fresh.executescript(settings.SQLITE_OPTIONS["init_command"])
        assert fresh.execute("PRAGMA synchronous").fetchone() == (2,)  # FULL.


def test_a_split_goes_with_the_last_run_that_uses_it(dataset, django_capture_on_commit_callbacks):
    specs = [TableSpec(target="use", features=FEATURES, split_seed=seed) for seed in (1, 1, 2)]
    runs = [Run.start(each.spec(EstimatorSettings(), SMALL, 0), dataset=dataset) for each in specs]
    assert all(run.problem.train.rows for run in runs)
    left = []
    for run in runs:
        with django_capture_on_commit_callbacks(execute=True):
            run.delete()
        left.append(len(list(dataset.folder.glob("*/train"))))
    assert left == [2, 1, 0] and Dataset.objects.get().table.rows == 120


def test_the_drafts_of_a_killed_process_go_and_no_others(dataset, monkeypatch):
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as dead:
        pass
    with monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: dead.pid)
        killed = files.drafting(dataset.folder)
        abandoned = killed.__enter__()
    files.tidy()
    assert not abandoned.exists()
    with files.drafting(dataset.folder) as living:
        files.tidy()
        assert living.exists()


def test_only_what_may_be_lost_goes_unsynced(transactional_db):
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA synchronous=FULL")
        with storage.unsynced():
            inside = cursor.execute("PRAGMA synchronous").fetchone()
        after = cursor.execute("PRAGMA synchronous").fetchone()
    connection.close()
    assert (inside, after) == ((1,), (2,))


def test_a_database_that_is_mostly_free_shrinks(transactional_db, alice):
    file = Path(connection.settings_dict["NAME"])
    alice.tastes.create(name="Large", data="x" * 12_000_000).delete()
    empty_log()
    before = file.stat().st_size
    shrink_database()
    assert file.stat().st_size < before - 10_000_000


def test_a_split_is_mapped_once_however_many_hold_it(run):
    assert np.shares_memory(run.problem.train.x, Run.objects.get().problem.train.x)
