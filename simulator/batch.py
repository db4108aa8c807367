"""Many robots on one task, as the arrays that the kernel works on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simulator import backend, records
from simulator.architectures import Wiring
from simulator.arena import Arena, aligned
from simulator.body import Body
from simulator.brains import BRAINS, FURTHER_BRAINS, Brain
from simulator.constants import GRAVITY
from simulator.errors import InputError
from simulator.mesh import NO_ACTUATOR
from simulator.packing import Seat, Tables, pack
from simulator.quantities import QUANTITIES, STATE, States, quantity_code
from simulator.rewards import Ending
from simulator.scene import ROBOT_OWNER, Scene
from simulator.sensors import sensor_code
from simulator.tasks import MAX_GOALS, Draw, Task

# Steps of one voxel in a launch: about half a second, during which Taichi holds the GIL.
CPU_THREAD_WORK, GPU_WORK = 1_000_000, 200_000_000

Robots = int | NDArray[np.int64]


@dataclass(frozen=True)
class Log:
    """What the kernel wrote for each robot: rows from the state before it, one for each step."""

    rows: States  # (robots, steps + 1)
    frames: NDArray[np.float32]  # see kernels.progress.write_log


class Batch:
    """Robots in the middle of their episodes. Robot k sits in lane k % lanes of pack k // lanes.

    The state lives in NumPy arrays between launches. A robot's part of it has a meaning only up to
    the launch in which its episode ends, and only if that was the launch's last step.
    """

    def __init__(
        self,
        scene: Scene,
        bodies: Sequence[Body],
        brains: Sequence[Brain],
        limits: Sequence[int],
        where: backend.Backend | None = None,
    ) -> None:
        self.scene = scene
        meshes = {body: scene.mesh_with(body) for body in dict.fromkeys(bodies)}
        self.wirings = [
            brain.architecture.wire(body) for body, brain in zip(bodies, brains, strict=True)
        ]
        encodings = [brain.encode(wire) for brain, wire in zip(brains, self.wirings, strict=True)]
        further = FURTHER_BRAINS if any(type(each) in FURTHER_BRAINS for each in brains) else ()
        self._kinds = tuple(dict.fromkeys([*BRAINS, *further, *map(type, brains)]))
        self._backend = where or backend.current()
        layout = self._backend.layout
        self._lanes = lanes = layout.lanes

        ints, reals = Arena(np.int32), Arena(np.float32)
        packs: dict[tuple[Body, ...], tuple[Tables, list[Seat]]] = {}
        blocks, self.seats = [], []
        for first in range(0, len(bodies), lanes):
            members = tuple(bodies[first : first + lanes])
            if members not in packs:
                packs[members] = pack([meshes[body] for body in members], scene, layout)
            tables, seats = packs[members]
            blocks.append((ints.add(tables.ints), reals.add(tables.reals) // lanes))
            self.seats += seats
        self._ints, self._reals = ints.array(), reals.array().reshape(-1, lanes)
        self._blocks = np.array(blocks, np.int32)

        plans, numbers = Arena(np.int32), Arena(np.float32)
        _add_rules(scene.task, plans, numbers)
        goals = np.zeros(MAX_GOALS if scene.task.goals else 0)
        wired: dict[tuple[int, int], dict[str, int]] = {}
        self._robots = np.zeros(len(bodies), records.int_dtype(records.ROBOT))
        for robot, (brain, wiring, seat, encoding) in enumerate(
            zip(brains, self.wirings, self.seats, encodings, strict=True)
        ):
            if (key := (id(wiring), id(seat))) not in wired:
                wired[key] = _plan(wiring, seat, plans)
            signals = np.zeros(1 + len(wiring.readings) + 2 * wiring.units * wiring.outputs)
            row = wired[key] | {
                "steps": 0,
                "ending": 0,
                "passed": 0,
                "goal": 0,
                "goal_count": 0,
                "step_limit": limits[robot],
                "brain": self._kinds.index(type(brain)),
                "period": brain.period,
                "code": plans.add(encoding.code),
                "signals": numbers.add(signals),
                "goals": numbers.add(goals),
                "parameters": numbers.add(encoding.parameters),
                "memory": numbers.add(encoding.memory),
            }
            self._robots[robot] = tuple(row[name] for name in records.ROBOT.ints)
        self._plans, self._numbers = plans.array(), numbers.array()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_backend": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy simulates where its own process does, on arrays that are aligned again."""
        vars(self).update(state, _backend=backend.current())
        if self._backend.layout.lanes != self._lanes:
            raise InputError("this copy was made on a back end with another number of lanes")
        for name in ("_ints", "_reals", "_plans", "_numbers"):
            array = aligned(state[name].size, state[name].dtype).reshape(state[name].shape)
            array[...] = state[name]
            setattr(self, name, array)

    def advance(
        self, steps: int, *, frames: bool = False, between: Callable[[], object] | None = None
    ) -> Log:
        """Run up to `steps` more steps of every episode that has not ended.

        Long work takes several launches, which changes no result. `between` is called after each.
        """
        count = len(self._robots)
        width = max(map(self._frame_width, range(count))) if frames else 1
        if count * (steps + 1) * max(width, len(QUANTITIES)) >= records.MAX_ARRAY_LENGTH:
            raise InputError("too many robots and steps for one launch; split the batch")
        log = Log(
            np.zeros((count, steps + 1), STATE),
            np.zeros((count, steps + 1, width) if frames else (1, 1, 1), np.float32),
        )
        if steps <= (stride := self._stride):
            self._launch(log, steps)
            return log
        for done in range(0, steps, stride):
            part, first = self.advance(min(stride, steps - done), frames=frames), min(done, 1)
            rows = slice(done + first, done + part.rows.shape[1])
            log.rows[:, rows] = part.rows[:, first:]
            if frames:
                log.frames[:, rows] = part.frames[:, first:]
            if between:
                between()
        return log

    @cached_property
    def _stride(self) -> int:
        """The most steps in a launch."""
        arch, packs = self._backend.arch, range(0, len(self._robots), self._lanes)
        if arch == "vulkan":  # Its drivers cut long launches short, Mesa's software one silently.
            return 1
        voxels = self._lanes * sum(len(self._tables(first).shared("voxels")) for first in packs)
        threads = min(self._backend.threads, len(packs))
        work = CPU_THREAD_WORK * threads if arch in backend.CPU_ARCHS else GPU_WORK
        return max(1, work // voxels)

    def _launch(self, log: Log, steps: int) -> None:
        self._backend.launch(
            self._kinds,
            self._ints,
            self._reals if self._lanes > 1 else self._reals.ravel(),
            self._blocks,
            self._robots.view(np.int32),
            self._plans,
            self._numbers,
            self.scene.ground,
            log.rows[..., None].view(np.float32),
            log.frames,
            steps,
        )

    def steps(self, robot: int) -> int:
        """The steps that a robot has done in full."""
        return int(self._robots["steps"][robot])

    def period(self, robot: int) -> int:
        return int(self._robots["period"][robot])

    def ending(self, robot: int) -> Ending:
        return Ending(int(self._robots["ending"][robot]))

    def ending_reward(self, robot: int) -> float:
        return self.scene.task.ending_reward(self.ending(robot), int(self._robots["passed"][robot]))

    def progress(self, column: str) -> NDArray[np.int32]:
        """A copy of a column of `records.ROBOT`, such as every robot's steps or ending."""
        return self._robots[column].copy()

    def motion(self, robots: Robots) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Positions and velocities in voxels, shape (..., points, 2), of a mesh's points.

        Several robots must sit in packs of one and the same body.
        """
        first = int(np.ravel(robots)[0])
        tables, rows = self._tables(first), self.seats[first].points
        number, lane = np.divmod(np.asarray(robots)[..., None, None], self._lanes)
        starts = self._blocks[number, 1].astype(int) * self._lanes + lane

        def values(places: NDArray[np.int64]) -> NDArray[np.float64]:
            return self._reals.take(starts + places * self._lanes).astype(float)

        origin = values(tables.places("status", "origin"))
        position = values(tables.places("points", "position")[rows])
        return origin + position, values(tables.places("points", "velocity")[rows])

    def move(self, robot: int, offset: ArrayLike, owner: int = ROBOT_OWNER) -> None:
        """Move a robot, or an object of its scenery, before its first step."""
        seat = self.seats[robot]
        rows = seat.points[seat.mesh.points_of(owner)]
        self._tables(robot).lanes("points")["position"][rows, :, robot % self._lanes] += offset

    def assign(self, robot: int, draw: Draw) -> None:
        """Give a robot its goals, and scatter its scenery, before its first step."""
        first = self._robots["goals"][robot]
        self._numbers[first : first + len(draw.goals)] = draw.goals
        self._robots["goal_count"][robot] = len(draw.goals)
        for owner in self.scene.scattered_owners:
            self.move(robot, draw.offset, owner)

    def split_frames(
        self, robot: int, frames: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Return a robot's frames as its mesh's points (frames, points, 2) and its signals."""
        end = 2 * len(self._tables(robot).shared("points"))
        points = frames[:, :end].reshape(len(frames), -1, 2)[:, self.seats[robot].points]
        return points, frames[:, end : self._frame_width(robot)]

    def memory(self, robot: int) -> NDArray[np.float32]:
        """A copy of its brain's memory, which is the last of a robot's numbers."""
        end = np.r_[self._robots["signals"], len(self._numbers)][robot + 1]
        return self._numbers[self._robots["memory"][robot] : end].copy()

    def set_parameters(self, robots: Robots, values: NDArray[Any]) -> None:
        """Overwrite the start of the parameters of some robots' brains."""
        starts = np.asarray(self._robots["parameters"][robots])
        self._numbers[starts[..., None] + np.arange(values.shape[-1])] = values

    def copy_robot(self, robot: int, source: Batch) -> None:
        """Put one robot in the state that it has in a batch made from the same arguments."""
        number, lane = divmod(robot, self._lanes)
        rows = slice(*np.r_[self._blocks[:, 1], len(self._reals)][number : number + 2])
        self._reals[rows, lane] = source._reals[rows, lane]
        own = slice(*np.r_[self._robots["signals"], len(self._numbers)][robot : robot + 2])
        self._numbers[own] = source._numbers[own]
        self._robots[robot] = source._robots[robot]
        self._tables(robot).shared("status")["stale"] = 1

    def _tables(self, robot: int) -> Tables:
        ints, reals = self._blocks[robot // self._lanes]
        return Tables(self._ints[ints:], self._reals[reals:])

    def _frame_width(self, robot: int) -> int:
        wiring = self.wirings[robot]
        signals = 1 + len(wiring.readings) + wiring.units * wiring.outputs
        return 2 * len(self._tables(robot).shared("points")) + signals


def _add_rules(task: Task, plans: Arena, numbers: Arena) -> None:
    """Add the row of RULES, and a LIMIT row for each of the task's limits."""
    plans.add([len(task.all_limits), "hull" in task.quantities])
    numbers.add([GRAVITY * task.gravity, task.friction, task.reach])
    for limit in task.all_limits:
        plans.add([quantity_code(limit.allowed.quantity), limit.ending])
        numbers.add([limit.allowed.low, limit.allowed.high])


def _plan(wiring: Wiring, seat: Seat, plans: Arena) -> dict[str, int]:
    """Add a wiring to the plans, in the rows of its pack, and return its part of a ROBOT row."""
    voxel_at = np.zeros(wiring.body.voxels.shape, int)
    voxel_at[wiring.body.filled] = seat.voxels[: wiring.body.filled.sum()]
    readings = [(voxel_at[cell], sensor_code(sensor)) for cell, sensor in wiring.readings]
    mesh = seat.mesh
    driven = mesh.drivers[:, 0] != NO_ACTUATOR
    drives = np.column_stack([seat.springs[driven], wiring.actions[mesh.drivers[driven]]])
    return {
        "units": wiring.units,
        "inputs": wiring.inputs,
        "outputs": wiring.outputs,
        "reading_count": len(readings),
        "drive_count": len(drives),
        "readings": plans.add(readings),
        "drives": plans.add(drives),
        "sources": plans.add(wiring.sources),
    }
