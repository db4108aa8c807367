"""Make and vary formulas along their derivations, so that each child keeps the grammar's form."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate

from mlpie.formula import Formula, const
from mlpie.search.genomes.base import Rng, pick
from mlpie.search.grammar.language import DEEPEST, FREE, Language, Production, Subtree
from mlpie.search.trees import replaced

SPARE = 4  # The nodes beyond the least that a new part may have.
CROSSOVER = 0.15
_ATTEMPTS = 10


class Variation:
    """``number`` gives the value of a new free number."""

    def __init__(self, language: Language, number: Callable[[Rng], float] = Rng.normal) -> None:
        self.language = language
        self.number = number
        # For each rule: its options from the shortest, their sizes, and their chances summed.
        self._alternatives = {}
        for rule, options in language.options.items():
            ordered = sorted(options, key=language.least)
            chances = list(accumulate(option.chance for option in ordered))
            self._alternatives[rule] = ordered, [*map(language.least, ordered)], chances

    def grown(self, rng: Rng, rule: str, most: int, depth: int = 0) -> Formula:
        """A random formula of at most ``most`` nodes, or else one of the shortest."""
        if depth > DEEPEST:
            return self.language.shortest[rule]
        option = self._drawn(rng, rule, most)
        if option.formula is FREE:
            return const(self.number(rng))
        spare, parts = max(0, most - self.language.least(option)), {}
        for place in sorted(range(len(option.holes)), key=lambda _: rng.random()):
            hole = option.holes[place]
            room = self.language.shortest[hole].size + spare
            parts[place] = self.grown(rng, hole, room, depth + 1)
            spare = room - parts[place].size
        return option.filled([parts[place] for place in range(len(parts))])

    def varied(self, rng: Rng, rule: str, first: Formula, other: Formula, most: int) -> Formula:
        """A child that differs from ``first`` in one part, or else ``first`` itself."""
        sites = self.language.sites(rule, first)
        for _ in range(_ATTEMPTS):
            site = pick(rng, sites)
            if rng.random() < CROSSOVER:
                new = self._taken(rng, site, self.language.sites(rule, other))
            else:
                new = pick(rng, self._edits)(self, rng, site)
            if new != site.node and first.size - site.node.size + new.size <= most:
                return replaced(first, site.place, new)
        return first

    def _drawn(self, rng: Rng, rule: str, most: float) -> Production:
        options, sizes, chances = self._alternatives[rule]
        fitting = bisect_right(sizes, max(most, sizes[0]))
        return options[bisect_right(chances, rng.random() * chances[fitting - 1], hi=fitting - 1)]

    def _small(self, rng: Rng, rule: str) -> Formula:
        spare = int(rng.random() ** 2 * (SPARE + 1))
        return self.grown(rng, rule, self.language.shortest[rule].size + spare)

    def _taken(self, rng: Rng, site: Subtree, donors: Sequence[Subtree]) -> Formula:
        fitting = [each.node for each in donors if each.rule in self.language.reach[site.rule]]
        return pick(rng, fitting) if fitting else site.node

    def _regrown(self, rng: Rng, site: Subtree) -> Formula:
        return self._small(rng, site.rule)

    def _hoisted(self, rng: Rng, site: Subtree) -> Formula:
        """A part of it takes its place."""
        inside = self.language.sites(site.rule, site.node)
        return self._taken(rng, site, [each for each in inside if each.place])

    def _wrapped(self, rng: Rng, site: Subtree) -> Formula:
        """It becomes a part of something new."""
        return self._rebuilt(rng, site, [site.node], int(rng.random() * 60))

    def _rewritten(self, rng: Rng, site: Subtree) -> Formula:
        """Its parts stay, under another choice of its rule."""
        match = self.language.match(site.rule, site.node)
        assert match
        return self._rebuilt(rng, site, [part.node for part in match[1]], 0)

    def _rebuilt(self, rng: Rng, site: Subtree, kept: list[Formula], turn: int) -> Formula:
        """A choice whose holes take what they can of ``kept``, from the hole at ``turn`` on."""
        for _ in range(_ATTEMPTS):
            option = self._drawn(rng, site.rule, math.inf)
            count, left, parts = len(option.holes), list(kept), {}
            for place in ((turn + k) % count for k in range(count) if option.own):
                hole = option.holes[place]
                if part := next((each for each in left if self.language.match(hole, each)), None):
                    left.remove(part)
                    parts[place] = part
            if parts:
                holes = enumerate(option.holes)
                return option.filled([parts.get(k) or self._small(rng, hole) for k, hole in holes])
        return site.node

    _edits = (_regrown, _regrown, _hoisted, _wrapped, _wrapped, _rewritten)
