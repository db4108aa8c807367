"""Experiment 8.5.3 of the thesis: how well each estimator ranks formulas after n answers.

python -m benchmarks.taste_learning [--seeds 20] [--thesis-seeds 4] [--plot PNG]

A simulated person judges pairs from 500 random formulas over six variables, and tosses a coin
when two are equal. The footrule is measured on 300 others.
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
from scipy.stats import rankdata

from benchmarks.taste_common import panels, print_table, with_mixed_numbers
from mlpie.formula import Formula
from mlpie.formula.operators import THESIS_OPERATORS, Array
from mlpie.formula.sampling import random_formula
from mlpie.preference.people import KINDS, THESIS_KINDS, Person
from mlpie.preference.registry import make_estimator
from mlpie.preference.settings import ENCODINGS, WARM_UPS, EstimatorSettings

VARIABLES = [f"x{i}" for i in range(6)]
MARKS = (0, 5, 10, 20, 35, 50)
THESIS_MARKS = (0, 10, 20, 50, 100, 150)
SLIPS = 0.1
FORECASTS = 10  # Random unseen pairs, at each mark.
RULES = {"random": "-", "uncertainty": "--"}

Curves = dict[tuple[EstimatorSettings, str, float], Array]  # Median footrules at the marks.


def footrule(scores: Array, truth: Array) -> float:
    """0 is the same order and about 1 is chance. Equal scores share their mean rank."""
    count = len(truth)
    return float(3 * np.abs(rankdata(scores) - rankdata(truth)).sum() / (count**2 - count % 2))


@cache
def formulas(seed: int, mixed: bool) -> tuple[list[Formula], list[Formula]]:
    """The thesis's constants all have two decimal places. ``mixed`` ones have 0 to 2."""
    rng = np.random.default_rng(seed)
    drawn = [random_formula(rng, VARIABLES, THESIS_OPERATORS) for _ in range(800)]
    if mixed:
        drawn = [with_mixed_numbers(formula, rng) for formula in drawn]
    return drawn[:500], drawn[500:]


def learn(
    settings: EstimatorSettings, person: Person, forecasts: list[tuple[float, bool]]
) -> list[float]:
    """The footrules. Adds the default estimator's probabilities and outcomes to ``forecasts``."""
    pool, unseen = formulas(person.seed, person.kind == "decimals")
    truth = person.score(unseen)
    estimator = make_estimator(settings, VARIABLES, THESIS_OPERATORS, person.seed)
    rng = np.random.default_rng(person.seed)

    def prefers(a: Formula, b: Formula) -> bool:
        answer = person.answer(a, b)
        return answer == "left" or (answer == "tie" and rng.random() < 0.5)

    footrules = []
    for mark in MARKS if settings.name == "bayes" else THESIS_MARKS:
        while len(estimator.answers) < mark:
            a, b = estimator.ask(pool)
            estimator.tell(*((a, b) if prefers(a, b) else (b, a)))
        footrules.append(footrule(estimator.score(unseen), truth))
        if settings.name == "bayes":
            for i, j in rng.choice(len(unseen), (FORECASTS, 2), replace=False):
                pair = unseen[i], unseen[j]
                forecasts.append((estimator.probability(*pair), prefers(*pair)))
    return footrules


def print_calibration(forecasts: dict[float, list[tuple[float, bool]]]) -> None:
    edges = [0.5, 0.6, 0.7, 0.8, 0.9, 1.0]
    rows = []
    for slips, made in forecasts.items():
        chance, outcome = np.array(made).T
        confidence, right = np.maximum(chance, 1 - chance), (chance > 0.5) == outcome
        bins = np.digitize(confidence, edges[1:-1])
        cells = [f"{right[bins == i].mean():.2f}" if i in bins else "" for i in range(5)]
        rows.append([f"Came true, {slips:.0%} slips", *cells])
    print_table(["Probability", *(f"{low}-{low + 0.1:.1f}" for low in edges[:-1])], rows)


def plot(curves: Curves, path: Path) -> None:
    figure, axes = panels(len(WARM_UPS), len(THESIS_KINDS), sharex=True, sharey=True)
    for (settings, kind, slips), curve in curves.items():
        if kind not in THESIS_KINDS:
            continue
        column = axes[:, THESIS_KINDS.index(kind)]
        column[0].set_title(kind)
        column[-1].set_xlabel("Answers")
        if settings.name == "bayes":
            label = "default, a tenth flipped" if slips else "default"
            for each in column:
                each.plot(MARKS, curve, "k:" if slips else "k-", linewidth=2, label=label)
            continue
        style = f"C{list(ENCODINGS).index(settings.encoding)}{RULES[settings.pair_choice]}"
        label = f"{settings.encoding}, {settings.pair_choice}"
        row = list(WARM_UPS).index(settings.warm_up)
        column[row].plot(THESIS_MARKS, curve, style, linewidth=1, label=label)
    for each, warm_up in zip(axes[:, 0], WARM_UPS, strict=True):
        each.set_ylabel(f"Median footrule\n(warm-up: {warm_up})")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--thesis-seeds", type=int, default=4, help="0 leaves the thesis's out")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, metavar="PNG")
    arguments = parser.parse_args()
    curves: Curves = {}
    forecasts: dict[float, list[tuple[float, bool]]] = {0.0: [], SLIPS: []}

    def median(settings: EstimatorSettings, kind: str, slips: float, seeds: int) -> Array:
        people = (Person(kind, arguments.first_seed + k, slips) for k in range(seeds))
        runs = [learn(settings, person, forecasts[slips]) for person in people]
        curves[settings, kind, slips] = np.median(runs, axis=0)
        return curves[settings, kind, slips]

    rows = []
    for slips in forecasts:
        table = np.array([median(EstimatorSettings(), k, slips, arguments.seeds) for k in KINDS])
        for mark, row in zip(MARKS, table.T, strict=True):
            rows.append([f"{mark} answers, {slips:.0%} flipped", *(f"{x:.2f}" for x in row)])
    print_table(["Default", *KINDS], rows)
    print_calibration(forecasts)

    if arguments.thesis_seeds:
        rows = []
        for choices in product(ENCODINGS, WARM_UPS, RULES):
            settings = EstimatorSettings("thesis", *choices)
            each = [median(settings, k, 0.0, arguments.thesis_seeds) for k in THESIS_KINDS]
            rows.append([", ".join(choices), *(f"{c[3]:.2f} / {c[5]:.2f}" for c in each)])
        print_table(["Thesis, 50 / 150 answers", *THESIS_KINDS], rows)
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
