"""The link, consent, the quota, the balance and the waiting room."""

import re
import uuid
from collections import Counter
from itertools import pairwise

import pytest
from django.test import Client

from mlpie.runs import throttle
from survey.design.launch import delete_study, open_study, set_open
from survey.models import Participant, Study
from survey.stimuli.orders import balanced_orders
from survey.taking import joining
from tests.runs.tools import drain
from tests.survey.reviewing import url
from tests.survey.studies import Visitor, age, everything, make_draft, make_study


def test_a_link_preview_starts_and_uses_up_nothing(alice):
    study = make_study(alice, quota=1, id_parameter="PID")
    Visitor(study).open()  # The first visit of all draws the validation pairs.
    before = everything()
    for query in ("", "?PID=abc"):
        assert "Your consent" in Visitor(study, query).open().text
        assert Client().head(Visitor(study, query).link).status_code == 200
    assert everything() == before


def test_consent_is_needed_and_is_stored_with_its_time_and_version_but_no_address(alice):
    study = make_study(alice)
    visitor = Visitor(study, client=Client(REMOTE_ADDR="203.0.113.77"))
    assert "Tick the box" in visitor.open().submit(token=uuid.uuid4()).text
    assert not study.participants.exists()
    person = visitor.begin().participant
    assert person.consent_version == study.protocol["consent_version"]
    assert person.consented_at > study.opened_at
    assert "203.0.113.77" not in str(everything())


def test_consenting_twice_joins_once_even_if_the_first_reply_was_lost(alice):
    study, token = make_study(alice), uuid.uuid4()
    paths = {Visitor(study).open().submit(token=token, agree="on").path for _ in range(2)}
    assert (len(paths), study.participants.count()) == (1, 1)


def test_a_new_device_goes_on_by_the_id_in_any_case_even_once_the_study_is_shut(alice):
    study = make_study(alice, id_parameter="PROLIFIC_PID", quota=1)
    first = Visitor(study, "?PROLIFIC_PID=5f3a&STUDY_ID=1&SESSION_ID=2").begin()
    first.answer()
    back = Visitor(study, "?PROLIFIC_PID=5F3A", client=first.client).open()
    assert ("Welcome back" in back.text, back.submit().path) == (True, first.path)
    set_open(study, False)
    assert "closed" in Visitor(study).consent(recruiter_id="other").text
    phone = Visitor(study).open().submit(token=uuid.uuid4(), recruiter_id=" 5F3a ", returning="")
    assert (phone.participant, phone.state["answered"]) == (first.participant, 1)
    assert str(first.participant.token) not in phone.text + phone.path
    assert "C0DE42" in phone.complete().text
    assert "C0DE42" in first.open(first.path).text
    assert study.participants.get().recruiter_id == "5f3a"


def test_an_id_alone_shows_no_code_and_deletes_nothing(alice):
    credit = "https://school.example/credit?survey_code={id}"
    study = make_study(alice, id_parameter="sona_id", completion_url=credit)
    owner = Visitor(study, "?sona_id=4711").begin()
    pages = [Visitor(study, f"?sona_id={each}").open().page for each in (4711, 4712)]
    assert pages[0].templates[0].name == pages[1].templates[0].name
    guesser = Visitor(study, "?sona_id=4711").consent()
    link = guesser.participant.link
    assert "nothing can be deleted" in guesser.open(link + "withdraw/").submit().text
    owner.complete()
    for visitor in (guesser.open(link), Visitor(study, "?sona_id=4711").consent()):
        assert "ask the researcher" in visitor.text
        assert not re.search(f"C0DE42|school|{study.participants.get().token}", visitor.text)
    assert "C0DE42" in Visitor(study, "?sona_id=4711", client=owner.client).open().submit().text
    assert "Your consent" in Visitor(study, client=owner.client).open().text


def test_the_researcher_can_withdraw_someone(alice, signed_in, outsider):
    study = make_study(alice, id_parameter="id")
    address = url(study, "withdraw", Visitor(study, "?id=77").begin().participant.code)
    assert outsider.post(address).status_code == 404
    assert ("(77)?" in signed_in.get(address).text, study.participants.count()) == (True, 1)
    for _ in range(2):
        assert "Nothing is stored of" in signed_in.post(address, follow=True).text
    study.refresh_from_db()
    assert (study.participants.count(), study.withdrawals) == (0, 1)


def test_a_study_that_is_deleted_during_a_join_keeps_nobody(alice, monkeypatch):
    study = make_study(alice)
    join = joining.join

    def too_late(*arguments):
        delete_study(Study.objects.get())
        return join(*arguments)

    monkeypatch.setattr(joining, "join", too_late)
    assert "Nothing is stored" in Visitor(study).consent().text
    assert not Participant.objects.exists()


@pytest.mark.parametrize("unfilled", ["%25SURVEY_CODE%25", "{{%25PROLIFIC_PID%25}}", "", "a%00"])
def test_an_unfilled_placeholder_is_nobodys_id(alice, unfilled):
    study = make_study(alice, id_parameter="id")
    assert (
        "Your participant id: Please answer this"
        in Visitor(study, f"?id={unfilled}").consent().text
    )
    assert not study.participants.exists()


def test_a_shared_computer_asks_who_is_there(alice):
    study = make_study(alice)
    first = Visitor(study).consent()
    back = Visitor(study, client=first.client).open()
    assert "Was it you?" in back.text
    assert back.submit().participant == first.participant
    second = Visitor(study, client=first.client).open().submit(someone_else="")
    consent_page = second.path
    assert second.consent().participant != first.participant
    gone_back = Visitor(study, client=first.client).open(consent_page)
    assert gone_back.submit(token=uuid.uuid4(), agree="on").participant == second.participant
    second.complete().submit(step="done")
    assert "Your consent" in Visitor(study, client=first.client).open().text


def test_nobody_joins_a_draft_or_before_the_baselines_are_found(alice):
    study = make_draft(alice)
    for status, words in [("draft", "not opened"), ("open", "being prepared")]:
        if status == "open":
            open_study(study)
        visitor = Visitor(study).open()
        assert words in visitor.text
        assert words in visitor.submit(token=uuid.uuid4(), agree="on").text
    assert not study.participants.exists()
    drain()
    assert Visitor(study).consent().participant.step == "practice"


def test_a_drop_out_frees_their_place_and_can_still_finish(alice):
    study = make_study(alice, quota=1, conditions=("size", "phi"))
    Visitor(study, simulated=True).consent()
    leaver = Visitor(study).begin()
    assert "all the participants it needs" in Visitor(study).open().text
    assert Visitor(study, simulated=True).consent().participant.simulated
    age(leaver.participant, study.patience_minutes + 1)
    finisher = Visitor(study).begin().complete().participant
    age(finisher, 10_000)
    assert "all the participants it needs" in Visitor(study).open().text
    assert "C0DE42" in leaver.complete().text


def test_conditions_and_orders_stay_in_balance_as_people_drop_out(alice):
    study = make_study(alice, tables=2, conditions=("size", "phi", "bayes"))
    people = [Visitor(study).consent().participant for _ in range(12)]
    for count in (3, 6, 9, 12):
        assert set(Counter(p.condition_id for p in people[:count]).values()) == {count // 3}
    assert Counter((p.condition_id, p.order) for p in people).most_common(1)[0][1] == 2
    age(people[4], 60)
    successor = Visitor(study).consent().participant
    assert (successor.condition, successor.order) == (people[4].condition, people[4].order)


@pytest.mark.parametrize("count", range(1, 7))
def test_each_table_takes_each_place_and_follows_each_other_equally_often(count):
    orders = balanced_orders(count)
    places = Counter((place, table) for order in orders for place, table in enumerate(order))
    follows = Counter(pair for order in orders for pair in pairwise(order))
    assert all(sorted(order) == list(range(count)) for order in orders)
    assert (len(places), len(set(places.values()))) == (count**2, 1)
    assert len(follows) == count * (count - 1)
    assert len(set(follows.values())) <= 1


def test_joining_and_looking_up_are_limited_but_the_first_device_is_not(alice, monkeypatch):
    monkeypatch.setattr(throttle, "JOINING", throttle.RateLimit("join", 1, 600))
    monkeypatch.setattr(joining, "LOOK_UPS", throttle.RateLimit("look-up", 2, 600))
    study = make_study(alice, id_parameter="id")
    first = Visitor(study, "?id=1").consent()
    assert Visitor(study, "?id=2").consent().page.status_code == 429
    assert Visitor(study, "?id=1").consent().participant == first.participant
    set_open(study, False)
    guesses = [Visitor(study, f"?id={each}").consent().page.status_code for each in (3, 4, 1)]
    assert guesses == [200, 429, 429]
    assert Visitor(study, client=first.client).consent(recruiter_id="1").path == first.path


def ask_for_seat(visitor):
    """The place in line, as the waiting room's script asks for it."""
    path, accept = visitor.participant.link, {"Accept": "application/json"}
    return visitor.client.post(path, {"step": "waiting"}, headers=accept).json()["place"]


def test_past_capacity_people_wait_in_order_and_no_search_starts(alice, settings):
    settings.SEATS = 1
    study = make_study(alice, tables=2)
    seated = Visitor(study).begin()
    second, third = (Visitor(study).consent().answer_all() for _ in range(2))
    assert '<strong id="place">2<' in third.text
    assert not second.participant.rounds.exists()
    assert seated.answer_all().answer_all().participant.step == "introduction"
    seated.complete()
    assert (ask_for_seat(third), ask_for_seat(second), ask_for_seat(third)) == (2, 0, 1)
    assert second.participant.waited_ms > seated.participant.waited_ms == 0
    age(third.participant, 2)
    fourth = Visitor(study).consent().answer_all()
    assert ask_for_seat(fourth) == 1
    assert (ask_for_seat(third), ask_for_seat(fourth)) == (1, 2)


def test_a_silent_participant_loses_their_seat_but_no_answer_and_is_next_in_line(alice, settings):
    settings.SEATS = 1
    study = make_study(alice)
    silent = Visitor(study).begin()
    pair = silent.look()["pair"]["id"]
    taker, last = (Visitor(study).consent().answer_all() for _ in range(2))
    age(silent.participant, 4)
    assert ask_for_seat(taker) == 0
    reply = silent.send(action="answer", pair=pair, choice="right")
    assert ("ack" in reply, silent.run.answered) == (True, 1)
    drain()
    assert "refused" in silent.send(
        action="answer", pair=silent.run.current_pair().pk, choice="tie"
    )
    assert (ask_for_seat(silent), ask_for_seat(last)) == (1, 2)
    taker.open(taker.path).complete()
    assert ask_for_seat(silent) == 0
    assert silent.open(silent.participant.link).state["answered"] == 1
