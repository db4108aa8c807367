"""From the observation of a Gymnasium environment to its action."""

import sys
from typing import Any

import numpy as np


def policy_of(act: Any, size: int, reading: dict, action: dict) -> Any:
    """Its observation has ``size`` numbers, or only those that it reads."""
    inputs_of, action_of = reader(**reading), actor(**action)

    @np.errstate(all="ignore")
    def policy(observation: Any, memory: Any = None) -> Any:
        readings = flattened(observation, reading["layout"])
        if len(readings) not in (size, reading["count"]):
            raise ValueError(f"An observation has {size} numbers, and this has {len(readings)}.")
        if memory is None and reading["history"]:
            raise ValueError("Call policy(observation, memory), with a new {} for each episode.")
        return action_of(act(inputs_of(readings, memory), memory))

    return policy


def flattened(observation: Any, layout: Any) -> np.ndarray:
    """As gymnasium.spaces.flatten gives it. A part of ``layout`` is the keys that lead to it, and
    the values that each of its entries may have if they are choices.
    """
    if not layout:
        return np.array(observation, float).ravel()
    parts = []
    for keys, choices in layout:
        part = observation
        for key in keys:
            part = part[key]
        values = np.array(part, float).ravel()
        parts += [np.equal(values[k], each) for k, each in enumerate(choices)] or [values]
    return np.concatenate(parts).astype(float)


def reader(layout: Any, count: int, disabled: Any, history: bool) -> Any:
    """It takes the first so many readings, of which the ``disabled`` ones read zero. With
    ``history``, their last values and their changes follow them.
    """

    def inputs_of(readings: np.ndarray, memory: Any) -> np.ndarray:
        readings = readings[:count]
        for place in disabled:
            readings[place] = 0
        if not history:
            return readings
        last, memory["readings"] = memory.get("readings", readings), readings
        return np.concatenate([readings, last, readings - last])

    return inputs_of


def actor(shape: tuple, dtype: str, entries: Any = (), choices: Any = ()) -> Any:
    """An entry (low, high, middle, half) is middle + half * its output, held within its bounds.

    A choice of two takes one output, whose sign decides. Any other takes an output for each
    value, and the largest wins.
    """
    whole = not dtype.startswith("float")

    def action_of(outputs: Any) -> Any:
        outputs, values = [float(each) if each == each else 0.0 for each in outputs], []
        for place, (low, high, middle, half) in enumerate(entries):
            value = min(max(middle + half * outputs[place], low), high)
            values.append(round(value) if whole else value)
        for choice in choices:
            width = 1 if len(choice) == 2 else len(choice)
            own, outputs = outputs[:width], outputs[width:]
            values.append(choice[own[0] > 0 if len(choice) == 2 else own.index(max(own))])
        return values[0] if choices and not shape else np.array(values, dtype).reshape(shape)

    return action_of


def play(policy: Any, env: Any, seed: int) -> float:
    observation, _ = env.reset(seed=seed)
    memory: dict = {}
    total, terminated, truncated = 0.0, False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, _ = env.step(policy(observation, memory))
        total += np.asarray(reward).item()
    return total


def mean_reward(policy: Any, name: str, steps: Any, arguments: dict, seeds: range) -> float:
    import gymnasium  # The policy itself needs only NumPy.

    sys.path.append("")  # The environment's module may be in the working folder.
    env = gymnasium.make(name, max_episode_steps=steps, **arguments)
    return float(np.mean([play(policy, env, seed) for seed in seeds]))
