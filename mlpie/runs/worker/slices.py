"""One turn on a run: load the checkpoint, step the loop, and commit what came of it."""

import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from mlpie.formula.tree import shown_from_json, shown_to_json
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import PAIRS_AHEAD
from mlpie.runs.models import LEARN, Checkpoint, Pair, Run, SavedTaste, Setup
from mlpie.runs.tasks import SearchSlice
from mlpie.runs.worker.solver import Solver
from mlpie.runs.worker.states import attach_state, drop_old_parts, stored_state
from mlpie.search.engine import Candidate
from mlpie.stored import State, pack, unpack
from mlpie.work.leases import BACKGROUND
from mlpie.work.process import warming_up
from mlpie.work.registry import perform
from mlpie.work.turns import do_urgent_work

# A long turn lasts about fifteen times as long as loading and storing its state.
TURN_SECONDS, TURN_SECONDS_A_MEGABYTE = 2.0, 1.2
# A study's final searches end one after another: if they took turns, all would wait for the last.
STUDY_TURN_SECONDS = 5.0
LOOK_SECONDS = 0.1


@receiver(warming_up)
def load_estimator(interactive: bool, **_: Any) -> None:
    if interactive:
        import_module("mlpie.preference.bayes")


def open_loop(run: Run, solver: Solver, state: State | None = None, threads: int = 1) -> Loop:
    engine = solver.engine(state["engine"] if state else None, threads)
    spec = run.spec
    finals = spec.asking and run.owner_id is not None  # A study follows its own protocol.
    return Loop(engine, spec.estimator, spec.pacing, spec.seed, spec.asking, state, finals)


def replay(run: Run) -> list[Candidate]:
    """Run the search again from the spec and the log alone, and return its front."""
    events = {entry.slice: entry.event for entry in run.log.exclude(slice=None)}
    loop = open_loop(run, Solver.of(run))
    for number in range(run.slices):
        loop.step(events.get(number))
    return loop.result().models


@perform.register
def run_slice(_: SearchSlice, run: Run) -> None:
    solver, stored = Solver.of(run), stored_state(run)
    threads = settings.CORES if run.queue == BACKGROUND else 1
    loop = open_loop(run, solver, unpack(stored) if stored else None, threads)
    entry = run.log.filter(number=run.applied + 1).first()
    known, event = len(loop.progress.pairs), entry.event if entry else None
    loop.step(event)
    if solver.long_turns and run.logged <= run.applied + 1:
        _go_on(run, loop, TURN_SECONDS + TURN_SECONDS_A_MEGABYTE * len(stored) / 1e6)
    elif run.owner_id is None and run.logged <= run.applied + 1:
        _go_on(run, loop, STUDY_TURN_SECONDS, partial(do_urgent_work, run.queue))

    # All is computed first, since SQLite has one write lock for everyone.
    checkpoint = _checkpoint(run, solver, loop)
    attach_state(checkpoint, pack(loop.state()))
    legend = None if stored else solver.legend()
    new_pairs = _new_pairs(run, loop, known)
    coming = _coming_pairs(run, loop)
    for pair in [*coming, *new_pairs]:
        sides = shown_from_json(pair.left), shown_from_json(pair.right)
        pair.prediction = float(loop.estimator.probability(*sides))
    answered = event is not None and (
        event.kind in ("answer", "undo") or bool(event.step and event.step.traits)
    )
    answered &= run.owner_id is not None  # A study's participant is shown nothing of their taste.
    insights = _insights(run, loop) if answered else run.insights
    taste = loop.estimator.taste() if answered else None

    with run.committing() as fresh:
        checkpoint.save()
        if legend is not None:
            Setup.objects.filter(run=run).update(legend=legend)
        Pair.objects.bulk_create(new_pairs)
        for pair in coming:
            pair.save(update_fields=["prediction"])
        if entry:
            entry.slice = fresh.slices
            entry.save(update_fields=["slice"])
            fresh.applied = entry.number
        if taste and not loop.progress.outcomes:  # All was undone, so it has learnt nothing.
            SavedTaste.objects.filter(run=run).delete()
        elif taste and fresh.keeps_taste:
            fields = {"name": f"From {run.title}"[:300], "personal": True, "data": taste.to_json()}
            SavedTaste.objects.update_or_create(run=run, owner_id=run.owner_id, defaults=fields)
        fresh.slices, fresh.evaluations = loop.progress.slices, loop.engine.evaluations
        fresh.idle, fresh.insights = loop.idle, insights
        fresh.settle()
    drop_old_parts(checkpoint)


def _go_on(run: Run, loop: Loop, seconds: float, pause: Callable[[], None] = lambda: None) -> None:
    """Run more slices, unless the run is paused or changed. The clock decides only when the
    checkpoint is taken: the slices, and so the result, are the same. A ``pause`` does not count.
    """
    unchanged = Run.objects.filter(pk=run.pk, lease=run.lease, version=run.version)
    begun = looked = time.monotonic()
    while not loop.idle and (now := time.monotonic()) < begun + seconds:
        if now > looked + LOOK_SECONDS:
            if not unchanged.exists():
                return
            pause()
            looked = time.monotonic()
            begun += looked - now
        loop.step()


def _checkpoint(run: Run, solver: Solver, loop: Loop) -> Checkpoint:
    result, typed = loop.result(), loop.typed
    scores = loop.estimator.score(typed).tolist() if typed else []
    return Checkpoint(
        run=run,
        slices=loop.progress.slices,
        overview=solver.overview(loop, result) | {"final": result.final and vars(result.final)},
        front=[candidate.to_json() for candidate in result.models],
        suggested=result.suggested,
        typed=[
            {"formulas": shown_to_json(formulas), "readability": float(score)}
            for formulas, score in zip(typed, scores, strict=True)
        ],
    )


def _new_pairs(run: Run, loop: Loop, known: int) -> list[Pair]:
    pairs = []
    for number, sides in enumerate(loop.pairs[known:], known + 1):
        left, right = (shown_to_json(run.problem.present(side)) for side in sides)
        pairs.append(Pair(run=run, number=number, left=left, right=right))
    return pairs


def _coming_pairs(run: Run, loop: Loop) -> list[Pair]:
    """The stored pairs that are next for the loop, even if the person is ahead of it."""
    if not loop.progress.asking:
        return []
    told = len(loop.progress.outcomes)
    window = run.pairs.filter(number__range=(told + 1, told + PAIRS_AHEAD))
    return list(window.filter(answer__retracted_at=None))


def _insights(run: Run, loop: Loop) -> dict[str, Any]:
    decided = run.answers.filter(
        retracted_at=None, pair__purpose=LEARN, pair__number__lte=len(loop.progress.outcomes)
    ).exclude(choice="tie")
    rows = decided.values_list("choice", "pair__prediction")
    record = [(choice, chance) for choice, chance in rows if chance is not None]
    insights = loop.estimator.insights()
    return {
        "taste": insights.to_json() if insights else None,
        "corrections": [[step.number, step.words] for step in loop.steps if step.traits],
        "decided": len(record),
        "predicted": sum(p > 0.5 if choice == "left" else p < 0.5 for choice, p in record),
    }
