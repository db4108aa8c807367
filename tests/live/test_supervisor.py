"""The supervisor's children, one at a time, on this process's database."""

import socket
from contextlib import contextmanager
from datetime import timedelta

import httpx
import pytest
from django.db import connection
from django.utils import timezone

from mlpie.runs.models import BackgroundTask
from mlpie.site import supervisor
from mlpie.work import heartbeat
from mlpie.work.leases import BACKGROUND
from tests.live.hog.worker.hogging import Hog
from tests.programs import ROOT, until


@pytest.fixture(autouse=True)
def same_database(transactional_db, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", f"sqlite:///{connection.settings_dict['NAME']}")
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.live.hog.settings")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@contextmanager
def running(child):
    child.start()
    try:
        yield child
    finally:
        child.kill()


def test_a_worker_in_a_kernel_keeps_its_lease_until_the_work_is_stopped(monkeypatch):
    BackgroundTask().start(Hog())
    tasks = BackgroundTask.objects
    with running(supervisor.WorkerChild(BACKGROUND)) as worker:
        until(lambda: worker.heartbeat and worker.heartbeat.held)
        monkeypatch.setattr(heartbeat, "PATIENCE", timedelta(0))
        tasks.update(lease_until=timezone.now())
        worker.beat()
        assert tasks.get().lease_until > timezone.now() and worker.process.poll() is None
        tasks.stop()
        worker.beat()
        assert worker.process.wait(60) and tasks.get().lease is None


def test_a_web_process_that_hangs_is_replaced(monkeypatch):
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0)
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        running(supervisor.WebChild(listener)) as web,
    ):
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/health/database/"
        assert httpx.get(url, timeout=120, trust_env=False).status_code == 200
        hung = web.process
        hung.suspend()
        for _ in range(round(2 * supervisor.HANG_SECONDS / supervisor.TICK_SECONDS) + 5):
            web.tick()
        until(lambda: web.tick() or web.process is not hung)
        assert httpx.get(url, timeout=120, trust_env=False).status_code == 200
