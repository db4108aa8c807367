"""A user's own environments, as a spec names them: "tests.control.own_environment:Dial-v0"."""

import gymnasium
import numpy as np
from gymnasium import spaces

ACTIONS = {
    "box": spaces.Box(np.float32([0, -np.inf, 1]), np.float32([10, np.inf, np.inf])),
    "grid": spaces.Box(0, 4, (2, 1), np.int32),
    "discrete": spaces.Discrete(3, start=-1),
    "several": spaces.MultiDiscrete([2, 3], start=[5, 0]),
    "switches": spaces.MultiBinary(2),
    "text": spaces.Text(3),
}


class Dial(gymnasium.Env):
    """It shows two random numbers, and pays the first times the sum of the action."""

    metadata = {"observation_names": ["price", "noise"]}

    def __init__(self, actions="discrete", fault=""):
        print("A dial is made.")
        self.action_space, self.fault = ACTIONS[actions], fault
        self.observation_space = spaces.Box(-1, 1, (2,), np.float64)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = self.np_random.uniform(-1, 1, 2)
        return self.shown, {}

    def step(self, action):
        assert self.action_space.contains(action), action
        if self.fault == "raises":
            raise KeyError("gear")
        reward = np.nan if self.fault == "nan" else self.shown[0] * np.sum(action)
        self.shown = self.np_random.uniform(-1, 1, 2)
        return self.shown, reward, False, False, {}


gymnasium.register("Dial-v0", Dial, max_episode_steps=10)
