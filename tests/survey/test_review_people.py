from datetime import timedelta
from itertools import cycle

import pytest
from django.utils import timezone

from benchmarks.simulated_study import empty_study, fill_study
from mlpie.runs.models import Answer, Pair
from survey.models import BlindItem, ComprehensionTask, Participant
from survey.review.conduct import conduct_by_person
from survey.review.models import Decision
from survey.review.records import Records
from tests.survey.reviewing import add_person, decide, filled_study, url

VARIED = ["left", "right"] * 5


@pytest.mark.parametrize(
    ("choices", "details", "flags"),
    [
        (VARIED, {"think_ms": 1000}, []),
        (VARIED, {}, []),
        (VARIED, {"think_ms": 999}, ["speeding"]),
        (VARIED[1:], {"think_ms": 999}, []),
        (["right"] * 9 + ["left"], {}, ["one_side"]),
        (["right"] * 8 + ["left"] * 2, {}, []),
        (["right"] * 10, {"purpose": "attention", "expected": "right"}, []),
        (["right", "tie"], {"purpose": "attention", "expected": "right"}, ["attention"]),
        (["tie"] * 8 + ["left"] * 2, {}, ["undecided"]),
        (["left", "tie", "right"], {"purpose": "repeat", "expected": "left"}, ["inconsistent"]),
        (["left", "left", "right"], {"purpose": "repeat", "expected": "left"}, []),
        (VARIED, {"blurs": 1}, ["distracted"]),
        (["left"] * 10, {"think_ms": 5, "retracted_at": timezone.now()}, []),
    ],
)
def test_flags(alice, choices, details, flags):
    study = empty_study(alice)
    person = add_person(study, choices, **details)
    raised = conduct_by_person(Records(study))[person.pk].flags
    assert [flag for flag in raised if flag not in ("untimed", "regular", "overclaimed")] == flags


@pytest.mark.parametrize(
    ("times", "minutes", "flags"),
    [
        ([2000, 6000], 1, []),
        ([None, None, 3000], 1, ["untimed"]),
        ([3000, 3200], 1, ["regular"]),
        ([2000, 6000], 0, ["overclaimed"]),
    ],
)
def test_answers_that_look_scripted_are_flagged_and_still_count(alice, times, minutes, flags):
    study = empty_study(alice)
    person = add_person(study, VARIED * 2)
    study.participants.update(consented_at=timezone.now() - timedelta(minutes=minutes))
    for answer, think_ms in zip(Answer.objects.all(), cycle(times)):
        Answer.objects.filter(pk=answer.pk).update(think_ms=think_ms)
    assert conduct_by_person(Records(study))[person.pk].flags == flags
    assert Records(study).counts()["answers"] == {"rows": 20, "counted": 20}


def test_hasty_tasks_and_straight_lines_are_flagged(alice):
    study = empty_study(alice)
    study.task_sets = 1
    fill_study(study, 1, 8)
    for _ in range(3):
        study.questions.create(text="Well?", kind="scale", when="after")
    assert conduct_by_person(Records(study))[study.participants.get().pk].flags == []
    ComprehensionTask.objects.filter(position__gt=2).update(think_ms=1500)
    study.participants.update(responses={f"q{n}.{at}": 3 for n in (2, 3, 4) for at in (1, 2)})
    flags = conduct_by_person(Records(study))[study.participants.get().pk].flags
    assert {"hasty", "straight"} <= set(flags)


def test_people_can_be_found_by_flag_and_by_id(alice, signed_in):
    study = filled_study(alice, people=10)
    careless = study.participants.last()
    for query in ({"show": "speeding"}, {"q": careless.code.lower()}, {"q": careless.recruiter_id}):
        assert list(signed_in.get(url(study, "people"), query).context["page"]) == [careless]


def test_a_record_shows_the_formulas_and_the_prediction(alice, signed_in):
    study = empty_study(alice)
    person = add_person(study, ["left", "right"], blurs=2, think_ms=1500)
    Pair.objects.update(prediction=0.2, left=[["sqrt", "x"]])
    text = signed_in.get(url(study, "person", person.code)).text
    assert (
        text.count("sqrt(abs(x))")
        == text.count("80% for the right")
        == text.count("Lost focus ×2")
        == 2
    )
    assert text.count("80% for the right (they chose the other)") == 1
    assert "Median 1.5 s" in text


def test_decisions_change_what_is_accepted_and_never_the_record(alice, signed_in):
    study = filled_study(alice, people=2)
    person = study.participants.first()
    answer = Answer.objects.filter(run__round__participant=person).first()
    item = BlindItem.objects.last()

    def record():
        return [list(model.objects.values()) for model in (Participant, Pair, Answer, BlindItem)]

    def accepted():
        return [count["counted"] for count in Records(study).counts().values()][:3]

    before = record()
    assert accepted() == [2, 48, 16]
    page = decide(signed_in, study, reason="A slip", answer=answer.pk, survey=item.pk)
    assert "Excluded 1 answer and 1 survey answer." in page.text
    assert accepted() == [2, 47, 15]
    decide(signed_in, study, person=person.pk)
    assert "nothing to exclude" in decide(signed_in, study, person=person.pk).text
    assert accepted() == [1, 24, 7]
    decide(signed_in, study, "restore", person=person.pk)
    assert accepted() == [2, 47, 15]
    decide(signed_in, study, "restore", answer=answer.pk, survey=item.pk)
    assert accepted() == [2, 48, 16]
    decide(signed_in, study, answer=answer.pk)
    assert accepted() == [2, 47, 16]

    assert record() == before
    log = Decision.objects.order_by("pk")
    assert [entry.excludes for entry in log] == [True] * 3 + [False] * 3 + [True]
    assert (log[0].researcher, log[0].reason, log[0].participant) == ("alice", "A slip", person)


@pytest.mark.parametrize(
    "form", [{"reason": " "}, {"reason": "x" * 501}, {"action": "delete"}, {"person": "x"}]
)
def test_a_decision_needs_a_subject_and_a_reason(alice, signed_in, form):
    study = empty_study(alice)
    page = decide(signed_in, study, **{"person": add_person(study).pk} | form)
    assert 'role="alert"' in page.text
    assert not Decision.objects.exists()


def test_another_studys_rows_cannot_be_named(alice, signed_in, django_user_model):
    theirs = filled_study(django_user_model.objects.create_user("bob"), people=1)
    ids = {"answer": Answer.objects.first().pk, "survey": BlindItem.objects.first().pk}
    decide(signed_in, empty_study(alice), person=theirs.participants.get().pk, **ids)
    assert not Decision.objects.exists()
