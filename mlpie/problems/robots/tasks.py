"""The chores that robot pages order, and what came of them. chores.py has the work itself."""

import uuid
from typing import Any

from django.db import transaction

from mlpie.errors import InputError
from mlpie.runs.models import BACKGROUND, Chore, Run, SavedTaste, Worker

RECORD = "robots.record"
FETCH_ELITE = "robots.fetch-elite"
TASTE_ARCHIVES = "robots.score-archives"
PLAN_TEST = "robots.plan-test"
DISTIL = "robots.distil"
RETEST = "robots.retest"
TEST_DIFFERENCES = "robots.test-differences"

RECORDING = "recording.json.gz"
KEPT_RECORDINGS = 30  # For each run. An older one is made again when it is wanted.
TESTS = {"transfer": "On other tasks and terrain", "sensors": "With one sensor disabled"}
ABOUT_TESTS = {
    "transfer": "Its robots try EvoGym’s other tasks and 16 terrains that they never met.",
    "sensors": "Each sensor in turn reads zero, which shows the ones that the controllers need.",
}


def simulating_queue(run: Run) -> str:
    """The run's own while it has a worker, since other hardware rounds differently."""
    return run.pinned_queue if Worker.alive(run.pinned_queue).exists() else BACKGROUND


def recording_of(run: Run, key: str) -> Chore:
    """The chore that records this card's robot. Its result has the "checked" reward."""
    recordings = run.chores.filter(function=RECORD)
    if chore := recordings.filter(arguments__key=key).first():
        return chore
    for old in recordings.filter(queue="").reverse()[KEPT_RECORDINGS - 1 :]:
        old.delete()
    return Chore(function=RECORD, run=run, arguments={"key": key}).start(simulating_queue(run))


def order_elite(run: Run, archive: str, cell: int) -> str:
    """Return the key that the card of this cell's robot will have."""
    key = uuid.uuid4().hex
    run.chores.filter(function=FETCH_ELITE, queue="").delete()
    Chore.order(FETCH_ELITE, run=run, arguments={"key": key, "archive": archive, "cell": cell})
    return key


def saved_taste(run: Run) -> SavedTaste | None:
    """The one that would start the owner's next run."""
    return SavedTaste.objects.filter(owner=run.owner_id, personal=True).defer("data").first()


def tasted_archives(run: Run, taste: SavedTaste) -> tuple[Chore | None, bool]:
    """The latest finished chore that scored the archives by a taste, and whether one is coming."""
    wanted = {"taste": str(taste.pk), "saved": taste.updated_at.isoformat(), "slices": run.slices}
    chores = list(run.chores.filter(function=TASTE_ARCHIVES))
    finished = [chore for chore in chores if not chore.pending]
    done = finished.pop() if finished else None
    for older in finished:
        older.delete()
    coming = any(chore.pending for chore in chores)
    if not coming and not (done and done.arguments == wanted):
        coming = Chore.order(TASTE_ARCHIVES, run=run, arguments=wanted).pending
    return done, coming


def order_test(run: Run, kind: str) -> None:
    """Raises InputError."""
    with transaction.atomic():
        run.refresh_from_db(from_queryset=Run.objects.select_for_update())
        if run.busy or not run.slices:
            raise InputError("A search can be tested once it has a result and has stopped.")
        run.chores.filter(function__in=[PLAN_TEST, RETEST], arguments__kind=kind).delete()
        Chore.order(PLAN_TEST, run=run, arguments={"kind": kind, "evaluations": run.evaluations})


def tests_of(run: Run) -> list[dict[str, Any]]:
    """For each kind of test: its "plan" or None, its conditions' chores, and how far they are."""
    chores = list(run.chores.filter(function__in=[PLAN_TEST, RETEST]))
    tests = []
    for kind, title in TESTS.items():
        own = [chore for chore in chores if chore.arguments["kind"] == kind]
        conditions = [chore for chore in own if chore.function == RETEST]
        tests.append(
            {
                "kind": kind,
                "title": title,
                "about": ABOUT_TESTS[kind],
                "plan": next((chore for chore in own if chore.function == PLAN_TEST), None),
                "conditions": conditions,
                "groups": next((chore.result for chore in conditions if chore.result), []),
                "left": sum(chore.pending for chore in own),
                "done": sum(not chore.pending for chore in conditions),
                "failed": any(chore.error for chore in conditions),
            }
        )
    return tests
