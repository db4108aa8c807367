import pytest

from mlpie.formula import Formula
from mlpie.preference.pooling import leave_one_out
from mlpie.runs.models import BackgroundTask, SavedTaste
from tests.runs.tools import drain
from tests.survey.reviewing import decide, filled_study, url
from tests.survey.studies import export_rows


@pytest.fixture
def study(alice):
    return filled_study(alice, people=5)


def pooled(client, study):
    client.post(url(study, "taste"))
    drain()
    return client.get(url(study, "taste"))


def test_the_prior_comes_from_accepted_answers_of_real_people(study, alice, signed_in):
    excluded, bot, *others = study.participants.all()
    study.participants.filter(pk=bot.pk).update(simulated=True)
    slip = others[0].rounds.first().run.answers.first()
    decide(signed_in, study, person=excluded.pk, answer=slip.pk)
    page = pooled(signed_in, study)

    used = [
        r
        for r in export_rows(study, "answers")
        if r["accepted"] and r["purpose"] in ("learn", "validation")
    ]
    saved = alice.tastes.get()
    assert (saved.taste.people, saved.taste.answers, saved.personal) == (3, len(used), False)
    people = {person.code: [] for person in others}
    for row in used:
        sides = Formula.parse(row["left"]), Formula.parse(row["right"])
        people[row["participant"]].append((*sides, row["choice"]))
    expected = leave_one_out(list(people.values()))
    assert [row["accuracy"].value for row in page.context["accuracy"]] == pytest.approx(
        [expected[key] for key in ("pooled", "default", "size", "phi")]
    )
    assert {len(dots) for dots in page.context["traits"]["dots"]} == {3}

    assert not page.context["stale"]
    decide(signed_in, study, "restore", answer=slip.pk)
    assert signed_in.get(url(study, "taste")).context["stale"]
    excluded.delete()
    assert alice.tastes.exists()


def test_a_withdrawal_deletes_every_prior_and_result_learnt_from_the_person(study, signed_in):
    pooled(signed_in, study)
    decide(signed_in, study, person=study.participants.last().pk)
    pooled(signed_in, study)
    assert (SavedTaste.objects.count(), BackgroundTask.objects.count()) == (2, 1)
    study.participants.first().delete()
    assert (SavedTaste.objects.count(), BackgroundTask.objects.count()) == (0, 0)


def test_a_withdrawal_during_the_fit_leaves_nothing(study, signed_in, monkeypatch):
    def withdraw(people):
        study.participants.first().delete()
        return []

    monkeypatch.setattr("mlpie.preference.pooling.trait_weights", withdraw)
    assert pooled(signed_in, study).context["job"] is None
    assert not SavedTaste.objects.exists()


def test_one_person_is_too_few(alice, signed_in):
    assert "at least two people" in pooled(signed_in, filled_study(alice, people=1)).text
