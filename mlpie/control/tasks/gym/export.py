"""A controller as a Python function from an observation to an action."""

import json
from functools import partial
from typing import Any

from mlpie.control.brains.base import Controller
from mlpie.control.c_source import CFrame
from mlpie.control.download import main, printed, script
from mlpie.control.policy import gym
from mlpie.control.tasks.gym.episodes import Conditions
from mlpie.control.tasks.gym.recipes import OWN
from mlpie.search.genomes.base import Ports

_HEAD = '''"""A policy for {name}, evolved with ML-PIE. It needs only NumPy.

    observation, info = env.reset(){memory}
    observation, reward, terminated, truncated, info = env.step(policy({call}))
{run}"""'''
_RUN = """
`python policy.py` needs Gymnasium too. It prints the mean reward of the fresh episodes, in the
plain environment.
"""


def policy_call(conditions: Conditions) -> partial[Any]:
    """Given a controller's ``act``, it makes the policy."""
    reading, action = conditions.reading._asdict(), conditions.actions.settings()
    return partial(gym.policy_of, size=conditions.size, reading=reading, action=action)


def policy_file(controller: Controller, conditions: Conditions, steps: int, seeds: range) -> bytes:
    """No ``steps`` means no time limit."""
    recipe, remembers = conditions.recipe, controller.remembers or conditions.reading.history
    registered = not recipe.name.startswith(OWN)
    head = _HEAD.format(
        name=recipe.name.removeprefix(OWN),
        memory="\n    memory = {}  # A new one for each episode." * remembers,
        call="observation" + ", memory" * remembers,
        run=_RUN * registered,
    )
    made = {"name": recipe.name, "steps": steps or None, "arguments": json.loads(recipe.arguments)}
    play = [main(printed(partial(gym.mean_reward, seeds=seeds, **made), "policy"))] * registered
    policy = f"policy = {printed(policy_call(conditions), 'act')}"
    return script(head, controller.source(), gym, policy, *play).encode()


def c_frame(conditions: Conditions, ports: Ports) -> CFrame:
    _, count, disabled, history = conditions.reading
    now = ["0.0" if k in disabled else f"observation[{k}]" for k in range(count)]
    last = [f"(memory[0] ? memory[{k + 1}] : {each})" for k, each in enumerate(now)]
    changes = [f"{new} - {old}" for new, old in zip(now, last, strict=True)]
    inputs = dict(zip(ports.inputs, now + last + changes, strict=False))
    about = (
        f"observation holds the flattened observation of {conditions.recipe.name.removeprefix(OWN)}"
        f": {', '.join(ports.inputs[:count])}. action gets each number of the action."
    )
    lines = conditions.actions.c_lines()
    if history:
        about += f" memory has {count + 1} numbers, which are 0 at the start of an episode."
        lines += ["memory[0] = 1.0;", *(f"memory[{k + 1}] = {each};" for k, each in enumerate(now))]
    return CFrame(about, inputs, lines, history)
