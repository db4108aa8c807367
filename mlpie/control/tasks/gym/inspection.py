"""What an environment outside the catalogue observes and does, found by trying it."""

import hashlib
import re
import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from gymnasium import ActionWrapper, ObservationWrapper, spaces
from gymnasium.wrappers import ClipAction, RescaleAction, TimeLimit
from joblib.externals.loky import ProcessPoolExecutor

from mlpie.control.tasks.gym.actions import Actions, actions_of
from mlpie.control.tasks.gym.catalogue import CATALOGUE, WALKING, Description, Words
from mlpie.control.tasks.gym.faults import Moment, answer_of, blaming, readings_in, reward_in
from mlpie.control.tasks.gym.observations import layout_of, readings_of
from mlpie.control.tasks.gym.recipes import OWN, Recipe, is_named, make
from mlpie.errors import InputError
from mlpie.options import OptionError

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
MOST_OBSERVATIONS, MOST_OUTPUTS, MOST_STEPS = 1000, 100, 100_000
MOST_PARAMETERS = 4
TRIED_STEPS = 20
LONGEST_TRY = 10.0  # Seconds in which an episode without a time limit must end.
ENDLESS = "it has no time limit, and the episode has not ended. Give it one with task.steps."
REMEMBERS = (
    "the same seed gives another episode once it has been used, so it remembers earlier episodes "
    "and no policy would earn the same reward twice. If NormalizeObservation or NormalizeReward "
    "wraps it, take that off, as the search normalises by itself, or set its update_running_mean "
    "to False."
)


def describe(recipe: Recipe, to_the_end: bool) -> Description:
    """With ``to_the_end``, one without a time limit must end an episode. Raises OptionError."""
    if recipe == Recipe(recipe.name) and recipe.name in CATALOGUE:
        return CATALOGUE[recipe.name]
    try:
        return (inspect if is_named(recipe) else _inspect_elsewhere)(recipe, to_the_end)
    except InputError as error:
        raise OptionError("environment", str(error)) from error


@cache
def _inspect_elsewhere(recipe: Recipe, to_the_end: bool) -> Description:
    """In another process, so that the web process stays free of what the environment imports."""
    with ProcessPoolExecutor(1) as executor:
        return executor.submit(_inspect, recipe, to_the_end).result()


def _inspect(recipe: Recipe, to_the_end: bool) -> Description:
    with blaming(recipe.name) as moment:
        env = make(recipe, limited=True)
        layout = layout_of(env.observation_space)
        size = spaces.flatdim(env.observation_space)
        actions, driven = actions_of(env.action_space)
        if not (0 < size <= MOST_OBSERVATIONS and 0 < actions.count <= MOST_OUTPUTS):
            raise InputError(
                f"it has {size:,} observations and needs {actions.count:,} outputs; the most are "
                f"{MOST_OBSERVATIONS:,} and {MOST_OUTPUTS}."
            )
        known = CATALOGUE.get(env.spec.id if env.spec else "")
        observations = _observations(env, known, passed_in=recipe.name.startswith(OWN))
        outputs = _outputs(env, known, actions, driven)
        parameters, feet = (known.parameters, known.feet) if known else (_parameters(env), ())

        seconds, fingerprint = _check_repeats(recipe, env, moment)
        limit = _time_limit(env)
        steps = limit or (_length(env, moment) if to_the_end else 0)
        if not recipe.local:
            env.close()
    more: dict[str, Any] = {"layout": layout, "size": size, "limited": bool(limit), "feet": feet}
    more["fingerprint"] = fingerprint
    return Description(observations, outputs, actions, steps, seconds, 1.0, parameters, **more)


inspect = cache(_inspect)


def _observations(env: Any, known: Description | None, passed_in: bool) -> Words:
    """A listed environment keeps its names, unless a wrapper or an argument has changed them."""
    size = spaces.flatdim(env.observation_space)
    changed = any(isinstance(each, ObservationWrapper) for each in _wrappers(env))
    if known and not changed and size in (len(known.observations), passed_in and known.size):
        return known.observations
    wrapped = env.observation_space != getattr(env.unwrapped, "observation_space", None)
    return _named(env.metadata, "observation_names", readings_of(env.observation_space), wrapped)


def _outputs(env: Any, known: Description | None, actions: Actions, driven: list[str]) -> Words:
    changers = [each for each in _wrappers(env) if isinstance(each, ActionWrapper)]
    changed = not all(isinstance(each, ClipAction | RescaleAction) for each in changers)
    kind = type(actions), actions.count
    if known and not changed and kind == (type(known.actions), known.actions.count):
        return known.outputs
    numbered = {f"action{k}": words for k, words in enumerate(driven)}
    return _named(env.metadata, "action_names", numbered, bool(changers))


def _named(metadata: dict[str, Any], key: str, words: Words, wrapped: bool) -> Words:
    """The names of what is inside a wrapper need not fit what is outside it."""
    names = list(metadata.get(key) or words)
    if wrapped and len(names) != len(words):
        return words
    if not len(names) == len(set(names)) == len(words) or not all(map(NAME.fullmatch, names)):
        raise InputError(
            f'its metadata["{key}"] must be {len(words)} different names of letters, digits '
            "and underscores."
        )
    return dict(zip(names, words.values(), strict=True))


def _parameters(env: Any) -> tuple[str, ...]:
    """Before its first reset, the numbers that an environment holds are its parameters."""
    if hasattr(getattr(env.unwrapped, "model", None), "body_mass"):  # It is of MuJoCo.
        return WALKING
    held = vars(env.unwrapped).items()
    names = [
        name for name, value in held if type(value) is float and value and NAME.fullmatch(name)
    ]
    return tuple(names[:MOST_PARAMETERS])


def _time_limit(env: Any) -> int:
    """Or 0. A TimeLimit around an environment that was never registered has no spec."""
    limits = [each._max_episode_steps for each in _wrappers(env) if isinstance(each, TimeLimit)]
    return min(limits, default=(env.spec and env.spec.max_episode_steps) or 0)


def _wrappers(env: Any) -> Iterator[Any]:
    while env is not env.unwrapped:
        yield env
        env = env.env


def _random_steps(env: Any, moment: Moment) -> Iterator[list[float]]:
    """The readings and the reward of each step of one episode, which is always the same."""
    space = env.observation_space
    layout, size = layout_of(space), spaces.flatdim(space)
    env.action_space.seed(0)
    moment.seed, moment.step, ends = 0, 0, [False]
    yield [*readings_in(answer_of(env.reset(seed=0), 2)[0], layout, size), 0.0]
    while not any(ends):
        moment.step += 1
        observation, reward, *ends, _ = answer_of(env.step(env.action_space.sample()), 5)
        yield [*readings_in(observation, layout, size), reward_in(reward)]


def opening(env: Any, moment: Moment) -> list[list[float]]:
    steps = list(islice(_random_steps(env, moment), TRIED_STEPS))
    moment.seed = None
    return steps


def alike(first: list[list[float]], second: list[list[float]]) -> bool:
    return len(first) == len(second) and np.allclose(first, second, rtol=1e-3, atol=1e-6)


def _check_repeats(recipe: Recipe, env: Any, moment: Moment) -> tuple[float, str]:
    """Refuse one that remembers earlier episodes; return the seconds of a step and a fingerprint.

    One that ignores its seed passes: two new ones differ too, and its mean reward holds.
    """
    if any(vars(each).get("_update_running_mean") for each in _wrappers(env)):
        raise InputError(REMEMBERS)
    first, start = opening(env, moment), time.perf_counter()
    again, seconds = opening(env, moment), time.perf_counter() - start
    if not alike(first, again) and not recipe.local:
        with closing(make(recipe, limited=True)) as new:
            if alike(first, opening(new, moment)):
                raise InputError(REMEMBERS)
    digits = " ".join(f"{value:z.4g}" for value in np.round(first, 6).ravel())
    fingerprint = hashlib.blake2b(digits.encode(), digest_size=8).hexdigest()
    return seconds / len(again), fingerprint * (first == again)


def _length(env: Any, moment: Moment) -> int:
    deadline = time.monotonic() + LONGEST_TRY
    for _ in _random_steps(env, moment):
        if moment.step >= MOST_STEPS or time.monotonic() > deadline:
            raise InputError(ENDLESS)
    moment.seed = None
    return moment.step
