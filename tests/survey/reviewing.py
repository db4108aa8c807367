"""Helpers for the review's tests."""

import csv
import io
import json
import subprocess
import sys
from itertools import product
from zipfile import ZipFile

import pytest
from asgiref.sync import async_to_sync
from django.urls import reverse

from benchmarks.simulated_study import empty_study, fill_study, new_round
from tests.runs.tools import drain


def filled_study(owner, people=4, answers=24, task_sets=0):
    study = empty_study(owner)
    study.task_sets = task_sets
    study.save()
    fill_study(study, people, answers)
    return study


def url(study, page, *more):
    return reverse(f"admin:review_{page}", args=[study.pk, *more])


def add_person(study, choices=(), purpose="learn", expected="", **timing):
    """Someone with one round, in which they made just those choices."""
    person = study.participants.create(condition=study.conditions.first(), order=0)
    run = new_round(person, study.parts.first(), 1).run
    for number, choice in enumerate(choices, 1):
        pair = run.pairs.create(
            number=number, left=["x"], right=["y"], purpose=purpose, expected=expected
        )
        run.answers.create(pair=pair, choice=choice, **timing)
    return person


def decide(client, study, action="exclude", reason="A reason", **ids):
    form = {"action": action, "reason": reason, **ids}
    return client.post(url(study, "people"), form, follow=True)


def download(client, study, query="", **options):
    """The bytes of an export, ordered and fetched as a researcher does."""
    client.post(url(study, "export") + query, options)
    drain()
    response = client.get(url(study, "download"))

    async def read():
        return b"".join([chunk async for chunk in response])

    return async_to_sync(read)()


def exported_json(client, study, query="", **options):
    return json.loads(download(client, study, query, form="json", **options))


def exported_files(client, study, **options):
    archive = ZipFile(io.BytesIO(download(client, study, **options)))
    return {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def reproduced(client, study, folder, query=""):
    """What the export's script prints, by (condition, figure)."""
    ZipFile(io.BytesIO(download(client, study, query))).extractall(folder)
    script = [sys.executable, "-E", "reproduce.py"]
    printed = subprocess.run(script, cwd=folder, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    names = ("value", "people", "low", "high", "p")
    return {
        (row["condition"], row["figure"]): [float(row[k]) if row[k] else None for k in names]
        for row in rows_of(printed.stdout)
    }


def headlines(client, study, query=""):
    """The figures in bold on Results, and those of groups, as ``reproduced`` names them."""
    page, found = client.get(url(study, "results") + query).context, {}
    for each in (page["survey"] or {}).get("findings", ()):
        found[each["condition"], "preference against the baselines"] = each["baselines"]
        found[each["condition"], "preference against another participant"] = each["yoked"]
    for each in (page["understanding"] or {}).get("findings", ()):
        for measure, gap in (("accuracy", "gain"), ("time", "longer")):
            found[each["condition"], f"{measure} on own models"] = each["own"][measure]
            found[each["condition"], f"{measure} on rival models"] = each["rivals"][measure]
            found[each["condition"], f"{measure}, own less rival"] = each[gap]
    for condition, rows in (page["understanding"] or {}).get("rows", ()):
        for row, measure in product(rows, ("accuracy", "time")):
            if row["label"].startswith("Group: "):
                found[condition, f"{measure} on {row['label'][7:]}"] = row[measure]
    for row in (page["listed"] or {}).get("groups", ()):
        found["", f"choices of {row['label']}"] = row["estimate"]
    for row in (page["learning"] or {}).get("rows", ()):
        found[row["label"], "mispredicted"] = row["learn"]
        for name, fixed in zip(("size", "phi"), row["fixed"], strict=True):
            found[row["label"], f"lead over {name}"] = fixed["lead"]
    return {
        key: [v and pytest.approx(v, rel=1e-5, abs=1e-9) for v in vars(e).values()]
        for key, e in found.items()
        if e
    }
