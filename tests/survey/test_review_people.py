import pytest
from django.utils import timezone

from benchmarks.simulated_study import empty_study
from mlpie.runs.models import Answer, Pair
from survey.models import BlindItem, Participant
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
    assert conduct_by_person(Records(study).answers())[person.pk].flags == flags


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
    assert text.count("<msqrt>") == text.count("Right 80%") == text.count("Lost focus ×2") == 2
    assert text.count("Right 80%, wrong") == 1
    assert "Median 1.5 s" in text


def test_decisions_change_what_is_accepted_and_never_the_record(alice, signed_in):
    study = filled_study(alice, people=2)
    person = study.participants.first()
    answer = Answer.objects.filter(run__round__participant=person).first()
    item = BlindItem.objects.last()

    def record():
        return [list(model.objects.values()) for model in (Participant, Pair, Answer, BlindItem)]

    def accepted():
        return [count["counted"] for count in Records(study).counts().values()]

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
