"""A whole assessment in one call, for the command and the estimators."""

from collections.abc import Callable

from mlpie.loop.unattended import Budget
from mlpie.regression.classes import AnyModel
from mlpie.regression.data import Data
from mlpie.regression.explain.assessment import Assessment, Trial
from mlpie.regression.explain.baselines import compare
from mlpie.regression.explain.evidence import RESAMPLES, Comparison, Search, Stability
from mlpie.regression.explain.explanation import Explanation
from mlpie.regression.hold_out import HoldOut
from mlpie.regression.searching import engine_for
from mlpie.regression.settings import SearchSettings
from mlpie.search.readability import by_size

SHORT_SEARCH = 8200  # Evaluations, at the most.


def short_search(settings: SearchSettings, evaluations: int, threads: int) -> Search:
    """For resampling. All of its searches together spend no more than one of ``evaluations``."""
    budget = Budget(max(min(evaluations // RESAMPLES, SHORT_SEARCH), 1))

    def search(rows: Data, seed: int) -> set[str]:
        engine = engine_for(rows, settings, seed, threads)
        budget.spend(engine, by_size)
        front = engine.front(by_size)
        formulas = front[engine.suggest(front)].formulas if front else ()
        return {name for formula in formulas for name in formula.variables}

    return search


def assess(
    model: AnyModel,
    train: Data,
    test: Data | None = None,
    hold_out: HoldOut | None = None,
    search: Search | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> Assessment:
    """Score the model on ``test``, which was kept apart by ``hold_out``, beside the baselines.

    With a ``search`` the rows are resampled too, and ``report`` is told the share that is done.
    """
    explanation, trial, stability = Explanation(model, train), None, None
    if test:
        trial = Trial.held_out(explanation, test, (hold_out or HoldOut()).sentence(train, test))
    for stability in Stability().further(train, search) if search else ():
        report(stability.done / RESAMPLES)
    comparison = compare(train, test) if trial else Comparison.of(train)
    return Assessment(explanation, trial, comparison, stability)
