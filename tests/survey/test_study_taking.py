"""A participant's way from the practice to the completion code, and their withdrawal."""

import json
import re
from collections import Counter
from types import SimpleNamespace

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.db import OperationalError
from hypothesis import given, settings
from hypothesis import strategies as st

from mlpie.formula.tree import shown_from_json
from mlpie.preference.pooling import pool_tastes
from mlpie.preference.settings import EstimatorSettings
from mlpie.preference.taste import Taste
from mlpie.problems.tables.spec import TableSpec
from mlpie.runs.models import Answer, Checkpoint, Pair, Run, SavedTaste, Setup
from mlpie.runs.templatetags.formulas import stored_mathml
from mlpie.runs.worker.tastes import standing_answers
from survey.models import BlindItem, Influence, Participant
from survey.rehearsal.bots import Bot, Tally
from survey.taking import extras
from tests.runs.tools import answer, caught_up, drain, start_run
from tests.survey.sockets import Socket
from tests.survey.studies import Visitor, export_rows, make_draft, make_study, opened

CHECKED = {
    "min_answers": 8,
    "max_answers": 8,
    "attention_checks": 1,
    "repeated_pairs": 2,
    "validation_pairs": 2,
}


@pytest.fixture
def study(alice):
    return make_study(alice)


def test_each_answer_is_stored_at_once_and_a_repeat_gets_the_same_acknowledgement(study):
    visitor = Visitor(study).begin()
    message = {"action": "answer", "pair": visitor.look()["pair"]["id"], "think_ms": 900}
    first = visitor.send(**message, choice="right", wait_ms=20, blurs=1)
    assert list(Answer.objects.values_list("choice", "think_ms", "wait_ms", "blurs")) == [
        ("right", 900, 20, 1)
    ]
    assert visitor.send(**message, choice="left")["ack"] == first["ack"]
    pairs = visitor.path
    visitor.complete().path = pairs
    assert visitor.send(**message, choice="left")["ack"] == first["ack"]
    assert Answer.objects.get(pair=message["pair"]).choice == "right"
    assert len(export_rows(study, "answers")) == Answer.objects.count() == study.max_answers


def test_reload_back_and_a_second_tab_resume_the_current_step(alice):
    study = make_draft(alice, tables=2)
    study.questions.create(text="Field?", options="Art\nLaw")
    visitor = Visitor(opened(study)).consent()
    home = visitor.path
    assert "choose one of the given" in visitor.submit(step="questions", q1="Other").text
    visitor.submit(step="questions", q1="Law")
    visited = {home}
    while visitor.participant.step != "done":
        if visitor.state and visitor.look()["next"]:
            visitor.open(visitor.state["next"])
            continue
        visited.add(visitor.path)
        for path in visited:
            tab = Visitor(study).open(path)
            assert (tab.path, tab.state) == (visitor.path, visitor.state)
        stale = Visitor(study).open(home)
        stale.path = home
        assert stale.submit(step="questions", q1="Art").path == visitor.path
        visitor.answer() if visitor.state else visitor.start_table()
    person = visitor.participant
    assert person.responses == {"q1": "Law"}
    assert {each.part for each in person.rounds.all()} == set(study.parts.all())
    assert [each.run.answered for each in person.rounds.all()] == [4, 4]


@pytest.mark.django_db(transaction=True)
def test_a_second_tab_that_is_open_follows_the_first(study):
    visitor = Visitor(study).begin()
    drain()

    async def talk():
        tabs = [Socket(visitor.client, visitor.path) for _ in range(2)]
        for tab in tabs:
            assert await tab.connect()
        first, second = [(await tab.hear())["state"]["pair"] for tab in tabs]
        assert first == second
        await tabs[0].say(id=1, action="answer", pair=first["id"], choice="left")
        states = [(await tab.hear())["state"] for tab in tabs]
        assert (states[1], states[1]["answered"]) == (states[0], 1)
        for tab in tabs:
            await tab.send_input({"type": "websocket.disconnect", "code": 1000})
            await tab.wait(30)

    async_to_sync(talk)()


def test_the_completion_code_appears_only_after_the_last_commit(alice, monkeypatch):
    url = "https://school.example/credit?survey_code={id}"
    study = make_study(alice, id_parameter="sona_id", completion_url=url)
    visitor = Visitor(study, "?sona_id=a%2Bb").begin().answer_all()
    while visitor.look()["answered"] < visitor.state["goal"] - 1:
        visitor.answer()

    def out_of_reach(*_, **__):
        raise OperationalError

    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr("django.db.models.QuerySet.update", out_of_reach)
        visitor.send(action="answer", pair=visitor.state["pair"]["id"], choice="tie")
    assert not re.search("C0DE42|school", visitor.open(visitor.participant.link).text)
    visitor.answer_all()
    assert 'value="C0DE42"' in visitor.text
    assert 'href="https://school.example/credit?survey_code=a%2Bb"' in visitor.text
    assert 'href="https://school' not in Visitor(study, simulated=True).begin().complete().text


def test_finishing_waits_for_the_least_and_the_budget_is_the_same_either_way(study):
    early, late = Visitor(study).begin(), Visitor(study).begin().complete()
    for _ in range(study.min_answers):
        assert "at least 3" in early.send(action="finish")["error"]
        early.answer()
    assert early.send(action="finish")["state"]["next"]
    runs = [early.complete().run, late.run]
    assert [run.answered for run in runs] == [3, 4]
    assert runs[0].spec.seed != runs[1].spec.seed
    runs += [baseline.run for baseline in study.parts.get().baselines.all()]
    assert [run.spec.estimator.name for run in runs[2:]] == ["phi", "size", "phi"]
    assert {(run.evaluations, json.dumps(run.spec.task)) for run in runs} == {
        (2000, json.dumps(runs[0].spec.task))
    }


def test_extra_pairs_teach_nothing_and_look_like_the_rest(alice):
    study = make_study(alice, conditions=("bayes",), **CHECKED)
    validations = []
    for visitor in (Visitor(study).begin(), Visitor(study).begin()):
        states = []
        while not visitor.look()["next"]:
            states.append(visitor.state)
            visitor.answer(["left", "right", "tie"][len(states) % 3])
        assert [state["answered"] for state in states] == list(range(13))
        assert not re.search("attention|repeat|validation|learn|expected", json.dumps(states))
        run = caught_up(visitor.run)
        asked = Pair.objects.filter(run=run).exclude(answer=None)
        purposes = {"learn": 8, "attention": 1, "repeat": 2, "validation": 2}
        assert Counter(pair.purpose for pair in asked) == purposes
        assert all(pair.prediction is not None for pair in asked)
        assert run.log.filter(kind="answer").count() == 8
        for pair in asked.filter(purpose="repeat"):
            first = asked.get(purpose="learn", number=pair.repeats)
            assert (pair.left, pair.right) == (first.right, first.left)
            assert pair.expected == extras.MIRRORED[first.answer.choice]
        check = asked.get(purpose="attention")
        told = {
            s["pair"]["id"]: s["pair"]["instruction"] for s in states if s["pair"]["instruction"]
        }
        assert list(told) == [check.pk]
        assert f"formula {'A' if check.expected == 'left' else 'B'}" in told[check.pk]
        validations.append(
            {frozenset(map(str, (p.left, p.right))) for p in asked.filter(purpose="validation")}
        )
    assert validations[0] == validations[1]


def test_a_repeat_expects_the_choice_that_stands_after_undos(alice):
    study = make_study(alice, repeated_pairs=1)
    visitor = Visitor(study).begin()
    visitor.send(action="undo", pair=visitor.answer("left")["state"]["undo"])
    visitor.answer_all("right")
    assert visitor.run.pairs.get(purpose="repeat").expected == "left"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.tuples(*[st.integers(0, 6)] * 4), st.text(max_size=3))
def test_a_plan_has_every_extra_pair_within_the_least_answers(counts, seed):
    checks, repeats, validations, spare = counts
    total = checks + repeats + validations
    study = SimpleNamespace(
        min_answers=total + 2 + spare,
        extra_pairs=total,
        repeated_pairs=repeats,
        validation_pairs=validations,
    )
    plan = extras.plan(study, checks + validations, seed)
    found = Counter(extra.purpose for extra in plan.values())
    assert [found["attention"], found["repeat"], found["validation"]] == list(counts[:3])
    assert all(3 <= place <= study.min_answers for place in plan)
    sources = {place: extra.source for place, extra in plan.items() if extra.purpose == "repeat"}
    assert len(set(sources.values())) == repeats
    assert all(1 <= source <= place - 2 for place, source in sources.items())


def test_the_blind_survey_matches_accuracy_and_never_tells_whose_formula_is_whose(study):
    visitor = Visitor(study).begin().answer_all()
    seen = {}
    while not visitor.look()["next"]:
        seen[visitor.state["pair"]["id"]] = visitor.state["pair"]
        text = visitor.open(visitor.path).text
        assert not re.search(r"\b(own|rival|tau|phi|baseline|checked|selected)\b", text)
        visitor.answer("tie")
    items = list(BlindItem.objects.all())
    assert {(i.tau, i.rival) for i in items} == {(t, r) for t in (5, 25) for r in ("size", "phi")}
    own = visitor.run.checkpoint.candidates
    for item in items:
        rivals = item.round.part.baselines.get(rival=item.rival).run.checkpoint.candidates
        assert abs(item.other_r2 - item.own_r2) == min(abs(m.quality - item.other_r2) for m in own)
        assert abs(item.other_r2 - item.own_r2) == min(abs(m.quality - item.own_r2) for m in rivals)
        assert abs(item.own_test_r2 - item.own_r2) < 0.2
        assert all(f == f.rounded(3) for f in shown_from_json(item.own + item.other))
        assert item.choice == ("" if item.identical else "tie")
        if not item.identical:
            pair = seen[item.position]
            assert pair.keys() == {"id", "left", "right", "legend", "instruction", "diagram"}
            assert pair[item.own_side] == stored_mathml(item.own)


def test_an_identical_pair_is_recorded_and_not_asked(study):
    visitor = Visitor(study).begin()
    for _ in range(study.max_answers):
        visitor.answer()
    assert visitor.open(visitor.state["next"]).state["waiting"]
    drain()
    Checkpoint.objects.update(front=visitor.run.checkpoint.front)
    assert visitor.look()["next"]
    assert list(BlindItem.objects.values_list("identical", "choice")) == [(True, "")] * 4
    assert "C0DE42" in visitor.open(visitor.state["next"]).text


@pytest.mark.parametrize("failing", ["pairs", "finish"])
def test_a_failed_search_holds_nobody(study, failing):
    visitor = Visitor(study).begin()
    for _ in range(study.max_answers if failing == "finish" else 1):
        visitor.answer()
    Checkpoint.objects.filter(run=visitor.run).update(state=b"damaged")
    if failing == "pairs":
        assert "went wrong on our side" in visitor.look()["notice"]
        assert visitor.state["can_finish"]
        visitor.send(action="finish")
    assert "C0DE42" in visitor.complete().text
    assert visitor.run.status == "failed"
    assert visitor.run.answers.exists()


def test_a_search_that_runs_out_of_pairs_holds_nobody_and_still_has_its_fixed_pairs(alice):
    study = make_draft(alice, **CHECKED | {"min_answers": 30, "max_answers": 30})
    study.conditions.update(search={"max_size": 1})
    study.parts.update(spec=TableSpec("use", ["power"]).to_json())
    visitor = Visitor(opened(study)).begin()
    assert len({str(pair) for pair in study.parts.get().fixed_pairs}) == 3
    while visitor.look()["pair"]:
        visitor.answer()
    assert "no more pairs" in visitor.state["notice"]
    assert visitor.run.answered < 30
    visitor.send(action="finish")
    assert "C0DE42" in visitor.complete().text


def test_a_bot_reads_every_pair_of_the_thesis_protocol_and_passes_its_check(alice):
    study = make_draft(alice, conditions=("thesis",), attention_checks=1)
    study.conditions.update(search={"preset": "thesis"})
    visitor, bot = Visitor(opened(study)).begin(), Bot("http://testserver/", 0, 0, Tally())
    for _ in ("comparisons", "survey"):
        while not visitor.look()["next"]:
            visitor.answer(bot.choose(visitor.state["pair"]))
        visitor.open(visitor.state["next"])
    check = visitor.run.pairs.get(purpose="attention")
    assert (visitor.participant.step, check.answer.choice) == ("done", check.expected)


def test_one_participant_cannot_answer_for_another(study):
    first, second = Visitor(study).begin(), Visitor(study).begin()
    assert "refused" in second.send(action="answer", pair=first.look()["pair"]["id"], choice="tie")
    assert not Answer.objects.exists()


def test_withdrawal_deletes_the_person_and_every_taste_learnt_from_them(alice, study):
    leaver, stayer = (Visitor(study).begin().complete() for _ in range(2))
    taste = pool_tastes([standing_answers(each.run) for each in (leaver, stayer)])
    other = pool_tastes([standing_answers(stayer.run)] * 2)
    Influence.record(taste.to_json(), study.participants.values_list("pk", flat=True))
    imported = Taste.from_json(json.dumps(taste.to_json()))
    for name, each in [("imported", imported), ("unrelated", other)]:
        SavedTaste.objects.create(owner=alice, name=name, data=each.to_json())
    primed = EstimatorSettings(prior=taste)
    grown = answer(start_run(study.parts.get().dataset, estimator=primed))
    sequel = make_draft(alice)
    sequel.conditions.update(estimator=primed.to_json(), prior_name="Pooled")
    midway = Visitor(opened(sequel)).begin()
    assert grown.taste

    person, run = leaver.participant, leaver.run
    assert "Withdraw from the study?" in leaver.open(person.link + "withdraw/").text
    assert Participant.objects.filter(pk=person.pk).exists()
    assert "You have withdrawn" in leaver.submit().text

    assert list(study.participants.all()) == [stayer.participant]
    assert not Run.objects.filter(pk=run.pk).exists()
    assert not Answer.objects.filter(run=run.pk).exists()
    assert BlindItem.objects.count() == 4
    assert [saved.name for saved in SavedTaste.objects.all()] == ["unrelated"]
    assert not any(setup.spec["estimator"]["prior"] for setup in Setup.objects.all())
    study.refresh_from_db()
    sequel.refresh_from_db()
    assert (study.withdrawals, sequel.status) == (1, "closed")
    assert sequel.conditions.get().estimator["prior"] is None
    assert "C0DE42" in midway.complete().text
    for page in ("", "1/pairs/", "withdraw/"):
        assert leaver.open(person.link + page).page.status_code == 404
        assert "Nothing is stored" in leaver.text


def test_each_state_of_the_practice_is_newer_than_the_one_before(study):
    """The page drops an older state, such as a socket's first when an answer overtakes it."""
    visitor = Visitor(study).consent().reach("practice")
    states = [visitor.look()]
    for action, pair in [("answer", 1), ("undo", 1), ("answer", 1), ("answer", 2), ("answer", 3)]:
        states.append(visitor.send(action=action, pair=pair, choice="left")["state"])
    versions = [state["version"] for state in states]
    assert versions == sorted(set(versions)) and states[-1]["next"]


@pytest.mark.django_db(transaction=True)
def test_a_new_socket_hears_of_an_answer_that_was_still_sent_over_http(study):
    visitor = Visitor(study).begin()
    first = visitor.look()["pair"]["id"]

    async def overtaken():
        socket = Socket(visitor.client, visitor.path)
        assert await socket.connect()
        await socket.hear()
        await sync_to_async(visitor.send)(action="answer", pair=first, choice="left")
        state = (await socket.hear())["state"]
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(30)
        return state

    assert async_to_sync(overtaken)()["answered"] == 1
