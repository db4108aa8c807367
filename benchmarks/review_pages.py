"""How long each page of the review takes for a large study. The target is under 1 s.

The pages are asked for through Django's whole stack, in this process, on a throwaway database.
"""

import argparse
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import django
import psutil
from django.db import connection


def processor_time() -> float:
    """Of this process and, with PostgreSQL, of the one that serves its connection."""
    if connection.vendor != "postgresql":
        return time.process_time()
    backend = psutil.Process(connection.connection.info.backend_pid)
    return time.process_time() + sum(backend.cpu_times()[:2])


def timed(label: str, work: Callable[[], Any], repeats: int) -> None:
    wall, processor = [], []
    for _ in range(repeats):
        started, used = time.perf_counter(), processor_time()
        work()
        wall.append(time.perf_counter() - started)
        processor.append(processor_time() - used)
    print(
        f"{label:18} median {statistics.median(wall):6.3f} s, slowest {max(wall):6.3f} s, "
        f"CPU {statistics.median(processor):6.3f} s, "
        f"peak memory so far {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
    )


def measure(options: argparse.Namespace) -> None:
    from django.contrib.auth.models import User
    from django.test import Client
    from django.urls import reverse

    from benchmarks.simulated_study import empty_study, fill_study
    from mlpie.work.turns import work_once
    from survey.review.records import ANSWER, PERSON, Records

    owner = User.objects.create_user("researcher", is_staff=True)
    each = options.answers // options.people
    study = empty_study(owner, min(each, 300))
    fill_study(study, options.people, each)
    records = Records(study)
    for subject, rows in ((PERSON, records.people()), (ANSWER, records.answers())):
        records.decide(subject, [*rows.values_list("pk", flat=True)][::50], True, "A test", "me")
    print(records.counts())

    client = Client(SERVER_NAME="localhost")
    client.force_login(owner)
    tabs = ("live", "people", "results", "taste", "export", "log")
    pages = {name: reverse(f"admin:review_{name}", args=[study.pk]) for name in tabs}
    pages["person"] = reverse("admin:review_person", args=[study.pk, records.people()[0].code])
    pages["studies"] = reverse("admin:survey_study_changelist")

    def get(page: str) -> None:
        assert client.get(pages[page]).status_code == 200

    def do_job(page: str) -> None:
        client.post(pages[page])
        task = study.jobs.get(task__queue__gt="").task
        work_once([task.queue], pk=task.pk)
        task.refresh_from_db()
        assert not task.error

    for page in pages:
        timed(page, partial(get, page), options.repeats)
    for page in options.jobs:
        timed(f"{page}: worker", partial(do_job, page), 1)
        timed(f"{page}: afterwards", partial(get, page), options.repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=100_000)
    parser.add_argument("--people", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--jobs", nargs="*", choices=["export", "taste"], default=[])
    parser.add_argument("--postgres", metavar="URL", help="a server on this machine")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        for name in ("DATABASE_URL", "REDIS_URL", "MLPIE_URL"):
            os.environ.pop(name, None)
        os.environ.update(MLPIE_HOME=home, DJANGO_SETTINGS_MODULE="mlpie.site.settings")
        if options.postgres:
            os.environ["DATABASE_URL"] = options.postgres
        django.setup()
        name = "mlpie_review_benchmark" if options.postgres else f"{home}/benchmark.sqlite3"
        connection.settings_dict["TEST"]["NAME"], real = name, connection.settings_dict["NAME"]
        connection.creation.create_test_db(verbosity=0, serialize=False)
        try:
            measure(options)
        finally:
            connection.creation.destroy_test_db(real, verbosity=0)


if __name__ == "__main__":
    main()
