"""A robot as a part of a study, from the draft to the export."""

import pytest
from django.urls import reverse

from mlpie.work.leases import BACKGROUND
from survey.models import BlindItem, Participant
from survey.models.subjects import RobotSubject
from survey.taking.baselines import front_of
from tests.problems.robots import NETWORK, make_job
from tests.survey.reviewing import url
from tests.survey.studies import Visitor, export_rows, make_draft, opened


@pytest.fixture
def draft(alice, signed_in):
    """Its one part is a robot, with the settings of a job that was then deleted."""
    study, job = make_draft(alice, tables=0, conditions=("bayes",)), make_job(alice)
    form = {"name": "Walker", "introduction": "It walks.", "search": job.pk, "evaluations": 128}
    signed_in.post(reverse("study-add", args=[study.pk, "parts"]) + "?robot", form)
    job.delete()
    return study


def test_a_participant_steers_a_robot_and_is_asked_about_its_controllers(draft, signed_in):
    visitor = Visitor(opened(draft)).consent().answer_all()
    assert "It walks." in visitor.text
    assert "<dt>velocity_y</dt>" in visitor.text
    assert 'class="neighbours"' in visitor.text
    pair = visitor.start_table().look()["pair"]
    assert pair["legend"][0][0] == "action"
    assert all(meaning for _, meaning in pair["legend"])
    run = visitor.complete().run
    assert (run.evaluations, run.pinned_queue) == (128, BACKGROUND)
    assert draft.protocol["tables"][0]["robot"]["task"]["steps"] == 20
    assert len(export_rows(draft, "answers")) == draft.max_answers

    rows = export_rows(draft, "survey")
    assert len(rows) == 4
    assert {row["own_reward"] for row in rows} <= {each.quality for each in front_of(run)}
    assert {row["own_r2"] for row in rows} == {None}
    page = signed_in.get(url(draft, "person", visitor.participant.code)).content.decode()
    assert "<small>Reward" in page
    assert "R²" not in page
    Participant.objects.get().delete()
    assert not BlindItem.objects.exists()


def test_a_robot_is_previewed_and_edited_and_only_formulas_are_on_offer(draft, alice, signed_in):
    assert "128 controllers for each" in signed_in.get(draft.get_absolute_url()).content.decode()
    pair = signed_in.get(reverse("study-preview", args=[draft.pk, 4])).context["state"]["pair"]
    assert "action" in pair["left"]
    assert "neighbours" in pair["diagram"]

    address = reverse("study-part", args=[draft.pk, "parts", draft.parts.get().pk])
    form = {"name": "Walker", "search": make_job(alice, **NETWORK).pk, "evaluations": 256}
    assert signed_in.post(address, form).status_code == 400
    signed_in.post(address, form | {"search": "keep"})
    search = draft.parts.get().subject.spec.search
    assert (search.evaluations, search.task.steps) == (256, 20)


def test_a_robot_takes_more_seats_than_a_table(draft, settings):
    settings.SEATS = RobotSubject.seats
    opened(draft)
    first, second = (Visitor(draft).consent().answer_all() for _ in range(2))
    assert (first.participant.step, second.participant.step) == ("introduction", "waiting")
