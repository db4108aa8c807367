"""Searches on the rows of any outcome: one, or one for each fold of a cross-validation."""

from collections.abc import Callable, Sequence
from functools import partial

from mlpie.errors import InputError
from mlpie.formula import const
from mlpie.loop.unattended import Budget
from mlpie.regression.class_engine import ClassEngine
from mlpie.regression.classes import AnyModel, from_steps, model_of, step_rows, steps_of
from mlpie.regression.cross_validation import CrossValidation
from mlpie.regression.data import Data
from mlpie.regression.dependence import folds
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.error_choice import choose_errors, first_errors
from mlpie.regression.fitting.fitter import Fitter
from mlpie.regression.fitting.sample import Sample
from mlpie.regression.front import Front, FrontEntry, as_given_out
from mlpie.regression.measures import mean
from mlpie.regression.model import Model, require_finite
from mlpie.regression.polish import keeps_promises
from mlpie.regression.promises import check_promises, needs_trial, nothing_found
from mlpie.regression.remarks import contradictions
from mlpie.regression.report import Scores
from mlpie.regression.settings import SearchSettings
from mlpie.regression.target import require_learnable
from mlpie.search.engine import Readability
from mlpie.search.readability import by_size
from mlpie.search.steering import Step, steered
from mlpie.stored import State

TableEngine = RegressionEngine | ClassEngine

PREPARING = "Preparing the search (half a minute the first time)"
TRIAL = {"default": 20_000, "grammar": 4000, "thesis": 4000}  # The most evaluations, by method.
_TRIAL_LOOKS = 10


def engine_for(
    train: Data, settings: SearchSettings, seed: int, threads: int = 1, state: State | None = None
) -> TableEngine:
    check_promises(settings, train.outcome, train.y)
    kind = ClassEngine if train.outcome.kind == "class" else RegressionEngine
    return kind(train, settings, seed, threads, state)


def require_keepable(
    train: Data,
    settings: SearchSettings,
    seed: int,
    state: State | None = None,
    steps: Sequence[Step] = (),
) -> None:
    """Raise InputError unless a trial search finds a formula that keeps the promises.

    It goes on from an engine's ``state`` under the ``steps``, and ends with the first formula.
    """
    if not needs_trial(wanted := steered(settings, steps)):
        return
    engine = engine_for(train, settings, seed, 1, state)
    engine.steer(steps)
    for _ in range(_TRIAL_LOOKS):
        engine.advance(TRIAL[settings.method] // _TRIAL_LOOKS, by_size)
        if engine.front(by_size):
            return
    raise InputError(" ".join([nothing_found(wanted), *contradictions(wanted, train)]))


def found_front(
    engine: TableEngine, readability: Readability, train: Data, settings: SearchSettings
) -> Front:
    """A finished search's models, scored on ``train``. Raises InputError if it has none."""
    candidates, entries = engine.front(readability), []
    found = [(model_of(each, train.outcome), each.readability, each.quality) for each in candidates]
    for exact, score, quality in found or [(_constant(train, settings), 0.0, 0.0)]:
        model = as_given_out(exact, train, settings)
        scores = Scores.of(train, model.predict(train.columns))
        unusual = steps_of(model)[0].errors in ("relative", "robust")
        entries.append(FrontEntry(model, score, scores, quality=quality if unusual else None))
    return Front(tuple(entries), engine.suggest(candidates), train.target)


def _constant(train: Data, settings: SearchSettings) -> AnyModel:
    """For columns from which no formula can be made."""
    steps = [
        Model(const(float(rows.outcome.link(mean(rows.y, rows.weights)))), outcome=rows.outcome)
        for rows in step_rows(train)
    ]
    confined = settings.grammar or settings.required or settings.kept
    if confined or not keeps_promises(steps[0], train, settings):
        raise InputError(nothing_found(settings))
    return from_steps(steps, train.outcome)


def refit(model: AnyModel, rows: Data, settings: SearchSettings) -> AnyModel:
    """The same form with its constants fitted to ``rows``, but for those that were snapped.

    Raises InputError if it is not finite on them, or would then break a promise.
    """
    steps = map(partial(_refit_step, settings), steps_of(model), step_rows(rows))
    return from_steps(list(steps), rows.outcome)


def _refit_step(settings: SearchSettings, model: Model, rows: Data) -> Model:
    require_finite(model.whole, rows)
    if settings.scaled:
        return Model.fit(model.formula, rows)
    wanted = "absolute" if settings.errors == "auto" and settings.grammar else settings.errors
    sample = Sample.for_refit(rows, first_errors(rows, wanted))
    # The new rows may have a mistyped cell of their own.
    sample = sample.under(choose_errors(sample, [model], wanted, early=False))
    refitted = Fitter(sample).refit([model])[0].found.model
    if not keeps_promises(refitted, rows, settings):
        raise InputError("With constants from all the rows, this formula would break a promise.")
    return refitted


def doubts(front: Front, train: Data, settings: SearchSettings) -> list[str]:
    """A sentence for each promise that the data contradict, and for a limit that was not met."""
    quality = front[front.suggested].train.explained or 0.0
    shortfall = settings.limit.shortfall(quality, train.outcome.measure)
    return contradictions(settings, train) + [shortfall] * bool(shortfall)


def cross_validate(
    data: Data,
    settings: SearchSettings,
    evaluations: int,
    readability: Readability,
    seed: int,
    threads: int = 1,
    report: Callable[[float], None] = lambda share: None,
) -> CrossValidation:
    """Repeat a search of ``evaluations`` on each fold. A long one's folds share that budget."""
    parts, fronts, suggested = folds(data, seed=seed), [], []
    budget = Budget(max(evaluations // len(parts), min(evaluations, 10_000)))

    def progress(done: int, share: float) -> None:
        report((done + share) / len(parts))

    for done, (fitted, _) in enumerate(parts):
        train = data.take(fitted)
        require_learnable(train.outcome, train.y, train.target, " in one fold", 2)
        engine = engine_for(train, settings, seed, threads)
        budget.spend(engine, readability, partial(progress, done))
        if not (front := engine.front(readability)):
            raise InputError(nothing_found(settings))
        fronts.append(tuple(model_of(candidate, data.outcome) for candidate in front))
        suggested.append(engine.suggest(front))
    return CrossValidation(seed, tuple(fronts), tuple(suggested))
