"""A robot as files for EvoGym: its body, and a policy that needs only NumPy."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import simulator
from mlpie.control.brains.base import Cells
from mlpie.control.download import main, printed, script
from mlpie.control.policy import quantities, voxels
from mlpie.control.tasks.base import Agent
from mlpie.control.tasks.voxels.replay import finish_line
from mlpie.control.tasks.voxels.rewards import Reward
from mlpie.formula.printing.code import NUMPY, to_code
from simulator.mesh import NO_ACTUATOR, mesh_of
from simulator.sensors import RAYS

_HEAD = '''"""A robot evolved with ML-PIE. `python policy.py` prints its reward in EvoGym.

    env, policy = make_env(), Policy(ROBOT)
    env.reset()
    env.step(policy(env))

`play(make_env(render_mode="human"), ROBOT)` shows it.
EvoGym needs Python 3.10 or older: `pip install evogym "setuptools<81"`.
{note}"""'''

_GROWN = """
This robot grew, which EvoGym cannot do. Here it has the body of its last stage from the start, so
it earns another reward.
"""
_OWN_REWARD = """
It was evolved for a reward of your own, which `play` gives. `env.step` gives the world's.
"""
_OWN_PHYSICS = """
It was evolved under another gravity or friction, which EvoGym cannot change. It moves differently.
"""


def files(
    course: simulator.Task, steps: int, agent: Agent, brain: simulator.Brain, reward: Reward
) -> dict[str, bytes]:
    known = course.name in simulator.TASKS
    world = "" if known else saved(_loadable(course.world).save).decode()
    maker = partial(
        voxels.environment,
        name=course.name,
        start=course.start,
        finish=finish_line(course),
        world=world and json.dumps(json.loads(world)),
    )
    wiring = brain.architecture.wire(agent.body)
    notes = {
        _GROWN: getattr(agent.body, "stages", ()),
        _OWN_REWARD: reward.formulas,
        _OWN_PHYSICS: (course.gravity, course.friction) != (1, 1),
    }
    source = script(
        _HEAD.format(note="".join(note for note, holds in notes.items() if holds)),
        agent.controller.source(cells_of(wiring)),
        *([script(_reward(reward), quantities)] if reward.formulas else []),
        voxels,
        _robot(agent, wiring, brain.period, steps, course, bool(reward.formulas)),
        f"make_env = {printed(maker, 'BODY', 'LINKS')}",
        main("play(make_env(), ROBOT)"),
    )
    return {
        "policy.py": source.encode(),
        "body.npz": saved(agent.body.save),
        **({} if known else {"world.json": world.encode()}),
    }


def cells_of(wiring: simulator.Wiring) -> Cells:
    return tuple(np.array(wiring.cells, int).reshape(-1, 2).T)


def saved(save: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(path := Path(folder) / "file")
        return path.read_bytes()


def _loadable(world: simulator.World) -> simulator.World:
    """Largest first, as EvoGym refuses an object whose rectangle holds an earlier one."""
    by_size = sorted(world.objects.items(), key=lambda item: -item[1].body.voxels.size)
    return simulator.World(dict(by_size))


def _reward(reward: Reward) -> str:
    """The last stage, as a function of an episode's log."""
    formula = reward.formulas[-1]
    lines = [f'{name} = SERIES["{name}"](log)[-1]' for name in formula.variables]
    code = to_code(formula, NUMPY, {name: name for name in formula.variables})
    return "\n    ".join(["def own_reward(log):", *lines, f"return {code}"])


def _robot(
    agent: Agent,
    wiring: simulator.Wiring,
    period: int,
    steps: int,
    course: simulator.Task,
    own_reward: bool,
) -> str:
    """The tables that ``Policy`` and ``play`` read."""
    body = agent.body
    mesh = mesh_of(body)
    sides = mesh.drivers[mesh.drivers[:, 0] != NO_ACTUATOR]
    inputs = {name: _sources(wiring, name) for name in agent.controller.reads}
    sensors = sorted({signal for signal, _ in inputs.values() if isinstance(signal, str)})
    goal = course.goals[0] if isinstance(course.goals, tuple) and course.goals else None
    lines = [
        f"BODY = np.array({body.voxels.tolist()})",
        f"LINKS = np.array({body.links.tolist()}, int)",
        "ROBOT = {",
        '    "act": act,',
        f'    "reward": {"own_reward" if own_reward else None},',
        f'    "steps": {steps},',
        f'    "package": {course.package!r},',
        f'    "goal": {goal},  # Its x, unless the task draws its own.',
        f'    "period": {period},  # Steps between decisions.',
        f'    "units": {wiring.units},  # Copies of the brain.',
        f'    "inputs": {wiring.inputs},',
        f'    "outputs": {wiring.outputs},',
        f'    "actions": {wiring.actions.tolist()},  # Each actuator\'s place among all outputs.',
        f'    "corners": {mesh.corners.tolist()},',
        f'    "sides": {sides.tolist()},  # The actuators that drive each.',
        f'    "sensors": { {name: RAYS.get(name) for name in sensors} },  # With a ray\'s degrees.',
        "    # An input's sensor or output, and for each unit the voxel it is from; -1 reads 0.",
        '    "sources": {',
        *(f"        {wiring.input_names.index(k)}: {each},  # {k}" for k, each in inputs.items()),
        "    },",
        "}",
    ]
    return "\n".join(lines)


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
