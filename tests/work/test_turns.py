"""Stopping work, and sharing the workers."""

from datetime import timedelta

import pytest
from django.utils import timezone

from mlpie.runs.models import BackgroundTask, Run
from mlpie.work import heartbeat, turns
from mlpie.work.heartbeat import Heartbeat
from mlpie.work.leases import BACKGROUND
from mlpie.work.registry import TaskArguments, perform
from mlpie.work.turns import give_way, work_once
from tests.runs.tools import drain, start_run

done = []


class Count(TaskArguments, name="tests.count", urgent=False):
    label: str
    steps: int = 1
    stop_at: int = -1


@perform.register
def count(wanted: Count, task: BackgroundTask):
    for step in range(wanted.steps):
        if step == wanted.stop_at:
            BackgroundTask.objects.filter(pk=task.pk).stop()
        task.require_wanted()
        give_way(task)
        done.append(wanted.label)


@pytest.fixture
def runs(dataset):
    """Two paused runs for tasks to belong to."""
    done.clear()
    made = [start_run(dataset), start_run(dataset)]
    for run in made:
        run.pause()
    return made


def test_the_many_tasks_of_one_run_take_turns_with_another_s(runs):
    for run, label in zip(runs, "ab", strict=True):
        for _ in range(3):
            BackgroundTask(run=run).start(Count(label))
    drain()
    assert "".join(done) == "ababab"


def test_a_long_task_lets_another_run_s_work_in_between(runs, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", -1)
    monkeypatch.setattr(turns, "OVERDUE", timedelta(0))
    for run, wanted in [(0, Count("L", 3)), (0, Count("a")), (1, Count("b")), (1, Count("b"))]:
        BackgroundTask(run=runs[run]).start(wanted)
    drain()
    assert "".join(done) == "bLbLLa"


def test_a_stopped_task_ends_at_once_and_can_start_again(runs):
    task = BackgroundTask(run=runs[0]).start(Count("a", 100, stop_at=2))
    drain()
    task.refresh_from_db()
    assert (len(done), task.pending, "stopped" in task.error) == (2, False, True)
    task.start(Count("a", 3))
    drain()
    task.refresh_from_db()
    assert (len(done), task.error) == (5, "")


def test_a_run_says_when_it_is_queued(dataset, signed_in):
    run = start_run(dataset, asking=False)
    Run.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    assert "Queued behind other work" in signed_in.get(run.get_absolute_url()).text
    Run.claim(run.pk)
    assert "Queued" not in signed_in.get(run.get_absolute_url()).text


def test_only_an_idle_worker_is_called_again_and_only_to_its_own_queue(runs, settings, monkeypatch):
    calls = []
    BackgroundTask().start(Count("a"))
    BackgroundTask.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    settings.REDIS_URL = "redis://127.0.0.1/0"  # Nothing is sent to it.
    monkeypatch.setattr(heartbeat, "send_work", calls.append)
    for worker in (Heartbeat(1, "gpu"), Heartbeat(2, BACKGROUND, runs), Heartbeat(3, BACKGROUND)):
        worker.beat()
    assert calls == [BACKGROUND] and work_once([BACKGROUND])
