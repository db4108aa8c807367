from functools import cache

import numpy as np
from scipy.stats import spearmanr

from mlpie.formula import Formula
from mlpie.formula.operators import THESIS_OPERATORS
from mlpie.formula.sampling import random_formula

VARIABLES = tuple(f"x{i}" for i in range(6))


def parse(*texts):
    return [Formula.parse(text) for text in texts]


@cache
def formulas(count, seed=0, operators=THESIS_OPERATORS, depth=4):
    rng = np.random.default_rng(seed)
    return tuple(random_formula(rng, VARIABLES, operators, depth) for _ in range(count))


def answers_of(person, count, seed=0):
    """Answers to random pairs."""
    pool = formulas(400, 1)
    pairs = [
        (pool[i], pool[j]) for i, j in np.random.default_rng(seed).integers(400, size=(count, 2))
    ]
    return [(a, b, person.answer(a, b)) for a, b in pairs]


def told(estimator, answers):
    for answer in answers:
        estimator.tell_outcome(*answer)
    return estimator


def taught(estimator, person, count):
    """Answer the estimator's own questions."""
    for _ in range(count):
        pair = estimator.ask(formulas(80, 1))
        estimator.tell_outcome(*pair, person.answer(*pair))
    return estimator


def agreement(scorer, person):
    unseen = formulas(200, 2)
    return spearmanr(scorer.score(unseen), person.score(unseen)).statistic


class Minding:
    """A simulated person with any cost."""

    def __init__(self, cost):
        self.cost = cost

    def score(self, models):
        return -np.array([self.cost(model) for model in models])

    def answer(self, a, b):
        return ("tie", "left", "right")[int(np.sign(self.cost(b) - self.cost(a)))]


def count(formula, op):
    return sum(node.op == op for node in formula.walk())
