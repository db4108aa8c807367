"""The comparison's messages, over HTTP and the websocket."""

import itertools
import json

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.urls import reverse

from mlpie.formula import Formula
from mlpie.formula.tree import shown_to_json
from survey.comparison.consumer import GONE, ComparisonConsumer
from survey.comparison.dialogue import describe_pair
from tests.runs.tools import answer, caught_up, drain, make_dataset, start_run
from tests.survey.sockets import Socket
from tests.survey.studies import make_draft


@pytest.fixture
def run(alice):
    return start_run(make_dataset(alice))


def post(client, run, message):
    body = message if isinstance(message, bytes) else json.dumps(message)
    return client.post(reverse("compare", args=[run.pk]), body, "application/json").json()


def test_a_repeat_gets_the_same_reply(signed_in, run):
    pair = caught_up(run).current_pair()
    message = {"id": 7, "action": "answer", "pair": pair.pk, "choice": "tie", "think_ms": 1200}
    reply = post(signed_in, run, message | {"wait_ms": -5})
    assert (reply["ack"], reply["state"]["answered"], reply["state"]["undo"]) == (7, 1, pair.pk)
    repeat = post(signed_in, run, message)
    assert (repeat["ack"], repeat["state"]["pair"]) == (7, reply["state"]["pair"])
    assert list(run.answers.values_list("think_ms", "wait_ms")) == [(1200, None)]


def test_nonsense_is_refused_and_stores_nothing(signed_in, run):
    pair = caught_up(run).current_pair().pk
    for message in [
        b"",
        b"\xff",
        b"[" * 3000,
        b'{"id": NaN}',
        [1],
        {"action": "erase"},
        {"action": "answer", "pair": pair, "choice": "both"},
        {"action": "answer", "pair": 10**30, "choice": "left"},
        {"action": "answer", "pair": pair, "choice": "left", "padding": "x" * 5000},
    ]:
        reply = post(signed_in, run, message)
        assert ("ack" in reply, reply["state"]["pair"]["id"]) == (False, pair)
    assert not run.answers.exists()


def test_the_page_shows_what_the_choices_show_and_ends_at_the_result(signed_in, run):
    state = post(signed_in, answer(run, 8), {"action": "look"})["state"]
    assert "What your choices show" in state["insights"]
    assert "of your 8 choices" in state["insights"]
    assert post(signed_in, run, {"action": "finish"})["state"]["next"] == run.get_absolute_url()
    assert signed_in.get(reverse("compare", args=[run.pk])).url == run.get_absolute_url()


@pytest.mark.django_db(transaction=True)
def test_the_socket_pushes_acknowledges_and_keeps_others_out(signed_in, outsider, client, run):
    page = reverse("compare", args=[run.pk])

    async def talk():
        for stranger in (outsider, client):
            assert not await Socket(stranger, page).connect()
        socket = Socket(signed_in, page)
        assert await socket.connect()
        assert (await socket.hear())["state"]["waiting"]
        await sync_to_async(drain)()
        pair = (await socket.hear())["state"]["pair"]
        await socket.say(id=1, action="answer", pair=pair["id"], choice="left")
        assert (await socket.hear())["ack"] == 1
        assert await run.answers.acount() == 1
        await run.adelete()
        assert (await socket.receive_output(30))["code"] == GONE
        await socket.send_input({"type": "websocket.disconnect", "code": GONE})
        await socket.wait(30)

    async_to_sync(talk)()


def disable(user, client):
    user.is_active = False
    user.save()


def change_password(user, client):
    user.set_password("another long phrase")
    user.save()


def sign_out(user, client):
    client.logout()


async def answer_after(loss, socket):
    """Open the socket, call ``loss``, and answer. Returns the close code."""
    assert await socket.connect()
    pair = (await socket.hear())["state"]["pair"]
    await sync_to_async(loss)()
    for number in (1, 2):
        await socket.say(id=number, action="answer", pair=pair["id"], choice="left")
    closing = await socket.receive_output(30)
    await socket.send_input({"type": "websocket.disconnect", "code": GONE})
    await socket.wait(30)
    assert await socket.receive_nothing()
    return closing.get("code")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("loss", [disable, change_password, sign_out])
def test_an_open_socket_ends_with_its_sign_in(signed_in, alice, run, loss):
    socket = Socket(signed_in, reverse("compare", args=[caught_up(run).pk]))
    assert async_to_sync(answer_after)(lambda: loss(alice, signed_in), socket) == GONE
    assert not run.answers.exists()


@pytest.mark.django_db(transaction=True)
def test_an_open_preview_ends_for_a_removed_owner(signed_in, alice):
    study = make_draft(alice)
    socket = Socket(signed_in, reverse("study-preview", args=[study.pk, 2]))
    assert async_to_sync(answer_after)(study.owners.clear, socket) == GONE


@pytest.mark.parametrize("text", ["a / b", "log(a)", "1 + pdiv(a, b)", "plog(a) * b"])
def test_the_legend_explains_a_star_whenever_one_is_printed(text):
    sides = (shown_to_json((Formula.parse(each),)) for each in ("a", text))
    pair = describe_pair(1, *sides, {})
    explained = any("*" in symbol for symbol, _ in pair["legend"])
    assert explained == ("∗" in pair["right"]) == ("p" in text)


@pytest.mark.django_db(transaction=True)
def test_an_answer_after_a_deletion_ends_the_socket_and_leaves_the_loop_free(
    signed_in, run, monkeypatch
):
    """The watcher's news of the deletion may come just as the answer finds it out."""
    replies, reply = itertools.count(), ComparisonConsumer._reply

    async def counted(consumer, *arguments):
        assert next(replies) < 20, "It spins."
        await reply(consumer, *arguments)
        if consumer.gone:
            consumer.watch.changed.set()

    monkeypatch.setattr(ComparisonConsumer, "_reply", counted)
    socket = Socket(signed_in, reverse("compare", args=[caught_up(run).pk]))
    assert async_to_sync(answer_after)(run.dataset.delete, socket) == GONE
    assert next(replies) < 10
