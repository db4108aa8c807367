"""A controller as a Python function from an observation to an action."""

import json
from collections.abc import Sequence

from mlpie.control.brains import host
from mlpie.control.brains.base import Controller
from mlpie.control.brains.mlp import Network
from mlpie.control.tasks.gym.actions import Actions
from mlpie.control.tasks.gym.environments import Recipe
from mlpie.search.genomes.base import Ports

_HEAD = '''"""A policy for {name}, evolved with ML-PIE. It needs only NumPy.

    observation, info = env.reset(){memory}
    observation, reward, terminated, truncated, info = env.step(policy({call}))

`python policy.py` needs Gymnasium too. It prints the median reward of the fresh episodes.
"""'''

_POLICY = """@np.errstate(all="ignore")
def policy(observation, {memory}):
    observation = np.array(observation, float).ravel()[:{count}]{disabled}
    outputs = act(observation, memory)
    return {action}"""

_MAIN = """def play(env, seed):
    observation, _ = env.reset(seed=seed)
    memory, total, terminated, truncated = {{}}, 0.0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, _ = env.step(policy(observation, memory))
        total += float(reward)
    return total


if __name__ == "__main__":
{imports}

    env = gymnasium.make({name!r}, max_episode_steps={steps}{arguments})
    print(np.median([play(env, seed) for seed in {seeds}]))
"""
_OWN_MODULE = """    import sys

    import gymnasium

    sys.path.append("")  # The environment's module may be in the working folder."""


def policy_source(
    controller: Controller, ports: Ports, actions: Actions, disabled: Sequence[str]
) -> str:
    """Defines ``policy``. Searches run this too."""
    places = [ports.inputs.index(name) for name in disabled]
    policy = _POLICY.format(
        memory="memory" if _remembers(controller) else "memory=None",
        count=len(ports.inputs),
        disabled=f"\n    observation[{places}] = 0  # Disabled." if places else "",
        action=actions.source,
    )
    return f"{host.act_source(controller, ports, actions.squashed)}\n\n\n{policy}"


def policy_file(
    controller: Controller, source: str, recipe: Recipe, steps: int, seeds: range
) -> bytes:
    remembers, arguments = _remembers(controller), json.loads(recipe.arguments)
    head = _HEAD.format(
        name=recipe.name,
        memory="\n    memory = {}  # A new one for each episode." * remembers,
        call="observation" + ", memory" * remembers,
    )
    main = _MAIN.format(
        imports=_OWN_MODULE if ":" in recipe.name else "    import gymnasium",
        name=recipe.name,
        steps=steps,
        arguments=f", **{arguments!r}" * bool(arguments),
        seeds=seeds,
    )
    return "\n\n\n".join([f"{head}\n\n{host.IMPORTS}", source, main]).encode()


def _remembers(controller: Controller) -> bool:
    return not (controller.formulas or type(controller) is Network)
