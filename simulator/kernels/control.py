"""From sensors through a brain to the goal lengths of springs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import taichi as ti

from simulator import records
from simulator.constants import ACTION_AMPLITUDE, NEUTRAL_ACTION
from simulator.kernels.memory import Pack, PackTable, Row, Span
from simulator.kernels.sensing import read
from simulator.kernels.values import Handle, Value, clamp, inline, let
from simulator.quantities import quantity_code


class Mind(Handle):
    """What a brain's kernel works with, for one robot.

    `code`, `parameters` and `memory` are the arrays of its Encoding. `step` counts from 0. `units`,
    `inputs` and `outputs` are counts, and this thread's units are `first_unit` up to `end_unit`.
    """

    def __init__(self, pack: Pack, robot: Row) -> None:
        plans, numbers = pack.launch.plans, pack.launch.numbers
        self.step, self.units = let(robot.steps), let(robot.units)
        self.inputs, self.outputs = let(robot.inputs), let(robot.outputs)
        self.first_unit, self.end_unit = pack.share(self.units)
        self.code = Span(plans, robot.code)
        self.parameters = Span(numbers, robot.parameters)
        self.memory = Span(numbers, robot.memory)

        self._sources = Span(plans, robot.sources)
        self.signals = Span(numbers, robot.signals)
        self.messages = self.signals.after(1 + robot.reading_count)
        self.new_outputs = self.messages.after(self.units * self.outputs)

    def input(self, unit: Value, index: Value) -> Value:
        return self.signals[self._sources[unit * self.inputs + index]]

    def output(self, unit: Value) -> Span:
        """A unit's outputs, to assign. They are clipped to [-1, 1]; not a number becomes 0."""
        return self.new_outputs.after(unit * self.outputs)


class Brains(Handle):
    """The compiled `think` of each kind of brain, with its number."""

    def __init__(self, kernels: Sequence[Callable]) -> None:
        self.numbered = [(number, inline(kernel(ti))) for number, kernel in enumerate(kernels)]


@inline
def control(pack: Pack, lane: Value, brains: Brains) -> None:
    """Let one robot sense, think and act."""
    robot = pack.robot(lane)
    mind = Mind(pack, robot)
    readings = PackTable(records.READING, Span(pack.launch.plans, robot.readings))
    for index in ti.ndrange(pack.share(robot.reading_count)):
        mind.signals[1 + index] = read(pack, lane, readings[index], mind.step)
    pack.sync()

    for number, think in ti.static(brains.numbered):
        if robot.brain == number:
            think(mind)
    pack.sync()

    for index in ti.ndrange(pack.share(mind.units * mind.outputs)):
        output = mind.new_outputs[index]
        mind.messages[index] = ti.select(ti.math.isnan(output), 0.0, clamp(output, -1.0, 1.0))
    pack.sync()

    drives = PackTable(records.DRIVE, Span(pack.launch.plans, robot.drives))
    if pack.leader:
        effort = 0.0
        for index in range(robot.drive_count):
            drive = drives[index]
            spring = pack.springs[drive.spring].lane(lane)
            mean = 0.5 * (mind.messages[drive.outputs[0]] + mind.messages[drive.outputs[1]])
            goal = NEUTRAL_ACTION + ACTION_AMPLITUDE * mean
            effort += ti.abs(goal - spring.goal)
            spring.goal = goal
        quantities = pack.status.lane(lane).quantities
        quantities[quantity_code("effort")] = quantities[quantity_code("effort")] + effort
    pack.sync()
