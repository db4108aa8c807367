"""Searches on the rows of any outcome: one, or one for each fold of a cross-validation."""

from collections.abc import Callable
from functools import partial

from mlpie.errors import InputError
from mlpie.loop.unattended import Budget
from mlpie.regression.class_engine import ClassEngine
from mlpie.regression.classes import model_of
from mlpie.regression.cross_validation import CrossValidation
from mlpie.regression.data import Data
from mlpie.regression.dependence import folds
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.settings import SearchSettings
from mlpie.regression.target import require_learnable
from mlpie.search.engine import Readability
from mlpie.stored import State

TableEngine = RegressionEngine | ClassEngine

NOTHING_FOUND = "No formula was found within these limits. Loosen them or search longer."


def engine_for(
    train: Data, settings: SearchSettings, seed: int, threads: int = 1, state: State | None = None
) -> TableEngine:
    kind = ClassEngine if train.outcome.kind == "class" else RegressionEngine
    return kind(train, settings, seed, threads, state)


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
