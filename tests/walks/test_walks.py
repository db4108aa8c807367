"""A seeded state machine over a run, a job and a study, each used from two tabs.

MLPIE_WALKS=50 tries so many seeds.
"""

import csv
import io
import os
import random
import re
from collections import Counter

import pytest
from django.urls import resolve, reverse

import simulator
from mlpie.runs.models import Run
from mlpie.work.leases import BACKGROUND, INTERACTIVE
from mlpie.work.turns import work_once
from tests.problems.robots import make_job
from tests.runs.tools import caught_up, drain, make_dataset, start_run
from tests.survey.reviewing import exported_json, url
from tests.survey.studies import Visitor, make_study
from tests.walks.tabs import Tab, undone

WORK = "Let the workers take a turn"


class Subject:
    """``moves`` are patterns for the labels of controls. Those in ``ends`` come last, in order."""

    typed = {}

    def __init__(self, client):
        self.client = client

    def text(self, path):
        return self.client.get(path, follow=True).text


class TableRun(Subject):
    moves = ["Answer$"] * 4 + ["Undo", "Pause", "Resume", "Resume", "Cancel", WORK, WORK]
    moves += ["Finish", "Search longer", "Answer more", "Add it"]
    ends = ["Delete"]
    typed = {"formula": "power"}

    def begin(self, owner):
        self.run = caught_up(start_run(make_dataset(owner)))

    def pages(self):
        own = [reverse(name, args=[self.run.pk]) for name in ("result", "compare", "run-delete")]
        return [(self.client, path) for path in (*own, "/", reverse("tastes"))]

    def check_counts(self, tabs):
        """A run's export is its taste."""
        if not (run := Run.objects.filter(pk=self.run.pk).first()):
            return
        standing = run.answers.filter(retracted_at=None).count()
        result, comparison, _, _, tastes = tabs
        assert re.search(rf"· {standing} answers?\b", result.page.text)
        assert not comparison.state or comparison.state["answered"] == standing
        for saved in run.owner.tastes.all() if run.applied == run.logged else ():
            exported = self.client.get(reverse("taste-export", args=[saved.pk])).json()
            assert re.search(rf"<small>{exported['answers']} answer", tastes.page.text)
            assert exported["answers"] == standing


class RobotJob(Subject):
    moves = ["Repeat", "Repeat", "Pause", "Resume", "Resume", "Cancel", WORK, WORK, WORK]
    moves += ["Search longer"]
    ends = ["Delete"]
    typed = {"formula": "1"}

    def begin(self, owner):
        self.job = make_job(owner, evaluations=16)
        self.other = make_job(owner, "Other", evaluations=16)
        self.first = caught_up(self.job.runs.get())

    def pages(self):
        both = f"{reverse('compare-jobs')}?job={self.job.pk}&job={self.other.pk}"
        own = [reverse(name, args=[self.job.pk]) for name in ("job", "job-delete")]
        paths = (*own, self.first.get_absolute_url(), both, reverse("robots"))
        return [(self.client, path) for path in paths]

    def check_counts(self, tabs):
        if tabs[0].page.status_code == 404:
            return
        rows = csv.DictReader(io.StringIO(self.text(f"{reverse('jobs-file')}?job={self.job.pk}")))
        exported = {int(row["seed"]): float(row["best"]) for row in rows}
        seeds = tabs[0].page.context["standing"].seeds
        assert {s.run.spec.seed: s.latest["best"] for s in seeds if s.latest} == exported
        assert len(re.findall(r">Seed \d+</a>", tabs[0].page.text)) == self.job.runs.count()


class Study(Subject):
    moves = ["Answer$"] * 6 + ["Undo", "Undo", "Finish", "Close", "Open again", WORK, WORK]
    ends = ["Withdraw", "Answer$", "Close", "Delete"]

    def begin(self, owner):
        self.study = make_study(owner)
        self.people = [Visitor(self.study).begin() for _ in range(2)]
        self.tokens = [visitor.participant.token for visitor in self.people]
        drain()

    def pages(self):
        """The participants' come first, since loading one may deal their blind survey."""
        theirs = [
            (visitor.client, reverse(name, args=[token]))
            for visitor, token in zip(self.people, self.tokens, strict=True)
            for name in ("take", "withdraw")
        ]
        own = [reverse(name, args=[self.study.pk]) for name in ("study", "study-delete")]
        own += [url(self.study, name) for name in ("results", "live", "export", "people")]
        return theirs + [(self.client, path) for path in own]

    def check_counts(self, tabs):
        if tabs[-1].page.status_code == 404:
            return
        live, export, people = (tab.page.context for tab in tabs[-3:])
        with undone():
            exported = exported_json(self.client, self.study)
        standing = [row for row in exported["answers"] if row["accepted"]]
        assert live["answers"] == len(standing) == export["counts"]["answers"]["counted"]
        assert live["completed"] + live["in_progress"] == len(exported["participants"])
        assert len(people["page"]) == len(exported["participants"])
        assert live["study"].withdrawals == exported["withdrawals"]
        for name, counts in export["counts"].items():
            assert counts["rows"] == len(exported[name])


def make_move(move, subject, tabs, rng):
    """From a tab whose page may be stale, or else from one that offers it. False if none does."""
    if move == WORK:
        return sum(work_once([INTERACTIVE, BACKGROUND]) for _ in range(rng.choice([1, 9])))
    tab, other = rng.sample(tabs, 2)
    pages = subject.pages()
    for client, path in () if tab.offered(move) else rng.sample(pages, len(pages)):
        tab.client = client
        if tab.load(path).offered(move):
            if rng.random() < 0.5 or move in subject.ends:  # It is stale in a moment.
                other.client = client
                other.load(path)
            break
    if control := tab.offered(move):
        tab.use(control)
    return bool(control)


def check(subject, tried):
    tabs = [Tab(client, subject.typed).load(path) for client, path in subject.pages()]
    state = tuple(Run.objects.order_by().values_list("status", "asking").distinct())
    for tab in (tab for tab in tabs if tab.page.status_code == 200):
        for control in tab.controls:
            view = resolve(re.split("[?#]", control.url)[0]).view_name
            # A link is followed once for each mix of states.
            kind = (view, frozenset(state)) if control.label == "link" else object()
            if kind not in tried:
                tried.add(kind)
                assert not tab.refusal(control), f"{control} on {tab.url} does not work"
    subject.check_counts(tabs)


ROBOTS = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")


@pytest.mark.parametrize("seed", range(int(os.environ.get("MLPIE_WALKS", 1))))
@pytest.mark.parametrize("kind", [TableRun, pytest.param(RobotJob, marks=ROBOTS), Study])
def test_no_walk_meets_an_error_a_dead_control_or_a_wrong_count(kind, seed, alice, signed_in):
    rng, subject, made, tried = random.Random(seed), kind(signed_in), Counter(), set()
    subject.begin(alice)
    tabs = [Tab(signed_in, subject.typed) for _ in range(2)]
    for move in [*rng.sample(subject.moves, len(subject.moves)), *subject.ends]:
        print(move)
        if make_move(move, subject, tabs, rng):
            made[move] += 1
            check(subject, tried)
    for tab in tabs:  # What is left on the pages of something that is gone.
        for control in [each for each in tab.controls if each.label != "link"]:
            tab.use(control)
    assert len(made) >= 4 and made["Delete"]
