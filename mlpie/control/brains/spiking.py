"""Leaky integrate-and-fire networks (thesis 2.2.3 and 2.2.4), and automata of them (4.2)."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

import simulator
from mlpie.control.brains.stateful import Stateful, Weights
from mlpie.options import Choice, Flag, OptionError, Real, Whole, option
from mlpie.search.genomes.base import Ports
from simulator.brains.spiking import TIE, coded_count
from simulator.constants import STEPS_PER_SECOND
from simulator.sensors import PROXIMITY_RANGE

# The values that give the fewest and the most spikes, by how an input's name begins.
RANGES = {"area": (0.7, 1.5), "touch": (0.0, 1.0), "proximity": (0.0, PROXIMITY_RANGE)}
OTHER_RANGE = (-1.0, 1.0)


class Spiking(Stateful):
    label = "Spiking network"

    homeostasis: bool = option(True, "Each spike raises its neuron's threshold a while.", Flag())
    coding: str = option(
        "moving",
        "Rate coding: each decision on its own (standard, for long periods), or over a window.",
        Choice(("standard", "moving")),
    )
    window: int = option(5, "The decisions over which moving coding counts spikes.", Whole(1, 100))
    spike_messages: bool = option(
        False, "Voxels pass each other spikes, and not numbers. The period must be 1.", Flag()
    )
    threshold: float = option(1.0, "The potential above which a neuron first fires.", Real(0, 100))
    leak: float = option(10.0, "The rate a second at which potentials decay.", Real(0, 1000))
    increment: float = option(0.2, "What a spike adds to a threshold.", Real(0, 100))
    recovery: float = option(10.0, "The rate a second at which that decays.", Real(0, 1000))

    def on(self, ports: Ports) -> Self:
        if self.spike_messages and not (ports.period == 1 and ports.copied):
            raise OptionError(
                "spike_messages",
                "must be false unless each voxel has a network "
                "of its own, and the task's period is 1.",
            )
        return super().on(ports)

    def layer_shapes(self) -> list[tuple[int, ...]]:
        return [(neurons, fan_in) for fan_in, neurons in pairwise(self.widths)]

    @cached_property
    def _settings(self) -> dict[str, Any]:
        known = RANGES | {"time": (0.0, self.ports.steps / STEPS_PER_SECOND)}
        same = ("homeostasis", "threshold", "leak", "increment", "recovery")
        return {name: getattr(self, name) for name in same} | {
            "window": self.window if self.coding == "moving" else 0,
            "ranges": [
                known.get(name.partition("_")[0], OTHER_RANGE) for name in self.ports.inputs
            ],
        }

    def simulated(self, weights: Weights, **common: Any) -> simulator.Brain:
        passes = self.spike_messages
        return simulator.Spiking(weights, spike_messages=passes, **self._settings, **common)

    def stepper(self, weights: Weights) -> tuple[Callable[..., Any], dict[str, Any]]:
        ports = self.ports.inputs, self.ports.outputs
        coded = [coded_count(names, self.spike_messages) for names in ports]
        given = {"period": self.ports.period, "coded": coded, "tie": TIE}
        return spiking_step, given | self._settings


def spiking_step(values: np.ndarray, layers: list, state: dict, **given: object) -> np.ndarray:
    """Neurons tick 20 times a step. The first inputs and outputs, as many as "coded" says, are
    rates of 5 to 50 spikes a second. Each of the others holds a step's spikes in its binary digits.
    """
    settings: dict = given
    (inputs, outputs), ticks = settings["coded"], np.arange(20 * settings["period"])[:, None, None]
    low, high = np.array(settings["ranges"], np.float32)[:inputs].T
    gaps = (1000 / (5 + 45 * ((values[:, :inputs] - low) / (high - low)).clip(0, 1))).astype(int)
    silence = state.get("silence", 0) + ticks
    if settings["window"]:
        past = silence[-1] % gaps
        state["silence"] = np.where(past < len(ticks), past, silence[-1]) + 1
    trains = (values[:, inputs:] * 2**20).astype(int) >> ticks & 1
    spikes = np.concatenate([silence % gaps == 0, trains], axis=2).astype(np.float32)

    kept, kept_excess = (1 - settings[name] / 1000 for name in ("leak", "recovery"))
    for number, layer in enumerate([np.eye(values.shape[1], dtype=np.float32), *layers]):
        drive = (layer @ spikes[..., None])[..., 0]
        ceiling = (layer.sum(axis=-1, dtype=float) + settings["tie"]).astype(np.float32)
        spikes = np.zeros_like(drive)
        first = spikes[0].copy(), spikes[0] + settings["threshold"], spikes[0].copy()
        potential, threshold, excess = state.get(f"layer {number}", first)
        for tick in range(len(ticks)):
            if settings["homeostasis"]:
                threshold = np.minimum(threshold, ceiling) + excess
            potential = potential * kept + drive[tick]
            spikes[tick] = fires = potential > threshold
            potential[fires] = 0
            excess = np.where(fires, excess + settings["increment"], excess * kept_excess)
        state[f"layer {number}"] = potential, threshold, excess

    window = max(settings["window"], 1)
    state["counts"] = [*state.get("counts", []), spikes[..., :outputs].sum(axis=0)][-window:]
    rates = sum(state["counts"]) / (window * settings["period"])
    messages = (spikes[..., outputs:] * 2.0 ** (ticks - 20)).sum(axis=0)
    return np.hstack([np.minimum(2 * rates - 1, 1), messages])
