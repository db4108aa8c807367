"""From the observation of a Gymnasium environment to its action."""

import sys
from typing import Any

import numpy as np


def policy_of(act: Any, inputs: int, disabled: list, action: dict) -> Any:
    """It reads the first so many numbers of an observation. The ``disabled`` ones read zero."""

    @np.errstate(all="ignore")
    def policy(observation: Any, memory: Any = None) -> Any:
        readings = np.array(observation, float).ravel()[:inputs]
        for place in disabled:
            readings[place] = 0
        return action_of(act(readings, memory), **action)

    return policy


def action_of(outputs: Any, shape: tuple, dtype: str, ranges: Any = (), choices: Any = ()) -> Any:
    """An output from -1 to 1 is scaled to its range. A choice of two takes one output, whose sign
    decides. Any other takes an output for each value, and the largest wins.
    """
    entries = []
    for place, (low, high) in enumerate(ranges):
        entry = (high + low) / 2 + (high - low) / 2 * float(outputs[place])
        entries.append(entry if dtype.startswith("float") else round(entry))
    rest = [float(each) if each == each else 0.0 for each in outputs[len(ranges) :]]
    for choice in choices:
        width = 1 if len(choice) == 2 else len(choice)
        own, rest = rest[:width], rest[width:]
        entries.append(choice[own[0] > 0 if len(choice) == 2 else own.index(max(own))])
    return entries[0] if choices and not shape else np.array(entries, dtype).reshape(shape)


def play(policy: Any, env: Any, seed: int) -> float:
    observation, _ = env.reset(seed=seed)
    memory: dict = {}
    total, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, _ = env.step(policy(observation, memory))
        total += float(reward)
    return total


def fresh_reward(policy: Any, name: str, steps: int, arguments: dict, seeds: range) -> float:
    import gymnasium  # The policy itself needs only NumPy.

    sys.path.append("")  # The environment's module may be in the working folder.
    env = gymnasium.make(name, max_episode_steps=steps, **arguments)
    return float(np.median([play(policy, env, seed) for seed in seeds]))
