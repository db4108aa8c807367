"""How often "What your choices show" names first the one rule that a person follows.

python -m benchmarks.taste_rules [TABLE:TARGET ...] [--seeds 10]

The simulated person picks the formula with less of one thing, and answers "Can't tell" when both
have as much. They give 20 answers: on random formulas, and in the app's own loop on each table.
A run counts only if their rule decided some pair. In a search's models two traits may always go
together, as terms and numbers do; a trait that orders all the models shown as the rule does is
the rule by another name, and is counted apart.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from benchmarks.taste_common import load, new_loop, pacing_of, print_table, with_mixed_numbers
from mlpie.formula import Formula, Shown
from mlpie.formula.sampling import random_formula
from mlpie.loop.pacing import Event, Verdict
from mlpie.preference.base import BaseEstimator
from mlpie.preference.bayes import Estimator
from mlpie.preference.features import TRAITS, Features
from mlpie.preference.pairs import choose_pair
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.data import Data

ANSWERS = 20
VARIABLES = [f"x{i}" for i in range(6)]
OPERATORS = ("add", "sub", "mul", "div", "square", "pow", "sqrt", "exp", "log", "max")

Rule = Callable[[Formula], float]


def count(*symbols: str) -> Rule:
    return lambda formula: sum(node.op in symbols for node in formula.walk())


def terms(formula: Formula) -> float:
    return sum(map(terms, formula.args)) if formula.op in ("add", "sub") else 1


# By the trait that names each.
RULES: dict[str, Rule] = {
    "size": lambda formula: formula.size,
    "depth": lambda formula: formula.depth,
    "terms": terms,
    "variables": lambda formula: len(formula.names),
    "repeats": lambda formula: count("var", "category")(formula) - len(formula.names),
    "const": count("const"),
    "decimals": lambda formula: sum(node.value % 1 != 0 for node in formula.walk()),
    "div": count("div"),
    "log": count("log"),
    "sqrt": count("sqrt"),
    "powers": count("square", "cube", "pow"),
    "functions": count("exp", "log", "sin", "cos", "tanh", "max", "min"),
}


def answer(rule: Rule, left: Shown, right: Shown) -> Verdict:
    gap = rule(right[0]) - rule(left[0])
    return "left" if gap > 0 else "right" if gap < 0 else "tie"


@cache
def pool_of(seed: int) -> list[Shown]:
    rng = np.random.default_rng(seed)
    drawn = (random_formula(rng, VARIABLES, OPERATORS, int(rng.integers(2, 5))) for _ in range(90))
    return [(with_mixed_numbers(formula, rng),) for formula in drawn]


def on_random_formulas(rule: Rule, seed: int) -> BaseEstimator:
    estimator, pool, rng = Estimator(seed=seed), pool_of(seed), np.random.default_rng(seed)
    for _ in range(ANSWERS):
        asked = [judgement[:2] for judgement in estimator.answers]
        if pair := choose_pair(estimator, pool, np.zeros(len(pool)), asked, [], rng):
            left, right = (pool[index] for index in pair)
            estimator.tell_outcome(left, right, answer(rule, left, right))
    return estimator


def on_table(train: Data, rule: Rule, seed: int, evaluations: int | None) -> BaseEstimator:
    loop = new_loop(train, "default", EstimatorSettings(), pacing_of("default", evaluations), seed)
    loop.step()
    for number in range(1, ANSWERS + 1):
        if number <= len(loop.pairs):
            loop.step(Event("answer", number, answer(rule, *loop.pairs[number - 1])))
    return loop.estimator


def verdict(estimator: BaseEstimator, key: str) -> str:
    if all(judgement.tie for judgement in estimator.answers):
        return "never decided"
    first = next(iter(estimator.insights().traits), None)
    if first is None or first.direction != "harder" or first.key not in TRAITS:
        return "wrong"
    if first.key == key:
        return "named"
    shown = [model for judgement in estimator.answers for model in judgement[:2]]
    named = Features(shown).traits[:, TRAITS.index(first.key)]
    own = np.array([RULES[key](model[0]) for model in shown])
    same = np.array_equal(np.sign(named - named[:, None]), np.sign(own - own[:, None]))
    return "by another name" if same else "wrong"


def report(title: str, verdicts: dict[str, Sequence[str]]) -> None:
    kinds = ("named", "by another name", "wrong", "never decided")
    verdicts = verdicts | {"All": [each for some in verdicts.values() for each in some]}
    print_table([title, *kinds], [[key, *map(some.count, kinds)] for key, some in verdicts.items()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE:TARGET")
    parser.add_argument("--seeds", type=int, default=10, help="people for each rule")
    parser.add_argument("--table-seeds", type=int, default=1, help="the same, on each table")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--evaluations", type=int, help="for each run; by default as in the app")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    report(
        "Random formulas",
        {k: [verdict(on_random_formulas(rule, s), k) for s in seeds] for k, rule in RULES.items()},
    )
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.table_seeds)
    runs = [(load(table)[1], seed) for table in arguments.tables for seed in seeds]
    if runs:
        budget = arguments.evaluations
        report(
            "Tables",
            {
                key: [verdict(on_table(data, rule, seed, budget), key) for data, seed in runs]
                for key, rule in RULES.items()
            },
        )


if __name__ == "__main__":
    main()
