"""CMA-ES (Hansen, 2016) from the library ``cmaes``, with a state of plain numbers and arrays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlpie.stored import State

if TYPE_CHECKING:
    from cmaes import CMA

Array = NDArray[np.float64]

LARGEST_STEP = 1e6
# What changes from one generation to the next, by our name and the library's.
_CHANGING = {
    "mean": "_mean",
    "step": "_sigma",
    "covariance": "_C",
    "step_path": "_p_sigma",
    "covariance_path": "_pc",
    "generation": "_g",
}


def started(mean: Array, step: float, size: int) -> State:
    """``size`` is the number of samples in a generation."""
    return _state(_new(mean, step, size))


def samples(state: State, seed: int) -> Array:
    optimiser = _optimiser(state)
    optimiser.reseed_rng(seed)
    return np.array([optimiser.ask() for _ in range(state["size"])])


def updated(state: State, best_first: ArrayLike) -> State:
    optimiser = _optimiser(state)
    optimiser.tell([(sample, rank) for rank, sample in enumerate(np.asarray(best_first))])
    return _state(optimiser)


def narrowed(state: State, kept: Sequence[int]) -> State:
    """With only these dimensions, and all that it has learnt about them."""
    vectors = {name: state[name][kept] for name in ("mean", "step_path", "covariance_path")}
    return state | vectors | {"covariance": state["covariance"][np.ix_(kept, kept)]}


def _new(mean: Array, step: float, size: int) -> "CMA":
    from cmaes import CMA  # It loads scipy.stats, which a process that only reads specs can spare.

    return CMA(mean, step, population_size=size)


def _optimiser(state: State) -> "CMA":
    optimiser = _new(state["mean"], state["step"], state["size"])
    vars(optimiser).update({theirs: 1 * state[ours] for ours, theirs in _CHANGING.items()})
    return optimiser


def _state(optimiser: "CMA") -> State:
    state = {ours: vars(optimiser)[theirs] for ours, theirs in _CHANGING.items()}
    step = min(float(state["step"]), LARGEST_STEP)
    return state | {"step": step, "size": optimiser.population_size}
