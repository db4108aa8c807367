"""A throwaway server and study, and the count of what a rehearsal left in the export."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import connection
from django.urls import reverse

from mlpie.errors import InputError
from mlpie.work.leases import INTERACTIVE
from mlpie.work.models import Worker
from survey.design.launch import open_study
from survey.design.presets import PRESETS
from survey.models import Participant, Study
from survey.review.export import Export
from survey.review.records import Records
from survey.taking.public import link_of

START_SECONDS = 600  # The first start compiles the search.


@dataclass(frozen=True)
class ThrowawayServer:
    """`mlpie serve` on loopback, on this process's own home and database."""

    process: subprocess.Popen[str]
    origin: str

    def new_study(self, answers: int, budget: int | None = None) -> Study:
        """The comprehension study, opened, with one extra pair of each kind and one set of tasks.

        Its pool of baselines is small, since that is searched before anyone joins.
        """
        study = PRESETS["comprehension"].create(User.objects.earliest("pk"))
        study.min_answers = study.max_answers = answers
        study.attention_checks = study.repeated_pairs = study.validation_pairs = 1
        study.task_sets, study.baseline_seeds = 1, 2
        study.save()
        if budget:
            study.conditions.update(budget=budget)
        deadline = time.monotonic() + START_SECONDS
        while study.parts.filter(dataset__rows=None).exists() or not Worker.alive(INTERACTIVE):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise InputError("The rehearsal's workers did not start.")
            time.sleep(0.2)
        open_study(study)
        return study

    def link(self, study: Study) -> str:
        return self.origin + link_of(study, simulated=True)


@contextmanager
def staged() -> Iterator[ThrowawayServer]:
    command = [sys.executable, "-P", "-m", "mlpie", "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout is not None
        try:
            addresses = (re.search("http://[^/]+", line) for line in process.stdout)
            if not (found := next(filter(None, addresses), None)):
                raise InputError("The rehearsal's server did not start.")
            yield ThrowawayServer(process, found[0])
        finally:
            process.terminate()
            process.communicate()
            connection.close()


def exported(tokens: list[str]) -> list[tuple[str, int, str]] | None:
    """Those participants' answers in the real export, as (path of the page, id, choice).

    None if their study is not in this database.
    """
    if Participant._meta.db_table not in connection.introspection.table_names():
        return None
    people = {each.code: each for each in Participant.objects.filter(token__in=tokens)}
    if not people:
        return None
    export = Export(Records(next(iter(people.values())).study, simulated=True))
    answers = []
    for table, step in (
        ("answers", "comparing"),
        ("survey", "survey"),
        ("pairs", "listed"),
        ("tasks", ""),
    ):
        for row in export.table(table):
            if (who := people.get(row["participant"])) and row["answered_at"]:
                place = row["round"]
                path = reverse(step, args=[who.token, place]) if step else f"{who.link}#{place}"
                key = row["pair_id" if table == "answers" else "position"]
                answers.append((path, key, str(row["choice" if step else "response"])))
    return answers
