"""Searches on the rows of any outcome: one, or one for each fold of a cross-validation."""

from collections.abc import Callable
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
from mlpie.regression.front import Front, FrontEntry, as_given_out
from mlpie.regression.measures import mean
from mlpie.regression.model import Model
from mlpie.regression.report import Scores
from mlpie.regression.settings import SearchSettings
from mlpie.regression.target import require_learnable
from mlpie.search.engine import Readability
from mlpie.search.readability import by_size
from mlpie.stored import State

TableEngine = RegressionEngine | ClassEngine

PREPARING = "Preparing (the first time takes a minute)"
NOTHING_FOUND = "No formula was found within these limits. Loosen them or search longer."


def engine_for(
    train: Data, settings: SearchSettings, seed: int, threads: int = 1, state: State | None = None
) -> TableEngine:
    kind = ClassEngine if train.outcome.kind == "class" else RegressionEngine
    return kind(train, settings, seed, threads, state)


def found_front(
    engine: TableEngine, readability: Readability, train: Data, settings: SearchSettings
) -> Front:
    """A finished search's models, scored on ``train``. Raises InputError if it has none."""
    candidates, entries = engine.front(readability), []
    found = [(model_of(each, train.outcome), each.readability) for each in candidates]
    for exact, score in found or [(_constant(train, settings), 0.0)]:
        model = as_given_out(exact, train, settings)
        entries.append(FrontEntry(model, score, Scores.of(train, model.predict(train.columns))))
    return Front(tuple(entries), engine.suggest(candidates), train.target)


def _constant(train: Data, settings: SearchSettings) -> AnyModel:
    """For columns from which no formula can be made."""
    if settings.grammar or settings.required:
        raise InputError(NOTHING_FOUND)
    steps = [
        Model(const(float(rows.outcome.link(mean(rows.y, rows.weights)))), outcome=rows.outcome)
        for rows in step_rows(train)
    ]
    return from_steps(steps, train.outcome)


def refit(model: AnyModel, rows: Data, settings: SearchSettings) -> AnyModel:
    """The same form, with its constants fitted to ``rows``."""
    formulas = tuple(step.formula for step in steps_of(model))
    return model_of(engine_for(rows, settings, 0).assess(formulas, by_size), rows.outcome)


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
            raise InputError(NOTHING_FOUND)
        fronts.append(tuple(model_of(candidate, data.outcome) for candidate in front))
        suggested.append(engine.suggest(front))
    return CrossValidation(seed, tuple(fronts), tuple(suggested))
