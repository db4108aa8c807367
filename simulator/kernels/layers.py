"""Layers of neurons, for the brains whose weights lie neuron by neuron."""

from __future__ import annotations

import taichi as ti

from simulator.kernels.control import Mind
from simulator.kernels.memory import Span
from simulator.kernels.values import Value, inline


@inline
def dot(weights: Span, values: Span, count: Value) -> Value:
    total = 0.0
    for index in range(count):
        total += weights[index] * values[index]
    return total


@inline
def feed_forward(
    mind: Mind, unit: Value, layers: Value, widths: Span, weights: Span, values: Span
) -> None:
    """Run a tanh MLP, and leave the activations of all its layers, inputs first, in `values`."""
    for index in range(mind.inputs):
        values[index] = mind.input(unit, index)
    cursor, start = 0, 0
    for layer in range(layers):
        fan_in, before = widths[layer], values.after(start)
        for neuron in range(widths[layer + 1]):
            own = weights.after(cursor)
            before[fan_in + neuron] = ti.tanh(dot(own, before, fan_in) + own[fan_in])
            cursor += fan_in + 1
        start += fan_in
    for index in range(mind.outputs):
        mind.output(unit)[index] = values[start + index]


@inline
def sort(values: Span, count: Value) -> None:
    """Shell's sort, which needs no further memory and no recursion."""
    gap = count
    while gap > 1:
        gap = gap // 3 + 1
        for index in range(gap, count):
            value, place = values[index], index
            while place >= gap:
                if not values[place - gap] > value:
                    break
                values[place] = values[place - gap]
                place -= gap
            values[place] = value
