"""One episode of a controller in an environment."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlpie.control import interruption
from mlpie.control.brains.base import Controller
from mlpie.control.policy.gym import actor, reader
from mlpie.control.tasks.gym.actions import Actions
from mlpie.control.tasks.gym.faults import answer_of, blaming, readings_in, reward_in
from mlpie.control.tasks.gym.inspection import ENDLESS, MOST_STEPS
from mlpie.control.tasks.gym.observations import Layout
from mlpie.control.tasks.gym.recipes import Recipe, make
from mlpie.errors import InputError

CHECK_STEPS = 64  # Between two chances to be stopped.
# The arrays of a MuJoCo model that a parameter's name stands for.
MODEL = {"mass": ("body_mass", "body_inertia"), "friction": ("geom_friction",)}


class ReaderSettings(NamedTuple):
    """The arguments of the policy's ``reader``."""

    layout: Layout
    count: int  # type: ignore[assignment]
    disabled: tuple[int, ...]
    history: bool


class Conditions(NamedTuple):
    """An environment, and how a controller is joined to it."""

    recipe: Recipe
    size: int  # Of its flattened observation.
    reading: ReaderSettings
    actions: Actions
    noise: float = 0.0
    delay: int = 0
    changes: tuple[tuple[str, float], ...] = ()
    feet: tuple[str, ...] = ()  # The geoms whose contacts are counted.


class Rollout(NamedTuple):
    """An episode to be played."""

    conditions: Conditions
    controller: Controller
    seed: int
    steps: int  # 0 is until it ends by itself.


class Total(NamedTuple):
    reward: float
    bonus: float  # The part of it that a walker was paid for staying alive.
    contacts: tuple[float, ...]  # For each foot, the share of the steps in which it touched.
    steps: int = 0

    @property
    def practice(self) -> float:
        """The bonus counts only as far as progress matches it, so standing still earns nothing."""
        progress = self.reward - self.bonus
        return progress + min(self.bonus, max(progress, 0.0))


# The environment, the controller's inputs, the reward of the action that led here, and the info.
Step = tuple[Any, NDArray[np.float64], float, Any]

environment = lru_cache(maxsize=8)(make)


def total_of(rollout: Rollout) -> Total:
    feet, total, bonus = rollout.conditions.feet, 0.0, 0.0
    touches = dict[int, int]()
    with closing(steps_of(rollout)) as steps:
        for count, (env, _, reward, info) in enumerate(steps):
            total += reward
            if isinstance(info, dict) and "reward_forward" in info:
                bonus += info.get("reward_survive", 0.0)
            if feet:
                touches = touches or {env.unwrapped.model.geom(name).id: 0 for name in feet}
                for geom in touches.keys() & env.unwrapped.data.contact.geom.ravel().tolist():
                    touches[geom] += 1
            if not count % CHECK_STEPS:
                interruption.check()
    contacts = tuple(each / (count + 1) for each in touches.values())
    return Total(total, float(bonus), contacts, count)


def steps_of(
    rollout: Rollout, guide: Callable[[Any, Any], Any] | None = None
) -> Generator[Step, None, None]:
    """The start, and then each step. Raises InputError.

    A ``guide`` is given each observation and the controller's action, and returns the one to take.
    """
    conditions, act, memory = rollout.conditions, rollout.controller.act(), dict[str, Any]()
    layout, size, limit = conditions.reading.layout, conditions.size, rollout.steps or MOST_STEPS
    inputs_of, action_of = reader(*conditions.reading), actor(**conditions.actions.settings())
    disturbed = _disturbance(rollout) if conditions.noise or conditions.delay else None
    with blaming(conditions.recipe.name) as moment, np.errstate(all="ignore"):
        env = environment(conditions.recipe)
        with _changed(env.unwrapped, conditions.changes):
            moment.seed, reward, over = rollout.seed, 0.0, False
            observation, info = answer_of(env.reset(seed=rollout.seed), 2)
            while True:
                readings = readings_in(observation, layout, size)
                inputs = inputs_of(disturbed(readings) if disturbed else readings, memory)
                yield env, inputs, reward, info
                if over or moment.step == limit:
                    break
                moment.step += 1
                action = action_of(act(inputs, memory))
                result = env.step(guide(observation, action) if guide else action)
                observation, reward, ended, cut, info = answer_of(result, 5)
                reward, over = reward_in(reward), ended or cut
        if not (over or rollout.steps):
            raise InputError(ENDLESS)


def _disturbance(rollout: Rollout) -> Any:
    """Noise is in standard deviations of each reading over the same episode without any."""
    conditions, rng = rollout.conditions, np.random.default_rng([rollout.seed, 1])
    count, spread = conditions.reading.count, np.zeros(1)
    if conditions.noise:
        calm = rollout._replace(conditions=conditions._replace(noise=0.0, delay=0))
        seen = [inputs[:count] for _, inputs, _, _ in steps_of(calm)]
        spread = conditions.noise * np.nan_to_num(np.std(seen, axis=0))
    waiting: deque[NDArray[np.float64]] = deque(maxlen=conditions.delay + 1)

    def disturbed(readings: NDArray[np.float64]) -> NDArray[np.float64]:
        waiting.append(readings[:count])
        return waiting[0] + spread * rng.normal(size=count)

    return disturbed


@contextmanager
def _changed(env: Any, changes: tuple[tuple[str, float], ...]) -> Iterator[None]:
    """Multiply some parameters for the length of one episode."""
    before = []
    for name, factor in changes:
        places = [(env, name)] if hasattr(env, name) else [(env.model, k) for k in MODEL[name]]
        for owner, key in places:
            before.append((owner, key, 1 * getattr(owner, key)))  # The product copies an array.
            setattr(owner, key, factor * getattr(owner, key))
    try:
        yield
    finally:
        for owner, key, value in before:
            setattr(owner, key, value)
