"""A run's changes of state."""

from io import StringIO

import pytest
from django.core.management import call_command

from mlpie.errors import InputError
from mlpie.preference.settings import EstimatorSettings
from mlpie.runs.models import Pair, Run
from mlpie.work.leases import BACKGROUND
from tests.runs.tools import SMALL, answer, caught_up, start_run


def test_the_next_pair_is_ready_before_the_worker_has_seen_the_answer(run):
    run.answer(run.current_pair().pk, "left")
    assert run.current_pair().number == 2
    run.answer(run.current_pair().pk, "tie")
    assert run.current_pair() is None
    assert caught_up(run).current_pair().number == 3


def test_a_repeated_answer_counts_once_and_the_first_stands(run):
    pair = run.current_pair()
    for choice in ("left", "left", "right"):
        run.answer(pair.pk, choice)
    assert [a.choice for a in run.answers.all()] == ["left"]
    assert (run.answered, run.log.count()) == (1, 1)


def test_only_the_current_pair_can_be_answered(run):
    with pytest.raises(InputError, match="no longer"):
        run.answer(run.pairs.get(number=2).pk, "left")


def test_undo_asks_again_and_a_late_copy_of_the_answer_does_not_come_back(run):
    first = run.current_pair()
    run.answer(first.pk, "left")
    run.undo(first.pk)
    run.undo(first.pk)
    run.answer(first.pk, "left")
    again = caught_up(run).current_pair()
    assert (again.left, again.right, run.answered) == (first.left, first.right, 0)
    assert again.prediction == first.prediction
    assert [entry.kind for entry in run.log.order_by("number")] == ["answer", "undo"]


def test_a_pair_of_another_purpose_waits_its_turn_and_teaches_nothing(run):
    sides = run.pairs.values("left", "right").first()
    extra = Pair.objects.create(run=run, number=2, rank=0, purpose="validation", **sides)
    assert answer(run).current_pair() == extra
    assert run.current_pair().prediction is not None
    assert (answer(run).answered, run.logged, run.current_pair().number) == (1, 1, 2)


def test_pause_holds_the_work_and_resume_ends_it(run):
    run.finish()
    run.pause()
    assert caught_up(run).evaluations == SMALL.head_start
    run.resume()
    assert (caught_up(run).status, run.evaluations) == ("done", SMALL.budget)


def test_a_cancelled_run_keeps_its_front_and_takes_nothing_until_it_is_resumed(run):
    pair = run.current_pair()
    run.cancel()
    for change in (run.extend, lambda: run.answer(pair.pk, "left")):
        with pytest.raises(InputError):
            change()
    assert caught_up(run).checkpoint.front
    run.resume()
    answer(run).finish()
    run.cancel()
    run.resume()
    assert (caught_up(run).status, run.answered, run.evaluations) == ("done", 1, SMALL.budget)


def test_extending_searches_on_in_the_background_and_loses_nothing(done):
    best = done.checkpoint.candidates[-1].quality
    done.extend()
    assert done.queue == BACKGROUND
    assert (caught_up(done).status, done.evaluations) == ("done", 2 * SMALL.budget)
    assert done.checkpoint.candidates[-1].quality >= best - 1e-9


def test_a_run_without_a_person_ends_by_itself(dataset):
    run = start_run(dataset, asking=False, estimator=EstimatorSettings("phi"))
    assert run.queue == BACKGROUND
    assert (caught_up(run).status, run.evaluations, run.pairs.count()) == ("done", SMALL.budget, 0)


def test_the_log_reproduces_the_front(done):
    done.extend(asking=True)
    answer(done, 2).undo(done.last_answer().pair_id)
    done.add(done.problem.read("power * `weight (kg)`"))
    done.finish()
    assert caught_up(done).status == Run.Status.DONE
    printed = StringIO()
    call_command("replay", str(done.pk), stdout=printed)
    assert "the same front" in printed.getvalue()
