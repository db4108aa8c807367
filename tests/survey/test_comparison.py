"""The comparison's messages, over HTTP and the websocket."""

import json

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from django.urls import reverse

from survey.comparison.consumer import GONE
from tests.runs.tools import answer, caught_up, drain, make_dataset, start_run
from tests.survey.sockets import Socket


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
