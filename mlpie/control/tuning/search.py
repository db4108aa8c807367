"""The course of a search for weighted sums.

A *cycle* tunes the weights of one set of terms, and then prunes it term by term, retuning whenever
that costs reward. Before each costly cut, the controller is rounded and put forward for the front.
The first cycle starts from every reading. Later ones start afresh, add nonlinear terms to the best
controller, or tune it on more episodes; they prune only what has caught up with it.
"""

import math
from typing import Any

import numpy as np

from mlpie.control.tasks.base import Purpose
from mlpie.control.tuning import cma
from mlpie.control.tuning.race import Race
from mlpie.control.tuning.state import (
    BEHIND,
    HARMLESS,
    HOPELESS,
    MOST_EPISODES,
    SAME,
    Finalist,
    TuningState,
)
from mlpie.control.tuning.sums import Array, Basis, Sums, size_of
from mlpie.control.tuning.terms import dense, grown, is_small
from mlpie.search.algorithms.population import Member
from mlpie.search.genomes.formulas import FormulaGenome

ROWS = 500  # Kept of the latest observations, and as many of the earlier ones.
TERM_NODES = 4  # A reading, its weight, times and plus.
# The spread of an output in a start from nothing: at first, and in turn afterwards.
FIRST_SPREAD, SMALL_SPREADS, LARGE_SPREADS = 0.5, (2.0, 4.0, 1.0), (1.0, 0.5, 0.25)


class TuningSearch:
    """Each step takes in the race that has ended, and starts the next."""

    def __init__(self, brain: FormulaGenome, least_samples: int, state: TuningState) -> None:
        self.brain, self.least_samples, self.now = brain, least_samples, state
        self.ports, self.outputs = brain.ports, len(brain.ports.outputs)
        self.rng = np.random.default_rng(state.seed)
        self.accepted: list[Member] = []
        if not state.race:
            self._start("begun", [[]], purpose="trial")

    @property
    def race(self) -> Race:
        return Race(**self.now.race)

    def take(self, members: list[Member]) -> None:
        race = self.race
        race.note([member.reward for member in members])
        self.now.race = vars(race)
        if race.over:
            _STEPS[self.now.step](self, race, members)

    def best_within_size(self) -> Sums:
        """What it would put forward if it had to stop now."""
        now = self.now
        if now.rows is None or not (sums := now.cut or now.sums):
            return []
        return self._basis(sums).shrunk(sums, self.outputs, self.brain.max_size)

    def roundings(self, sums: Sums, *digits: int) -> list[Sums]:
        basis = self._basis(sums)
        return [basis.rounded(sums, each) for each in digits]

    def rounder(self, members: list[Member]) -> int:
        """The place of the first of two roundings, unless it earns clearly less than the other."""
        rewards = [each.reward for each in self.now.finalists] + [m.reward for m in members]
        loss = members[-1].reward - members[0].reward
        return 0 if loss <= SAME / 2 * (max(rewards) - min(rewards)) else -1

    def _begun(self, race: Race, members: list[Member]) -> None:
        self._accept([], members[0])
        self._next_cycle()

    def _next_cycle(self) -> None:
        now, small = self.now, is_small(self.ports)
        now.cycle, now.pruning = now.cycle + 1, False
        # With few weights, starting afresh is cheap, and the likeliest way to something new.
        kinds = ("refine", "afresh", "grow") if small else ("afresh", "refine", "grow")
        kind = kinds[now.cycle % 3] if now.champion else "afresh"
        if now.starts:
            return self._tune(now.starts.pop(0))
        sums = dense(self.rng, self.ports) if kind == "afresh" else now.champion
        if kind == "grow" or (kind == "afresh" and small and now.cycle):
            sums = grown(self.rng, self.brain, sums, now.champion, rare=now.cycle > 3)
        return self._tune(sums)

    # Tuning.

    def _tune(self, sums: Sums) -> None:
        now = self.now
        now.sums, now.cut, now.mean, now.optimiser, now.medians = sums, [], sums, {}, []
        now.gains, now.stalls, now.effort, now.episodes = 0, 0, 0.0, 1
        random = [[[*term, self.rng.normal()] for *term, _ in sums] for _ in range(3)]
        idle = not any(weight for *_, weight in sums)
        self._start("observed", [sums, *random] if idle else [sums], purpose="observation")

    def _resume(self) -> None:
        self._start("observed", [self.now.sums, self.now.mean], purpose="observation")

    def _observed(self, race: Race, members: list[Member]) -> None:
        """Earlier observations stay beside the new ones, so that the basis changes gently."""
        now, ports = self.now, self.ports
        seen = np.concatenate([each.measures["inputs"] for each in members])
        parts = [seen.reshape(-1, len(ports.inputs)), *([] if now.rows is None else [now.rows])]
        now.rows = np.vstack([self.rng.choice(part, ROWS) for part in parts])
        decisions = float(np.mean([each.measures["decisions"] for each in members]))
        now.lasting = min(decisions * ports.period / ports.steps, 1.0)
        now.episodes = max(now.episodes, now.least_episodes)
        mean = self._basis(now.sums).normalised(now.mean)
        now.optimiser = (now.optimiser or self._optimiser(mean)) | {"mean": mean}
        self._sample()

    def _optimiser(self, mean: Array) -> dict[str, Any]:
        size, cycle = max(self.least_samples, cma.usual_samples(len(mean))), self.now.cycle
        if mean.any():
            typical = float(np.sqrt(np.square(mean).mean()))
            return cma.started(mean, typical * (0.25 if mean.all() else 0.5), size)
        later = (SMALL_SPREADS if is_small(self.ports) else LARGE_SPREADS)[cycle // 3 % 3]
        spread, size = (later, 2 * size) if cycle else (FIRST_SPREAD, size)
        return cma.started(mean, spread / math.sqrt(len(mean) / self.outputs), size)

    def _sample(self) -> None:
        now = self.now
        basis, seed = self._basis(now.sums), int(self.rng.integers(2**32))
        samples = [basis.sums(each) for each in cma.samples(now.optimiser, seed)]
        self._start("sampled", samples, [now.episodes] * 2)

    def _sampled(self, race: Race, members: list[Member]) -> None:
        now, ranking, basis = self.now, race.ranking, self._basis(self.now.sums)
        ranked = [basis.normalised(race.candidates[k]) for k in ranking]
        now.optimiser = cma.updated(now.optimiser, ranked)
        now.mean, now.effort = basis.sums(now.optimiser["mean"]), now.effort + max(now.lasting, 0.2)
        now.medians = [*now.medians, float(np.median([each[0] for each in race.rewards]))]
        best, middling = race.mean(ranking[0]), race.mean(ranking[(len(ranking) - 1) // 2])
        now.level = now.top is not None and best - middling <= now.least_gain / 2
        if len(now.medians) % now.stretch and not now.level:
            return self._sample()
        candidates = [now.sums, now.mean, race.candidates[ranking[0]], now.champion]
        return self._start("compared", candidates, [1 + now.episodes] * 2, safe=4)

    def _compared(self, race: Race, members: list[Member]) -> None:
        """Keep the best of the last winner, the mean and the best sample; go on while that pays."""
        now, champion = self.now, race.mean(3)
        if now.top is None:  # The only finalist so far does nothing.
            now.floor = now.top = champion
        winner = max((1, 2, 0), key=lambda k: race.mean(k) - (k == 2) * SAME * now.span)
        now.top = max(now.top, race.mean(winner))
        gained = self._gained(race, winner)
        now.sums, now.score = race.candidates[winner], race.mean(winner)
        now.gains, now.stalls = now.gains + gained, 0 if gained else now.stalls + 1
        behind = (champion - now.score) / (now.span or 1)
        lost = behind > (BEHIND if now.cycle else HOPELESS)
        if now.pruning:
            lost &= size_of(now.sums, self.outputs) <= self.brain.max_size
            over = behind <= 0 or (lost and now.cycle > 0 and behind > HOPELESS)
            patience, allowance = 1 if behind < HARMLESS else 2, 10
        else:
            over, patience, allowance = False, 5 if now.lasting < 0.2 else 3, 40
        over |= now.stalls >= (1 if now.level else patience)
        if not over and now.effort < allowance + 5 * len(now.sums):
            now.episodes = min(now.episodes + (-1 if gained else 1), MOST_EPISODES)
            if gained and now.gains.bit_count() == 1 and not (now.cycle or now.pruning):
                return self._put_forward(self.best_within_size(), "resume")  # An early result.
            return self._resume()
        if lost and (now.cycle or now.pruning):
            return self._next_cycle()
        now.pruning, now.episodes = True, now.least_episodes
        return self._prune()

    def _gained(self, race: Race, winner: int) -> bool:
        """Whether the winner beat the last one in both heats, or the samples set a record."""
        now, least = self.now, self.now.least_gain
        starts = range(0, len(now.medians), now.stretch)
        *earlier, latest = [np.mean(now.medians[at : at + now.stretch]) for at in starts]
        if earlier and abs(race.mean(winner) - now.score) < least / 4:
            return False
        steady = np.greater_equal(race.rewards[winner], race.rewards[0]).all()
        beaten = steady and race.mean(winner) - race.mean(0) > least
        return bool(beaten or latest > max(earlier, default=math.inf) + least)

    # Pruning.

    def _prune(self) -> None:
        """Try the controller without each of its terms."""
        now = self.now
        if len(now.sums) < 2:
            return self._put_forward(now.sums, "cycle")
        basis = self._basis(now.sums)
        candidates = [basis.without(now.sums, [k]) for k in range(len(now.sums))]
        return self._start("ablated", candidates, [now.episodes, 1 + now.episodes])

    def _ablated(self, race: Race, members: list[Member]) -> None:
        """Try it without ever more of the terms that it missed least; of equals, the products."""
        sums, ranking = self.now.sums, race.ranking
        basis, enough = self._basis(sums), race.mean(ranking[0]) - SAME * self.now.span
        weights = np.abs(basis.normalised(sums))
        tied = [k for k in ranking[: len(members)] if race.mean(k) >= enough]
        order = sorted(tied, key=lambda k: (len(sums[k][1]) < 2, weights[k]))
        order += [k for k in ranking if k not in tied]
        excess = (size_of(sums, self.outputs) - self.brain.max_size) / TERM_NODES
        least = max(1, math.ceil(excess / 3))
        counts = {min(k, len(sums) - 1) for k in (least, least + 1, 2 * least + 1, 4 * least)}
        candidates = [sums, *(basis.without(sums, order[:count]) for count in sorted(counts))]
        self._start("pruned", candidates, [2 + 2 * self.now.episodes])

    def _pruned(self, race: Race, members: list[Member]) -> None:
        now, enough = self.now, race.mean(0) - self.now.least_gain
        if harmless := [k for k in range(1, len(race.candidates)) if race.mean(k) >= enough]:
            now.sums = race.candidates[harmless[-1]]
            return self._prune()
        now.cut = race.candidates[1]
        return self._put_forward(now.sums, "retune")

    # Putting forward.

    def _put_forward(self, sums: Sums, then: str) -> None:
        """Race its roundings against the best finalist that is no larger."""
        now, size = self.now, size_of(sums, self.outputs)
        now.then = then
        if not sums or size > self.brain.max_size:
            return self._go_on()
        *_, rival = (each.sums for each in now.finalists if each.size <= size)
        roundings = self.roundings(sums, 1, 2, 3)
        return self._start("rounded", [rival, *roundings], [2 + 2 * now.episodes])

    def _rounded(self, race: Race, members: list[Member]) -> None:
        """The two roundest that are not clearly worse go on to the final trial."""
        span, known = self.now.span, [each.sums for each in self.now.finalists]
        rival, *scores = (member.reward for member in members)
        enough = max(rival - BEHIND * span, max(scores) - HARMLESS * span)
        fit = [each for each, k in zip(race.candidates[1:], scores, strict=True) if k >= enough]
        new = [each for place, each in enumerate(fit) if each not in [*known, *fit[:place]]]
        return self._start("judged", new[:2], purpose="trial") if new else self._go_on()

    def _judged(self, race: Race, members: list[Member]) -> None:
        chosen = self.rounder(members)
        self._accept(race.candidates[chosen], members[chosen])
        self._go_on()

    def _accept(self, sums: Sums, member: Member) -> None:
        self.accepted.append(member)
        self.now.admit(Finalist(sums, member.size, member.reward))

    def _go_on(self) -> None:
        if self.now.then == "retune":
            return self._tune(self.now.cut)
        return self._resume() if self.now.then == "resume" else self._next_cycle()

    def _start(
        self,
        step: str,
        candidates: list[Sums],
        heats: list[int] | None = None,
        purpose: Purpose = "practice",
        safe: int = 0,
    ) -> None:
        self.now.step, self.now.purpose = step, purpose
        self.now.race = vars(Race(candidates, heats or [1], safe))

    def _basis(self, sums: Sums) -> Basis:
        return Basis(sums, self.ports, self.now.rows)


_STEPS = {
    "begun": TuningSearch._begun,
    "observed": TuningSearch._observed,
    "sampled": TuningSearch._sampled,
    "compared": TuningSearch._compared,
    "ablated": TuningSearch._ablated,
    "pruned": TuningSearch._pruned,
    "rounded": TuningSearch._rounded,
    "judged": TuningSearch._judged,
}
