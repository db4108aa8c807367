"""The loop, one slice at a time. Its course depends on the seed and the events alone."""

import json
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Protocol, cast

import numpy as np

from mlpie.formula import Shown
from mlpie.formula.tree import shown_to_json
from mlpie.loop.pacing import PAIRS_AHEAD, Event, Pacing, Verdict
from mlpie.preference.numerals import SHOWN_DIGITS
from mlpie.preference.pairs import choose_pair
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import EstimatorSettings
from mlpie.search.engine import Candidate, Engine
from mlpie.search.parsed import parsed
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


class Loop:
    """Joins an engine to an estimator. With ``asking`` off, no person takes part."""

    def __init__(
        self,
        engine: Engine,
        estimator: EstimatorSettings,
        pacing: Pacing,
        seed: int,
        asking: bool = True,
        state: State | None = None,
    ) -> None:
        """``state`` is that of an earlier loop, from whose ``state["engine"]`` the engine came."""
        self.engine = engine
        self.pacing = pacing
        self.seed = seed
        released = pacing.head_start if asking else pacing.budget
        self.progress = (
            Progress(**state["progress"]) if state else Progress(pacing.budget, released, asking)
        )
        self.estimator = make_estimator(estimator, engine.variables, engine.operators, seed)
        for number, outcome in self.progress.outcomes.items():
            self._tell(int(number), outcome)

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
    def idle(self) -> bool:
        """Whether there is nothing to do until the next event."""
        return self.progress.slices > 0 if self.progress.asking else self.progress.polished

    def front(self) -> list[Candidate]:
        return self.engine.front(self.estimator.score)

    def step(self, event: Event | None = None) -> None:
        """Run one slice: take in ``event``, search on, and prepare the pairs that are due."""
        progress = self.progress
        if event:
            self._apply(event)
        due = progress.released - self.engine.evaluations
        if due > 0:
            most = self.pacing.per_slice or cast(InRounds, self.engine).due
            share = due if progress.asking else min(due, most)
            self.engine.advance(share, self.estimator.score)
        if progress.asking:
            self._prepare_pairs()
        elif self.engine.evaluations >= progress.released:
            self.engine.finish(self.estimator.score)
            progress.polished = True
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
        else:
            progress.budget += event.evaluations
            progress.asking = {"finish": False, "reopen": True}.get(event.kind, progress.asking)
            # A search that is cut short by "reopen" gives back what it has not spent.
            held = max(self.engine.evaluations, self.pacing.head_start)
            progress.released = held if progress.asking else progress.budget
        progress.polished = False

    def _tell(self, number: int, outcome: Verdict) -> None:
        left, right = map(parsed, self.progress.pairs[number - 1])
        if outcome == "tie":
            self.estimator.tell_tie(left, right)
        else:
            self.estimator.tell(*((left, right) if outcome == "left" else (right, left)))

    def _prepare_pairs(self) -> None:
        progress = self.progress
        wanted = range(len(progress.pairs) + 1, progress.furthest + PAIRS_AHEAD + 1)
        if not wanted:
            return
        pool = self.engine.pool(self.estimator.score)
        models = [_for_reading(candidate.formulas) for candidate in pool]
        quality = [candidate.quality for candidate in pool]
        for number in wanted:
            rng = np.random.default_rng([self.seed, number])
            asked = self.pairs
            pending = [pair for k, pair in enumerate(asked, 1) if str(k) not in progress.outcomes]
            chosen = choose_pair(self.estimator, models, quality, asked, pending, rng)
            if chosen is None:
                return
            progress.pairs.append([_encode(models[index]) for index in rng.permutation(chosen)])


def play(loop: Loop, person: Callable[[Shown, Shown], Verdict], answers: int) -> list[Candidate]:
    """Run a new loop to its end with a simulated person, and return the front."""
    loop.step()
    for number in range(1, answers + 1):
        if number > len(loop.progress.pairs):
            break
        loop.step(Event("answer", number, person(*loop.pairs[number - 1])))
    if loop.progress.asking:
        loop.step(Event("finish"))
    while not loop.idle:
        loop.step()
    return loop.front()


@lru_cache(maxsize=8192)
def _for_reading(model: Shown) -> Shown:
    return tuple(formula.rounded(SHOWN_DIGITS) for formula in model)


def _encode(model: Shown) -> str:
    return json.dumps(shown_to_json(model), separators=(",", ":"))
