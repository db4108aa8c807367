"""How often the suggestion is a simulated person's favourite among the models within their limit.

python -m benchmarks.taste_finalists TABLE:TARGET ... [--seeds 2] [--evaluations N]

Each person gives 20 answers in the app's own loop, and then answers the final pairs. The
finalists are the models of the front and the pool whose quality is within a share of the best.
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks.taste_common import load, new_loop, pacing_of, print_table, table_arguments
from mlpie.formula import Shown
from mlpie.loop.loop import Loop, play
from mlpie.preference.finalists import standing
from mlpie.preference.numerals import SHOWN_DIGITS
from mlpie.preference.people import KINDS, Person
from mlpie.preference.settings import EstimatorSettings

ANSWERS = 20
LIMITS = (0.02, 0.1)
COLUMNS = ("Finalists", "Size alone", "Estimator alone", "After the final pairs", "Pairs", "Seen")


def finalists_of(loop: Loop, limit: float) -> dict[Shown, float]:
    """From each model, as it is shown, to its quality."""
    found = [*loop.engine.pool(loop.estimator.score), *loop.front()]
    best = max(candidate.quality for candidate in found)
    return {
        tuple(formula.rounded(SHOWN_DIGITS) for formula in candidate.formulas): candidate.quality
        for candidate in found
        if candidate.quality >= best - limit * abs(best)
    }


def final_round(loop: Loop, person: Person, limit: float) -> list[float]:
    """A figure for each of COLUMNS. The estimator is left as it was."""
    estimator, finalists = loop.estimator, finalists_of(loop, limit)
    models, quality = list(finalists), list(finalists.values())
    truth = person.score(models)
    liked = truth == truth.max()
    alone, asked = estimator.score(models).argmax(), 0
    while (now := standing(estimator, models, quality, asked)).next_pair:
        left, right = (models[i] for i in now.next_pair)
        estimator.tell_outcome(left, right, person.answer(left, right))
        asked += 1
    for _ in range(asked):
        estimator.undo()
    seen = now.chosen or len(models) == 1
    return [len(models), *liked[[now.shortest, alone, now.favourite]], asked, seen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    table_arguments(parser, seeds=2)
    parser.add_argument("--slips", type=float, default=0.0, help="the share of flipped answers")
    arguments = parser.parse_args()
    pacing = pacing_of(arguments.preset, arguments.evaluations)
    results = defaultdict(list)
    for place, (_, data) in enumerate(map(load, arguments.tables)):
        for kind in KINDS:
            for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
                person = Person(kind, 100 * place + seed, arguments.slips)
                settings = EstimatorSettings(arguments.estimator)
                loop = new_loop(data, arguments.preset, settings, pacing, seed)
                play(loop, person.answer, ANSWERS)
                for limit in LIMITS:
                    figures = final_round(loop, person, limit)
                    results[limit, kind].append(figures)
                    results[limit, "All"].append(figures)
    for limit in LIMITS:
        means = {kind: np.mean(results[limit, kind], axis=0) for kind in (*KINDS, "All")}
        rows = [[kind, *(f"{figure:.2f}" for figure in row)] for kind, row in means.items()]
        print_table([f"Within {limit:.0%}", *COLUMNS], rows)


if __name__ == "__main__":
    main()
