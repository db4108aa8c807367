"""The background tasks that robot pages start, and what came of them."""

import uuid
from typing import Any

from django.db import transaction

from mlpie.control.retests import retests_of
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import UNCHANGED
from mlpie.errors import InputError
from mlpie.runs.models import BackgroundTask, Run, SavedTaste
from mlpie.work.leases import BACKGROUND
from mlpie.work.models import Worker
from mlpie.work.registry import TaskArguments

RECORDING = "recording.json.gz"
KEPT_RECORDINGS = 30  # For each run. An older one is made again when it is wanted.


class RecordEpisode(TaskArguments, name="robots.record"):
    key: str  # Of a scorecard, here and below.


class Distil(TaskArguments, name="robots.distil", urgent=False):
    key: str


class FetchElite(TaskArguments, name="robots.fetch-elite"):
    key: str
    archive: str
    cell: int


class ScoreArchives(TaskArguments, name="robots.score-archives"):
    taste: str
    saved: str  # When the taste last changed.
    slices: int


class ListTradeOff(TaskArguments, name="robots.list-trade-off"):
    slices: int


class PlanTest(TaskArguments, name="robots.plan-test"):
    kind: str  # A key of RETESTS.
    evaluations: int  # How far the search had come.


class Retest(PlanTest, name="robots.retest", urgent=False):
    name: str  # Of one condition of the test.
    spec: dict[str, Any]


def simulating_queue(run: Run) -> str:
    """The run's own while it has a worker, since other hardware rounds differently."""
    return run.pinned_queue if Worker.alive(run.pinned_queue).exists() else BACKGROUND


def recording_of(run: Run, key: str) -> BackgroundTask:
    """The task that records this card's robot. Its result is of the fresh episodes."""
    run.tasks.of(RecordEpisode, key=key).filter(
        result__has_key="checked"
    ).delete()  # 0.1 gave a median.
    task = BackgroundTask.latest_or_start(RecordEpisode(key), run, simulating_queue(run), key=key)
    for old in run.tasks.of(RecordEpisode).exclude(pk=task.pk).reverse()[KEPT_RECORDINGS - 1 :]:
        old.delete()
    return task


def fetch_elite(run: Run, archive: str, cell: int) -> str:
    """Return the key that the card of this cell's robot will have."""
    key = uuid.uuid4().hex
    run.tasks.of(FetchElite).filter(queue="").delete()
    BackgroundTask(run=run).start(FetchElite(key, archive, cell))
    return key


def trade_off_of(run: Run) -> BackgroundTask | None:
    """The task that lists reward against robustness, once the search has stopped."""
    if run.busy or not run.slices:
        return None
    return BackgroundTask.latest_or_start(ListTradeOff(run.slices), run)


def saved_taste(run: Run) -> SavedTaste | None:
    """The one that would start the owner's next run."""
    return SavedTaste.objects.filter(owner=run.owner_id).default()


def start_test(run: Run, kind: str) -> None:
    """In place of the last of its kind. Raises InputError while the search goes on."""
    with transaction.atomic():
        run.refresh_from_db(from_queryset=Run.objects.select_for_update())
        if run.busy or not run.slices:
            raise InputError("A search can be tested once it has a result and has stopped.")
        run.tasks.of(PlanTest, Retest, kind=kind).delete()
        BackgroundTask(run=run).start(PlanTest(kind, run.evaluations))


def _usual_reward(conditions: list[BackgroundTask]) -> float | None:
    """The best controller's where nothing is changed, if others can be given as shares of it."""
    for task in conditions:
        if task.arguments["name"] == UNCHANGED and task.result and task.result[0]["reward"] > 0:
            return task.result[0]["reward"]
    return None


def tests_of(run: Run, search: Spec) -> list[dict[str, Any]]:
    """For each kind of test: its "plan" or None, its conditions' tasks, and how far they are."""
    tests = []
    for kind, test in retests_of(search).items():
        plan = run.tasks.of(PlanTest, kind=kind).first()
        conditions = list(run.tasks.of(Retest, kind=kind))
        tests.append(
            {
                "kind": kind,
                "title": test.title,
                "about": test.about,
                "plan": plan,
                "conditions": conditions,
                "groups": next((task.result for task in conditions if task.result), []),
                "usual": _usual_reward(conditions),
                "left": sum(task.pending for task in [plan, *conditions] if task),
                "queued": all(task.queued for task in [plan, *conditions] if task and task.pending),
                "done": sum(not task.pending for task in conditions),
                "failed": any(task.error for task in [plan, *conditions] if task),
            }
        )
    return tests
