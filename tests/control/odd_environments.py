"""Environments at the edges of Gymnasium's interface. Most pay for copying a number, scaled."""

import time

import gymnasium
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.spaces import Box


class Copy(gymnasium.Env):
    def __init__(self, action=None, scale=1.0, space=None, show=None, pay=float, mishap=None):
        self.action_space = action or Box(-1, 1, (1,))
        self.observation_space = space or Box(-1, 1, (1,), np.float64)
        self.scale, self.show, self.pay = float(scale), show or (lambda x: np.array([x])), pay
        self.mishap = mishap

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.seed = 0, seed
        return self.draw(), {}

    def draw(self):
        self.number = self.np_random.uniform(-1, 1)
        return self.show(self.number)

    def step(self, action):
        assert self.action_space.contains(action), action
        self.steps += 1
        miss = abs(float(np.ravel(action)[0]) - self.scale * self.number)
        if self.mishap and self.seed and self.steps == 3:  # Not in the episode that inspects it.
            return self.mishap(self)
        return self.draw(), self.pay(-miss), False, False, {}


class Day(Copy):
    def step(self, action):
        self.steps += 1
        return np.zeros(1), 100.0 * (self.steps == 1440), self.steps == 1440, False, {}


class Wearing(Copy):
    """Each episode pays less than the one before."""

    wear = 0

    def reset(self, **options):
        self.wear += 1
        return super().reset(**options)

    def step(self, action):
        return self.draw(), -self.wear, False, False, {}


class Walker(Copy):
    def step(self, action):
        return self.draw(), 1.25, False, False, {"reward_forward": 0.25, "reward_survive": 1.0}


class Ledge(Copy):
    """A start above ``edge`` falls at its third step, and so does any with no action."""

    edge, played = 0.8, 0

    def step(self, action):
        self.steps, Ledge.played = self.steps + 1, Ledge.played + 1
        fell = self.steps == 3 and (self.number > self.edge or not action.any())
        return self.show(self.number), 1.0, bool(fell), False, {}


class Needles(gymnasium.Env):
    """Of twelve readings, each of two actions should copy one."""

    observation_space, action_space = Box(-1, 1, (12,), np.float64), Box(-np.inf, np.inf, (2,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return self.draw(), {}

    def draw(self):
        self.seen = self.np_random.uniform(-1, 1, 12)
        return self.seen

    def step(self, action):
        miss = np.abs(action - [0.5 * self.seen[3], -0.2 * self.seen[7]]).sum()
        return self.draw(), -float(miss), False, False, {}


def register(name, steps=5, wrap=lambda env: env, kind=Copy, **options):
    gymnasium.register(f"{name}-v0", lambda: wrap(kind(**options)), max_episode_steps=steps)


MIXED = spaces.Dict(
    {
        "arm angle": Box(-1, 1, (1,), np.float64),
        "gear": spaces.Discrete(3, start=-1),
        "rest": spaces.Tuple((spaces.MultiDiscrete([2, 2]), spaces.MultiBinary(2))),
    }
)


def mixed(x):
    return {"arm angle": np.array([x]), "gear": 1, "rest": (np.array([1, 0]), np.int8([0, 1]))}


register("Plain")
register("Ledge", 200, kind=Ledge)
register("Needles", 8, kind=Needles)
register("Unbounded", action=Box(-np.inf, np.inf, (1,)), scale=20)
register("Clip", action=Box(-20, 20, (1,)), scale=20, wrap=wrappers.ClipAction)
register("HalfOpen", action=Box(0, np.inf, (1,)), scale=20)
register("Huge", action=Box(-1e10, 1e10, (1,)), scale=20)
register("Narrow", action=Box(0.1, 0.7, (1,), np.float64))
register("ArrayReward", pay=lambda reward: np.array([reward]))
register("Mixed", space=MIXED, show=mixed)
register("Day", None, kind=Day)
register("Endless", None)
register("Walker", kind=Walker)
register("Wearing", kind=Wearing)
register("Norm", wrap=wrappers.NormalizeObservation)
register("NormReward", wrap=wrappers.NormalizeReward)
register("NanReward", pay=lambda reward: np.nan)
register("TwoRewards", pay=lambda reward: [reward, 0])
register("WrongShape", show=lambda x: np.array([0, x]))
register("Sentence", space=spaces.Text(5))
register("Raises", mishap=lambda env: 1 / 0)
register("Hangs", mishap=lambda env: time.sleep(60))
register("Blind", mishap=lambda env: ([np.nan], 0, False, False, {}))
register("Far", mishap=lambda env: ([np.inf], 0, False, False, {}))
register("Old", mishap=lambda env: (env.draw(), 0, False, {}))
