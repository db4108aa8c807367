"""A voxel robot in its world: its body, its senses, and how its brain is wired to both."""

from functools import cached_property
from typing import Any

import numpy as np

import simulator
from mlpie.control.bodies import BODIES
from mlpie.control.bodies.base import BodyPlan, Phenotype
from mlpie.control.bodies.fixed import Biped
from mlpie.control.tasks.base import Port
from mlpie.control.tasks.voxels import legend
from mlpie.control.tasks.voxels.own_world import OWN
from mlpie.control.tasks.voxels.sensor_sets import SENSOR_SETS, placed
from mlpie.control.tasks.voxels.surroundings import Surroundings, readings_for
from mlpie.options import Choice, Flag, OptionError, Section, Several, Whole, option
from mlpie.search.genomes.base import Clock, Genes, Genome, Ports
from simulator.constants import STEPS_PER_SECOND
from simulator.growth import can_grow
from simulator.scene import scene_of

ARCHITECTURES = ("distributed", "messaging", "directional", "centralised")
BOUNCE_SECONDS = 0.1, 0.6  # From a small stiff body to a large soft one.


class Robot(Surroundings):
    body: BodyPlan = option(Biped(), "The robot's shape and materials.", Section(BODIES))
    architecture: str = option(
        "distributed",
        "A brain in each voxel reads its eight neighbours' sensors (distributed) or its four "
        "neighbours' messages (messaging, directional); or one brain runs all (centralised).",
        Choice(ARCHITECTURES),
    )
    sensors: tuple[str, ...] = option(
        ("area", "velocity_x", "velocity_y"),
        "What each voxel senses.",
        Several(Choice(simulator.SENSORS)),
    )
    readings: bool = option(
        True,
        "Also sense what the world calls for: the package, the goal, tilt or the terrain ahead.",
        Flag(),
        before=False,
    )
    sensor_set: str = option(
        "uniform",
        "For a centralised brain, in place of those sensors everywhere: touch in the bottom row, "
        "sight in the front column, or both with area and the top row's velocity (rich).",
        Choice(["uniform", *SENSOR_SETS]),
    )
    disabled: tuple[str, ...] = option(
        (), "Sensors that read zero.", Several(Choice(simulator.SENSORS))
    )
    channels: int = option(1, "The values in a message.", Whole(0, 8))
    period: int = option(5, "The steps between two decisions.", Whole(1, 100))
    steps: int = option(0, "The length of an episode; 0 is the world's own.", Whole(0, 10_000))

    def check(self) -> None:
        super().check()
        if self.architecture == "centralised" and self.body_genome:
            raise OptionError(
                "architecture",
                f"must be one of {', '.join(ARCHITECTURES[:-1])} if the body evolves.",
            )
        if self.sensor_set != "uniform" and self.architecture != "centralised":
            raise OptionError("sensor_set", "must be uniform unless the brain is centralised.")
        if not set(self.disabled) <= set(self.wiring.sensors):
            raise OptionError("disabled", f"must be among {', '.join(self.wiring.sensors)}.")
        try:
            scene_of(self.course).mesh_with(self._example)
        except simulator.InputError as error:
            if self.world != OWN:
                raise OptionError("world", f"{error}.") from error
            place = "start_column" if self.start_row is None else "start_row"
            cause = f"{error}. Choose a start with more room, or a smaller body."
            raise OptionError(place, cause) from error
        if self.body.durations(self._steps(1)) and not can_grow(self.course):
            raise OptionError(
                "world", "must be one where nothing else moves or overhangs, as the body grows."
            )

    @cached_property
    def course(self) -> simulator.Task:
        return self.course_for(self.body.shape)

    @cached_property
    def wiring(self) -> simulator.Architecture:
        if self.sensor_set != "uniform":
            return placed(self.sensor_set, self._example, self.disabled)
        more = readings_for(self.course) if self.readings else ()
        sensors = tuple(dict.fromkeys(self.sensors + more))
        if self.architecture == "centralised":
            return simulator.Centralised(sensors, self.disabled)
        if self.architecture == "distributed":
            return simulator.Distributed(sensors, self.disabled)
        directional = self.architecture == "directional"
        return simulator.Messaging(sensors, self.disabled, self.channels, directional)

    @cached_property
    def _example(self) -> simulator.Body:
        """The body, or one that fills the grid of those that evolve."""
        full = np.full(self.body.shape, simulator.Voxel.HORIZONTAL)
        return simulator.Body.of(full) if self.body_genome else self.body.build(None)

    @cached_property
    def ports(self) -> Ports:
        wiring, body = self.wiring, self._example
        copied = self.architecture != "centralised"
        names = wiring.input_names(body), wiring.output_names(body)
        times = tuple(name for name in names[0] if name.startswith("time"))
        clock = Clock(times, self.period / STEPS_PER_SECOND, BOUNCE_SECONDS) if times else None
        return Ports(*names, self.body.shape, copied, self._steps(1), self.period, clock=clock)

    @property
    def body_genome(self) -> Genome | None:
        return self.body if isinstance(self.body, Genome) else None

    def build_body(self, genes: Genes) -> simulator.Body:
        return self.body.build(genes)

    def describe_body(self, body: simulator.Body) -> list[list[int]]:
        return body.voxels.tolist()

    def identify_body(self, body: simulator.Body) -> Any:
        if not isinstance(body, Phenotype):
            return self.describe_body(body)
        phases = None if body.phases is None else body.phases.tolist()
        return [phases, *map(self.describe_body, body.stages or [body])]

    def legend(self) -> dict[str, Port]:
        return {name: legend.port(name) for name in (*self.ports.inputs, *self.ports.outputs)}

    def _steps(self, share: float) -> int:
        return max(1, round(min(share, 1) * (self.steps or self.course.steps)))
