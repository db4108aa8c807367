"""The kernel of `simulator.brains.spiking`, which describes its arrays."""

from __future__ import annotations

import taichi as ti

from simulator.constants import (
    BLOCK,
    FASTEST,
    SLOWEST,
    STATES,
    STEPS_PER_SECOND,
    TICKS,
    TICKS_PER_SECOND,
    TRAIN_SCALE,
)
from simulator.kernels.control import Mind
from simulator.kernels.memory import Span
from simulator.kernels.values import (
    Handle,
    Value,
    clamp,
    element,
    inline,
    least,
    let,
    take_lowest_bit,
)

CONSTANTS = 3


class Neurons(Handle):
    """One unit's part of the arrays."""

    def __init__(self, mind: Mind, unit: Value) -> None:
        code = mind.code
        self.unit = unit
        self.widest, self.period, self.window = let(code[2]), let(code[3]), let(code[4])
        self.coded_inputs, self.coded_outputs = let(code[5]), let(code[6])
        self.layers, self.widths = let(code[7]), code.after(8)
        self.slots = let(ti.max(self.window, 1))
        self.ranges = mind.parameters.after(CONSTANTS)
        self.weights = self.ranges.after(2 * mind.inputs + code[0] * unit)
        self.drive = mind.memory.after(code[1] * unit)  # (ticks, widest); zero between layers
        self.trains = self.drive.after(TICKS * self.widest)
        self.silences = self.trains.after(self.widest)
        self.counts = self.silences.after(self.widest)  # (slots, widest)
        self.states = self.counts.after(self.slots * self.widest)


def think(mind: Mind) -> None:
    for unit in range(mind.first_unit, mind.end_unit):
        network = Neurons(mind, unit)
        slot = mind.step // network.period % network.slots
        counts = network.counts.after(slot * network.widest)
        for output in range(network.coded_outputs):
            counts[output] = 0.0
        for step in range(network.period):
            _code_inputs(mind, network, step)
            _run_layers(mind, network)
            for output in range(network.coded_outputs):
                spikes = ti.math.popcnt(ti.cast(network.trains[output], ti.i32))
                counts[output] = counts[output] + spikes
        for output in range(mind.outputs):
            value = network.trains[output] / TRAIN_SCALE
            if output < network.coded_outputs:
                total = 0.0
                for each in range(network.slots):
                    total += network.counts[each * network.widest + output]
                share = total * (STEPS_PER_SECOND / FASTEST) / (network.slots * network.period)
                value = 2.0 * share - 1.0  # a rate, read as a value from -1 to 1
            mind.output(unit)[output] = value


@inline
def _code_inputs(mind: Mind, network: Neurons, step: Value) -> None:
    """Drive the input neurons for one step of the period."""
    for index in range(mind.inputs):
        value = mind.input(network.unit, index)
        train = 0
        if index < network.coded_inputs:
            low, high = network.ranges[2 * index], network.ranges[2 * index + 1]
            share = clamp((value - low) / (high - low), 0.0, 1.0)
            frequency = SLOWEST + share * (FASTEST - SLOWEST)  # a value, sent as a rate
            gap = ti.cast(TICKS_PER_SECOND / frequency, ti.i32)
            silence = ti.cast(network.silences[index], ti.i32)
            start = silence + TICKS * step
            # The step's last tick is this far from a multiple of the gap, which is at least a step.
            past = ti.raw_mod(start + TICKS - 1, gap)
            train = (1 << TICKS - 1) >> ti.min(past, TICKS)
            if (step == network.period - 1) & (network.window > 0):
                spiked = past < TICKS * network.period
                network.silences[index] = ti.select(spiked, past + 1, start + TICKS)
        else:
            train = ti.cast(value * TRAIN_SCALE, ti.i32)
        while train:
            network.drive[take_lowest_bit(train) * network.widest + index] = 1.0


@inline
def _run_layers(mind: Mind, network: Neurons) -> None:
    """A layer fires, and then each of its spikes adds its neuron's weights to the next's drive."""
    cursor, first_block = 0, 0
    for layer in range(network.layers):
        neurons = network.widths[layer]
        for block in range((neurons + BLOCK - 1) // BLOCK):
            _fire(mind, network, network.states.after(STATES * BLOCK * first_block), BLOCK * block)
            first_block += 1
        blocks = (network.widths[layer + 1] + BLOCK - 1) // BLOCK
        for neuron in range(ti.select(blocks > 0, neurons, 0)):
            train = ti.cast(network.trains[neuron], ti.i32)
            while train:
                drive = network.drive.after(take_lowest_bit(train) * network.widest)
                for block in range(blocks):
                    target = drive.after(BLOCK * block)
                    _store(
                        target, _load(target) + _load(network.weights.after(cursor + BLOCK * block))
                    )
            cursor += BLOCK * blocks


@inline
def _fire(mind: Mind, network: Neurons, state: Span, first: Value) -> None:
    """Tick a block of neurons through one step, and use up their drive."""
    kept, kept_excess, increment = mind.parameters[0], mind.parameters[1], mind.parameters[2]
    potential, threshold = _load(state), _load(state.after(BLOCK))
    excess, ceiling = _load(state.after(2 * BLOCK)), _load(state.after(3 * BLOCK))
    zero = ti.Vector([0.0] * BLOCK)
    trains, bit = zero, 1.0
    for tick in range(TICKS):
        drive = network.drive.after(tick * network.widest + first)
        threshold = least(threshold, ceiling) + excess
        potential = potential * kept + _load(drive)  # it leaks, and integrates
        _store(drive, zero)
        fires = potential > threshold
        potential = ti.select(fires, 0.0, potential)
        trains = ti.select(fires, trains + bit, trains)
        excess = ti.select(fires, excess + increment, excess * kept_excess)  # for the next tick
        bit *= 2.0
    _store(state, potential)
    _store(state.after(BLOCK), threshold)
    _store(state.after(2 * BLOCK), excess)
    _store(network.trains.after(first), trains)


def _load(span: Span) -> Value:
    return let(ti.Vector([span[index] for index in range(BLOCK)]))


def _store(span: Span, block: Value) -> None:
    block = let(block)
    for index in range(BLOCK):
        span[index] = element(block, index)
