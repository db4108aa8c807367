"""Episodes of policies, on several cores."""

import signal
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, cpu_count, delayed

from mlpie.control.brains.base import Controller
from mlpie.control.tasks.gym.environments import Recipe, blaming, make

WORST = 1e12  # A total that is not finite counts as this far below zero.
CHUNKS = 4  # For each process, since episodes differ in length.
MOST_REMEMBERED = 5_000


class Rollout(NamedTuple):
    recipe: Recipe
    controller: Controller
    policy: partial[Any]  # Given the controller's ``act``, it makes the policy.
    seed: int
    steps: int


class Step(NamedTuple):
    env: Any
    observation: Any
    reward: float  # Of the action that led here.


class Runner:
    """It remembers totals, as many children of a graph or a program act like their parents."""

    def __init__(self) -> None:
        self.processes = 1
        self._known: dict[Rollout, float] = {}

    def start(self, recipe: Recipe, steps: int, processes: int | None) -> None:
        """No ``processes`` means one for each core. Raises InputError."""
        _load(recipe, steps)
        self.processes = processes or cpu_count()
        self._each(_load, [(recipe, steps)] * self.processes)

    def totals(self, episodes: Sequence[Rollout]) -> list[float]:
        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        new = [each for each in dict.fromkeys(episodes) if each not in self._known]
        count = min(len(new), CHUNKS * self.processes if self.processes > 1 else 1)
        chunks = [new[k::count] for k in range(count)]
        results = self._each(_totals, [(chunk,) for chunk in chunks])
        for chunk, totals in zip(chunks, results, strict=True):
            self._known.update(zip(chunk, totals, strict=True))
        return [self._known[each] for each in episodes]

    def _each(self, function: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        # Ctrl-C reaches every process of a terminal, and only the first should answer it.
        deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        parallel = Parallel(self.processes, batch_size=1, pre_dispatch="all", **deaf)
        return parallel(delayed(function)(*arguments) for arguments in calls)


RUNNER = Runner()


def steps_of(episode: Rollout) -> Iterator[Step]:
    """The start, and then each step. Call it under ``blaming``."""
    env, policy = (
        _environment(episode.recipe, episode.steps),
        episode.policy(episode.controller.act()),
    )
    memory: dict[str, Any] = {}
    observation, _ = env.reset(seed=episode.seed)
    yield Step(env, observation, 0.0)
    ended = cut = False
    while not (ended or cut):
        observation, reward, ended, cut, _ = env.step(policy(observation, memory))
        yield Step(env, observation, float(reward))


def finite(total: float) -> float:
    return total if np.isfinite(total) else -WORST


def _totals(episodes: Sequence[Rollout]) -> list[float]:
    totals = []
    for episode in episodes:
        total = 0.0
        with blaming(episode.recipe):
            for step in steps_of(episode):
                total += step.reward
        totals.append(finite(total))
    return totals


def _load(recipe: Recipe, steps: int) -> None:
    with blaming(recipe):
        _environment(recipe, steps)


_environment = lru_cache(maxsize=8)(make)
