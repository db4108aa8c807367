from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from mlpie.runs.models import Run
from mlpie.work.leases import MAX_ATTEMPTS, LeaseLost
from tests.runs.tools import caught_up, start_run


@pytest.fixture
def due(dataset):
    return start_run(dataset)


def expire():
    Run.objects.update(lease_until=timezone.now() - timedelta(seconds=1))


def test_one_worker_holds_a_run_until_its_lease_ends(due):
    first = Run.claim(due.pk)
    assert Run.claim(due.pk) is None
    expire()
    first.renew()
    assert Run.claim(due.pk) is None
    expire()
    assert Run.claim(due.pk).lease != first.lease


def test_a_worker_that_lost_its_lease_commits_nothing(due):
    slow = Run.claim(due.pk)
    expire()
    caught_up(due)
    with pytest.raises(LeaseLost):
        slow.take_turn()
    assert (caught_up(due).slices, due.pairs.count()) == (1, 2)


def test_an_answer_during_a_slice_is_not_overwritten(run):
    run.answer(run.current_pair().pk, "left")
    held = Run.claim(run.pk)
    run.answer(run.current_pair().pk, "right")
    held.take_turn()
    assert (caught_up(run).answered, run.applied) == (2, 2)


def test_a_step_that_keeps_killing_workers_fails_and_can_be_resumed(due, signed_in):
    for _ in range(MAX_ATTEMPTS):
        assert Run.claim(due.pk)
        expire()
    assert caught_up(due).status == "failed"
    assert "stopped 5 times" in signed_in.get(due.get_absolute_url()).text
    due.resume()
    assert caught_up(due).current_pair()


def test_an_unexpected_error_fails_the_run_and_shows_no_path(due, signed_in, monkeypatch):
    monkeypatch.setattr(Run, "take_turn", lambda _: Path("/no/such/values.npy").read_bytes())
    assert caught_up(due).status == "failed"
    page = signed_in.get(due.get_absolute_url()).text
    assert "FileNotFoundError" in page
    assert "values.npy" not in page
