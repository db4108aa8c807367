"""The loop, one slice at a time. Its course depends on the seed and the events alone."""

import json
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, Protocol, cast

import numpy as np

from mlpie.formula import Shown
from mlpie.formula.tree import shown_to_json
from mlpie.loop.final_round import FinalFront, for_reading, settled
from mlpie.loop.pacing import PAIRS_AHEAD, Event, Pacing, Verdict
from mlpie.preference.pairs import choose_pair
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from mlpie.search.engine import Candidate, Engine
from mlpie.search.parsed import parsed
from mlpie.search.steering import Step
from mlpie.stored import State

Pair = tuple[Shown, Shown]


class InRounds(Protocol):
    @property
    def due(self) -> int:
        """The evaluations that complete an engine's present round."""


@dataclass
class Progress:
    """The loop's own part of a checkpoint. Models are kept as JSON text, which decodes once."""

    budget: int
    released: int
    asking: bool
    slices: int = 0
    polished: bool = False
    furthest: int = 0  # The highest pair number ever answered.
    pairs: list[list[str]] = field(default_factory=list)
    outcomes: dict[str, Verdict] = field(default_factory=dict)  # By pair number, as answered.
    typed: list[str] = field(default_factory=list)
    steps: list[dict[str, Any]] = field(default_factory=list)  # Those that stand.
    finalists: list[dict[str, Any]] = field(default_factory=list)  # Once it is polished.


class Loop:
    """Joins an engine to an estimator. With ``asking`` off, no person takes part.

    With ``finals``, the person has the last word on the suggestion, in a final round of pairs.
    """

    def __init__(
        self,
        engine: Engine,
        estimator: EstimatorSettings,
        pacing: Pacing,
        seed: int,
        asking: bool = True,
        state: State | None = None,
        finals: bool = False,
    ) -> None:
        """``state`` is that of an earlier loop, from whose ``state["engine"]`` the engine came."""
        self.engine = engine
        self.pacing = pacing
        self.seed = seed
        self.finals = finals
        released = pacing.head_start if asking else pacing.budget
        self.progress = (
            Progress(**state["progress"]) if state else Progress(pacing.budget, released, asking)
        )
        self.estimator = make_estimator(estimator, engine.variables, engine.operators, seed)
        for number, outcome in self.progress.outcomes.items():
            self._tell(int(number), outcome)
        self._correct(())

    def state(self) -> State:
        progress = {name: copy(value) for name, value in vars(self.progress).items()}
        return {"progress": progress, "engine": self.engine.state()}

    @property
    def pairs(self) -> list[Pair]:
        """Every pair prepared so far; pair number k is at index k − 1."""
        return [(parsed(left), parsed(right)) for left, right in self.progress.pairs]

    @property
    def typed(self) -> list[Shown]:
        """The person's own models, as they were typed."""
        return [parsed(text) for text in self.progress.typed]

    @property
    def steps(self) -> list[Step]:
        return [Step.from_json(step) for step in self.progress.steps]

    @property
    def idle(self) -> bool:
        """Whether there is nothing to do until the next event."""
        return self.progress.slices > 0 if self.progress.asking else self.progress.polished

    def front(self) -> list[Candidate]:
        return self.engine.front(self.estimator.score)

    def result(self) -> FinalFront:
        front = self.front()
        if finalists := [Candidate.from_json(each) for each in self.progress.finalists]:
            return settled(front, finalists, self.estimator, self.steps)
        return FinalFront(front, self.engine.suggest(front) if front else 0)

    def step(self, event: Event | None = None) -> None:
        """Run one slice: take in ``event``, search on, and prepare the pairs that are due."""
        progress = self.progress
        if event:
            self._apply(event)
        due = progress.released - self.engine.evaluations
        if due > 0:
            most = self.pacing.mock_share(progress.slices, self.engine.evaluations)
            most = most or self.pacing.per_slice or cast(InRounds, self.engine).due
            share = due if progress.asking else min(due, most)
            self.engine.advance(share, self.estimator.score)
        if progress.asking:
            self._prepare_pairs()
        elif self.engine.evaluations >= progress.released and not progress.polished:
            self.engine.finish(self.estimator.score)
            finalists = self.engine.finalists(self.estimator.score) if self.finals else []
            progress.polished, progress.finalists = True, [each.to_json() for each in finalists]
        progress.slices += 1

    def _apply(self, event: Event) -> None:
        progress = self.progress
        if event.kind == "answer":
            progress.outcomes[str(event.pair)] = event.outcome
            self._tell(event.pair, event.outcome)
            if event.pair > progress.furthest:
                progress.furthest = event.pair
                most = max(progress.budget - self.pacing.reserve, progress.released)
                progress.released = min(progress.released + self.pacing.per_answer, most)
        elif event.kind == "undo":  # Always of the latest answer that stands.
            del progress.outcomes[str(event.pair)]
            self.estimator.undo()
        elif event.kind == "add":
            progress.typed.append(_encode(event.formulas))
            self.engine.add(event.formulas)
        elif event.step:
            self._steer(event.step, event.kind == "steer")
            if event.step.choice:
                return
            progress.budget += event.evaluations
            progress.released += event.evaluations
        else:
            progress.budget += event.evaluations
            progress.asking = {"finish": False, "reopen": True}.get(event.kind, progress.asking)
            # A search that is cut short by "reopen" gives back what it has not spent.
            held = max(self.engine.evaluations, self.pacing.head_start)
            progress.released = held if progress.asking else progress.budget
        progress.polished, progress.finalists = False, []

    def _steer(self, step: Step, taken: bool) -> None:
        others = [each for each in self.progress.steps if each["number"] != step.number]
        self.progress.steps = others + [step.to_json()] * taken
        self._correct(step.traits)
        if step.changes or step.edit:
            self.engine.steer(self.steps)

    def _correct(self, withdrawn: Iterable[str]) -> None:
        """Tell the estimator the stances that stand, in their order."""
        standing = [pair for step in self.steps for pair in step.traits.items()]
        for key, stance in [*((key, None) for key in withdrawn), *standing]:
            self.estimator.correct(key, stance)

    def _tell(self, number: int, outcome: Verdict) -> None:
        left, right = map(parsed, self.progress.pairs[number - 1])
        self.estimator.tell_outcome(left, right, outcome)

    def _prepare_pairs(self) -> None:
        progress = self.progress
        wanted = range(len(progress.pairs) + 1, progress.furthest + PAIRS_AHEAD + 1)
        if not wanted:
            return
        pool = self.engine.pool(self.estimator.score)
        models = [for_reading(candidate.formulas) for candidate in pool]
        quality = [candidate.quality for candidate in pool]
        for number in wanted:
            rng = np.random.default_rng([self.seed, number])
            asked = self.pairs
            pending = [pair for k, pair in enumerate(asked, 1) if str(k) not in progress.outcomes]
            chosen = choose_pair(self.estimator, models, quality, asked, pending, rng)
            if chosen is None:
                return
            progress.pairs.append([_encode(models[index]) for index in rng.permutation(chosen)])


def _encode(model: Shown) -> str:
    return json.dumps(shown_to_json(model), separators=(",", ":"))
