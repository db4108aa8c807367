"""Small studies, and participants who go through them by the real pages, in this process."""

import json
from datetime import timedelta
from uuid import UUID

from django.apps import apps
from django.db.models import F
from django.test import Client

from mlpie.problems.tables.spec import TableSpec
from mlpie.runs.models import Checkpoint
from survey.design.launch import open_study
from survey.models import Participant, Study
from survey.review.export import Export
from survey.review.records import Records
from survey.taking.public import link_of
from tests.runs.tools import FEATURES, drain, make_dataset

SMALL = {
    "min_answers": 3,
    "max_answers": 4,
    "attention_checks": 0,
    "repeated_pairs": 0,
    "validation_pairs": 0,
    "completion_code": "C0DE42",
    "rivals": ["size", "phi"],
    "baseline_seeds": 1,
}


def make_draft(owner, tables=1, conditions=("size",), **fields):
    """``conditions`` names the estimator of each."""
    texts = {"title": "Cars", "instructions": "Choose.", "consent": "I agree."}
    study = Study.objects.create(**texts | SMALL | fields)
    study.owners.add(owner)
    dataset = make_dataset(owner) if tables else None
    for number in range(tables):
        features = list(FEATURES[: len(FEATURES) - number % 2])
        spec = TableSpec("use", features).to_json()
        study.parts.create(dataset=dataset, name=f"Cars {number}", spec=spec)
    for name in conditions:
        study.conditions.create(name=name, estimator={"name": name}, budget=2000)
    return study


def opened(study):
    """Searches this small often agree, so the baselines' formulas are made to read differently."""
    open_study(study)
    drain()
    rivals = Checkpoint.objects.filter(run__baselines__part__study=study)
    for checkpoint in rivals.exclude(run__baselines__rival="").defer("state"):
        for model in checkpoint.front:
            model["formulas"] = [["max", formula, -1e9] for formula in model["formulas"]]
        checkpoint.save(update_fields=["front"])
    return study


def make_study(owner, **design):
    return opened(make_draft(owner, **design))


def age(participant, minutes):
    """As if they had been away for so much longer."""
    rows = Participant.objects.filter(pk=participant.pk)
    rows.update(seen_at=F("seen_at") - timedelta(minutes=minutes))


def everything():
    """Every row of every table."""
    return {model: list(model._base_manager.values()) for model in apps.get_models()}


class Visitor:
    """One browser. ``page`` is the last that it loaded, and ``state`` that of a page of pairs."""

    def __init__(self, study, query="", simulated=False, client=None):
        self.client = client or Client()
        self.link = link_of(study, simulated) + query

    def _load(self, page, path):
        self.page = page
        self.path = page.redirect_chain[-1][0] if page.redirect_chain else path
        self.state = page.context.get("state") if page.context else None
        return self

    def open(self, path=None):
        path = path or self.link
        return self._load(self.client.get(path, follow=True), path)

    def submit(self, **fields):
        return self._load(self.client.post(self.path, fields, follow=True), self.path)

    @property
    def text(self):
        return self.page.content.decode()

    @property
    def participant(self):
        return Participant.with_key(UUID(self.path.split("/")[2]))

    @property
    def run(self):
        return self.participant.rounds.last().run

    def consent(self, **fields):
        token = self.open().page.context["form"]["token"].value()
        return self.submit(token=token, agree="on", **fields)

    def send(self, **message):
        reply = self.client.post(self.path, json.dumps({"id": 1, **message}), "application/json")
        self.state = reply.json()["state"]
        return reply.json()

    def look(self):
        """After the workers have caught up."""
        drain()
        return self.send(action="look")["state"]

    def answer(self, choice="left"):
        return self.send(action="answer", pair=self.look()["pair"]["id"], choice=choice)

    def answer_all(self, choice="left"):
        """Up to the next page, which is loaded."""
        while not self.look()["next"]:
            self.answer(choice)
        return self.open(self.state["next"])

    def start_table(self):
        return self.submit(step="introduction", position=self.participant.position)

    def begin(self):
        """From the link to the first table's pairs."""
        return self.consent().answer_all().start_table()

    def work(self, response=0, **fields):
        """Answer the task on the page."""
        task = {"step": "tasks", "task": self.page.context["task_position"], "confidence": 3}
        return self.submit(**task | {"response": response, "think_ms": 4000} | fields)

    def step_on(self):
        step = self.participant.step
        if self.state:
            return self.answer_all()
        return self.work() if step == "tasks" else self.submit(step=step)

    def reach(self, step):
        while self.participant.step != step:
            self.step_on()
        return self

    def complete(self):
        return self.reach("done")


def export_rows(study, table, simulated=False):
    return list(Export(Records(study, simulated)).table(table))
