"""The formulas that a grammar allows: derive one from codons, or find how one is derived."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

from mlpie.errors import InputError
from mlpie.formula import OPERATORS, Formula, const, var
from mlpie.formula.parser import MAX_DEPTH
from mlpie.search.grammar.bnf import CONST, VAR, check_used, read_rules
from mlpie.search.grammar.patterns import HOLE, Pattern, Script, holes_of, patterns_of

MAX_NODES = 2000  # Of any rule's shortest formula.
DEEPEST = 40  # Rules inside one another, after which each takes its shortest way.
FREE = Formula("const", name="free", value=1.0)  # In a pattern, it matches any number.


@dataclass(frozen=True, eq=False)
class Production:
    """One way to rewrite a rule."""

    formula: Formula
    script: Script
    holes: tuple[str, ...]
    chance: float  # That random codons choose it.
    own: int  # Its nodes, without those in the holes.

    @staticmethod
    def of(pattern: Pattern) -> "Production":
        chance = math.prod(1 / step[1] for step in pattern.script if isinstance(step, tuple))
        holes = tuple(holes_of(pattern.script))
        return Production(*pattern, holes, chance, pattern.formula.size - len(holes))

    def filled(self, parts: Sequence[Formula]) -> Formula:
        return _filled(self.formula, parts)


class Subtree(NamedTuple):
    """A part of a formula, and a rule from which it comes."""

    place: int  # In the order of ``Formula.walk``.
    rule: str
    node: Formula


Match = tuple[Production, list[Subtree]]  # Places count from the node that matched.


class Language:
    """The formulas that a grammar allows. A faulty grammar or unknown name raises InputError.

    ``groups`` are further names, each for any one of some variables. <const> is one of
    ``constants``, or any number if there are none. ``starts`` are the rules of ``outputs``: the
    one with an output's name, or else the first. Messages call a variable by the ``noun``.
    """

    def __init__(
        self,
        text: str,
        variables: Sequence[str],
        constants: Sequence[float] = (),
        outputs: Sequence[str] = ("",),
        groups: Mapping[str, Sequence[str]] | None = None,
        noun: str = "column",
    ) -> None:
        rules, groups = read_rules(text), groups or {}
        self.starts = [f"<{n}>" if f"<{n}>" in rules else next(iter(rules)) for n in outputs]
        check_used(rules, self.starts)
        patterns = {
            rule: [_ungrouped(each, groups) for each in some]
            for rule, some in patterns_of(rules, self.starts, [*variables, *groups], noun).items()
        }
        if not constants and CONST not in rules:
            for some in patterns.values():
                some[:] = [each._replace(formula=_unsigned(each.formula)) for each in some]
        leaves = {VAR: [*map(var, variables)], CONST: [*map(const, constants)] or [FREE]}
        leaves |= {f"[{name}]": [*map(var, members)] for name, members in groups.items()}
        scripts = [pattern.script for some in patterns.values() for pattern in some]
        for rule in holes_of(tuple(chain(*scripts))):
            if rule not in patterns:
                count = len(leaves[rule])
                patterns[rule] = [Pattern(f, ((k, count),)) for k, f in enumerate(leaves[rule])]
        self.options = {rule: [*map(Production.of, some)] for rule, some in patterns.items()}
        self.shortest: dict[str, Formula] = {}
        self._find_shortest()
        nodes = [n for some in self.options.values() for each in some for n in each.formula.walk()]
        used = {node.op for node in nodes}
        self.operators = tuple(op for op in OPERATORS if op in used)
        self.variables = {node.name for node in nodes if node.op == "var"}
        self.numbers = sorted({n.value for n in nodes if n.op == "const" and n is not FREE})
        self._next = {rule: _steps(some) for rule, some in self.options.items()}
        self._heads = {rule: _by_head(some) for rule, some in self.options.items()}
        self.reach = {rule: self._reach(rule) for rule in self.options}
        self.match = lru_cache(maxsize=16384)(self._match)

    @property
    def has_one_shape(self) -> bool:
        """Whether its formulas differ in nothing but their free numbers."""
        return all(len(options) == 1 for options in self.options.values())

    def least(self, option: Production) -> int:
        """The nodes of the shortest formula that it leads to."""
        return option.own + sum(self.shortest[hole].size for hole in option.holes)

    def least_using(self, rule: str, groups: Sequence[Collection[str]]) -> float:
        """The nodes of its shortest formula that has a variable of each group; inf if none has."""
        least: dict[str, dict[int, int]] = {name: {} for name in self.options}
        changed = True
        while changed:  # The fewest nodes with which each rule meets each set of groups.
            changed = False
            for name, option in ((n, o) for n, options in self.options.items() for o in options):
                own = set(option.formula.variables)
                sizes = {sum(1 << k for k, g in enumerate(groups) if own & set(g)): option.own}
                for hole in option.holes:
                    pairs = [
                        (a | b, m + n) for a, m in sizes.items() for b, n in least[hole].items()
                    ]
                    sizes = dict(sorted(pairs, key=lambda pair: -pair[1]))
                for met, size in sizes.items():
                    if size < least[name].get(met, math.inf):
                        least[name][met], changed = size, True
        return least[rule].get(2 ** len(groups) - 1, math.inf)

    def derive(self, rule: str, codons: Sequence[int], wraps: int, most: int) -> Formula:
        """Grammatical evolution's mapping: each choice is the next codon modulo their number.

        It always ends: after ``wraps`` returns to the first codon, or once the formula has more
        than ``most`` nodes, each rule that is left takes its shortest way.
        """
        stream, nodes = chain.from_iterable(repeat(codons, wraps + 1)), 0

        def rewritten(rule: str, depth: int) -> Formula:
            nonlocal nodes
            path: tuple[Any, ...] = ()
            parts = []
            while not isinstance(step := self._next[rule][path], Production):
                if isinstance(step, str):
                    parts.append(rewritten(step, depth + 1))
                    path += (step,)
                    continue
                codon = next(stream, None) if step > 1 else 0
                if not path and (codon is None or nodes > most or depth > DEEPEST):
                    return self.shortest[rule]
                path += (((codon or 0) % step, step),)
            nodes += step.own
            return step.filled(parts)

        return rewritten(rule, 0)

    def codons(self, rule: str, formula: Formula) -> Iterator[tuple[int, int]]:
        """Each choice that derives a formula of ``rule``, with the number of choices there."""
        option, sites = self._matched(rule, formula)
        parts = iter(sites)
        for step in option.script:
            if isinstance(step, str):
                yield from self.codons(step, next(parts).node)
            elif step[1] > 1:
                yield step

    def sites(self, rule: str, formula: Formula) -> list[Subtree]:
        """Every rule in the derivation of a formula of ``rule``, the outermost first."""
        sites = [Subtree(0, rule, formula)]
        for place, name, node in sites:  # The list grows as it is read.
            for offset, inner, part in self._matched(name, node)[1]:
                sites.append(Subtree(place + offset, inner, part))
        return sites

    def is_free(self, site: Subtree) -> bool:
        """Whether it is a number that may have any value."""
        return site.rule == CONST and self.options[CONST][0].formula is FREE

    def _matched(self, rule: str, formula: Formula) -> Match:
        match = self.match(rule, formula)
        assert match, f"{formula} is not of {rule}."
        return match

    def _match(self, rule: str, node: Formula) -> Match | None:
        """The first step of a derivation of ``node``, if there is one."""
        for inner, first in self.reach[rule].items():
            heads = self._heads[inner]
            for option in chain(heads.get(_head(node), ()), heads.get(_head(FREE), ())):
                sites: list[tuple[float, Subtree]] = []
                if self._fits(option.formula, node, 0, sites):
                    if first:
                        return first, [Subtree(0, first.holes[0], node)]
                    return option, [site for _, site in sorted(sites, key=lambda each: each[0])]
        return None

    def _fits(self, pattern: Formula, node: Formula, place: int, sites: list[Any]) -> bool:
        if pattern.op == HOLE:
            sites.append((pattern.value, Subtree(place, pattern.name, node)))
            return self.match(pattern.name, node) is not None
        if _head(pattern) != _head(node):
            return pattern is FREE and node.op == "const"
        place += 1
        for wanted, arg in zip(pattern.args, node.args, strict=True):
            if not self._fits(wanted, arg, place, sites):
                return False
            place += arg.size
        return True

    def _reach(self, rule: str) -> dict[str, Production | None]:
        """The rules that it may simply become, nearest first, each with the first step there."""
        reach: dict[str, Production | None] = {rule: None}
        queue = [rule]
        for name in queue:  # The list grows as it is read.
            for option in self._heads[name].get(_head(Formula(HOLE)), ()):
                if (inner := option.holes[0]) not in reach:
                    reach[inner] = reach[name] or option
                    queue.append(inner)
        return reach

    def _find_shortest(self) -> None:
        """Knuth's generalisation of Dijkstra's algorithm."""
        shortest = self.shortest
        while waiting := [
            (rule, option)
            for rule, options in self.options.items()
            if rule not in shortest
            for option in options
            if all(hole in shortest for hole in option.holes)
        ]:
            rule, option = min(waiting, key=lambda each: self.least(each[1]))
            shortest[rule] = formula = option.filled([shortest[hole] for hole in option.holes])
            if formula.size > MAX_NODES or formula.depth > MAX_DEPTH:
                raise InputError(
                    f"Even the shortest formula of the grammar's {rule} has more than "
                    f"{MAX_NODES:,} nodes or {MAX_DEPTH} levels."
                )


def _head(node: Formula) -> Any:
    return (node.op, node.name, node.value) if node.op in ("var", "const") else node.op


def _by_head(options: list[Production]) -> dict[Any, list[Production]]:
    heads: dict[Any, list[Production]] = {}
    for option in options:
        heads.setdefault(_head(option.formula), []).append(option)
    return heads


def _steps(options: list[Production]) -> dict[Script, int | str | Production]:
    """After each beginning of a script: the number of choices, a hole's rule, or the option."""
    steps: dict[Script, int | str | Production] = {each.script: each for each in options}
    for option in options:
        for place, step in enumerate(option.script):
            steps[option.script[:place]] = step if isinstance(step, str) else step[1]
    return steps


def _filled(node: Formula, parts: Sequence[Formula]) -> Formula:
    if node.op == HOLE:
        return parts[int(node.value)]
    if node is FREE:
        return const(node.value)
    return node.with_args([_filled(arg, parts) for arg in node.args]) if node.args else node


def _unsigned(node: Formula) -> Formula:
    """-<const> is read as -1 * <const>, which for a free number is just <const>."""
    args = [*map(_unsigned, node.args)]
    if node.op == "mul" and args[0] == const(-1) and (args[1].op, args[1].name) == (HOLE, CONST):
        return args[1]
    return node.with_args(args)


def _ungrouped(pattern: Pattern, groups: Mapping[str, Sequence[str]]) -> Pattern:
    """A group's name becomes a further hole, whose rule is that name in square brackets."""
    script, count = list(pattern.script), len(holes_of(pattern.script))

    def opened(node: Formula) -> Formula:
        if node.op != "var" or node.name not in groups:
            return node.with_args([*map(opened, node.args)])
        script.append(rule := f"[{node.name}]")
        return Formula(HOLE, name=rule, value=count + len(script) - len(pattern.script) - 1)

    return Pattern(opened(pattern.formula), tuple(script))
