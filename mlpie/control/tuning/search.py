"""The course of a search for weighted sums.

A *cycle* tunes the weights of one set of terms, and then prunes it term by term, retuning whenever
that costs reward. Before each costly cut, the controller is rounded and put forward for the front.
Many terms are first *thinned* to the size limit, a few at a time, while the tuning goes on.
The first cycle starts from every reading. Later ones start afresh, add nonlinear terms to the best
controller, or tune it on more episodes; they prune only what has caught up with it.
"""

import math

import numpy as np

from mlpie.control.tasks.base import Purpose
from mlpie.control.tuning import cma
from mlpie.control.tuning.cuts import cuts_of
from mlpie.control.tuning.generations import first_step, heats, sample_count
from mlpie.control.tuning.race import Race
from mlpie.control.tuning.state import (
    BEHIND,
    BRIEF,
    HARMLESS,
    HOPELESS,
    MOST_EPISODES,
    SAME,
    Finalist,
    TuningState,
)
from mlpie.control.tuning.sums import Basis, Sums, size_of
from mlpie.control.tuning.terms import dense, grown, is_small
from mlpie.search.algorithms.population import Member
from mlpie.search.genomes.formulas import FormulaGenome

ROWS = 500  # Kept of the latest observations, and as many of the earlier ones.
FALLEN, RETRIES = 0.5, 3  # A first cycle that stalls before that share of an episode starts again.
THIN_SHARE = 0.04  # Of its nodes, at each cut.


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
        now.gains, now.stalls, now.effort, now.episodes, now.longest = 0, 0, 0.0, 1, 0.0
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
        lasted = [each.measures["decisions"][0] * ports.period / ports.steps for each in members]
        now.lasting, now.longest = min(float(np.mean(lasted)), 1.0), max(now.longest, *lasted)
        now.episodes = max(now.episodes, now.least_episodes)
        mean = self._basis(now.sums).normalised(now.mean)
        if now.top is None and not mean.any() and lasted[0] < FALLEN:  # To do nothing is to fall.
            now.retries = RETRIES
        size = sample_count(now, self.least_samples)
        optimiser = now.optimiser or cma.started(mean, first_step(now, ports, mean), size)
        now.optimiser = optimiser | {"mean": mean, "size": size}
        self._sample()

    def _sample(self) -> None:
        now = self.now
        basis, seed = self._basis(now.sums), int(self.rng.integers(2**32))
        samples = [basis.sums(each) for each in cma.samples(now.optimiser, seed)]
        self._start("sampled", samples, heats(now, len(samples)))

    def _sampled(self, race: Race, members: list[Member]) -> None:
        now, ranking, basis = self.now, race.ranking, self._basis(self.now.sums)
        ranked = [basis.normalised(race.candidates[k]) for k in ranking]
        now.optimiser = cma.updated(now.optimiser, ranked)
        now.mean = basis.sums(now.optimiser["mean"])
        now.effort += 1 if now.pruning else max(now.lasting, BRIEF)
        now.medians = [*now.medians, float(np.median([each[0] for each in race.rewards]))]
        if now.thinning is not None:
            regained = now.medians[-1] >= now.thinning or len(now.medians) >= now.stretch
            return self._thin() if regained else self._sample()
        best, middling = race.mean(ranking[0]), race.mean(ranking[(len(ranking) - 1) // 2])
        now.level = now.top is not None and best - middling <= now.least_gain / 2
        if len(now.medians) % now.stretch and not now.level:
            return self._sample()
        # Until the controller fits, no finalist shows what it earned before the cut.
        rival = now.whole if now.pruning and not self._fits(now.whole) else now.champion
        candidates = [now.sums, now.mean, race.candidates[ranking[0]], rival]
        return self._start("compared", candidates, [1 + now.episodes] * 2, safe=4)

    def _compared(self, race: Race, members: list[Member]) -> None:
        """Keep the best of the last winner, the mean and the best sample; go on while that pays."""
        now, rival = self.now, race.mean(3)
        if now.top is None:  # The only finalist so far does nothing.
            now.floor = now.top = rival
        winner = max((1, 2, 0), key=lambda k: race.mean(k) - (k == 2) * SAME * now.span)
        now.top = max(now.top, race.mean(winner))
        gained = self._gained(race, winner)
        # More episodes cannot tell apart what earns the same in every one.
        flat = np.ptp([race.mean(k) for k in range(3)] + [now.score]) < now.least_gain / 4
        now.sums, now.score = race.candidates[winner], race.mean(winner)
        now.gains, now.stalls = now.gains + gained, 0 if gained else now.stalls + 1 + int(flat)
        behind = (rival - now.score) / (now.span or 1)
        stalled = now.stalls >= now.patience(behind)
        if stalled or self._tuned_enough(behind):
            return self._tuned(behind, stalled)
        now.episodes = min(now.episodes + (-1 if gained else int(not flat)), MOST_EPISODES)
        if gained and now.gains.bit_count() == 1 and not (now.cycle or now.pruning):
            return self._put_forward(self.best_within_size(), "resume")  # An early result.
        return self._resume()

    def _tuned_enough(self, behind: float) -> bool:
        """Many terms that do not fit the size limit are only worth tuning until they are cut."""
        now, fits = self.now, self._fits(self.now.sums)
        each = 5 if not now.many else 10 if fits else 1
        if now.pruning and (behind <= 0 or (fits and now.cycle > 0 and behind > HOPELESS)):
            return True
        return now.effort >= (10 if now.pruning else 40) + each * len(now.sums)

    def _tuned(self, behind: float, stalled: bool) -> None:
        now, fits = self.now, self._fits(self.now.sums)
        if now.cycle or now.pruning:
            if behind > (BEHIND if now.cycle else HOPELESS) and (fits or not now.pruning):
                return self._put_forward(now.sums if now.pruning else [], "cycle")
        elif stalled and now.retries and now.longest < FALLEN:
            now.retries -= 1
            return self._put_forward(self.best_within_size(), "retry")
        now.episodes = now.least_episodes
        if now.many and not fits:
            now.thinning = float(np.mean(now.medians[-now.stretch :])) - BEHIND * now.span
            return self._thin()
        now.pruning = True
        return self._prune_from(now.sums)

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

    def _thin(self) -> None:
        """Cut the terms that the others can best stand in for, and let the optimiser go on."""
        now, most = self.now, self.brain.max_size
        size = max(most, int((1 - THIN_SHARE) * size_of(now.mean, self.outputs)))
        basis = self._basis(now.mean)
        now.sums = now.mean = basis.shrunk(now.mean, self.outputs, size)
        if not now.sums:  # The size limit has no room for a reading.
            now.thinning = None
            return self._next_cycle()
        kept = [basis.terms.index(term) for *term, _ in now.sums]
        now.optimiser, now.medians = cma.narrowed(now.optimiser, kept), []
        if self._fits(now.sums):
            now.thinning, now.stalls, now.effort = None, 0, 0.0
        return self._resume()

    def _prune_from(self, sums: Sums) -> None:
        self.now.sums = self.now.whole = sums
        self._put_forward(sums, "prune")

    def _prune(self) -> None:
        """Try the controller without each of its terms."""
        now = self.now
        if len(now.sums) < 2:
            return self._put_forward(now.sums, "cycle")
        basis = self._basis(now.sums)
        candidates = [basis.without(now.sums, [k]) for k in range(len(now.sums))]
        return self._start("ablated", candidates, [now.episodes, 1 + now.episodes])

    def _ablated(self, race: Race, members: list[Member]) -> None:
        now, ranking = self.now, race.ranking
        enough = race.mean(ranking[0]) - SAME * now.span
        tied = [k for k in ranking[: len(members)] if race.mean(k) >= enough]
        basis, most = self._basis(now.sums), self.brain.max_size
        cuts = cuts_of(now.sums, basis, ranking, tied, self.outputs, most)
        self._start("pruned", [now.whole, *cuts], [2 + 2 * now.episodes])

    def _pruned(self, race: Race, members: list[Member]) -> None:
        """A cut is judged against the tuned controller, so that small losses cannot add up."""
        now, enough = self.now, race.mean(0) - self.now.least_gain
        cuts = [max((2, 1), key=race.mean), *range(3, len(race.candidates))]
        if harmless := [k for k in cuts if race.mean(k) >= enough]:
            now.sums = race.candidates[harmless[-1]]
            newly_fits = self._fits(now.sums) and not self._fits(now.whole)
            return self._prune_from(now.sums) if newly_fits else self._prune()
        now.cut = race.candidates[cuts[0]]
        if now.sums == now.whole:
            return self._tune(now.cut)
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
        match self.now.then:
            case "resume":
                self._resume()
            case "retry":
                self._tune(dense(self.rng, self.ports))
            case "prune":
                self._prune()
            case "retune":
                self._tune(self.now.cut)
            case _:
                self._next_cycle()

    def _fits(self, sums: Sums) -> bool:
        return size_of(sums, self.outputs) <= self.brain.max_size

    def _start(
        self,
        step: str,
        candidates: list[Sums],
        episodes: list[int] | None = None,
        purpose: Purpose = "practice",
        safe: int = 0,
    ) -> None:
        self.now.step, self.now.purpose = step, purpose
        self.now.race = vars(Race(candidates, episodes or [1], safe))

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
