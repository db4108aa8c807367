"""Networks of leaky integrate-and-fire neurons, which spike at a threshold of potential.

Neurons tick 1,000 times a second, so a step has 20 ticks, and a neuron's spikes in one step are
the bits of one number: its *train*. Layers feed forward, so each runs a whole step before the next.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator.architectures import Wiring
from simulator.brains.base import Encoding, Think, finite_array
from simulator.brains.layered import Layered, networks, stride
from simulator.constants import (
    BLOCK,
    STATES,
    TICKS,
    TICKS_PER_SECOND,
)
from simulator.errors import InputError

# When all its sources fire at once, a potential equals its ceiling. Rounding must not fire it.
TIE = 1e-5


@dataclass(frozen=True, eq=False)
class Spiking(Layered):
    """A neuron has a weight for each neuron of the layer before, and no bias. The inputs have
    neurons too, each with one synapse of weight 1.

    `ranges` is the (low, high) of all inputs or of each; it maps to 5 to 50 spikes a second.
    With `window` 0, the standard rate coding, each decision starts its input trains afresh and
    counts its own output spikes. Otherwise the trains run on, and outputs are counted over that
    many decisions. No spikes put out -1, and 50 a second put out 1.

    With `spike_messages`, messages are spike trains that arrive a step later; `period` must be 1.
    `leak` and `recovery` are the rates a second at which potentials and homeostatic terms decay.
    """

    homeostasis: bool = True
    window: int = 5
    ranges: ArrayLike = (0.0, 1.0)
    spike_messages: bool = False
    threshold: float = 1.0
    leak: float = 10.0
    increment: float = 0.2
    recovery: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.window, int | np.integer) or not 0 <= self.window <= 1000:
            raise InputError("window must be a whole number of decisions from 0 to 1,000")
        if self.spike_messages and self.period != 1:
            raise InputError("spikes pass between voxels only at a period of 1")

    @staticmethod
    def size(inputs: int, hidden: tuple[int, ...], outputs: int) -> int:
        return sum(before * after for before, after in pairwise((inputs, *hidden, outputs)))

    @staticmethod
    def state_size(inputs: int, hidden: tuple[int, ...], outputs: int, homeostasis: bool) -> int:
        """Each neuron's potential, and with homeostasis its threshold and homeostatic term."""
        return (inputs + sum(hidden) + outputs) * (3 if homeostasis else 1)

    def encode(self, wiring: Wiring) -> Encoding:
        """A unit's memory holds each tick's input to one layer, that layer's trains, each input's
        ticks since its last spike, the output counts of the window, and its blocks of neurons.
        """
        widths = self.widths(wiring)
        rows = networks(self.weights, self.size(wiring.inputs, self.hidden, wiring.outputs), wiring)
        fan_outs, sums = _by_source(rows, widths)
        # Without homeostasis a threshold is its own ceiling and gains nothing, so it stays.
        states = np.zeros((wiring.units, sums.shape[1] // BLOCK, STATES, BLOCK))
        states[:, :, 1] = self.threshold
        ceilings = sums.reshape(len(rows), -1, BLOCK) + TIE
        states[:, :, 3] = ceilings if self.homeostasis else self.threshold
        widest, slots = _padded(max(widths)), max(self.window, 1)
        scratch = np.zeros((wiring.units, (TICKS + 2 + slots) * widest))
        memory = np.c_[scratch, states.reshape(wiring.units, -1)]

        ports = wiring.input_names, wiring.output_names
        coded = [coded_count(names, self.spike_messages) for names in ports]
        decays = 1 - np.array([self.leak, self.recovery]) / TICKS_PER_SECOND
        constants = finite_array([*decays, self.increment * self.homeostasis], "the constants")
        head = [stride(fan_outs), memory.shape[1], widest, self.period, self.window, *coded]
        return Encoding(
            code=[*head, len(widths), *widths, 0],
            parameters=np.r_[constants, self._ranges(wiring).ravel(), fan_outs.ravel()],
            memory=memory,
        )

    def _ranges(self, wiring: Wiring) -> NDArray[np.float64]:
        ranges = finite_array(self.ranges, "ranges")
        if ranges.shape not in ((2,), (wiring.inputs, 2)) or (np.diff(ranges) <= 0).any():
            raise InputError(f"ranges must be one rising pair, or {wiring.inputs} of them")
        return np.broadcast_to(ranges, (wiring.inputs, 2))

    @staticmethod
    def kernel(ti: Any) -> Think:
        from simulator.kernels.spikes import think

        return think


def coded_count(names: tuple[str, ...], spike_messages: bool) -> int:
    """How many inputs or outputs are rates. They come before those that are spike trains."""
    return sum(not (spike_messages and name.startswith("message")) for name in names)


def _padded(neurons: int) -> int:
    return neurons + -neurons % BLOCK


def _by_source(
    rows: NDArray[np.float64], widths: tuple[int, ...]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each network's weights by the neuron that they leave, and each neuron's sum of weights.

    Every layer is padded to whole blocks, with neurons that have no weights.
    """
    fan_outs, sums, start = [], [np.ones((len(rows), _padded(widths[0])))], 0
    for fan_in, neurons in pairwise(widths):
        layer = np.zeros((len(rows), _padded(neurons), fan_in))
        layer[:, :neurons] = rows[:, start : start + neurons * fan_in].reshape(-1, neurons, fan_in)
        fan_outs.append(layer.swapaxes(1, 2).reshape(len(rows), -1))
        sums.append(layer.sum(axis=2))
        start += neurons * fan_in
    return np.hstack(fan_outs), np.hstack(sums)
