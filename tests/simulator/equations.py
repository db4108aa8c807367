"""The thesis's equations for one unit, stated plainly. Each gives outputs by decision."""

import math
from itertools import pairwise

import numpy as np


def matrices(vector, shapes):
    parts = np.split(np.array(vector, float), np.cumsum([math.prod(shape) for shape in shapes]))
    assert not parts.pop().size
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def activations(layers, inputs):
    values = [inputs]
    for layer in layers:
        values.append(np.tanh(layer @ np.r_[values[-1], 1]))  # 2.16
    return values


def recurrent(vector, widths, series):
    shapes = [(after, before + after + 1) for before, after in pairwise(widths[:-1])]
    *hidden, last = matrices(vector, [*shapes, (widths[-1], widths[-2] + 1)])
    state = [np.zeros(width) for width in widths[1:-1]]
    for values in series:
        for number, layer in enumerate(hidden):
            values = state[number] = np.tanh(layer @ np.r_[values, state[number], 1])  # 2.21
        yield np.tanh(last @ np.r_[values, 1])  # 2.24


def hebbian(vector, widths, series, rate):
    rules = matrices(vector, [(after, before + 1, 4) for before, after in pairwise(widths)])
    layers = [np.zeros(rule.shape[:2]) for rule in rules]
    for inputs in series:
        values = activations(layers, inputs)
        yield values[-1]
        for layer, rule, (before, after) in zip(layers, rules, pairwise(values), strict=True):
            for (i, j), _ in np.ndenumerate(layer):
                (a, b, c, d), pre, post = rule[i, j], [*before, 1][j], after[i]
                layer[i, j] += rate * (a * pre + b * post + c * pre * post + d)  # 2.20


def pruned(vector, widths, series, scope, criterion, rate, after, lots):
    layers = matrices(vector, [(neurons, fan_in + 1) for fan_in, neurons in pairwise(widths)])
    signals = {
        (number, i, j): []
        for number, layer in enumerate(layers)
        for i, j in np.ndindex(layer[:, :-1].shape)
    }
    score = {
        "weight": lambda link: abs(layers[link[0]][link[1:]]),
        "signal_mean": lambda link: np.mean(signals[link]),
        "absolute_signal_mean": lambda link: np.mean(np.abs(signals[link])),
        "signal_variance": lambda link: round(np.var(signals[link]), 20),
        "random": dict(zip(signals, lots, strict=True)).get,
    }[criterion]
    for decision, inputs in enumerate(series, 1):
        values = activations(layers, inputs)
        yield values[-1]
        for (number, i, j), carried in signals.items():
            carried.append(layers[number][i, j] * values[number][j])
        if decision == after:  # Algorithm 7.1
            partitions = {}
            for link in signals:
                key = link[: ["network", "layer", "neuron"].index(scope)]
                partitions.setdefault(key, []).append(link)
            for links in partitions.values():
                for number, i, j in sorted(links, key=score)[: int(rate * len(links))]:
                    layers[number][i, j] = 0
                    if criterion == "signal_variance":
                        layers[number][i, -1] += np.mean(signals[number, i, j])


class Spiking:
    """Call it once a decision with values from 0 to 1, and with any spikes (ticks, inputs)."""

    def __init__(self, vector, widths, ticks, homeostasis, window):
        shapes = [(after, before) for before, after in pairwise(widths)]
        self.layers = [np.eye(widths[0]), *matrices(vector, shapes)]
        self.ticks, self.homeostasis, self.window = ticks, homeostasis, window
        self.v, self.psi, self.nu = ([np.zeros(width) for width in widths] for _ in range(3))
        self.theta = [np.ones(width) for width in widths]
        self.last, self.outputs = np.zeros(widths[0], int), []

    def __call__(self, values, spikes=None):
        start = len(self.outputs)
        gaps = np.floor(1000 / (np.float32(values) * (50 - 5) + 5))  # 2.37
        h0 = self.last[: len(values)].copy() if self.window else start
        for h in range(start, start + self.ticks):
            coded = (h - h0) % gaps == 0  # 2.38
            self.last[: len(values)][coded] = h
            self.outputs.append(
                self.tick(np.r_[coded, [] if spikes is None else spikes[h - start]])
            )
        span = max(self.window, 1) * self.ticks
        frequency = np.sum(self.outputs[-span:], axis=0) * 1000 / span  # 2.39 and 2.40
        return np.minimum(2 * frequency / 50 - 1, 1)

    def tick(self, nu):
        for k, w in enumerate(self.layers):
            if self.homeostasis:
                psi = self.psi[k]
                self.psi[k] = np.where(self.nu[k], psi + 0.2, psi - psi * 10 * 0.001)  # 2.29
                self.theta[k] = np.minimum(self.theta[k], w.sum(axis=1)) + self.psi[k]  # 2.28
            v = self.v[k] * (1 - 0.001 * 10) + w @ nu  # 2.25
            nu = self.nu[k] = v > self.theta[k]  # 2.27
            self.v[k] = np.where(nu, 0, v)  # 2.26
        return nu
