"""Forms that are sent twice."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest
from django.db import connection
from django.urls import reverse

from mlpie.problems.tables import uploads
from mlpie.runs.models import Dataset
from mlpie.site import submissions
from survey.models import Study
from tests.runs.tools import SMALL, as_file, cars, caught_up


def loaded(client):
    """What the forms of a page that has just been loaded send with their own fields."""
    token = re.search('name="csrfmiddlewaretoken" value="(\\w+)"', client.get("/").text)[1]
    return {"csrfmiddlewaretoken": token}


def test_a_repeat_leads_where_the_first_did_and_a_new_page_starts_anew(signed_in):
    first, second = loaded(signed_in), loaded(signed_in)
    urls = [
        signed_in.post("/studies/", page | {"preset": "short"}).url
        for page in (first, first, second)
    ]
    assert urls[0] == urls[1] != urls[2] and Study.objects.count() == 2


def test_only_the_very_same_form_counts_as_a_repeat(run, signed_in):
    run.finish()
    caught_up(run)
    page = loaded(signed_in)
    for action in ("extend", "extend", "pause", "resume", "pause"):
        signed_in.post(reverse("control", args=[run.pk, action]), page)
    assert (caught_up(run).budget, run.status) == (2 * SMALL.budget, "paused")


@pytest.mark.django_db(transaction=True)
def test_a_repeat_waits_for_the_first_to_end(signed_in, monkeypatch):
    page, upload, waiting = loaded(signed_in), uploads.upload, threading.Event()
    monkeypatch.setattr(submissions.time, "sleep", lambda _: waiting.set())
    monkeypatch.setattr(uploads, "upload", lambda *given: waiting.wait(60) and upload(*given))

    def send(client):
        try:
            return client.post("/tables/", page | {"file": as_file(cars())}).url
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        urls = set(pool.map(send, [signed_in, copy(signed_in)]))
    assert urls == {Dataset.objects.get().get_absolute_url()}
