"""Origins, sizes and the rate of messages, through the application that the server runs."""

import asyncio
import json
import time

import pytest
from asgiref.sync import async_to_sync
from asgiref.testing import ApplicationCommunicator

from mlpie.regression.tables.limits import MAX_BYTES
from mlpie.runs.throttle import MESSAGES, LocalLimit
from mlpie.site.asgi import application
from mlpie.site.guards import MAX_VISITOR_BYTES
from survey.comparison import consumer

PATIENCE = 120


def connection(kind, path, client, **headers):
    cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in client.cookies.items())
    headers = {"host": "localhost:8000", "cookie": cookie, **headers}
    pairs = [(name.replace("_", "-").encode(), str(v).encode()) for name, v in headers.items()]
    scope = {"type": kind, "method": "POST", "path": path, "query_string": b"", "headers": pairs}
    return ApplicationCommunicator(application, scope)


async def open_socket(client, run_id, **headers):
    socket = connection("websocket", f"/ws/runs/{run_id}/compare/", client, **headers)
    await socket.send_input({"type": "websocket.connect"})
    return socket, (await socket.receive_output(PATIENCE))["type"] == "websocket.accept"


async def close(socket):
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(PATIENCE)


@async_to_sync
async def accepted(client, run_id, count=1, **headers):
    sockets = [await open_socket(client, run_id, **headers) for _ in range(count)]
    for socket, _ in sockets:
        await close(socket)
    return sum(opened for _, opened in sockets)


def test_only_our_own_pages_open_a_websocket(signed_in, run, settings):
    assert accepted(signed_in, run.pk, origin="http://localhost:8000")
    assert accepted(signed_in, run.pk)
    for origin in ("http://other.test", "http://localhost:8001", "null", "http://localhost:8000.a"):
        assert not accepted(signed_in, run.pk, origin=origin)
    assert not accepted(signed_in, run.pk, host="other.test", origin="http://other.test")
    assert not accepted(signed_in, "no-such-route")
    assert accepted(signed_in, run.pk, consumer.MAX_SOCKETS + 2) == consumer.MAX_SOCKETS

    settings.PUBLIC_URL, settings.SECURE_SSL_REDIRECT = "https://localhost", True
    assert accepted(signed_in, run.pk, host="localhost", origin="https://localhost")
    assert not accepted(signed_in, run.pk, host="localhost", origin="http://localhost")


@pytest.mark.django_db(transaction=True)
def test_a_large_body_is_refused_before_it_is_sent(client, signed_in):
    @async_to_sync
    async def status(sender, **headers):
        request = connection("http", "/sign-in/", sender, **headers)
        return (await request.receive_output(PATIENCE))["status"]

    assert status(client, content_length=MAX_VISITOR_BYTES + 1) == 413
    assert status(signed_in, content_length=2 * MAX_BYTES) == 413
    assert status(signed_in, transfer_encoding="chunked") == 411


def test_a_message_past_the_limit_waits_and_is_stored_once(signed_in, run, monkeypatch):
    limit, waits, sleep = LocalLimit("test", 1, 600), [], asyncio.sleep

    async def skip_the_wait(seconds):
        if seconds > 300:
            waits.append(seconds)
            limit.forget(run.pk)
        await sleep(seconds if seconds <= 300 else 0)

    monkeypatch.setattr(consumer, "MESSAGES", limit)
    monkeypatch.setattr(asyncio, "sleep", skip_the_wait)
    message = {"action": "answer", "pair": run.current_pair().pk, "choice": "left"}

    @async_to_sync
    async def acknowledgements():
        socket, _ = await open_socket(signed_in, run.pk)
        for number, sent in enumerate([{"action": "look"}, message, message]):
            text = json.dumps({**sent, "id": number})
            await socket.send_input({"type": "websocket.receive", "text": text})
        found = []
        while len(found) < 3:
            reply = json.loads((await socket.receive_output(PATIENCE))["text"])
            found += [reply["ack"]] if "ack" in reply else []
        await close(socket)
        return found

    assert acknowledgements() == [0, 1, 2]
    assert (len(waits), run.answers.count()) == (2, 3)


def test_over_http_it_is_refused_whole_and_can_be_sent_again(signed_in, outsider, run, monkeypatch):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now)
    message = {"id": 1, "action": "answer", "pair": run.current_pair().pk, "choice": "left"}

    def post(client):
        return client.post(f"/runs/{run.pk}/compare/", message, "application/json")

    assert post(outsider).status_code == 404
    assert not any(MESSAGES.take(run.pk) for _ in range(MESSAGES.amount))  # That took no turn.
    refusal = post(signed_in)
    assert (refusal.status_code, run.answers.count()) == (429, 2)
    now += int(refusal["Retry-After"])
    assert (post(signed_in).json()["ack"], run.answers.count()) == (1, 3)
