"""Small specs, and a task without voxels."""

import numpy as np

import simulator
from mlpie.control.presets import read_spec
from mlpie.control.solution import Solution, read_formulas
from mlpie.control.tasks.base import AgentTrial, ControlTask, FreshRewards, Port
from mlpie.search.genomes.base import Ports

SMALL = {
    "nsga2": {"population": 12, "offspring": 12},
    "ga": {"population": 12, "offspring": 10, "elite": 2},
    "es": {"population": 12, "elite": 3},
    "map-elites": {"offspring": 12, "cells": 16},
    "neat": {"offspring": 12},
    "afpo": {"population": 11},
}


def small(algorithm, **options):
    return {"kind": algorithm, **SMALL.get(algorithm, {}), **options}


def drawn(seed=0, **options):
    """A random solution of a spec."""
    spec = read_spec(options)
    return Solution(spec, spec.genome.create(np.random.default_rng(seed)))


def typed(*texts, **task):
    solution = drawn(task=task)
    return solution.with_formulas(read_formulas(solution.spec, "\n".join(texts)))


def yard(**more):
    """A floor of 30 voxels, three deep, with a package on it."""
    ground, package = simulator.Body.of([[5] * 30] * 3), simulator.Body.of([[2, 2]])
    objects = {"ground": simulator.Placed(ground, 0, 0), "package": simulator.Placed(package, 8, 3)}
    return simulator.World(objects | more)


def exported_act(controller, cells=()):
    namespace = {}
    exec(controller.source(cells), namespace)
    return np.errstate(all="ignore")(namespace["act"])


class Mimic(ControlTask):
    """Put out tanh(a − b). It has no body, and needs no simulator."""

    label = "Mimic"
    ports = Ports(("a", "b", "c"), ("out",))

    def legend(self):
        return {name: Port(name) for name in ("a", "b", "c", "out")}

    def seconds(self, share=1.0):
        return 1e-4

    def demonstrate(self, agent, seed=0, cases=20):
        inputs = np.random.default_rng(0).normal(size=(cases, 3)).astype(np.float32)
        with np.errstate(all="ignore"):
            [out] = agent.controller.act()(inputs.T, {})
        return inputs, np.broadcast_to(out, cases)[:, None]

    def evaluate(self, agents, seed, share=1.0):
        return [AgentTrial(self.reward(agent, round(20 * share))) for agent in agents]

    def reward(self, agent, cases=40):
        inputs, outputs = self.demonstrate(agent, cases=cases)
        return -float(np.abs(outputs[:, 0] - np.tanh(inputs[:, 0] - inputs[:, 1])).mean())

    def fresh(self, agent):
        return FreshRewards((self.reward(agent), self.reward(agent, 30)))

    def record(self, agent):
        return {"kind": "mimic", "reward": self.reward(agent, 20)}

    def files(self, agent):
        return {"policy.py": agent.controller.source().encode()}
