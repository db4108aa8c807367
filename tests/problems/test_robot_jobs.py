"""How workers run robot jobs."""

from datetime import timedelta
from functools import cache

import pytest
from django.utils import timezone

import simulator
from mlpie.control import evaluation
from mlpie.control.engine import ControlEngine
from mlpie.errors import InputError
from mlpie.problems.robots.spec import RobotSpec, repeat_job
from mlpie.problems.robots.tasks import Distil
from mlpie.problems.robots.worker import sharing
from mlpie.problems.robots.worker.solver import _thinned
from mlpie.runs.models import BackgroundTask, Checkpoint, Run
from mlpie.runs.tasks import ReadTable
from mlpie.runs.worker import slices, states
from mlpie.stored import unpack
from mlpie.work import messages, turns
from mlpie.work.leases import BACKGROUND, GPU, INTERACTIVE
from mlpie.work.models import Worker
from mlpie.work.turns import work_once
from tests.problems.robots import ARCHIVES, NETWORK, make_job, make_run, tiny
from tests.runs.tools import answer, caught_up, drain, start_run

pytestmark = pytest.mark.skipif(not simulator.available(), reason="Taichi is not installed")


@cache
def alone(spec, seed=0):
    """The same search with no app around it."""
    engine = ControlEngine(spec, seed)
    engine.advance(spec.evaluations)
    return engine


def front_of(run):
    return [(c.formulas, c.quality, c.detail) for c in Checkpoint.objects.get(run=run).candidates]


def expected_front(spec, seed=0):
    return [(c.formulas, c.quality, c.detail) for c in alone(spec, seed).front()]


@pytest.fixture
def short_turns(monkeypatch):
    monkeypatch.setattr(slices, "TURN_SECONDS", 0)
    monkeypatch.setattr(slices, "TURN_SECONDS_A_MEGABYTE", 0)


@pytest.fixture
def watchful(monkeypatch):
    """A turn lasts to the end of the job, and looks up after each generation."""
    monkeypatch.setattr(slices, "TURN_SECONDS", 1e6)
    monkeypatch.setattr(slices, "LOOK_SECONDS", -1)
    monkeypatch.setattr(sharing, "LOOK_SECONDS", -1)
    monkeypatch.setattr(turns, "OVERDUE", timedelta(0))


def on_batch(monkeypatch, number, act):
    """Call ``act`` just before that batch is simulated. Returns the sizes of all batches."""
    sizes, evaluate = [], evaluation.evaluate

    def counted(batch):
        sizes.append(len(batch["genes"]))
        if len(sizes) == number:
            act()
        return evaluate(batch)

    monkeypatch.setattr(evaluation, "evaluate", counted)
    return sizes


@pytest.mark.parametrize("changes", [{}, ARCHIVES, NETWORK], ids=["front", "archives", "network"])
@pytest.mark.parametrize("length", ["short_turns", "watchful"])
def test_a_job_finds_what_the_bare_search_finds(alice, request, changes, length):
    request.getfixturevalue(length)
    run = caught_up(make_run(alice, **changes))
    assert (run.status, run.evaluations) == ("done", 96)
    assert front_of(run) == expected_front(tiny(**changes))


def test_slices_follow_the_generations_and_share_one_checkpoint(alice, watchful, monkeypatch):
    sizes = on_batch(monkeypatch, 0, None)
    run = make_run(alice, **NETWORK)
    assert work_once([BACKGROUND])
    run.refresh_from_db()
    assert run.status == "done"
    assert sizes == [16, 4, 16, 16, 16, 16, 12]


def test_a_pause_ends_a_turn_and_changes_no_result(alice, watchful, monkeypatch):
    run = make_run(alice)
    on_batch(monkeypatch, 2, run.pause)
    assert (caught_up(run).status, run.evaluations) == ("paused", 32)
    run.resume()
    assert front_of(caught_up(run)) == expected_front(tiny())


def test_a_large_state_is_kept_in_parts_and_old_parts_go(alice, short_turns, monkeypatch):
    monkeypatch.setattr(states, "PART_BYTES", 1000)
    run = make_run(alice)
    work_once([BACKGROUND])
    # What a worker leaves that dies while it writes.
    run.state_parts.create(lease=run.pk, slices=2, data=b"torn")
    checkpoint = Checkpoint.objects.get(run=caught_up(run))
    assert (bytes(checkpoint.state), run.state_parts.count() > 1) == (b"", True)
    assert set(run.state_parts.values_list("lease", flat=True)) == {checkpoint.parts}
    assert unpack(states.stored_state(run))["engine"]["evaluations"] == 96
    assert front_of(run) == expected_front(tiny())


def test_a_person_steers_robots_and_the_log_repeats_the_run(alice):
    run = make_run(alice, asking=True, evaluations=320)
    assert (run.queue, run.urgent) == (BACKGROUND, True)
    assert not work_once([INTERACTIVE])
    answer(run, 3).finish()
    assert run.queue == BACKGROUND
    assert (caught_up(run).status, run.evaluations) == ("done", 320)
    assert alice.tastes.get().taste.answers == 3
    assert slices.replay(run) == Checkpoint.objects.get(run=run).candidates


def test_a_job_gives_way_to_a_pair_and_to_a_table(alice, dataset, watchful, monkeypatch):
    steered = caught_up(make_run(alice, asking=True, evaluations=320))
    job = make_run(alice)
    seen = []

    def ask():
        steered.answer(steered.current_pair().pk, "left")
        BackgroundTask(dataset=dataset).start(ReadTable())

    def look():
        seen.extend([steered.pairs.count(), BackgroundTask.objects.exclude(queue="").count()])

    on_batch(monkeypatch, 1, ask)
    on_batch(monkeypatch, 3, look)  # The second is the person's, and the third the job's next.
    assert work_once([BACKGROUND])
    assert seen == [3, 0]
    assert front_of(job) == expected_front(tiny())


def test_a_person_goes_before_a_test_that_was_ordered_earlier(alice):
    task = BackgroundTask().start(Distil("key"))
    run = make_run(alice, asking=True)
    work_once([BACKGROUND])
    task.refresh_from_db()
    assert (task.pending, run.pairs.count()) == (True, 2)


def test_a_table_is_served_by_workers_that_never_simulate(alice, dataset):
    job, run = make_run(alice), start_run(dataset)
    while work_once([INTERACTIVE]):
        pass
    job.refresh_from_db()
    assert (job.slices, run.pairs.count()) == (0, 2)


def test_a_gpu_job_waits_for_its_own_queue(alice):
    run = caught_up(make_run(alice, gpu=True))
    assert (run.queue, run.slices) == (GPU, 0)
    while work_once([GPU]):
        pass
    assert caught_up(run).status == "done"


@pytest.mark.parametrize("helper", ["works", "is absent", "dies"])
def test_a_generation_is_shared_among_idle_workers(alice, settings, monkeypatch, watchful, helper):
    settings.REDIS_URL = "redis://127.0.0.1/0"  # Nothing is sent to it.
    monkeypatch.setattr(messages, "_post", lambda send: None)
    monkeypatch.setattr(sharing, "LEAST_SHARE_SECONDS", 1e-9)
    for name in "ab":
        Worker.objects.create(
            name=name, queues=BACKGROUND, seen_at=timezone.now() + timedelta(hours=1)
        )

    def take():
        share = BackgroundTask.objects.get()
        if helper == "works":
            assert work_once([BACKGROUND], pk=share.pk)
        elif helper == "dies":
            assert BackgroundTask.claim(share.pk)
            BackgroundTask.objects.update(lease_until=timezone.now() + timedelta(seconds=0.1))

    sizes = on_batch(monkeypatch, 1, take)
    changes = {"algorithm": {"kind": "nsga2", "population": 32, "offspring": 32}}
    run = caught_up(make_run(alice, **changes))
    assert sizes == [16] * 6
    assert not BackgroundTask.objects.exists()
    assert front_of(run) == expected_front(tiny(**changes))


def test_repeats_take_the_next_seeds(alice):
    job = make_job(alice, seeds=2)
    repeat_job(job, 1)
    drain()
    runs = {run.spec.seed: run for run in job.runs.all()}
    assert [front_of(runs[seed]) for seed in (0, 2)] == [expected_front(tiny(), s) for s in (0, 2)]
    with pytest.raises(InputError, match="this one has 3"):
        repeat_job(job, 48)
    assert Run.objects.count() == 3


@pytest.mark.parametrize("evaluations", [1, 2, 17, 96, 20_000, 10**8])
def test_any_budget_can_be_paced(evaluations):
    pacing = RobotSpec(tiny(evaluations=evaluations)).pacing
    assert 1 <= pacing.head_start <= pacing.budget == evaluations


def test_a_thinned_history_keeps_every_improvement():
    history = [{"evaluations": n, "best": n // 701} for n in range(1, 3000)]
    kept = {row["evaluations"] for row in _thinned(history)}
    assert {1, 701, 1402, 2103, 2804, 2999} <= kept
    assert len(kept) < 160


@pytest.mark.parametrize("stop", [Run.cancel, Run.pause, Run.delete])
def test_a_large_generation_stops_in_its_midst(alice, watchful, monkeypatch, stop):
    monkeypatch.setattr(sharing, "PIECE_SECONDS", 1e-9)
    large = {"algorithm": {"kind": "nsga2", "population": 96, "offspring": 96}}
    run = make_run(alice, **large)
    sizes = on_batch(monkeypatch, 2, lambda: stop(run))
    drain()
    assert sizes == [16, 16]
    assert not Run.objects.exclude(lease=None, attempts=0, error="").exists()
