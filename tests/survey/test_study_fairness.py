"""The rivals that a person's own models meet, and the tasks on both."""

import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from mlpie.formula import Formula
from mlpie.problems.tables.spec import TableSpec
from mlpie.runs.worker import slices
from mlpie.work.leases import INTERACTIVE
from mlpie.work.turns import work_once
from survey.design.launch import open_study
from survey.models import BlindItem, ComprehensionTask, Participant, Round
from survey.stimuli.likeness import shape
from survey.taking.baselines import front_of
from survey.taking.joining import withdraw
from tests.runs.tools import cars, drain, make_dataset
from tests.survey.reviewing import url
from tests.survey.studies import Visitor, everything, export_rows, make_draft, make_study, opened


def shape_of(text):
    return shape((Formula.parse(text),))


def test_people_take_the_pools_baselines_in_turn_and_the_export_says_who_had_seen_what(
    alice, signed_in
):
    study = make_study(alice, baseline_seeds=2, validation_pairs=1, max_answers=3)
    part = study.parts.get()
    assert len({each.run.spec.seed for each in part.baselines.filter(rival__in=["phi", ""])}) == 3
    for _ in range(3):
        Visitor(study).begin().complete()
    seeds = {row["participant"]: row["baseline_seed"] for row in export_rows(study, "participants")}
    assert list(seeds.values()) == [0, 1, 0]
    shown = {code: [] for code in seeds}
    for row in export_rows(study, "answers"):
        shown[row["participant"]] += [shape_of(row["left"]), shape_of(row["right"])]
    for row in export_rows(study, "survey"):
        rival = part.baselines.get(rival=row["rival"], seed=seeds[row["participant"]]).run
        assert row["other_r2"] in [model.quality for model in front_of(rival)]
        before, both = shown[row["participant"]], [shape_of(row["own"]), shape_of(row["other"])]
        assert [row["own_seen"], row["other_seen"]] == [before.count(each) for each in both]
        before += both
    assert "one baseline" not in signed_in.get(url(study, "results")).text


def test_a_baseline_finds_the_front_of_a_participant_with_its_seed_and_estimator(alice):
    open_study(study := make_draft(alice, rivals=["size"], max_answers=3))
    drain()
    baseline, visitor = study.parts.get().baselines.get(rival="size").run, Visitor(study).consent()
    Participant.objects.update(seed=baseline.spec.seed - 1)  # A round adds its position.
    assert front_of(visitor.answer_all().start_table().complete().run) == front_of(baseline)
    assert all(item.identical for item in BlindItem.objects.all())


@pytest.mark.parametrize("preset", ["default", "thesis"])
def test_the_export_and_the_tasks_have_the_whole_model(alice, preset):
    study = make_draft(alice, task_sets=1, task_kinds=["value"])
    study.conditions.update(search={"preset": preset})
    train = Visitor(opened(study)).begin().complete().run.problem.train
    texts = [row["own_whole"] for row in export_rows(study, "survey")]
    texts += [row["formula"] for row in export_rows(study, "tasks")]
    if preset == "default":
        texts += [row[side] for row in export_rows(study, "survey") for side in ("own", "other")]
    for text in texts:
        mean = Formula.parse(text).evaluate(train.columns).mean()
        assert mean == pytest.approx(train.y.mean(), rel=0.15), text


@pytest.mark.parametrize("labels", [("no", "yes"), ("low", "fair", "high")])
def test_a_study_may_predict_yes_or_no_or_a_class(alice, labels):
    header, *rows = cars().splitlines()
    rows.sort(key=lambda row: float(row.split(",")[-1]))
    rows = [f"{row},{labels[len(labels) * k // len(rows)]}" for k, row in enumerate(rows)]
    study = make_draft(alice, tables=0, task_sets=1)
    spec = TableSpec("thirst", ["weight (kg)", "power"], outcome="auto").to_json()
    dataset = make_dataset(alice, "\n".join([f"{header},thirst", *rows]))
    study.parts.create(dataset=dataset, name="Thirst", spec=spec)
    open_study(study)
    drain()
    Visitor(study).begin().complete()
    assert study.protocol["tables"][0]["outcome"] == ("yes-no" if len(labels) == 2 else "class")
    assert len(study.parts.get().outputs) == len(labels) - 1
    for row in export_rows(study, "survey"):
        assert row["own_test_r2"] == pytest.approx(row["own_r2"], abs=0.5)
    assert export_rows(study, "tasks")


def test_a_withdrawn_persons_model_leaves_the_pool_and_every_pair_and_task(alice, signed_in):
    study = make_study(alice, rivals=["yoked"], task_sets=1, task_kinds=["value"], max_answers=3)
    donor = Visitor(study).begin().complete()
    assert not BlindItem.objects.exists()  # The first person has nobody to meet.
    marked = donor.run.checkpoint
    for model in marked.front:
        model["formulas"] = [["max", model["formulas"][0], -987654]]
    marked.save()
    done = Visitor(study).begin().complete()
    Round.objects.filter(participant=done.participant).update(run=None)  # So that it lends nothing.
    midway = Visitor(study).begin().answer_all()
    midway.answer("right")
    assert {row["yoked_to"] for row in export_rows(study, "rounds")} == {
        None,
        donor.participant.code,
    }
    assert "-988000" in str(everything())

    pair = midway.state["pair"]["id"]
    withdraw(donor.participant)
    assert not re.search("-988000|-987654", str(everything()))
    assert "refused" in midway.send(action="answer", pair=pair, choice="left")
    assert "C0DE42" in midway.open(midway.participant.link).text
    assert [row["choice"] for row in export_rows(study, "survey")] == ["left", "left", "right"]
    assert [row["response"] for row in export_rows(study, "tasks")] == [0, 0]
    assert "has withdrawn" in signed_in.get(url(study, "person", done.participant.code)).text
    for person in Participant.objects.all():
        withdraw(person)
    assert not (ComprehensionTask.objects.exists() or BlindItem.objects.exists())


def test_tasks_are_marked_by_the_server_and_stored_once(alice, signed_in):
    study = make_study(alice, task_sets=1, blind_survey=False, max_answers=3)
    visitor = Visitor(study).begin().reach("tasks")
    tasks = list(ComprehensionTask.objects.all())
    assert sorted((t.kind, t.source == "own") for t in tasks) == sorted(
        (kind, own) for kind in study.task_kinds for own in (True, False)
    )
    assert [t.source == "own" for t in tasks] in (
        [a, not a, not a, a, not a, a, a, not a] for a in (True, False)
    )
    assert "Please answer this" in visitor.work(confidence="").text
    for number, task in enumerate(tasks):
        # Its page is the same whichever option is right, and whoever the model's owner is.
        pages = []
        for changes in (
            {"solution": 2, "source": "phi"},
            {"solution": task.solution, "source": task.source},
        ):
            ComprehensionTask.objects.filter(pk=task.pk).update(**changes)
            pages.append(re.sub(r'value="\w{32,}"', "", visitor.open(visitor.path).text))
        assert pages[0] == pages[1]
        visitor.work(int(not task.solution) if number % 2 else task.solution, blurs=2)
        visitor.submit(step="tasks", task=task.position, response=0, confidence=1)
    assert "C0DE42" in visitor.text
    rows = export_rows(study, "tasks")
    assert [row["correct"] for row in rows] == [True, False] * 4
    assert {(row["confidence"], row["think_ms"], row["focus_losses"]) for row in rows} == {
        (3, 4000, 2)
    }
    assert len(json.loads(rows[0]["content"])["options"]) >= 2
    assert "50%" in signed_in.get(url(study, "results")).text
    assert "4 of 8 right" in signed_in.get(url(study, "person", visitor.participant.code)).text


def test_workers_serve_answers_first_and_then_each_final_search_to_its_end(alice, monkeypatch):
    monkeypatch.setattr(slices, "STUDY_TURN_SECONDS", 3600)
    study = make_study(alice, max_answers=3)
    leaving, answering = ([Visitor(study).begin() for _ in range(count)] for count in (2, 1))
    for visitor in [*leaving, *leaving, *answering]:
        visitor.answer()
    pairs = [(each, each.look()["pair"]["id"]) for each in (*leaving, *answering)]
    newcomer = Visitor(study).consent()
    for visitor, pair in [(newcomer, 3), *pairs]:  # The practice's last pair starts the search.
        visitor.send(action="answer", pair=pair, choice="left")
    assert work_once([INTERACTIVE]) and not answering[0].run.busy and not newcomer.run.slices
    for _ in range(4):  # The head start, two last answers, and a final search.
        work_once([INTERACTIVE])
    assert [each.run.status for each in leaving] == ["done", "active"]


def test_joining_and_practice_take_few_queries(alice):
    study = make_study(alice)
    Visitor(study).consent()
    visitor = Visitor(study).open()

    def queries(act, **fields):
        with CaptureQueriesContext(connection) as made:
            act(**fields)
        return len([query for query in made if not re.search("SAVEPOINT|turncount", query["sql"])])

    form = {"token": visitor.page.context["form"]["token"].value(), "agree": "on"}
    assert queries(lambda: visitor.client.post(visitor.link, form)) <= 8
    visitor.open().submit()
    assert queries(visitor.send, action="answer", pair=1, choice="left") == 3
