"""NSGA-II (Deb et al., 2002) on a loss and a cost, both to be minimised.

Costs are never stored, because a person's estimated taste changes during the search.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding


class Evaluated(Protocol):
    @property
    def loss(self) -> float: ...

    @property
    def key(self) -> Hashable:
        """Equal for duplicates: a hash of the outputs, say."""


Rival = TypeVar("Rival", bound=Evaluated)
Genome = TypeVar("Genome")
Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Individual(Generic[Genome]):
    """The plainest ``Evaluated`` genome."""

    genome: Genome
    loss: float
    key: Hashable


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


def select(members: Sequence[Rival], costs: ArrayLike, count: int) -> list[Rival]:
    """The survivors, the fittest first. Of members with equal keys, only the first competes.

    ``costs`` may have a column for each of several.
    """
    first: dict[Hashable, int] = {}
    for index, member in enumerate(members):
        if math.isfinite(member.loss):
            first.setdefault(member.key, index)
    rivals = list(first.values())
    chosen = survive([members[i].loss for i in rivals], np.take(costs, rivals, axis=0), count)
    return [members[rivals[i]] for i in chosen.indices]


def select_cheapest(members: Sequence[Rival], costs: ArrayLike, count: int) -> list[Rival]:
    """``select``, where the cheapest of members with equal keys competes."""
    order = np.argsort(costs, kind="stable")
    return select([members[i] for i in order], np.take(costs, order), count)


def parents(
    rng: np.random.Generator, ranked: Sequence[Rival], size: int = 2, deal: Literal["C", "F"] = "C"
) -> tuple[Rival, Rival]:
    """The winners of two tournaments of ``size``, among members that are sorted fittest first.

    Entrants are dealt to one tournament after the other ("C"), or to both in turn ("F").
    """
    first, other = rng.integers(len(ranked), size=2 * size).reshape(2, -1, order=deal).min(axis=1)
    return ranked[first], ranked[other]
