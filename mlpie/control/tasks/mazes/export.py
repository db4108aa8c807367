"""A maze's controller as one file that needs only NumPy, with the maze itself in plain Python."""

import inspect
from collections.abc import Sequence
from types import ModuleType

from mlpie.control.brains import host
from mlpie.control.brains.base import Controller
from mlpie.formula.operators import Array
from mlpie.search.genomes.base import Ports

_HEAD = '''"""Evolved with ML-PIE. `python policy.py` prints its reward in the maze.

    act(observation, memory)

takes an array of {inputs}, and a dict that is empty at the start of an episode.
It returns {outputs}, each from -1 to 1.
"""'''

_PLAY = '''STARTS = {starts}  # x, y and the heading.
BROKEN = {broken}  # The inputs that read zero.


def play(start):
    """The reward of one episode, and whether it reached the goal."""
    pose, observation, memory, reward = np.array(start), np.zeros({inputs}), {{}}, 0.0
    move(pose, [0.0, 0.0], observation)
    for _ in range({steps}):
        observation[BROKEN] = 0
        with np.errstate(all="ignore"):
            move(pose, act(observation, memory), observation)
        reward -= math.dist(pose[:2], GOAL)
        if np.abs(pose[:2] - GOAL).max() <= GOAL_SIDE / 2:
            return reward, True
    return reward, False


if __name__ == "__main__":
    print(np.mean([play(start)[0] for start in STARTS]))
'''


def policy(
    world: ModuleType,
    ports: Ports,
    controller: Controller,
    starts: Array,
    disabled: Sequence[str],
) -> str:
    maze = inspect.getsource(world).partition("import numpy as np\n")[2].partition("def step(")[0]
    parts = [
        _HEAD.format(inputs=", ".join(ports.inputs), outputs=" and ".join(ports.outputs))
        + f"\n\n{host.IMPORTS}",
        host.act_source(controller, ports),
        f"# {world.__doc__}\n{maze.strip()}",
        _PLAY.format(
            starts=starts.tolist(),
            broken=[ports.inputs.index(name) for name in disabled],
            inputs=len(ports.inputs),
            steps=ports.steps,
        ),
    ]
    return "\n\n\n".join(parts)
