"""Checks the data folder of 0.1, and goes on with all that is unfinished in it.

It runs in a process of its own, since MLPIE_HOME and DATABASE_URL choose the database.
"""

import json
import os
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest
from asgiref.sync import async_to_sync
from django.db import connection
from django.test import Client
from django.test.utils import setup_test_environment

from mlpie.cli.site import open_site
from tests.stored.samples import EXPECTED, SAMPLES, predictions_in

open_site()
setup_test_environment()

from django.apps import apps  # noqa: E402
from django.contrib.auth.models import User  # noqa: E402

from mlpie.control.imitation import distillation  # noqa: E402
from mlpie.formula.tree import shown_from_json  # noqa: E402
from mlpie.runs.models import BackgroundTask, Dataset, Job, Run, SavedTaste  # noqa: E402
from survey.design.protocols import import_protocol  # noqa: E402
from survey.models import Participant, Study  # noqa: E402
from survey.taking.joining import withdraw  # noqa: E402
from tests.runs.tools import answer, as_file, caught_up, drain  # noqa: E402
from tests.survey.reviewing import exported_json, url  # noqa: E402
from tests.survey.studies import Visitor  # noqa: E402

RENAMED_TABLES = {
    "survey_studytable": "survey_studypart",
    "review_job": "review_reviewjob",
    "review_job_participants": "review_reviewjob_participants",
    "runs_chore": "runs_backgroundtask",
    "runs_worker": "work_worker",
}
REBUILT_TABLES = {"auth_permission", "django_content_type"}


def texts(stored):
    return [str(formula) for formula in shown_from_json(stored)]


def page(client, path):
    response = client.get(path, follow=True)
    assert response.status_code == 200, path
    return response


def every_row_is_there():
    models = {m._meta.db_table: m for m in apps.get_models(include_auto_created=True)}
    with ZipFile(SAMPLES / "backup.zip") as backup:
        for name in backup.namelist():
            table = name.removeprefix("database/").removesuffix(".jsonl")
            if name.endswith(".jsonl") and table not in REBUILT_TABLES:
                rows = models[RENAMED_TABLES.get(table, table)]._base_manager.count()
                assert rows == len(backup.read(name).splitlines()) - 1, table


def runs_hold_what_they_held():
    for pk, expected in EXPECTED["runs"].items():
        run = Run.objects.get(pk=pk)
        assert expected == {
            "title": run.title,
            "status": run.status,
            "answers": list(run.answers.order_by("pk").values_list("choice", flat=True)),
            "evaluations": run.evaluations,
            "front": [texts(model["formulas"]) for model in run.checkpoint.front],
            "models": {card.key: texts(card.data["formulas"]) for card in run.scorecards.all()},
        }


def queued_work_is_done():
    queued = list(BackgroundTask.objects.exclude(queue="").values_list("pk", flat=True))
    assert len(queued) == len(EXPECTED["queued"]) - 1  # Pages now test differences themselves.
    distillation.EVOLUTION_SECONDS = 0  # The shortest evolution.
    drain()
    assert not [
        (str(task), task.error) for task in BackgroundTask.objects.all() if task.error or task.queue
    ]
    assert Dataset.objects.get(title="queued.csv").rows == 120
    assert SavedTaste.objects.filter(pk__in=queued).count() == 2  # Pooled from runs, and people.


def models_predict_what_they_predicted(client):
    run = Run.objects.get(title="finished")
    for key, expected in EXPECTED["predictions"].items():
        order = {"model": key, "file": as_file((SAMPLES / "new.csv").read_bytes(), "new.csv")}
        address = client.post(f"/runs/{run.pk}/predict/", order).url
        drain()
        response = page(client, f"{address}file/")

        async def read(chunks=response):
            return b"".join([chunk async for chunk in chunks])

        assert predictions_in(async_to_sync(read)()) == pytest.approx(expected, rel=1e-12)


def the_study_exports_what_it_exported(client):
    """Later releases may add tables and columns."""
    then = json.loads((SAMPLES / "study-export.json").read_text())
    now = exported_json(client, Study.objects.get(title="Cars"))
    assert now["protocol"] == then["protocol"]
    for table in ("participants", "answers", "survey", "decisions"):
        assert len(now[table]) == len(then[table]) > 0
        for row, old in zip(now[table], then[table], strict=True):
            old.pop("status", None)  # With time, someone under way becomes a drop-out.
            assert {column: row[column] for column in old} == pytest.approx(old), table


def every_page_opens(client):
    for path in ("/", "/robots/", "/studies/", "/tastes/"):
        page(client, path)
    for row in (*Dataset.objects.all(), *Job.objects.all(), *Study.objects.all()):
        page(client, row.get_absolute_url())
    for saved in SavedTaste.objects.all():
        assert page(client, f"/tastes/{saved.pk}/").json()["answers"] > 0
    for run in Run.objects.exclude(owner=None):
        page(client, run.get_absolute_url())
        for key in EXPECTED["runs"][str(run.pk)]["models"]:
            page(client, f"{run.get_absolute_url()}?model={key}")
            for form in ("zip",) if run.job_id else ("python", "spreadsheet", "latex", "json"):
                assert page(client, f"/runs/{run.pk}/models/{key}/{form}/").content
    for study in Study.objects.all():
        for name in ("live", "people", "results", "taste", "export"):
            page(client, url(study, name))


def unfinished_runs_finish():
    for title in ("half-answered", "thesis", "grammar"):
        run = Run.objects.get(title=title)
        before = run.answered
        answer(run, 2).finish()
        assert (caught_up(run).status, run.answered, run.percent) == ("done", before + 2, 100)
        assert max(model["quality"] for model in run.checkpoint.front) > 0.5
    for run in Run.objects.filter(title__in=["finished", "paused, seed 0"]):
        best = max(model["quality"] for model in run.checkpoint.front)
        run.resume() if run.job_id else run.extend()
        assert (caught_up(run).status, run.evaluations) == ("done", run.budget)
        assert max(model["quality"] for model in run.checkpoint.front) >= best - 1e-6


def a_run_is_steered(client):
    run = Run.objects.get(title="finished")
    column, banned = run.problem.columns[:2]
    page(client, run.get_absolute_url())
    drain()
    edit = {"source": page(client, run.get_absolute_url()).context["chosen"].key}
    client.post(f"/runs/{run.pk}/edit/", edit | {"edit": f"column {banned}"})
    drain()
    client.post(f"/runs/{run.pk}/direction/", {"column": column, "direction": "increasing"})
    assert (len(caught_up(run).steps()), run.status) == (2, "done")
    front = Run.objects.get(pk=run.pk).checkpoint.candidates
    assert front and not any(banned in model.formulas[0].names for model in front)
    page(client, run.get_absolute_url())


def studies_go_on(client):
    study = Study.objects.get(title="Cars")
    assert "This study had one baseline" in page(client, url(study, "results")).text
    under_way = study.participants.exclude(step="done").get()
    assert "C0DE42" in Visitor(study).open(under_way.link).complete().text
    newcomer = Visitor(study, "?sona_id=104").consent().submit(step="questions", q1="Art")
    assert "C0DE42" in newcomer.complete().text
    for each in newcomer.participant.rounds.all():
        assert sorted(each.items.values_list("rival", flat=True)) == ["phi", "phi", "size", "size"]
        assert not each.tasks.exists()
    imported = import_protocol(json.dumps(study.protocol), study.owners.get())
    assert (imported.consent, imported.conditions.count()) == (
        study.consent,
        study.conditions.count(),
    )
    assert "C0DE42" in Visitor(Study.objects.get(title="Robots")).begin().complete().text


def files_with(text):
    """The database's files that hold the text, but for PostgreSQL's write-ahead log."""
    if connection.vendor == "sqlite":
        files = Path(os.environ["MLPIE_HOME"]).glob("db.sqlite3*")
    else:
        with connection.cursor() as cursor:
            cursor.execute("CHECKPOINT")
            cursor.execute(
                "SELECT current_setting('data_directory') || '/base/' || oid FROM pg_database "
                "WHERE datname = current_database()"
            )
            files = Path(cursor.fetchone()[0]).iterdir()
    # Closing the file in this process would drop SQLite's locks.
    return subprocess.run(["grep", "-l", text, *files], capture_output=True).stdout.split()


def a_withdrawn_id_leaves_the_files():
    who = Participant.objects.get(recruiter_id="104")
    who.recruiter_id = "5f3a9c1e7b2d4f6a8c0e1d2b"
    who.save()
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")  # Statistics keep samples of a column's values.
    assert files_with(who.recruiter_id)
    withdraw(who)
    drain()
    assert not files_with(who.recruiter_id)


if __name__ == "__main__":
    every_row_is_there()
    alice = Client()
    alice.force_login(User.objects.get(username="alice"))
    runs_hold_what_they_held()
    queued_work_is_done()
    models_predict_what_they_predicted(alice)
    the_study_exports_what_it_exported(alice)
    every_page_opens(alice)
    unfinished_runs_finish()
    a_run_is_steered(alice)
    studies_go_on(alice)
    a_withdrawn_id_leaves_the_files()
