"""A robot of voxels travels to the right, in one of EvoGym's worlds or on generated terrain."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control import interruption
from mlpie.control.bodies import BODIES
from mlpie.control.bodies.base import BodyPlan, Phenotype
from mlpie.control.bodies.fixed import Biped
from mlpie.control.tasks.base import Agent, AgentTrial, ControlTask, FreshRewards, Port
from mlpie.control.tasks.voxels import export, legend, replay
from mlpie.control.tasks.voxels.sensor_sets import SENSOR_SETS, placed
from mlpie.errors import InputError
from mlpie.options import Choice, OptionError, Real, Section, Several, Whole, option
from mlpie.search.genomes.base import Genes, Genome, Ports
from simulator.architectures import Wiring
from simulator.brains.base import Blind
from simulator.constants import STEPS_PER_SECOND
from simulator.scene import scene_of

ARCHITECTURES = ("distributed", "messaging", "directional", "centralised")
NO_TAICHI = (
    "Voxel robots need Taichi, which is not installed. It has no build for Linux on Arm or for "
    "Python 3.14; elsewhere, `pip install taichi` adds it."
)
CHECKED_STARTS, PUPIL_STARTS = 5, 3
CHECKED_SEED = 2**32  # No search draws it.

# CPU time for a control step, measured on an AMD EPYC: of one voxel, and of one that is scenery.
VOXEL_SECONDS, SCENERY_SECONDS = 0.35e-6, 0.5e-6
AGENT_SECONDS = 1e-3

# The thesis's sixteen unseen terrains, as (kind, height, spacing).
UNSEEN = (
    *product(("hilly", "stepped"), (1, 2), (5, 10, 15)),
    *product(("uphill", "downhill"), (1,), (10, 20)),
)
TRANSFERS = ("Walker-v0", "BridgeWalker-v0", "Carrier-v0", "PlatformJumper-v0", "CaveCrawler-v0")


class Voxels(ControlTask):
    label = "Voxel robot"

    world: str = option(
        "Walker-v0",
        "A task of EvoGym, or a kind of generated terrain.",
        Choice([*simulator.TASKS, *simulator.TERRAINS]),
    )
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
    starts: int = option(
        1, "Episodes, from slightly different places. The worst is the reward.", Whole(1, 16)
    )
    terrain_height: float = option(1.0, "Voxels that generated terrain rises.", Real(0, 5))
    terrain_spacing: float = option(10.0, "Voxels from one rise to the next.", Real(5, 100))
    terrain_seed: int = option(0, "Chooses the generated terrain.", Whole(0, 2**31))

    def check(self) -> None:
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
            raise OptionError("world", f"{error}.") from error
        if self.body.durations(self._steps(1)) and scene_of(self.course).scenery:
            raise OptionError("world", "must be one where nothing else moves, as the body grows.")

    @cached_property
    def course(self) -> simulator.Task:
        if self.world in simulator.TASKS:
            return simulator.get_task(self.world)
        height, spacing = self.terrain_height, self.terrain_spacing
        return simulator.terrain_task(
            self.world, height=height, spacing=spacing, seed=self.terrain_seed
        )

    @cached_property
    def wiring(self) -> simulator.Architecture:
        if self.sensor_set != "uniform":
            return placed(self.sensor_set, self._example, self.disabled)
        if self.architecture == "centralised":
            return simulator.Centralised(self.sensors, self.disabled)
        if self.architecture == "distributed":
            return simulator.Distributed(self.sensors, self.disabled)
        directional = self.architecture == "directional"
        return simulator.Messaging(self.sensors, self.disabled, self.channels, directional)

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
        return Ports(*names, self.body.shape, copied, steps=self._steps(1), period=self.period)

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

    def seconds(self, share: float = 1.0) -> float:
        # Different bodies that share a pack each pay for the whole grid.
        voxels = np.prod(self.body.shape) if self.body_genome else self.body.voxel_count
        scenery = sum(len(mesh.kinds) for mesh in scene_of(self.course).scenery)
        step = float(voxels * VOXEL_SECONDS + scenery * SCENERY_SECONDS)
        setup = AGENT_SECONDS * (len(self.body.durations(self._steps(share))) or 1)
        return setup + step * self._steps(share) * (self.starts if share == 1 else 1)

    def decisions(self, share: float = 1.0) -> float:
        units = self.body.voxel_count if self.ports.copied else 1
        return units * self._steps(share) / self.period * (self.starts if share == 1 else 1)

    @property
    def challenge(self) -> Any:
        terrain = self.terrain_height, self.terrain_spacing, self.terrain_seed
        return self.world, self.ports.steps, terrain if self.world in simulator.TERRAINS else None

    def policy(self, agent: Agent) -> Callable[..., Any]:
        cells = export.cells_of(self._brain(agent).architecture.wire(agent.body))
        return np.errstate(all="ignore")(agent.controller.act(cells))

    def missing(self) -> str:
        return "" if simulator.available() else NO_TAICHI

    def warm_up(self, threads: int | None) -> None:
        try:
            simulator.start(threads=threads)
        except simulator.UnavailableError as error:
            raise InputError(str(error)) from error
        simulator.run(self.course, [self._example], [simulator.Phases(0.0)], steps=1)

    def back_end(self, batch: int) -> simulator.Backend:
        return simulator.hold(batch)

    def evaluate(self, agents: Sequence[Agent], seed: int, share: float = 1.0) -> list[AgentTrial]:
        """The first start is the world's own, and is the one that is measured and replayed."""
        shifts = [0.0, *_shifts(seed, self.starts - 1 if share == 1 else 0)]
        runs = self._run(agents, shifts, share)
        return [
            AgentTrial(min(episode.reward for episode in episodes), episodes[0])
            for episodes in zip(*runs, strict=True)
        ]

    def fresh(self, agent: Agent) -> FreshRewards:
        runs = self._run([agent], _shifts(CHECKED_SEED, CHECKED_STARTS))
        return FreshRewards(tuple(episode.reward for [episode] in runs))

    def practise(self, agents: Sequence[Agent], seed: int, episodes: int) -> list[float]:
        runs = self._run(agents, _shifts(seed, episodes))
        return np.mean([[episode.reward for episode in run] for run in runs], axis=0).tolist()

    def recordings(self, agents: Sequence[Agent]) -> list[simulator.Episode]:
        return self._run(agents, [0.0], record=True)[0]

    def record(self, agent: Agent) -> dict[str, Any]:
        return replay.to_json(self.recordings([agent])[0])

    def demonstrate(
        self, agent: Agent, seed: int = 0
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        inputs, outputs = self._decisions(agent, seed)
        return np.concatenate(inputs), np.concatenate(outputs)

    def corrections(
        self, teacher: Agent, driver: Agent, seed: int
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Of a body that grows, only the last stage that the driver reached is recorded."""
        inputs, _ = self._decisions(driver, seed)
        stages = map(self.wiring.wire, getattr(driver.body, "stages", ()) or [driver.body])
        wiring = next(each for each in stages if each.units == inputs.shape[1])
        return np.concatenate(inputs), self._advice(teacher, wiring, inputs)

    def _decisions(
        self, agent: Agent, seed: int
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Inputs and outputs, each of shape (decisions, units, values)."""
        shifts = _shifts(seed, 1) if seed else [0.0]
        [[episode]] = self._run(
            [agent], shifts, record=True, watched=self.architecture == "distributed"
        )
        trajectory = episode.trajectory
        assert trajectory is not None
        return trajectory.inputs[:: self.period], trajectory.outputs[:: self.period]

    def for_pupils(self, teacher: Agent) -> ControlTask:
        """Several starts keep a lucky pupil from ousting a sound one. Waves follow a clock, so
        their pupils get one.
        """
        task = replace(self, starts=max(self.starts, PUPIL_STARTS))
        if not isinstance(self._brain(teacher), Blind):
            return task
        sensors = tuple(dict.fromkeys([*self.sensors, "time"]))
        return replace(
            task, architecture="distributed", sensor_set="uniform", sensors=sensors, disabled=()
        )

    def advise(self, agent: Agent, inputs: NDArray[Any]) -> NDArray[np.float32]:
        wiring = self.wiring.wire(agent.body)
        return self._advice(agent, wiring, inputs.reshape(-1, wiring.units, wiring.inputs))

    @np.errstate(all="ignore")
    def _advice(self, agent: Agent, wiring: Wiring, decisions: NDArray[Any]) -> NDArray[np.float32]:
        act, memory = agent.controller.act(export.cells_of(wiring)), {}
        outputs = np.zeros((len(decisions), wiring.outputs, wiring.units), np.float32)
        for number, decision in enumerate(decisions):
            memory["time"] = number * self.period / STEPS_PER_SECOND
            for row, values in enumerate(act(decision.T, memory)):
                outputs[number, row] = values
        return np.concatenate(outputs.transpose(0, 2, 1))

    def files(self, agent: Agent) -> dict[str, bytes]:
        brain = agent.controller.simulated(self.wiring, self.period)
        return export.files(self.course, self._steps(1), agent, brain)

    def variants(self, test: str) -> Mapping[str, ControlTask]:
        if test == "transfer":
            return self._transfers()
        working = [sensor for sensor in self.wiring.sensors if sensor not in self.disabled]
        return {name: replace(self, disabled=(*self.disabled, name)) for name in working}

    def _transfers(self) -> Mapping[str, ControlTask]:
        """EvoGym's other tasks and the unseen terrains, but for those that the body cannot fit."""
        changes: dict[str, dict[str, Any]] = {
            name: {"world": name, "steps": 0} for name in TRANSFERS if name != self.world
        }
        for number, (kind, height, spacing) in enumerate(UNSEEN, 1):
            changes[f"{kind} {height}/{spacing}"] = {
                "world": kind,
                "terrain_height": height,
                "terrain_spacing": spacing,
                "terrain_seed": self.terrain_seed ^ number,
            }
        tasks = {}
        for name, change in changes.items():
            with suppress(OptionError):
                tasks[name] = replace(self, starts=1, **change)
        return tasks

    def _steps(self, share: float) -> int:
        return max(1, round(share * (self.steps or self.course.steps)))

    def _brain(self, agent: Agent, watched: bool = False) -> simulator.Brain:
        """If it is ``watched``, its recordings hold the task's sensors, even if it reads none."""
        brain = agent.controller.simulated(self.wiring, self.period)
        return replace(brain, architecture=self.wiring) if watched else brain

    def _run(
        self,
        agents: Sequence[Agent],
        shifts: list[float],
        share: float = 1,
        record: bool = False,
        watched: bool = False,
    ) -> list[list[simulator.Episode]]:
        """For each shift to the right, an episode of each agent."""
        bodies, steps = [agent.body for agent in agents], self._steps(share)
        brains = [self._brain(agent, watched) for agent in agents]
        durations, runs = self.body.durations(steps), []
        options: dict[str, Any] = {"record": record, "between": interruption.check}
        for x in shifts:
            interruption.check()
            if durations:
                lives = [body.stages for body in bodies]
                runs.append(
                    simulator.grow(self.course, lives, brains, durations, shift=x, **options)
                )
            else:
                start = {"robot": (x, 0)}
                runs.append(
                    simulator.run(self.course, bodies, brains, steps=steps, shifts=start, **options)
                )
        return runs


def _shifts(seed: int, count: int) -> list[float]:
    """Less than a voxel each. The motion is chaotic, so that is enough to undo a lucky run."""
    return np.random.default_rng(seed).uniform(0.05, 0.95, count).tolist()
