"""Helpers for the review's tests."""

import csv
import io
import json
from zipfile import ZipFile

from asgiref.sync import async_to_sync
from django.urls import reverse

from benchmarks.simulated_study import empty_study, fill_study, new_round
from tests.runs.tools import drain


def filled_study(owner, people=4, answers=24):
    study = empty_study(owner)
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
