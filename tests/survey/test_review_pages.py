import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from benchmarks.simulated_study import empty_study, fill_study
from mlpie.runs.models import BackgroundTask, Run
from mlpie.work.models import Worker
from survey.models import Participant, Study
from survey.review.admin import PAGES
from survey.review.models import Decision
from tests.survey.reviewing import add_person, decide, download, filled_study, url
from tests.survey.studies import age

TABS = ("live", "people", "results", "taste", "export", "log")


@pytest.fixture
def study(alice):
    return filled_study(alice)


def addresses(study):
    code = study.participants.first().code
    names = [name.removeprefix("review_") for _, name in PAGES.values()]
    return [url(study, name, *[code] * (name in ("person", "withdraw"))) for name in names]


def test_only_owners_see_or_change_anything(study, signed_in, outsider):
    download(signed_in, study)
    form = {"action": "exclude", "reason": "Mine", "person": study.participants.first().pk}
    for address in addresses(study):
        assert signed_in.get(address).status_code == 200
        assert outsider.get(address).status_code == outsider.post(address, form).status_code == 404
        assert Client().get(address).url.startswith(reverse("sign-in"))
    assert (Decision.objects.count(), study.jobs.count()) == (0, 1)

    stock = [reverse("admin:index"), reverse("admin:survey_study_changelist")]
    for address in stock:
        assert study.title in signed_in.get(address).text
    stock += [reverse(f"admin:survey_study_{n}", args=[study.pk]) for n in ("history", "delete")]
    stock.append(f"/admin/survey/study/{study.pk.hex}/change/")
    for address in stock:
        assert study.title not in outsider.get(address, follow=True).text


def test_a_second_owner_needs_no_permissions(study, django_user_model, client):
    colleague = django_user_model.objects.create_user("bob", is_staff=True)
    study.owners.add(colleague)
    client.force_login(colleague)
    for tab in TABS:
        assert client.get(url(study, tab)).status_code == 200
    listed = client.get(reverse("admin:survey_study_changelist")).text
    assert re.findall(r'field-(?:joined|completed)">(\d+)', listed) == ["4", "4"]
    assert (
        client.get(reverse("admin:survey_study_change", args=[study.pk])).context["completed"] == 4
    )
    assert client.post(reverse("admin:survey_study_delete", args=[study.pk])).status_code == 403


def test_a_participant_is_reached_only_through_their_own_study(study, alice, signed_in):
    code = study.participants.first().code
    assert signed_in.get(url(empty_study(alice), "person", code)).status_code == 404


def test_every_page_works_before_there_is_data(alice, signed_in):
    draft = Study.objects.create(title="Bare")
    draft.owners.add(alice)
    begun = empty_study(alice)
    add_person(begun, ["tie"])
    newcomer = begun.participants.create(condition=begun.conditions.last(), order=0)
    for tab in TABS:
        assert signed_in.get(url(draft, tab)).status_code == 200
        assert not re.search(r"\bnan\b", signed_in.get(url(begun, tab)).text, re.IGNORECASE)
    assert "not answered a pair" in signed_in.get(url(begun, "person", newcomer.code)).text
    assert download(signed_in, draft)


def test_senseless_queries_are_harmless(study, signed_in):
    for value in ("", "x\0", "-1", "9" * 30, "²"):
        query = dict.fromkeys(["page", "table", "answer", "show", "q", "simulated"], value)
        for tab, *more in (["people"], ["results"], ["person", study.participants.first().code]):
            assert signed_in.get(url(study, tab, *more), query).status_code == 200


def test_text_stays_text_and_tokens_stay_secret(study, signed_in):
    markup = "<b>bold</b>"
    study.conditions.filter(name="Bayesian").update(name=markup)
    study.parts.filter(name="Boston").update(name=markup)
    study.questions.update(text=markup)
    study.participants.update(responses={"q1": markup}, step="comparing")
    person = study.participants.first()
    Participant.objects.filter(pk=person.pk).update(recruiter_id=markup)
    person.rounds.first().run.pairs.update(left=[markup])
    decide(signed_in, study, reason=markup, person=person.pk)
    for address in addresses(study):
        text = signed_in.get(address).text
        assert markup not in text
        assert "\\u003Cb" not in text  # Plotly would read it as a tag.
        assert str(person.token) not in text


def test_the_live_view_says_who_is_where(alice, signed_in):
    study = filled_study(alice, people=2)
    here, gone, bot = (add_person(study, ["left"] * 3, think_ms=2000, wait_ms=70) for _ in range(3))
    study.participants.filter(pk__in=[here.pk, gone.pk, bot.pk]).update(step="comparing")
    study.participants.filter(pk=bot.pk).update(simulated=True)
    age(gone, 31)
    here.rounds.get().run.answers.filter(pair__number=1).update(retracted_at=timezone.now())
    Run.objects.filter(round__participant=here).update(status="failed", error="Out of memory.")

    page = signed_in.get(url(study, "live"))
    counts = [page.context[key] for key in ("completed", "in_progress", "dropped_out", "answers")]
    assert counts == [2, 1, 1, 2 * 24 + 5]
    listed = signed_in.get(url(study, "people")).context["page"]
    assert sum(each.conduct.answers for each in listed) == page.context["answers"]
    assert ("Comparisons", 1, 1) in page.context["steps"]
    assert page.context["conditions"][0] == ("Bayesian", [1, 1, 1, 0])
    assert [person for person, _ in page.context["present"]] == [here]
    assert "1 search has failed" in page.text
    assert "Out of memory." in signed_in.get(url(study, "person", here.code)).text
    assert signed_in.get(url(study, "live"), {"simulated": 1}).context["in_progress"] == 2


def test_thinking_and_waiting_are_timed_apart(alice, signed_in):
    study = empty_study(alice)
    add_person(study, ["left"] * 3, think_ms=2000, wait_ms=70)
    add_person(study, ["left"])
    times = [times for _, times in signed_in.get(url(study, "live")).context["timing"]]
    assert times == [[2000] * 3, [70] * 3, None]


def test_the_live_view_shows_the_workers_health(study, signed_in):
    def troubles():
        health = signed_in.get(url(study, "live")).context["workers"]
        return [(queue["due"], queue["trouble"]) for queue in health]

    now = timezone.now()
    Worker.objects.create(name="one", queues="background", seen_at=now)
    Worker.objects.create(name="dead", queues="interactive", seen_at=now - timedelta(minutes=1))
    assert troubles() == [(0, "No worker"), (0, "")]
    BackgroundTask.objects.create(queue="background", due_at=now - timedelta(minutes=6))
    assert troubles()[1] == (1, "Behind")


def test_a_long_record_has_pages_and_the_log_links_into_them(alice, signed_in):
    study = empty_study(alice)
    person = add_person(study, ["left"] * 101)
    last = person.rounds.get().run.answers.last()
    assert f'id="answer-{last.pk}"' not in signed_in.get(url(study, "person", person.code)).text
    decide(signed_in, study, answer=last.pk)
    link = re.search(r'href="([^"]+)#answer-', signed_in.get(url(study, "log")).text)[1]
    assert f'id="answer-{last.pk}" class="excluded"' in signed_in.get(link).text


def test_the_number_of_queries_does_not_grow_with_the_data(study, signed_in):
    def queries():
        study.participants.update(step="comparing")
        decide(signed_in, study, person=study.participants.last().pk)
        with CaptureQueriesContext(connection) as made:
            for tab in TABS:
                signed_in.get(url(study, tab))
        return len(made)

    before = queries()
    fill_study(study, 6, 24, seed=1)
    assert queries() == before


def test_a_wrong_prediction_and_a_long_name_read_well(alice, signed_in):
    study = empty_study(alice)
    study.conditions.filter(name="Bayesian").update(name="a" * 90 + " first")
    person = add_person(study, ["left"])
    person.rounds.get().run.pairs.update(prediction=0.13)
    page = signed_in.get(url(study, "person", person.code))
    assert "87% for the right (they chose the other)" in page.text
    chart = signed_in.get(url(study, "results")).context["learning"]["misprediction"]
    assert chart["series"][0]["name"] == "a" * 18 + "…" + "a" * 12 + " first"
