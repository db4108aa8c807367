"""Architectures: which sensors and messages feed a brain, and how many copies of it run.

A brain is a function from inputs to outputs. An architecture runs it in one or more *units*, and
wires each unit's inputs to sensors and to other units' outputs.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from simulator.body import Body
from simulator.errors import InputError
from simulator.mesh import Ints
from simulator.sensors import BEARINGS, SENSORS

# Steps in (row, column), clockwise. Row 0 is the top.
MOORE = {
    "up_left": (-1, -1),
    "up": (-1, 0),
    "up_right": (-1, 1),
    "right": (0, 1),
    "down_right": (1, 1),
    "down": (1, 0),
    "down_left": (1, -1),
    "left": (0, -1),
}
SIDES = ("up", "right", "down", "left")
# These read the same in every voxel, so a unit has each once.
WHOLE_ROBOT = ("tilt", *BEARINGS)

Cell = tuple[int, int]


class Reading(NamedTuple):
    """An input that is a sensor's value."""

    cell: Cell
    sensor: str


class Message(NamedTuple):
    """An input that is what a unit put out the previous time."""

    unit: int
    output: int


Source = Reading | Message | None  # None is a constant zero


@dataclass(frozen=True, eq=False)
class Wiring:
    """An architecture applied to one body."""

    body: Body
    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    cells: tuple[Cell, ...]  # the (row, column) of each unit; empty for a central unit
    readings: tuple[Reading, ...]
    sources: Ints  # (units, inputs) signals; see records.ROBOT
    actions: Ints  # for each actuator, its place among all units' outputs

    @property
    def units(self) -> int:
        return len(self.sources)

    @property
    def inputs(self) -> int:
        return len(self.input_names)

    @property
    def outputs(self) -> int:
        return len(self.output_names)


@dataclass(frozen=True)
class Architecture(ABC):
    """`sensors` are in every voxel. Those in `disabled` keep their inputs, and read zero."""

    sensors: tuple[str, ...] = ("area", "velocity_x", "velocity_y")
    disabled: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "sensors", tuple(self.sensors))
        object.__setattr__(self, "disabled", tuple(self.disabled))
        for sensor in self.sensors + self.disabled:
            if sensor not in SENSORS:
                raise InputError(f"unknown sensor {sensor!r}; the sensors are {', '.join(SENSORS)}")
        if len(set(self.sensors)) < len(self.sensors):
            raise InputError("a sensor is listed twice")

    @abstractmethod
    def input_names(self, body: Body) -> tuple[str, ...]:
        """Names for a unit's inputs; each is a Python identifier."""

    @abstractmethod
    def output_names(self, body: Body) -> tuple[str, ...]:
        """Names for a unit's outputs."""

    @abstractmethod
    def unit_cells(self, body: Body) -> list[Cell]:
        """The voxels that run a unit, whose first output is their action; none if it is central."""

    @abstractmethod
    def sources(self, body: Body) -> list[list[Source]]:
        """What feeds each input of each unit."""

    def wire(self, body: Body) -> Wiring:
        return _wire(self, body)


@dataclass(frozen=True)
class Centralised(Architecture):
    """One unit reads every voxel's sensors and drives every actuator.

    `placement` confines sensors to some voxels: (("touch", ((2, 0), (2, 3))), ...) gives each
    sensor's (row, column) cells. Sensors that it leaves out are in every voxel.
    """

    placement: tuple[tuple[str, tuple[Cell, ...]], ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        placed = dict(self.placement).items()
        placement = tuple((sensor, tuple(map(tuple, cells))) for sensor, cells in placed)
        object.__setattr__(self, "placement", placement)

    def _readings(self, body: Body) -> list[Reading]:
        voxels, placement = _cells(body.filled), dict(self.placement)
        for sensor, cells in placement.items():
            if sensor not in self.sensors or not set(cells) <= set(voxels):
                raise InputError(f"{sensor!r} must be one of `sensors`, and be placed on voxels")
        placement |= dict.fromkeys(WHOLE_ROBOT, tuple(voxels[:1]))
        return [
            Reading(cell, sensor)
            for cell, sensor in product(voxels, self.sensors)
            if sensor not in placement or cell in placement[sensor]
        ]

    def input_names(self, body: Body) -> tuple[str, ...]:
        return tuple(_at(reading.sensor, reading.cell) for reading in self._readings(body))

    def output_names(self, body: Body) -> tuple[str, ...]:
        return tuple(_at("action", cell) for cell in _cells(body.actuators))

    def unit_cells(self, body: Body) -> list[Cell]:
        return []

    def sources(self, body: Body) -> list[list[Source]]:
        return [[*self._readings(body)]]


@dataclass(frozen=True)
class Distributed(Architecture):
    """A unit in each actuator reads its own sensors and those of its eight neighbours.

    Its own come first, then the neighbours' clockwise from the top left; a missing one reads zero.
    """

    @property
    def _local(self) -> list[str]:
        return [name for name in self.sensors if name not in WHOLE_ROBOT]

    def input_names(self, body: Body | None = None) -> tuple[str, ...]:
        return (*self.sensors, *(f"{name}_{way}" for way, name in product(MOORE, self._local)))

    def output_names(self, body: Body | None = None) -> tuple[str, ...]:
        return ("action",)

    def unit_cells(self, body: Body) -> list[Cell]:
        return _cells(body.actuators)

    def sources(self, body: Body) -> list[list[Source]]:
        local = self._local
        readings: dict[Cell, list[Source]] = {
            cell: [Reading(cell, sensor) for sensor in local] for cell in _cells(body.filled)
        }
        missing: list[Source] = [None] * len(local)
        rows = []
        for row, column in self.unit_cells(body):
            sources: list[Source] = [Reading((row, column), sensor) for sensor in self.sensors]
            for down, across in MOORE.values():
                sources += readings.get((row + down, column + across), missing)
            rows.append(sources)
        return rows


@dataclass(frozen=True)
class Messaging(Architecture):
    """A unit in every voxel reads its own sensors and what its four neighbours last sent it.

    It sends `channels` values to each side if `directional`, and else the same ones to all sides.
    """

    channels: int = 1
    directional: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.channels, int) or self.channels < 0:
            raise InputError(f"channels must be a whole number from 0, not {self.channels!r}")

    def _messages(self, suffixes: list[str]) -> tuple[str, ...]:
        channels = range(1, self.channels + 1)
        return tuple(f"message{channel}{suffix}" for suffix, channel in product(suffixes, channels))

    def input_names(self, body: Body | None = None) -> tuple[str, ...]:
        return (*self.sensors, *self._messages([f"_from_{side}" for side in SIDES]))

    def output_names(self, body: Body | None = None) -> tuple[str, ...]:
        suffixes = [f"_to_{side}" for side in SIDES] if self.directional else [""]
        return ("action", *self._messages(suffixes))

    def unit_cells(self, body: Body) -> list[Cell]:
        return _cells(body.filled)

    def sources(self, body: Body) -> list[list[Source]]:
        unit_at = {cell: unit for unit, cell in enumerate(self.unit_cells(body))}
        rows = []
        for cell in unit_at:
            row: list[Source] = [Reading(cell, sensor) for sensor in self.sensors]
            for number, side in enumerate(SIDES):
                other = (cell[0] + MOORE[side][0], cell[1] + MOORE[side][1])
                links = body.below if side in ("up", "down") else body.right
                linked = other in unit_at and links[min(cell, other)]
                first = 1 + self.directional * self.channels * ((number + 2) % 4)
                row += [
                    Message(unit_at[other], first + channel) if linked else None
                    for channel in range(self.channels)
                ]
            rows.append(row)
        return rows


def _cells(mask: np.ndarray) -> list[Cell]:
    return [(row, column) for row, column in np.argwhere(mask).tolist()]


def _at(name: str, cell: Cell) -> str:
    return name if name in WHOLE_ROBOT else f"{name}_r{cell[0]}_c{cell[1]}"


@lru_cache(maxsize=512)
def _wire(architecture: Architecture, body: Body) -> Wiring:
    rows, cells = architecture.sources(body), architecture.unit_cells(body)
    output_names = architecture.output_names(body)
    used = dict.fromkeys(source for row in rows for source in row)
    readings = tuple(
        source
        for source in used
        if isinstance(source, Reading) and source.sensor not in architecture.disabled
    )
    signal: dict[Source, int] = {reading: place for place, reading in enumerate(readings, 1)}
    for source in used:
        if isinstance(source, Message):
            signal[source] = 1 + len(readings) + source.unit * len(output_names) + source.output
    if cells:
        actions = [unit * len(output_names) for unit, at in enumerate(cells) if body.actuators[at]]
    else:
        actions = list(range(len(output_names)))
    return Wiring(
        body=body,
        input_names=architecture.input_names(body),
        output_names=output_names,
        cells=tuple(cells),
        readings=readings,
        sources=np.array([[signal.get(source, 0) for source in row] for row in rows], np.int64),
        actions=np.array(actions),
    )
