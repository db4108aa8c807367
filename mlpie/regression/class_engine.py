"""The search for a model of several classes: one search for each step of its chain."""

from collections.abc import Sequence

import numpy as np

from mlpie.formula import Shown
from mlpie.regression.classes import for_each_step, step_rows, steps_of_candidate
from mlpie.regression.data import Data
from mlpie.regression.engine import POOL, RegressionEngine
from mlpie.regression.settings import SearchSettings
from mlpie.search.engine import Candidate, Readability
from mlpie.search.steering import Step
from mlpie.stored import State

Chain = tuple[Candidate, ...]  # One for each step.


class ClassEngine:
    """An ``Engine`` whose models have a formula for each step. The steps share the evaluations.

    The steps' deviances add up, so the quality is again the share of the deviance explained.
    """

    def __init__(
        self,
        train: Data,
        settings: SearchSettings,
        seed: int,
        threads: int = 1,
        state: State | None = None,
    ) -> None:
        steps = step_rows(train)
        self._engines = [
            RegressionEngine(rows, settings, seed, threads, state and state["steps"][place])
            for place, rows in enumerate(steps)
        ]
        self.variables = self._engines[0].variables
        self.operators = self._engines[0].operators
        deviances = np.array([_null_deviance(rows) for rows in steps])
        self._shares = deviances / deviances.sum()

    @property
    def evaluations(self) -> int:
        return sum(engine.evaluations for engine in self._engines)

    def state(self) -> State:
        return {"steps": [engine.state() for engine in self._engines]}

    def advance(self, evaluations: int, readability: Readability) -> None:
        each, extra = divmod(self.evaluations + evaluations, len(self._engines))
        for place, engine in enumerate(self._engines):
            engine.advance(each + (place < extra) - engine.evaluations, readability)

    def add(self, formulas: Shown) -> None:
        for engine, formula in zip(
            self._engines, for_each_step(formulas, len(self._engines)), strict=True
        ):
            engine.add((formula,))

    def steer(self, steps: Sequence[Step]) -> None:
        for engine in self._engines:
            engine.steer(steps)

    def assess(self, formulas: Shown, readability: Readability) -> Candidate:
        typed = zip(self._engines, for_each_step(formulas, len(self._engines)), strict=True)
        chain = tuple(engine.assess((formula,), readability) for engine, formula in typed)
        return self._candidates([chain], readability)[0]

    def finish(self, readability: Readability) -> None:
        for engine in self._engines:
            engine.finish(readability)

    def front(self, readability: Readability) -> list[Candidate]:
        return self._candidates(self._path(readability), readability)

    def pool(self, readability: Readability) -> list[Candidate]:
        """The front, and its middle model with one step's formula replaced by a rival."""
        chains = self._path(readability)
        middle = chains[len(chains) // 2] if chains else ()
        for place, engine in enumerate(self._engines[: len(middle)]):
            rivals = engine.pool(readability)[: POOL // len(self._engines)]
            chains += [(*middle[:place], rival, *middle[place + 1 :]) for rival in rivals]
        return [*{c.formulas: c for c in self._candidates(chains, readability)}.values()]

    def suggest(self, front: Sequence[Candidate]) -> int:
        """The first model in which every step is as good as that step's own suggestion."""
        if front and (limit := self._engines[0].settings.limit):
            return int(limit.admits([each.quality for each in front]).argmax())
        chains, first = [steps_of_candidate(candidate) for candidate in front], 0
        for engine, column in zip(self._engines, zip(*chains, strict=True), strict=False):
            distinct = [*{step.formulas: step for step in column}.values()]
            first = max(first, column.index(distinct[engine.suggest(distinct)]))
        return first

    def finalists(self, readability: Readability) -> list[Candidate]:
        front = self.front(readability)
        return [each for each in front if each.quality >= front[self.suggest(front)].quality]

    def _path(self, readability: Readability) -> list[Chain]:
        """From the steps' most readable models, by their suggestions, to their most accurate.

        Each move changes the one step that gains most for the readability that it gives up.
        """
        fronts = [engine.front(readability) for engine in self._engines]
        if not all(fronts):
            return []
        suggested = [e.suggest(front) for e, front in zip(self._engines, fronts, strict=True)]
        at = [0] * len(fronts)

        def gain(move: tuple[int, int]) -> float:
            old, new = fronts[move[0]][at[move[0]]], fronts[move[0]][move[1]]
            cost = max(old.readability - new.readability, 1e-9)
            return self._shares[move[0]] * (new.quality - old.quality) / cost

        path = [tuple(at)]
        for goal in (suggested, [len(front) - 1 for front in fronts]):
            while moves := [(k, to + 1) for k, end in enumerate(goal) for to in range(at[k], end)]:
                step, at[step] = max(moves, key=gain)
                path.append(tuple(at))
        return [tuple(front[i] for front, i in zip(fronts, each, strict=True)) for each in path]

    def _candidates(self, chains: Sequence[Chain], readability: Readability) -> list[Candidate]:
        models = [tuple(step.formulas[0] for step in chain) for chain in chains]
        return [
            Candidate(
                model,
                float(self._shares @ [step.quality for step in chain]),
                float(score),
                {"steps": [step.to_json() for step in chain]},
            )
            for model, chain, score in zip(
                models, chains, readability(models) if models else (), strict=True
            )
        ]


def _null_deviance(rows: Data) -> float:
    deviances = rows.outcome.deviance(rows.y, rows.outcome.baseline(rows.y, rows.weights))
    return float(deviances.sum() if rows.weights is None else deviances @ rows.weights)
