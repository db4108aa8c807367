"""Runs the compiled loop on a sample, on one thread or several."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np

from mlpie.formula import Formula
from mlpie.formula.compiled import nodes
from mlpie.formula.compiled.jit import compiled
from mlpie.formula.operators import Array
from mlpie.formula.rewrite.neaten import tidy
from mlpie.regression.customary import customary
from mlpie.regression.fitting.evaluation import WEIGHT
from mlpie.regression.fitting.fitter import found_of, free_places
from mlpie.regression.fitting.genes import GENE, TERM, WIDTH
from mlpie.regression.fitting.judge import Standard, make_scratch, make_work
from mlpie.regression.fitting.sample import Sample
from mlpie.regression.fitting.space import InputSpace, input_of
from mlpie.regression.found import Found
from mlpie.regression.methods.memetic import prices
from mlpie.regression.methods.memetic.chance import Samplers
from mlpie.regression.methods.memetic.grafts import Site
from mlpie.regression.methods.memetic.inputs import leaves_of, unit_products
from mlpie.regression.methods.memetic.members import Members
from mlpie.regression.methods.memetic.offspring import FAMILY, SIBLINGS, Nursery, Parents, breed
from mlpie.regression.methods.memetic.rules import make_rules
from mlpie.regression.model import Model
from mlpie.regression.search_space import SearchSpace
from mlpie.regression.settings import SearchSettings, sources_of
from mlpie.regression.unit import CALENDAR_YEAR

HEAD_ROWS = 256  # On a table of at least twice as many rows, a child is first tried on so many.
_THOROUGH = 30  # Steps of fitting for a formula that is given.


class Breeder:
    """Its members' genes are fitted to normalised columns. Their trees are in the table's units."""

    def __init__(self, sample: Sample, settings: SearchSettings, threads: int) -> None:
        self.settings, self.threads = settings, threads
        self._allowed = SearchSpace(self.settings, sources_of(sample.drawn.variables))
        self._years = {v.name for v in sample.drawn.variables if v.unit == CALENDAR_YEAR}
        kept = self._allowed.kept_terms()
        leaves = leaves_of(sample.drawn, not settings.scaled)
        # A term that is kept may be a bare column, which other terms can still use.
        self.space = space = InputSpace(sample, [*leaves, *kept], normalised=True)
        for source, weight in zip(space.inputs[len(leaves) :], kept.values(), strict=False):
            source["kept"], source["weight"], source["affine"] = True, weight, False
        if settings.units == "off":
            space.inputs["affine"] = False
        self.rules = make_rules(settings, space)
        self.products = unit_products(space.data, space.leaves, of_target=False)

    @property
    def rows(self) -> float:
        """How many were observed."""
        return self._standard.objective.rows

    @cached_property
    def _standard(self) -> Standard:
        return self.space.standard._replace(operators=self.rules.operators)

    @cached_property
    def _nurseries(self) -> list[Nursery]:
        rows = self._standard.rows
        count = rows.shape[1] // HEAD_ROWS
        heads = np.stack(np.split(rows[:, : count * HEAD_ROWS], count, 1) if count > 1 else [rows])
        heads[:, WEIGHT] /= np.linalg.norm(heads[:, WEIGHT], axis=1, keepdims=True)
        nurseries = []
        for _ in range(self.threads):
            scratch, genes = make_scratch(self._standard), np.zeros((5, WIDTH), GENE)
            works, stream = (make_work(heads), make_work(heads)), np.zeros(1, np.uint64)
            site = Site(heads[0], *works, scratch.algebra, genes[2:], stream)
            nurseries.append(Nursery(genes[:2], scratch, site, heads))
        return nurseries

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.threads)

    def samplers(self, guess: prices.Prices, used: Array, lawlike: bool) -> Samplers:
        operators, any_sums, inputs = (
            self.settings.operators,
            self.rules.any_sums,
            self.space.inputs,
        )
        return prices.make_samplers(
            operators, any_sums, lawlike, inputs, self.products, guess, used
        )

    def breed(
        self, evaluations: int, rng: np.random.Generator, parents: Parents, samplers: Samplers
    ) -> Members:
        """The children that are worth keeping. The families are shared out among the threads."""
        seeds = rng.integers(2**64, size=-(-evaluations // FAMILY), dtype=np.uint64)
        children, shares = Members.blank(len(seeds) * SIBLINGS), min(self.threads, len(seeds))
        kernel, nurseries = compiled(breed), self._nurseries

        def work(share: int) -> None:
            first, end = len(seeds) * share // shares, len(seeds) * (share + 1) // shares
            slots = slice(first * SIBLINGS, end * SIBLINGS)
            arrays = children.genes[slots], children.trees[slots], children.metrics[slots]
            left = evaluations - first * FAMILY
            common = parents, self.rules, samplers, self._standard
            kernel(*arrays, seeds[first:end], left, *common, nurseries[share])

        list((map if shares == 1 else self._pool.map)(work, range(shares)))
        return children.usable

    def refit(self, members: Members, steps: int = _THOROUGH) -> Members:
        """Settle, fit, prune and judge them in place. With no steps, only write their trees."""
        none, nothing = Members.blank(0), np.empty(0)
        parents = Parents(none.genes, none.metrics, nothing, nothing, nothing, np.empty((0, 2)))
        whole, seeds = np.empty(0, np.int64), np.empty(0, np.uint64)
        samplers = Samplers(whole, whole, whole, whole, nothing, self.products)
        arrays, common = (members.genes, members.trees, members.metrics), (self.rules, samplers)
        compiled(breed)(*arrays, seeds, steps, parents, *common, self._standard, self._nurseries[0])
        members.found[:] = None
        return members

    def members_of(self, models: Sequence[Model], normalised: bool = False) -> Members:
        """Whole models as members, not yet fitted. ``normalised`` ones are in the space's units."""
        members, scales = Members.blank(len(models)), self.space.inputs["scale"]
        for slot, model in zip(members.genes, models, strict=True):
            whole = self.space.sample.model(self._in_leaves(model.whole), tuple(model.fixed))
            genes = self.space.encode(whole.formula, free_places(whole)).genes[:WIDTH]
            with np.errstate(all="ignore"):
                for gene in () if normalised else genes[genes["op"] == nodes.VAR]:
                    genes["value"][gene["parent"]] *= scales[gene["column"]] ** gene["value"]
                if not normalised:
                    genes["value"][(genes["op"] == TERM) & (genes["parent"] == 0)] /= scales[-1]
            slot[: len(genes)] = genes
        return members

    def found(self, members: Members) -> list[Found]:
        for place in np.flatnonzero([found is None for found in members.found]):
            formula, fixed = self.space.decode(members.trees[place])
            model = self._written(self.space.sample.model(formula, fixed))
            members.found[place] = found_of(model, members.metrics[place], self.rows)
        return members.found.tolist()

    def _written(self, model: Model) -> Model:
        settings = self.settings
        if settings.kept:
            return replace(model, formula=tidy(model.formula, settings.operators))
        ranges = self.space.sample.ranges
        usual = model if settings.scaled else customary(model, ranges, self._years)
        changed = usual.formula != model.formula
        return usual if changed and self._allowed.allows(usual.formula) else model

    def _in_leaves(self, node: Formula) -> Formula:
        """With each indicator and table as the search's own table of that category."""
        if not node.name:
            return node.with_args([self._in_leaves(arg) for arg in node.args])
        if input_of(node) in self.space.places:
            return node
        leaf = next(each for each in self.space.leaves if node.variables[0] in each.variables)
        given = {level.indicator: level.value for level in node.levels} or {node.name: 1.0}
        values = {code: given.get(name, 0.0) for _, code, name in reversed(leaf.levels)}
        reach = max(map(abs, values.values())) or 1.0  # Equal values would make levels one.
        return leaf.with_values([values[c] + 1e-9 * reach * (c + 1) for _, c, _ in leaf.levels])
