"""A robot of voxels, on one of EvoGym's tasks, on generated terrain or in a user's world."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import simulator
from mlpie.control import interruption
from mlpie.control.tasks.base import (
    Agent,
    AgentTrial,
    ChangedPhysics,
    ControlTask,
    FreshRewards,
)
from mlpie.control.tasks.voxels import export, replay, variants
from mlpie.control.tasks.voxels.doubts import doubt_about, doubt_about_endings
from mlpie.control.tasks.voxels.rewards import Lines, Reward
from mlpie.control.tasks.voxels.robot import Robot
from mlpie.control.tasks.voxels.starts import Start, drawn_starts, grouped
from mlpie.control.tasks.voxels.surroundings import disturbed
from mlpie.errors import InputError
from mlpie.options import OptionError, Real, Whole, option
from simulator.architectures import Wiring
from simulator.brains.base import Blind
from simulator.constants import STEPS_PER_SECOND
from simulator.scene import scene_of
from simulator.sensors import RAYS

NO_TAICHI = (
    "Voxel robots need Taichi, which is not installed. It has no build for Linux on Arm or for "
    "Python 3.14; elsewhere, `pip install taichi` adds it."
)
CHECKED_STARTS, PUPIL_STARTS, RANDOM_STARTS = 5, 3, 3
# With that from the world's own start, these fill a pack. Draws of a random task cannot share one.
CONFIRMING_EPISODES, CONFIRMING_DRAWS = 15, 6
CHECKED_CHANGE = 0.3  # Of gravity and friction, unless the search had its own.
CHECKED_SEED = 2**32  # No search draws it.

# CPU time for a control step, measured on an AMD EPYC: of one voxel, and of one that is scenery.
VOXEL_SECONDS, SCENERY_SECONDS = 0.35e-6, 0.5e-6
AGENT_SECONDS = 1e-3


class Voxels(Robot, ControlTask):
    label = "Voxel robot"
    retests = ("transfer", "robustness", "sensors")

    reward: str = option(
        "",
        "A formula, such as distance - 10 * tilt. Empty is the world's own reward. Earlier "
        "lines are stages, which steer the search in turn; 30%: before one is its share.",
        Lines(2000),
    )
    robustness: float = option(
        0.0,
        "Above 0, each robot is also tried with gravity and friction lower and higher by this "
        "share, and the worst of those rewards is an aim too. It takes four more episodes.",
        Real(0, 0.9),
    )
    starts: int = option(
        1,
        "Episodes, from slightly different places. The worst is the reward. With two or more, the "
        "best robots are confirmed in further ones.",
        Whole(1, 16),
    )

    def check(self) -> None:
        super().check()
        self.formula  # noqa: B018 (reading it checks it)

    @cached_property
    def formula(self) -> Reward:
        return Reward.parse(self.reward, has_package=self.course.package is not None)

    @cached_property
    def _disturbed(self) -> list[simulator.Task]:
        return disturbed(self.course, self.robustness)

    @property
    def stage_ends(self) -> tuple[float, ...]:
        return self.formula.ends

    def seconds(self, share: float = 1.0) -> float:
        # Different bodies that share a pack each pay for the whole grid.
        voxels = np.prod(self.body.shape) if self.body_genome else self.body.voxel_count
        scenery = sum(len(mesh.kinds) for mesh in scene_of(self.course).scenery)
        step = float(voxels * VOXEL_SECONDS + scenery * SCENERY_SECONDS)
        setup = AGENT_SECONDS * (len(self.body.durations(self._steps(share))) or 1)
        return setup + step * self._steps(share) * self._episodes(share)

    def decisions(self, share: float = 1.0) -> float:
        units = self.body.voxel_count if self.ports.copied else 1
        return units * self._steps(share) / self.period * self._episodes(share)

    def _episodes(self, share: float) -> int:
        return 1 + len(self._further) * int(share)

    @property
    def _further(self) -> list[simulator.Task]:
        """The course of each episode of a trial, after the one from the world's own start."""
        return [self.course] * (self._start_count - 1) + self._disturbed

    @property
    def confirmation(self) -> int:
        """Among thousands of children, some are lucky in both of two starts."""
        episodes = CONFIRMING_DRAWS if self.course.is_random else CONFIRMING_EPISODES
        return max(2, episodes // len(self._further)) if self.starts > 1 else 1

    @property
    def _start_count(self) -> int:
        """One draw of a random task would be learnt by heart."""
        return max(self.starts, RANDOM_STARTS) if self.course.is_random else self.starts

    @property
    def challenge(self) -> Any:
        return self.setting, self.ports.steps, self.formula.formulas[-1:]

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
        starts = self._starts(seed, self._further * int(share))
        runs = self._run(agents, [Start(self.course), *starts], share)
        return [self._trial(own, further) for own, *further in zip(*runs, strict=True)]

    def _trial(self, own: simulator.Episode, further: list[simulator.Episode]) -> AgentTrial:
        """A confirmation is the mean of several trials, which share the world's own start."""
        count, stages = len(self._further), self.formula.stages
        trials = [further[at : at + count] for at in range(0, len(further), count or 1)] or [[]]
        first = stages(own)
        rewards = np.array([[first, *map(stages, episodes)] for episodes in trials])
        worst = tuple(rewards.min(axis=1).mean(axis=0).tolist())
        usual = tuple(rewards[:, : self._start_count].min(axis=1).mean(axis=0).tolist())
        robust = self.robustness and further
        return AgentTrial(worst[-1], own, worst if worst[1:] else (), usual if robust else ())

    def fresh(self, agent: Agent) -> FreshRewards:
        """A doubt may also come from the world's own start, which the player shows."""
        starts = [Start(self.course), *self._starts(CHECKED_SEED, [self.course] * CHECKED_STARTS)]
        own, *episodes = (episode for [episode] in self._run([agent], starts))
        doubt = doubt_about([own, *episodes], self.gravity)
        if not (doubt or self.formula.minds_failure):
            doubt = doubt_about_endings(episodes)
        return FreshRewards(tuple(map(self.formula.of, episodes)), doubt=doubt)

    def changed_physics(self, agent: Agent) -> ChangedPhysics:
        share = self.robustness or CHECKED_CHANGE
        [rewards] = self._rewards([agent], CHECKED_SEED, disturbed(self.course, share))
        return ChangedPhysics(share, rewards)

    def practise(self, agents: Sequence[Agent], seed: int, episodes: int) -> list[float]:
        """A start counts by the worst of its physics."""
        courses = [self.course, *self._disturbed]
        rewards = [self._rewards(agents, seed, [each] * episodes) for each in courses]
        return np.min(rewards, axis=0).mean(axis=1).tolist()

    def _rewards(
        self, agents: Sequence[Agent], seed: int, courses: list[simulator.Task]
    ) -> list[tuple[float, ...]]:
        """Each agent's, from a drawn start in each of the courses."""
        runs = self._run(agents, self._starts(seed, courses))
        return [tuple(map(self.formula.of, episodes)) for episodes in zip(*runs, strict=True)]

    def recordings(self, agents: Sequence[Agent]) -> list[simulator.Episode]:
        return self._run(agents, [Start(self.course)], record=True)[0]

    def record(self, agent: Agent) -> dict[str, Any]:
        return replay.to_json(self.recordings([agent])[0], self.course, agent.body, self.formula)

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
        starts = self._starts(seed, [self.course]) if seed else [Start(self.course)]
        [[episode]] = self._run(
            [agent], starts, record=True, watched=self.architecture == "distributed"
        )
        trajectory = episode.trajectory
        assert trajectory is not None
        return trajectory.inputs[:: self.period], trajectory.outputs[:: self.period]

    def for_pupils(self, teacher: Agent) -> ControlTask:
        """Several starts keep a lucky pupil from ousting a sound one. Waves follow a clock, so
        their pupils get one.
        """
        reward = self.formula.texts[-1] if self.stage_ends else self.reward
        task = replace(self, starts=max(self.starts, PUPIL_STARTS), reward=reward)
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
        return export.files(self.course, self._steps(1), agent, brain, self.formula)

    def variants(self, test: str) -> Mapping[str, ControlTask]:
        """A world in which the body does not fit is left out. The brain keeps its inputs."""
        if test == "sensors":
            working = [sensor for sensor in self.wiring.sensors if sensor not in self.disabled]
            return {name: replace(self, disabled=(*self.disabled, name)) for name in working}
        changes = variants.elsewhere(self) if test == "transfer" else variants.other_physics(self)
        once = replace(self, sensors=self.wiring.sensors, readings=False, starts=1, robustness=0)
        tasks = {}
        for name, change in changes.items():
            with suppress(OptionError):
                tasks[name] = replace(once, **change)
        return tasks

    def _brain(self, agent: Agent, watched: bool = False) -> simulator.Brain:
        """If it is ``watched``, its recordings hold the task's sensors, even if it reads none."""
        brain = agent.controller.simulated(self.wiring, self.period)
        return replace(brain, architecture=self.wiring) if watched else brain

    def _without_idle_rays(self, agent: Agent) -> simulator.Brain:
        """The same brain, casting no ray that its formulas do not read."""
        rays = [name for name in self.wiring.sensors if name in RAYS and name not in self.disabled]
        if not (rays and agent.controller.formulas):
            return self._brain(agent)
        read = " ".join(agent.controller.reads)
        disabled = (*self.disabled, *(name for name in rays if name not in read))
        return agent.controller.simulated(replace(self.wiring, disabled=disabled), self.period)

    def _run(
        self,
        agents: Sequence[Agent],
        starts: list[Start],
        share: float = 1,
        record: bool = False,
        watched: bool = False,
    ) -> list[list[simulator.Episode]]:
        """For each start, an episode of each agent."""
        bodies, steps = [agent.body for agent in agents], self._steps(share)
        brain_of = partial(self._brain, watched=watched) if record else self._without_idle_rays
        brains = list(map(brain_of, agents))
        durations, runs = self.body.durations(steps), {}
        options: dict[str, Any] = {"record": record, "between": interruption.check}
        for group in [[start] for start in starts] if durations else grouped(starts):
            interruption.check()
            (course, x, seed), times = group[0], len(group)
            if durations:
                lives = [body.stages for body in bodies]
                done = simulator.grow(course, lives, brains, durations, shift=x, **options)
            else:
                offsets = [(start.shift - x, 0) for start in group for _ in agents]
                options |= {"steps": steps, "seed": seed, "shifts": {"robot": (x, 0)}}
                done = simulator.run(
                    course, bodies * times, brains * times, offsets=offsets, **options
                )
            for k, start in enumerate(group):
                runs[start] = done[k * len(agents) : (k + 1) * len(agents)]
        return [runs[start] for start in starts]

    def _starts(self, seed: int, courses: Sequence[simulator.Task]) -> list[Start]:
        return drawn_starts(seed, courses, self.body.shape)
