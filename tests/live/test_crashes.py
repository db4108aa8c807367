"""The loop through real workers, on both deployments, while its processes are killed."""

import json
import re
import signal
from contextlib import ExitStack

import psutil
import pytest
from websockets.sync.client import connect

from tests.live.owner import start_run
from tests.programs import until
from tests.server import Server

RECORD = """
import json
from django.db import connection
from mlpie.runs.models import Run
run = Run.objects.get()
answers = list(run.answers.order_by("pk").values_list("pair_id", "choice"))
print(json.dumps([connection.vendor, answers, run.log.filter(kind="answer").count()]))
from django.core.management import call_command
call_command("replay", str(run.pk))
"""


class Owner:
    def __init__(self, server, sockets):
        self.server, self.sockets = server, sockets
        self.client = server.client()
        self.run = start_run(self.client, operators=["add", "sub", "mul", "div"], preset="thesis")
        self.acknowledged = []
        self.connect()

    def connect(self):
        address = f"ws://127.0.0.1:{self.server.port}/ws/runs/{self.run}/compare/"
        cookie = {"Cookie": f"sessionid={self.client.cookies['sessionid']}"}
        opened = connect(address, additional_headers=cookie, open_timeout=120, proxy=None)
        self.socket = self.sockets.enter_context(opened)
        self.hear(lambda reply: True)

    def hear(self, wanted):
        while True:
            reply = json.loads(self.socket.recv(180))
            self.state = reply["state"]
            if wanted(reply):
                return

    def send(self):
        if not self.state["pair"]:
            self.hear(lambda reply: reply["state"]["pair"])
        pair = self.state["pair"]["id"]
        message = {"id": pair, "action": "answer", "pair": pair, "choice": "left"}
        self.socket.send(json.dumps(message))
        return message

    def confirm(self, message):
        self.hear(lambda reply: reply.get("ack") == message["id"])
        self.acknowledged.append([message["pair"], message["choice"]])

    def answer(self, count):
        for _ in range(count):
            self.confirm(self.send())


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_kill_9_loses_no_answer_and_counts_none_twice(database, request, tmp_path):
    services = {}
    if database == "postgresql":
        redis = request.getfixturevalue("redis")
        url = request.getfixturevalue("postgres").new_database("crashes")
        services = {"DATABASE_URL": url, "REDIS_URL": redis.url}
    options = ("--workers", "1", "--web", "2" if services else "1")
    server = Server(tmp_path, *options, MLPIE_LEASE_SECONDS="3", **services)
    with server, ExitStack() as sockets:
        owner = Owner(server, sockets)
        owner.answer(3)
        workers = server.children("worker", "interactive")
        assert workers
        for worker in workers:
            worker.kill()
        owner.answer(4)

        unsure = owner.send()
        for web in server.children("web"):
            web.kill()
        owner.connect()
        owner.socket.send(json.dumps(unsure))
        owner.confirm(unsure)
        if services:
            redis.kill()
            owner.answer(1)
            redis.start()
        owner.answer(3)

        owner.client.post(f"/runs/{owner.run}/control/finish/")
        until(lambda: re.search('id="state">Done<', owner.client.get(f"/runs/{owner.run}/").text))
        stored, replayed = server.manage("shell", "-v0", "-c", RECORD).splitlines()
        assert json.loads(stored) == [database, owner.acknowledged, len(owner.acknowledged)]
        assert "the same front" in replayed

        everyone = [server.process, *server.children()]
        server.process.send_signal(signal.SIGTERM if services else signal.SIGINT)
        assert server.process.wait(30) == 0
        until(lambda: not any(map(living, everyone)), 30)


def living(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_no_process_outlives_a_killed_supervisor(tmp_path):
    with Server(tmp_path) as server:
        until(lambda: len(server.children()) == 4)
        children = server.children()
        server.process.kill()
        assert until(lambda: not any(map(living, children)), 60)
