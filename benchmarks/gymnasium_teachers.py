"""Good teachers that are no formulas: tanh networks with ``predict``, each cloned from an expert.

Cloning takes seconds where reinforcement learning takes hours. No expert comes from ML-PIE.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_discrete_are
from scipy.ndimage import map_coordinates
from scipy.optimize import approx_fprime
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

Array = NDArray[np.float64]
Expert = Callable[[Any, int], Array]  # From the bare environment and the step to an action.

HIDDEN, ROWS, EPOCHS = (32, 32), 8000, 60
HERTZ, LAG, REACH, STEER = 0.75, 0.53, 1.67, 0.87  # Of the swimmer's wave, tuned by CMA-ES.


class Network:
    """It has Stable-Baselines3's ``predict``, and like that clips its actions."""

    def __init__(self, seen: Array, actions: Array, limit: float) -> None:
        self.mean, self.spread, self.limit = seen.mean(axis=0), seen.std(axis=0) + 1e-3, limit
        self.scale = actions.std()
        fit = MLPRegressor(
            hidden_layer_sizes=HIDDEN,
            activation="tanh",
            learning_rate_init=0.005,
            max_iter=EPOCHS,
            tol=0,
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fit.fit((seen - self.mean) / self.spread, actions.squeeze() / self.scale)
        self.layers = list(zip(fit.coefs_, fit.intercepts_, strict=True))

    def predict(self, observation: Array, deterministic: bool = True) -> tuple[Array, None]:
        values = (observation - self.mean) / self.spread
        for weights, biases in self.layers[:-1]:
            values = np.tanh(values @ weights + biases)
        weights, biases = self.layers[-1]
        return (self.scale * (values @ weights + biases)).clip(-self.limit, self.limit), None


def cloned(name: str) -> Network:
    """The expert drives with noise on its actions, so that the network also learns to recover."""
    env, rng = gymnasium.make(name), np.random.default_rng(0)
    make_expert, noise, steps = EXPERTS[name]
    bare: Any = env.unwrapped
    expert, limit = make_expert(bare), float(bare.action_space.high[0])
    seen: list[Array] = []
    actions = []
    while len(seen) < ROWS:
        observation, _ = env.reset(seed=len(seen))
        for step in range(steps):
            seen.append(observation)
            actions.append(expert(bare, step).clip(-limit, limit))
            action = actions[-1] + noise * limit * rng.normal(size=actions[-1].shape)
            observation, _, fallen, *_ = env.step(action.clip(-limit, limit))
            if fallen:
                break
    return Network(np.array(seen), np.array(actions), limit)


def value_iteration(env: Any) -> Expert:
    """The pendulum's optimal torque, from a grid of angles and spins."""
    cells, torques = 101, np.linspace(-env.max_torque, env.max_torque, 9)

    def costs(values: Array, angle: Any, spin: Any) -> Array:
        now = ((angle + math.pi) % math.tau - math.pi) ** 2 + 0.1 * spin**2 + 0.001 * torques**2
        spin = spin + (1.5 * env.g / env.l * np.sin(angle) + 3 * torques / env.m) * env.dt
        spin = spin.clip(-env.max_speed, env.max_speed)
        places = (angle + spin * env.dt) % math.tau / math.tau, (spin / env.max_speed + 1) / 2
        return now + map_coordinates(values, (cells - 1) * np.array(places), order=1)

    axes = np.linspace(0, math.tau, cells), np.linspace(-env.max_speed, env.max_speed, cells)
    grid, values = np.array(np.meshgrid(*axes, indexing="ij"))[..., None], np.zeros((cells, cells))
    for _ in range(120):
        values = costs(values, *grid).min(axis=-1)
    return lambda env, step: torques[[costs(values, *env.state).argmin()]]


def regulator(env: Any) -> Expert:
    """The linear-quadratic regulator of the upright state."""
    count = env.model.nq

    def after(point: Array) -> Array:
        env.set_state(point[:count], point[count:-1])
        env.do_simulation(point[-1:], env.frame_skip)
        return env.state_vector()

    slopes = approx_fprime(np.zeros(2 * count + 1), after, 1e-6)
    a, b, effort = slopes[:, :-1], slopes[:, -1:], np.array([[10.0]])
    cost = solve_discrete_are(a, b, np.eye(2 * count), effort)
    gains = np.linalg.solve(effort + b.T @ cost @ b, b.T @ cost @ a)
    return lambda env, step: -gains @ env.state_vector()


def wave(env: Any) -> Expert:
    """The swimmer's joints follow a clock, and bend further on the side that it must turn to."""

    def expert(env: Any, step: int) -> Array:
        head, *joints = env.data.qpos[2:]
        heading = head + np.dot(joints, (2 / 3, 1 / 3))
        phases = math.tau * HERTZ * step * env.dt - np.array([0, LAG])
        return 7 * (REACH * np.sin(phases) + STEER * heading - joints) - 0.7 * env.data.qvel[3:]

    return expert


# With the noise, as a share of the largest action, and the most steps of an episode.
EXPERTS = {
    "Pendulum-v1": (value_iteration, 0.3, 60),
    "InvertedPendulum-v5": (regulator, 0.1, 100),
    "InvertedDoublePendulum-v5": (regulator, 0.05, 40),
    "Swimmer-v5": (wave, 0.3, 400),
}
