"""A controller as a Python function from an observation to an action."""

import json
from functools import partial
from typing import Any

from mlpie.control.brains.base import Controller
from mlpie.control.download import main, printed, script
from mlpie.control.policy import gym
from mlpie.control.tasks.gym.environments import Recipe

_HEAD = '''"""A policy for {name}, evolved with ML-PIE. It needs only NumPy.

    observation, info = env.reset(){memory}
    observation, reward, terminated, truncated, info = env.step(policy({call}))

`python policy.py` needs Gymnasium too. It prints the median reward of the fresh episodes.
"""'''


def policy_file(
    controller: Controller, policy: partial[Any], recipe: Recipe, steps: int, seeds: range
) -> bytes:
    head = _HEAD.format(
        name=recipe.name,
        memory="\n    memory = {}  # A new one for each episode." * controller.remembers,
        call="observation" + ", memory" * controller.remembers,
    )
    made = {"name": recipe.name, "steps": steps, "arguments": json.loads(recipe.arguments)}
    play = main(printed(partial(gym.fresh_reward, seeds=seeds, **made), "policy"))
    return script(
        head, controller.source(), gym, f"policy = {printed(policy, 'act')}", play
    ).encode()
