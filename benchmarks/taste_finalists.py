"""How often the suggestion is a simulated person's favourite among the models within their limit.

python -m benchmarks.taste_finalists TABLE:TARGET ... [--seeds 2] [--evaluations N]

Each person gives 20 answers in the app's own loop, sets a limit, and answers the final pairs.
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks.taste_common import load, new_loop, pacing_of, print_table, table_arguments
from mlpie.formula.tree import shown_from_json
from mlpie.loop.final_round import for_reading
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import Event
from mlpie.preference.people import KINDS, Person
from mlpie.preference.settings import EstimatorSettings
from mlpie.search.engine import Candidate
from mlpie.search.steering import Step
from tests.loop.playing import play

ANSWERS = 20
LIMITS = (0.02, 0.1)
COLUMNS = ("Finalists", "Pairs", "Size alone", "No final pairs", "Final pairs", "Against the pool")


def final_round(loop: Loop, person: Person, within: float) -> list[float]:
    """A figure for each of COLUMNS. The last also counts the search's unfinished rivals."""
    steps = [Step(changes={"within": within}, number=1)]
    loop.step(Event("steer", step=steps[0]))
    first = result = loop.result()
    while result.final and (pair := result.final.pair):
        verdict = person.answer(*map(shown_from_json, pair))
        steps.append(Step(choice=[*pair, verdict], number=len(steps) + 1))
        loop.step(Event("steer", step=steps[-1]))
        result = loop.result()
    assert result.final
    finalists = [Candidate.from_json(each) for each in loop.progress.finalists]
    least = min(each.quality for each in finalists)
    pool = [each for each in loop.engine.pool(loop.estimator.score) if each.quality >= least]

    def liking(models: list[Candidate]) -> float:
        return float(person.score([for_reading(each.formulas) for each in models]).max())

    chosen = result.models[result.suggested]
    picks = result.models[result.final.shortest], first.models[first.suggested], chosen
    liked = [liking([pick]) >= liking(finalists) for pick in picks]
    figures = [len(finalists), len(steps) - 1, *liked, liking([chosen]) >= liking(finalists + pool)]
    for step in steps[1:]:
        loop.step(Event("revert", step=step))
    return [*map(float, figures)]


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
                loop.finals = True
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
