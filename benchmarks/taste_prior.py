"""How well the default prior predicts real people, beside a prior that is fitted to other people.

python -m benchmarks.taste_prior phi_survey.csv

The file holds the survey of Virgolin, De Lorenzo, Medvet and Randone (2020), "Learning a formula
of interpretability to learn interpretable formulas". Each person answered eight questions, each
about one formula. Of two questions of one kind, the formula counts as easier for them if they
got it right and the other wrong, or both right and this one with more confidence.
"""

import argparse
import ast
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.taste_common import print_table
from mlpie.formula import Formula, const, power, var
from mlpie.preference.bayes import Estimator
from mlpie.preference.phi import phi, size
from mlpie.preference.pooling import pool_tastes

FOLDS = 5
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}

Choices = list[tuple[Formula, Formula, str]]


def read(node: ast.expr) -> Formula:
    """The survey also has variable exponents. As they are only counted, they stand as powers."""
    match node:
        case ast.Name(name):
            return var(name)
        case ast.Constant(int(number) | float(number)):
            return const(number)
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return const(-number)
        case ast.UnaryOp(ast.USub(), operand):
            return Formula("mul", (const(-1), read(operand)))
        case ast.Call(ast.Name(name), [argument]):
            return Formula(name, (read(argument),))
        case ast.BinOp(base, ast.Pow(), ast.Constant(int(number) | float(number))):
            return power(read(base), number)
        case ast.BinOp(left, sign, right):
            return Formula(_OPERATORS[type(sign)], (read(left), read(right)))
    raise ValueError(f"Cannot read {ast.unparse(node)}.")


def people_in(path: Path) -> list[Choices]:
    table: Any = pd.read_csv(path)
    table["ease"] = table.is_correct * table.confidence
    table["tree"] = [read(ast.parse(text, mode="eval").body) for text in table.formula]
    people = [
        [
            (a.tree, b.tree, "left" if a.ease > b.ease else "right")
            for a, b in combinations(answers.itertuples(), 2)
            if a.task == b.task and a.ease != b.ease
        ]
        for _, answers in table.groupby("person")
    ]
    return [choices for choices in people if choices]


def accuracy(scores: np.ndarray, choices: Choices) -> float:
    """``scores`` alternate between left and right. Equal ones get half a point."""
    sides = np.array([1 if outcome == "left" else -1 for *_, outcome in choices])
    return float(np.mean(np.sign(scores[::2] - scores[1::2]) * sides + 1) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("survey", type=Path)
    people = people_in(parser.parse_args().survey)
    default, results = Estimator().taste(), []
    for fold in range(FOLDS):
        fitted = pool_tastes([each for k, each in enumerate(people) if k % FOLDS != fold])
        for choices in people[fold::FOLDS]:
            models = [model for choice in choices for model in choice[:2]]
            scores = (
                default.score(models),
                -np.array([size(model) for model in models]),
                np.array([phi(model) for model in models]),
                fitted.score(models),
            )
            results.append([accuracy(each, choices) for each in scores])
    table = np.array(results)
    gains = table - table[:, :1]
    margins = 1.96 * gains.std(axis=0, ddof=1) / np.sqrt(len(table))
    names = ("The default prior", "Size", "φ", "Fitted to the other people")
    print(f"{len(people)} people with {sum(map(len, people)):,} pairs\n")
    print_table(
        ["Predictor", "Pairs right, by person", "Less the default (95%)"],
        [
            [name, f"{mean:.1%}", f"{gain:+.1%} ± {margin:.1%}"]
            for name, mean, gain, margin in zip(
                names, table.mean(axis=0), gains.mean(axis=0), margins, strict=True
            )
        ],
    )


if __name__ == "__main__":
    main()
