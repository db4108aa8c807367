"""NSGA-II (Deb et al., 2002) on a loss and a cost, both to be minimised."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

Genome = TypeVar("Genome")
Indices = NDArray[np.intp]


class Survivors(NamedTuple):
    indices: Indices  # The fittest first: by rank, and then by crowding distance.
    ranks: Indices  # 0 for those that none dominates.


def survive(losses: ArrayLike, costs: ArrayLike, count: int) -> Survivors:
    """pymoo's rank-and-crowding survival, on arrays, as its Population objects are slow."""
    objectives = np.column_stack([losses, costs]).astype(np.float64)
    if not len(objectives):
        return Survivors(np.empty(0, np.intp), np.empty(0, np.intp))
    survival = RankAndCrowding()
    fronts = [np.sort(front) for front in survival.nds.do(objectives, n_stop_if_ranked=count)]
    crowding = [survival.crowding_func.do(objectives[front], n_remove=0) for front in fronts]
    ranks = np.repeat(np.arange(len(fronts)), [len(front) for front in fronts])
    order = np.lexsort((-np.concatenate(crowding), ranks))[:count]
    return Survivors(np.concatenate(fronts)[order], ranks[order])


def staircase(losses: ArrayLike, costs: ArrayLike, margin: float = 0.0) -> Indices:
    """The Pareto front, by rising cost. Each loss is more than ``margin`` below all before it."""
    order = np.lexsort(np.array([losses, costs]))
    ordered = np.asarray(losses, np.float64)[order]
    return order[ordered < np.minimum.accumulate(np.r_[np.inf, ordered[:-1]]) - margin]


@dataclass(frozen=True)
class Individual(Generic[Genome]):
    genome: Genome
    loss: float
    key: Hashable  # Equal for duplicates: a hash of the outputs, say.


class NSGA2(Generic[Genome]):
    """Ask for genomes, evaluate them, and tell the results. ``population`` is all of its state.

    Costs are never stored, because a person's estimated taste changes during the search.
    """

    def __init__(
        self,
        size: int,
        create: Callable[[np.random.Generator], Genome],
        vary: Callable[[np.random.Generator, Genome, Genome], Genome],
        population: Sequence[Individual[Genome]] = (),
    ) -> None:
        self.size = size
        self.create = create
        self.vary = vary
        self.population = list(population)  # The fittest first.

    def ask(self, rng: np.random.Generator) -> Genome:
        """A new genome at first; later, the child of the winners of two binary tournaments."""
        if not self.population:
            return self.create(rng)
        first, other = rng.integers(len(self.population), size=(2, 2)).min(axis=0)
        return self.vary(rng, self.population[first].genome, self.population[other].genome)

    def tell(
        self,
        offspring: Sequence[Individual[Genome]],
        cost: Callable[[list[Genome]], ArrayLike],
    ) -> None:
        """Choose the survivors by their costs now. Of duplicates, only the cheapest may survive."""
        everyone = [each for each in (*self.population, *offspring) if np.isfinite(each.loss)]
        if not everyone:
            return
        costs = np.asarray(cost([each.genome for each in everyone]))
        cheapest: dict[Hashable, int] = {}
        for index in np.argsort(costs, kind="stable"):
            cheapest.setdefault(everyone[index].key, int(index))
        distinct = list(cheapest.values())
        chosen = survive([everyone[i].loss for i in distinct], costs[distinct], self.size)
        self.population = [everyone[distinct[i]] for i in chosen.indices]
