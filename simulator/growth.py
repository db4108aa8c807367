"""Robots whose bodies grow, by being put down anew at each stage."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from simulator.body import Body
from simulator.brains import Brain
from simulator.catalogue import get_task
from simulator.episodes import Episode, Trajectory, run
from simulator.errors import InputError
from simulator.mesh import mesh_of
from simulator.scene import Scene, scene_of
from simulator.tasks import Task


def can_grow(task: Task) -> bool:
    """Whether a robot can be put down anew: nothing else moves, not even a goal, or overhangs."""
    scene = scene_of(task)
    tops = np.diff((scene.ground != 0).astype(int), append=0) < 0
    return not (scene.scenery or task.reach or (tops.sum(axis=1) > 1).any())


def grow(
    task: str | Task,
    lives: Sequence[Sequence[Body]],
    brains: Sequence[Brain],
    durations: Sequence[int],
    *,
    shift: float = 0.0,
    record: bool = False,
    between: Callable[[], object] | None = None,
) -> list[Episode]:
    """Run each life: a body for each of the `durations`, in steps. A stage is one `run`.

    Each stage starts at rest, upright and on top of the ground, with a fresh brain, and with its
    centre of mass as far along as the last one's; growing in itself earns nothing. The first starts
    `shift` voxels right of the task's start. A life's bodies share a grid and never lose a voxel.

    A trajectory has the last body's voxels, each with corners of its own, which lie at one place
    until it is born. What it holds of the brain is of the last stage alone.
    Raises InputError, also for a task in which a robot cannot grow.
    """
    scene = scene_of(get_task(task))
    if not can_grow(scene.task):
        raise InputError(
            f"a robot cannot grow in {scene.task.name}, where other things move or hang above it"
        )
    uneven = any(len(life) != len(durations) for life in lives)
    if uneven or len(lives) != len(brains) or not any(durations):
        raise InputError("each life needs a brain, some steps, and a body for each duration")
    lives = [list(compress(life, durations)) for life in lives]  # a stage of no steps is left out
    stages: list[list[Episode]] = [[] for _ in lives]
    for stage, steps in enumerate(filter(None, durations)):
        living = [k for k, past in enumerate(stages) if not (past and past[-1].ending)]
        bodies = [lives[k][stage] for k in living]
        offsets = [
            _offset(scene, body, stages[k][-1].com[-1, 0] if stage else None, shift)
            for k, body in zip(living, bodies, strict=True)
        ]
        minds = [brains[k] for k in living]
        episodes = run(
            scene.task, bodies, minds, steps=steps, offsets=offsets, record=record, between=between
        )
        for k, episode in zip(living, episodes, strict=True):
            stages[k].append(episode)
    return [_joined(life, past) for life, past in zip(lives, stages, strict=True)]


def _offset(scene: Scene, body: Body, centre: float | None, shift: float) -> tuple[float, float]:
    """From the task's start to where the body's grid is put down."""
    mesh = mesh_of(body)
    if centre is None:
        left = scene.start[0] + shift - mesh.points[:, 0].min()
    else:
        left = centre - mesh.points[:, 0].mean()
    # A voxel that is off the grid of cells stands over two columns.
    sides = left + mesh.cells[:, 0]
    columns = np.array([np.floor(sides), np.ceil(sides)], int).clip(0, len(scene.ground) - 1)
    tops = ((scene.ground[columns] != 0) * np.arange(1, scene.ground.shape[1] + 1)).max(axis=2)
    return left - scene.start[0], (tops - mesh.cells[:, 1]).max() - scene.start[1]


def _joined(life: Sequence[Body], stages: list[Episode]) -> Episode:
    states = [each.states.copy() for each in stages]
    for earlier, later in pairwise(states):
        later["effort"] += earlier["effort"][-1]
    return Episode(
        states=_in_turn(states),
        rewards=np.concatenate([each.rewards for each in stages]),
        ending=stages[-1].ending,
        trajectory=_film(life, [each.trajectory for each in stages if each.trajectory]),
    )


def _in_turn(parts: list[NDArray]) -> NDArray:
    """Join series that each start with a state, which takes the place of the one before it."""
    return np.concatenate([*(part[:-1] for part in parts[:-1]), parts[-1]])


def _film(life: Sequence[Body], stages: list[Trajectory]) -> Trajectory | None:
    if not stages:
        return None
    last, parts = life[len(stages) - 1].filled, []
    count = stages[-1].robot_voxels
    for body, stage in zip(life, stages, strict=False):
        outlines = stage.points[:, stage.corners]
        part = np.tile(outlines[:, :1, :1], (1, count, 4, 1))
        part[:, body.filled[last]] = outlines
        parts.append(part.reshape(len(part), -1, 2))
    return replace(stages[-1], points=_in_turn(parts), corners=np.arange(4 * count).reshape(-1, 4))
