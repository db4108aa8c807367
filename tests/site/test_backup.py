import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection

from mlpie.cli import main
from mlpie.errors import InputError
from mlpie.runs.models import Run
from mlpie.runs.worker.slices import replay
from mlpie.site.backup import database
from mlpie.site.backup.archive import back_up, restore
from tests.runs.tools import answer, caught_up


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "backup.zip"


def everything(home):
    rows = {m._meta.label: list(m.objects.order_by("pk").values()) for m in apps.get_models()}
    files = {p: p.is_file() and p.read_bytes() for p in (home / "files").rglob("*")}
    return rows, files


def altered(archive, name, change):
    copy = archive.with_name("altered.zip")
    with ZipFile(archive) as source, ZipFile(copy, "w") as target:
        for member in source.namelist():
            content = source.read(member)
            target.writestr(member, change(content) if member == name else content)
    return copy


def elsewhere(action):
    """Do it on another connection, as the server would."""

    def act():
        try:
            action()
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        pool.submit(act).result()


def test_all_comes_back_exactly_and_the_run_goes_on(home, run, archive, settings):
    before = everything(home)
    assert main(["backup", str(archive)]) == 0
    assert archive.stat().st_mode & 0o777 == 0o600
    call_command("flush", interactive=False)
    shutil.rmtree(home / "files")
    assert main(["restore", str(archive)]) == 0
    assert everything(home) == before
    assert (home / "secret-key").read_text() == settings.SECRET_KEY

    run = answer(Run.objects.get(), 1)
    run.finish()
    assert (caught_up(run).status, run.answered) == ("done", 3)
    assert [c.to_json() for c in replay(run)] == run.checkpoint.front


def test_replacing_saves_the_data_that_was_there(home, run, archive):
    back_up(archive)
    User.objects.create_user("later")
    saved = restore(archive, replace=True)
    assert not User.objects.filter(username="later").exists()
    with ZipFile(saved) as former:
        assert b"later" in former.read("database/auth_user.jsonl")


def test_a_refusal_changes_nothing(home, run, archive):
    def later(content):
        manifest = json.loads(content)
        return json.dumps({**manifest, "migrations": [*manifest["migrations"], ["runs", "9999"]]})

    def refused(cause, action, *arguments):
        with pytest.raises(InputError, match=cause):
            action(*arguments)
        assert everything(home) == before

    back_up(archive)
    answer(run, 1)
    before = everything(home)
    refused("exists already", back_up, archive)
    refused("Cannot write", back_up, home / "missing" / "a.zip")
    refused("cannot be kept", back_up, home / "files" / "a.zip")
    refused("--replace", restore, archive)
    refused("No such file", restore, home / "missing.zip")
    refused("no backup", restore, run.dataset.folder / "source", True)
    refused("later release", restore, altered(archive, "manifest.json", later), True)
    orphans = altered(archive, "database/runs_run.jsonl", lambda text: text.splitlines()[0])
    refused("damaged", restore, orphans, True)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as server:
        server.execute("SELECT * FROM auth_user").fetchall()
        refused("in use", restore, archive, True)


def during_backup(monkeypatch, archive, action):
    """Back up, with ``action`` committed just after the first table is read. Returns a reader."""
    dump, pending = database.dump, [action]

    def dump_and_act(model):
        yield from dump(model)
        if pending:
            elsewhere(pending.pop())

    monkeypatch.setattr(database, "dump", dump_and_act)
    back_up(archive)
    with ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def test_an_answer_during_a_backup_is_neither_blocked_nor_half_saved(run, archive, monkeypatch):
    pair = run.current_pair().pk
    saved = during_backup(monkeypatch, archive, lambda: run.answer(pair, "left"))
    assert run.answers.count() == 3
    for table in ("runs_answer", "runs_entry"):
        assert len(saved[f"database/{table}.jsonl"].splitlines()) == 1 + 2


def test_a_table_deleted_during_a_backup_leaves_no_row_without_files(run, archive, monkeypatch):
    saved = during_backup(monkeypatch, archive, run.dataset.delete)
    assert len(saved["database/runs_dataset.jsonl"].splitlines()) == 1
    assert not [name for name in saved if name.endswith("source")]
