"""How unlike a Hebbian robot's voxels become, by their answers to the same inputs."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from mlpie.control.analyses.base import Measured, SearchAnalysis, Values, grouped
from mlpie.control.analyses.learning import Learner, learns
from mlpie.control.brains.mlp import layers_of
from mlpie.control.engine import ControlEngine
from mlpie.control.policy.mlp import mlp
from mlpie.control.spec import Spec
from simulator.mesh import mesh_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Floats = NDArray[np.floating]

AGES = {"First decision": 0.0, "¼ of life": 0.25, "½": 0.5, "¾": 0.75, "End": 1.0}
STIMULI = 25
MOST_DRAWN = 8
GRAY_CODE = [number ^ number >> 1 for number in range(16)]  # Neighbours differ in one side.


class Specialisation(SearchAnalysis):
    title = "Specialisation of the voxels"
    note = (
        "Each square compares every voxel of the best robot with every other; lighter is more "
        "unlike. The first shows what they sensed, and the others how they answer the same 25 "
        "stimuli. Voxels are sorted by their free sides. The table has the means, and the picture "
        "at most 8 robots."
    )
    columns = {"sensed": ("Distance of inputs", ".2f"), "final": ("Of final answers", ".2f")}

    def fits(self, spec: Spec) -> bool:
        return learns(spec) and spec.task.ports.copied

    def measure(self, engine: ControlEngine) -> Values:
        robot = Learner(engine)
        lives, wiring = robot.lives(list(AGES.values())), robot.wiring
        sides = np.zeros(robot.body.voxels.shape, int)
        sides[robot.body.filled] = mesh_of(robot.body).surface
        order = np.argsort([GRAY_CODE.index(sides[cell]) for cell in wiring.cells], kind="stable")

        inputs = lives[-1].inputs[:: robot.task.period, order].astype(float)
        seen = inputs.reshape(-1, wiring.inputs)
        count = min(STIMULI, len(np.unique(seen, axis=0)))
        stimuli, widths = kmeans2(seen, count, minit="++", seed=0)[0], robot.brain.widths(wiring)
        sensed = distances(inputs)  # 5.2
        answered = [
            distances(answers(robot.weights(life)[order], widths, stimuli))  # 5.3
            for life in lives
        ]
        pairs = max(1, wiring.units * (wiring.units - 1))
        return {
            "sensed": float(sensed.sum() / pairs),
            "final": float(answered[-1].sum() / pairs),
            "cells": [list(wiring.cells[unit]) for unit in order],
            "inputs": sensed.tolist(),
            "matrices": np.array(answered).tolist(),
        }

    def draw(self, figure: Figure, entries: Sequence[Measured]) -> None:
        # Each group's first seed is drawn before any group's second.
        turns = [pair for group in grouped(entries).values() for pair in enumerate(group)]
        shown = [entry for _, entry in sorted(turns, key=lambda pair: pair[0])[:MOST_DRAWN]]
        shown.sort(key=entries.index)
        figure.set_size_inches(9, 1.1 + 1.4 * len(shown))
        grid = figure.subplots(len(shown), 1 + len(AGES), squeeze=False)
        for key, label, part, colours in (
            ("inputs", "Distance of inputs", grid[:, :1], "cividis"),
            ("matrices", "Distance of answers to the same stimuli", grid[:, 1:], "magma"),
        ):
            top = max(np.max(entry.values[key]) for entry in shown) or 1
            for row, entry in zip(part, shown, strict=True):
                for axes, matrix in zip(row, np.array(entry.values[key], ndmin=3), strict=True):
                    image = axes.imshow(matrix, colours, vmin=0, vmax=top)
                    axes.set(xticks=[], yticks=[])
            shape = {"aspect": 8 * part.shape[1], "fraction": 0.1, "pad": 0.02}
            figure.colorbar(image, ax=part, location="bottom", label=label, **shape)
        for axes, title in zip(grid[0], ["Inputs", *AGES], strict=True):
            axes.set_title(title, fontsize="medium")
        for axes, entry in zip(grid[:, 0], shown, strict=True):
            axes.set_ylabel(f"{entry.group} seed {entry.seed}".strip())


def answers(weights: Floats, widths: Sequence[int], stimuli: Floats) -> Floats:
    """What each unit's MLP puts out for each stimulus, shape (stimuli, units, outputs)."""
    act = mlp(layers_of(weights, [(neurons, fan_in + 1) for fan_in, neurons in pairwise(widths)]))
    return np.array([act(np.tile(each[:, None], len(weights))).T for each in stimuli])


def distances(vectors: Floats) -> Floats:
    """From shape (cases, units, values), the mean distance between each two units."""
    total = sum(np.linalg.norm(case[:, None] - case, axis=2) for case in vectors)
    return np.asarray(total) / len(vectors)
