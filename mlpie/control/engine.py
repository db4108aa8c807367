"""Any algorithm on any task, as the ``Engine`` that the loop drives."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlpie.control import evaluation
from mlpie.control.solution import Solution
from mlpie.control.spec import Spec
from mlpie.control.tasks.base import Purpose
from mlpie.control.tuning.algorithm import Tuning
from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Shown, var
from mlpie.search.algorithms.base import Space, fittest
from mlpie.search.algorithms.nsga2 import ranked
from mlpie.search.algorithms.population import Member, Population
from mlpie.search.engine import Candidate, Readability
from mlpie.search.genomes.base import Genes
from mlpie.search.genomes.forest import Forest
from mlpie.search.genomes.formulas import FormulaGenome, applied
from mlpie.search.limit import Limit
from mlpie.search.nsga2 import staircase
from mlpie.search.readability import by_size
from mlpie.search.steering import Step, steered
from mlpie.stored import State

POOL = 64
GOOD_ENOUGH = 0.995  # Of the way from the front's worst reward to its best.
MOST_HISTORY = 1000
_TRIED = ("done", "held")


@dataclass
class _Round:
    """The genes that are being evaluated: a generation, its finalists, or those to confirm."""

    seed: int = 0
    share: float = 1.0
    waiting: list[Genes] = field(default_factory=list)
    done: list[Member] = field(default_factory=list)
    held: list[Member] = field(default_factory=list)  # The rest, while some are confirmed.
    purpose: Purpose = "trial"


class ControlEngine:
    """A generation may be cut anywhere, so how the budget is sliced never changes the result.

    ``evaluate`` may be anything that gives what ``evaluation.evaluate`` gives. If it raises, the
    engine is still sound, and the same call can be made again for the evaluations that are left.
    """

    def __init__(
        self,
        spec: Spec,
        seed: int,
        evaluate: evaluation.Evaluate = evaluation.evaluate,
        state: State | None = None,
    ) -> None:
        self.spec = spec
        self._evaluator = evaluate
        self.back_ends: list[str] = []  # Where the simulator has run its trials.
        self._rng = np.random.default_rng(seed)
        self.evaluations = 0
        self.time_spent = 0.0  # The share of a time limit, which moves the stages on too.
        self.limit = Limit()
        self.population = Population()
        self._round = _Round()
        self._record: list[Member] = []  # The front and its rivals, whatever the algorithm kept.
        self._arrivals: list[Member] = []  # A person's own, for the next generation.
        self._history: list[dict[str, Any]] = []
        if state:
            self._restore(state)

    @property
    def variables(self) -> Sequence[str]:
        return self.spec.task.ports.inputs

    @property
    def operators(self) -> Sequence[str]:
        """Those of the brain, and those that simplifying can bring in."""
        brain = self.spec.brain
        used = {"add", "sub", "mul", "square", "cube", "abs"}
        if isinstance(brain, FormulaGenome):
            leaf = var(self.variables[0])
            used |= {applied(function, leaf, leaf).op for function in brain.operators}
        if isinstance(brain, Forest) and brain.clock:
            used.add("sin")
        return [name for name in OPERATORS if name in used]

    @property
    def due(self) -> int:
        """The evaluations that complete the present round. Slices of this length waste no lane."""
        return len(self._round.waiting) or self.spec.algorithm.offspring

    def advance(self, evaluations: int, readability: Readability = by_size) -> None:
        space, goal = self._space(readability), self.evaluations + evaluations
        while self.evaluations < goal:
            if not self._round.waiting:
                self._begin(space)
            now = self._round
            genes = now.waiting[: goal - self.evaluations]
            now.done += evaluation.tried(
                self._evaluate, self.spec, genes, now.seed, now.share, now.purpose
            )
            now.waiting = now.waiting[len(genes) :]
            self.evaluations += len(genes)
            if not now.waiting:
                self._end(space)

    def add(self, formulas: Shown) -> None:
        """Try the formulas on the best body so far. The search builds on them if it can."""
        brain, best = self.spec.brain, self.best()
        if not isinstance(brain, FormulaGenome):
            raise InputError("This search is for networks or waves, and cannot take formulas.")
        host = Solution(self.spec, best.genes if best else self.spec.genome.create(self._rng))
        genes = host.with_formulas(formulas).genes
        body = {name: each for name, each in genes.items() if name != "formulas"}
        [typed] = self._finalists([genes])
        if isinstance(self.spec.algorithm, Tuning):
            self.spec.algorithm.start_from(self.population, formulas)
        elif own := brain.adopt(formulas):
            self._arrivals += self._finalists([{"brain": own, **body}])
        self._record.append(typed)

    def steer(self, steps: Sequence[Step]) -> None:
        self.limit = steered(Limit(), steps)

    def finish(self, readability: Readability = by_size) -> None:
        """Try the weighted sums that are being tuned. This changes nothing of what follows."""
        if isinstance(algorithm := self.spec.algorithm, Tuning):
            space = self._space(readability)
            self._record += algorithm.unfinished(space, self.population, self._finalists)

    def _evaluate(self, batch: evaluation.TrialBatch) -> list[evaluation.Outcome]:
        outcomes = self._evaluator(batch)
        used = {each[evaluation.BACK_END] for each in outcomes if evaluation.BACK_END in each}
        self.back_ends = sorted({*self.back_ends, *used})
        return outcomes

    def _finalists(self, genes: list[Genes]) -> list[Member]:
        return evaluation.tried(self._evaluate, self.spec, genes, 0, self.spec.final_share)

    def best(self) -> Member | None:
        """The highest reward so far, and of equals the smallest."""
        found = sorted(self._record + self._fresh(), key=lambda member: member.size)
        return fittest(found, 1)[0] if found else None

    def suggested(self, readability: Readability = by_size) -> Member:
        """The one to show first, and to export. The search must have a result."""
        members = self.front_members(readability)
        return members[self._admitted([member.reward for member in members]).argmax()]

    def front(self, readability: Readability = by_size) -> list[Candidate]:
        return self.candidates(self.front_members(readability), readability)

    def front_members(self, readability: Readability = by_size) -> list[Member]:
        return _front(self._known(), self._space(readability))

    def trade_off(self) -> list[Member]:
        """The front of usual against worst reward, the most robust first; if physics changed."""
        return _trade_off(self._known())

    def pool(self, readability: Readability = by_size) -> list[Candidate]:
        return self.candidates(self._rivals(self._known(), self._space(readability)), readability)

    def suggest(self, front: Sequence[Candidate]) -> int:
        """The most readable of those within the limit, or else with nearly the best reward."""
        return int(self._admitted([candidate.quality for candidate in front] or [0.0]).argmax())

    def finalists(self, readability: Readability = by_size) -> list[Candidate]:
        """Only those that were confirmed, for the front under this taste or under size."""
        if not (front := self.front_members(readability)):
            return []
        members = list(dict.fromkeys(front + self.front_members()))
        admitted = self._admitted([member.reward for member in members])
        return self.candidates(list(compress(members, admitted)), readability)

    def _admitted(self, rewards: list[float]) -> NDArray[np.bool_]:
        if self.limit:
            return self.limit.admits(rewards)
        return np.array(rewards) >= max(rewards) - (1 - GOOD_ENOUGH) * np.ptp(rewards)

    def candidates(
        self, members: Sequence[Member], readability: Readability = by_size
    ) -> list[Candidate]:
        """``Solution.from_detail`` turns a candidate's detail into something to play or export."""
        return [
            Candidate(each.shown, each.reward, -float(cost), self.solution(each).detail())
            for each, cost in zip(members, self.costs(readability, members), strict=True)
        ]

    def solution(self, member: Member) -> Solution:
        pinned = {"formulas": member.formulas} if member.formulas else {}
        return Solution(self.spec, member.genes | pinned)

    def history(self) -> list[dict[str, Any]]:
        """Rows of "evaluations", "best", its "size", "median" and each archive's "coverage".

        The median is that of the population, or of all archives' elites. The last row is of now.
        """
        past = [row for row in self._history if row["evaluations"] < self.evaluations]
        return [*past, self._row()] if self.best() else []

    def state(self) -> State:
        return {
            "rng": self._rng.bit_generator.state,
            "evaluations": self.evaluations,
            "population": self.population.state(),
            "round": vars(self._round) | {k: _to_json(getattr(self._round, k)) for k in _TRIED},
            "record": _to_json(self._record),
            "arrivals": _to_json(self._arrivals),
            "history": list(self._history),
            "limit": self.limit.to_json(),
            "back_ends": self.back_ends,
        }

    def _restore(self, state: State) -> None:
        self._rng.bit_generator.state = state["rng"]
        self.evaluations = state["evaluations"]
        self.population = Population.from_state(state["population"])
        self._round = _Round(**state["round"] | {k: _from_json(state["round"][k]) for k in _TRIED})
        self._record, self._arrivals = _from_json(state["record"]), _from_json(state["arrivals"])
        self._history = list(state["history"])
        self.limit = Limit.from_json(state.get("limit", {}))
        self.back_ends = state.get("back_ends", [])

    def _begin(self, space: Space) -> None:
        """The first generation is never screened, so that there is a result from the start."""
        algorithm = self.spec.algorithm
        with self._staged([]):
            genes = algorithm.ask(self._rng, space, self.population)
        seed, share = (
            int(self._rng.integers(2**31)),
            self.spec.screening if self.evaluations else 1.0,
        )
        self._round = _Round(seed, share, genes)
        if isinstance(algorithm, Tuning):
            purpose, episodes = algorithm.asked_for(space, self.population)
            seed, share = (0, self.spec.final_share) if purpose == "trial" else (seed, episodes)
            self._round = _Round(seed, share, genes, purpose=purpose)

    def _end(self, space: Space) -> None:
        algorithm, ended = self.spec.algorithm, self._round
        if ended.share < 1:
            bred = {member.key for member in self.population.members}
            new = [member for member in ended.done if member.key not in bred]
            with self._staged(new or ended.done) as tried:
                finalists = algorithm.promising(space, tried, self.spec.finalist_count)
            self._round = _Round(ended.seed, 1.0, [member.genes for member in finalists])
            return
        tuning = isinstance(algorithm, Tuning)
        if not tuning and self.spec.task.confirmation > 1 and self._confirm(space):
            return
        with self._staged(ended.done + self._arrivals) as offspring:
            algorithm.tell(space, self.population, offspring)
        if ended.purpose == "trial":
            found = self._record + (self.population.members[-1:] if tuning else ended.done)
            kept = _front(found, space) + _front(found, self._space(by_size))
            self._record = list(
                dict.fromkeys(kept + self._rivals(found, space) + _trade_off(found))
            )
        self._arrivals, self._round = [], _Round()
        spacing = self.evaluations / MOST_HISTORY
        if not self._history or self.evaluations - self._history[-1]["evaluations"] >= spacing:
            self._history.append(self._row())

    @contextmanager
    def _staged(self, tried: list[Member]) -> Iterator[list[Member]]:
        """Within it, these and the population have the rewards of the stage that the search is in.

        Only the algorithm sees those. The front and all that is shown have the last stage's.
        """
        ends = self.spec.task.stage_ends
        spent = max(self.evaluations / self.spec.evaluations, self.time_spent)
        if (stage := bisect(ends, spent)) == len(ends):
            yield tried
            return
        self.population.rate_for(stage)
        try:
            yield [member.in_stage(stage) for member in tried]
        finally:
            self.population.rate_for(-1)

    def _confirm(self, space: Space) -> bool:
        """Try again those that would join the front, as many owe that to luck. If there are none,
        the whole generation is done.
        """
        ended = self._round
        sure, unsure = (ended.done, ended.held) if ended.share > 1 else ([], ended.done)
        known = {member.key: member for member in self._record + sure}
        unsure = [each.rated_as(known.get(each.key, each)) for each in unsure]
        found = self._record + sure + unsure
        front = _front(found, space) + _front(found, self._space(by_size))
        doubted = [each for each in unsure if each in front and each.key not in known]
        if not doubted:
            ended.done = sure + unsure
            return False
        genes, held = [each.genes for each in doubted], [m for m in unsure if m not in doubted]
        self._round = _Round(ended.seed, self.spec.task.confirmation, genes, sure, held)
        return True

    def _row(self) -> dict[str, Any]:
        best = self.best()
        assert best is not None
        members = self.population.everyone() or self._known()
        return {
            "evaluations": self.evaluations,
            "best": best.reward,
            "size": best.size,
            "median": float(np.median([member.reward for member in members])),
            "coverage": {name: each.coverage for name, each in self.population.archives.items()},
        }

    def _rivals(self, members: list[Member], space: Space) -> list[Member]:
        """The formulas nearest the front, each on its best body."""
        if not (self.spec.readable and members):
            return []
        by_formulas: dict[Shown, Member] = {}
        for member in fittest(members, len(members)):
            by_formulas.setdefault(member.shown, member)
        return ranked(space, list(by_formulas.values()), POOL)

    def _fresh(self) -> list[Member]:
        """Those that have had a full trial in a round that is not over.

        Those that await confirmation count only while there is no other result.
        """
        now = self._round
        if isinstance(self.spec.algorithm, Tuning):
            return []
        if self.spec.task.confirmation > 1 and self._record:
            return now.done if now.share > 1 else []
        return now.done + now.held if now.share >= 1 else []

    def _known(self) -> list[Member]:
        return self._record + self.population.everyone() + self._fresh()

    def _space(self, readability: Readability) -> Space:
        return Space(self.spec.genome, partial(self.costs, readability), self.spec.regions)

    def costs(self, readability: Readability, members: Sequence[Member]) -> NDArray[np.float64]:
        if readability is by_size or not self.spec.readable or not members:
            return np.array([member.size for member in members], np.float64)
        return -readability([member.shown for member in members])


def _front(members: list[Member], space: Space) -> list[Member]:
    steps = staircase([-member.reward for member in members], space.cost(members))
    return [members[index] for index in steps]


def _trade_off(members: list[Member]) -> list[Member]:
    tried = sorted((member for member in members if member.usual), key=lambda member: member.size)
    steps = staircase([-each.usual[-1] for each in tried], [-each.reward for each in tried])
    return [tried[index] for index in steps]


def _to_json(members: list[Member]) -> list[dict[str, Any]]:
    return [member.to_json() for member in members]


def _from_json(data: list[dict[str, Any]]) -> list[Member]:
    return [Member(**each) for each in data]
