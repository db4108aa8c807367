"""A robot as files for EvoGym: its body, and a policy that needs only NumPy."""

import inspect
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import simulator
from mlpie.control.policy import voxels
from mlpie.control.tasks.base import Agent
from simulator.mesh import mesh_of
from simulator.sensors import RAYS

_HEAD = '''"""A robot evolved with ML-PIE. `python policy.py` prints its reward in EvoGym.

    env, policy = make_env(), Policy(ROBOT)
    env.reset()
    env.step(policy(env))
{note}"""

from __future__ import annotations

from typing import Any

import numpy as np'''

_GROWN = """
This robot grew, which EvoGym cannot do. Here it has the body of its last stage from the start, so
it earns another reward.
"""

_EVOGYM_TASK = """def make_env(**options):
    import gymnasium

    return gymnasium.make("evogym.envs:{name}", body=BODY, connections=LINKS, **options)"""

_OWN_TERRAIN = """def make_env(**options):
    from pathlib import Path

    from evogym import EvoWorld
    from evogym.envs import BenchmarkBase, WalkingFlat

    env = WalkingFlat(BODY, LINKS)
    env.world = EvoWorld.from_json(str(Path(__file__).with_name("world.json")))
    env.world.add_from_array("robot", BODY, *{start}, connections=LINKS)
    BenchmarkBase.__init__(env, world=env.world, **options)
    return env"""

_MAIN = """def play(env):
    policy, total = Policy(ROBOT), 0.0
    env.reset()
    for _ in range({steps}):
        _, reward, ended, _, _ = env.step(policy(env))
        total += reward
        if ended:
            break
    return total


if __name__ == "__main__":
    print(play(make_env()))
"""


def files(
    course: simulator.Task, steps: int, agent: Agent, brain: simulator.Brain
) -> dict[str, bytes]:
    known = course.name in simulator.TASKS
    maker = (_EVOGYM_TASK if known else _OWN_TERRAIN).format(name=course.name, start=course.start)
    head = _HEAD.format(note=_GROWN if getattr(agent.body, "stages", ()) else "")
    source = [head, agent.controller.python(), *_robot(agent, brain), maker]
    return {
        "policy.py": "\n\n\n".join([*source, _MAIN.format(steps=steps)]).encode(),
        "body.npz": _saved(agent.body.save),
        **({} if known else {"world.json": _saved(course.world.save)}),
    }


def _saved(save: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder) / "file")
        return path.read_bytes()


def _robot(agent: Agent, brain: simulator.Brain) -> list[str]:
    """The source of the sensors that the controller reads, of the policy, and of its tables."""
    body = agent.body
    wiring = brain.architecture.wire(body)
    inputs = {name: _sources(wiring, name) for name in agent.controller.reads}
    sensors = sorted({signal for signal, _ in inputs.values() if isinstance(signal, str)})
    calls = {name: f"proximity({RAYS[name]})" if name in RAYS else name for name in sensors}
    lines = [
        f"BODY = np.array({body.voxels.tolist()})",
        f"LINKS = np.array({body.links.tolist()}, int)",
        "ROBOT = {",
        '    "think": think,',
        f'    "period": {brain.period},  # Steps between decisions.',
        f'    "units": {wiring.units},  # Copies of the brain.',
        f'    "outputs": {wiring.outputs},',
        f'    "cells": {list(wiring.cells)},',
        f'    "actions": {wiring.actions.tolist()},  # Each actuator\'s place among all outputs.',
        f'    "corners": {mesh_of(body).corners.tolist()},',
        f'    "sensors": {{{", ".join(f"{name!r}: {call}" for name, call in calls.items())}}},',
        "    # An input's sensor or output, and for each unit the voxel it is from; -1 reads 0.",
        '    "inputs": {',
        *(f"        {name!r}: {source}," for name, source in inputs.items()),
        "    },",
        "}",
    ]
    parts = _with_helpers([call.partition("(")[0] for call in calls.values()])
    return [*parts, inspect.getsource(voxels.Policy).rstrip(), "\n".join(lines)]


def _sources(wiring: simulator.Wiring, name: str) -> tuple[Any, list[int]]:
    """An input's sensor or number of an output, and the voxel or unit that each unit gets."""
    voxel = np.cumsum(wiring.body.filled).reshape(wiring.body.voxels.shape) - 1
    signal: Any = None
    sources = []
    for number in wiring.sources[:, wiring.input_names.index(name)].tolist():
        if number > len(wiring.readings):
            source, signal = divmod(number - 1 - len(wiring.readings), wiring.outputs)
        elif number:
            cell, signal = wiring.readings[number - 1]
            source = int(voxel[cell])
        else:
            source = -1
        sources.append(source)
    return signal, sources


def _with_helpers(names: list[str]) -> list[str]:
    """The source of these functions of `policy`, and of those that they call."""
    functions = dict(inspect.getmembers(voxels, inspect.isfunction))
    sources: dict[str, str] = {}
    for name in names:  # The list grows as it is read.
        if name not in sources:
            sources[name] = inspect.getsource(functions[name]).rstrip()
            names += [other for other in functions if f"{other}(" in sources[name]]
    return list(sources.values())
