"""What all networks have in common."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.architectures import Wiring
from simulator.brains.base import Brain, finite_array
from simulator.errors import InputError


@dataclass(frozen=True, eq=False)
class Layered(Brain):
    """`weights` is one vector that all units share, or has shape (rows, columns, size) for one
    in each voxel. It runs layer by layer and neuron by neuron; a subclass says what a neuron has.
    """

    weights: ArrayLike
    hidden: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(isinstance(size, int | np.integer) and size > 0 for size in self.hidden):
            raise InputError("each hidden layer needs a whole number of neurons from 1")

    def widths(self, wiring: Wiring) -> tuple[int, ...]:
        return wiring.inputs, *self.hidden, wiring.outputs


def networks(values: ArrayLike, size: int, wiring: Wiring) -> NDArray[np.float64]:
    """Return one row that all units share, or a row for each unit. Raises InputError."""
    array = finite_array(values, "weights")
    per_voxel = (*wiring.body.voxels.shape, size)
    if wiring.cells and array.shape == per_voxel:
        return array[*np.transpose(wiring.cells)]
    if array.shape == (size,):
        return array[None]
    shapes = f"({size},) or {per_voxel}" if wiring.cells else f"({size},)"
    raise InputError(f"the weights have shape {array.shape}; this network needs {shapes}")


def stride(rows: NDArray[np.float64]) -> int:
    """How far each unit's row is from the one before it: 0 if they share one."""
    return rows.shape[1] if len(rows) > 1 else 0
