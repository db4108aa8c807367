"""Whether the blind survey is fair, and what it then finds, with simulated people.

    python -m benchmarks.blind_survey null [TABLE:TARGET]
    python -m benchmarks.blind_survey personal boston.csv:MEDV heating.csv:heating_load

Both use a study's own pacing, matching of pairs and statistics, without its pages.

null: the same method, a search by size, finds both sides. Searches are run once, and each
simulated study draws its own people, and its own pool of baselines, from them. That is exact,
since a baseline finds the very front of a participant with the same seed, which is checked first.
Two sets of searches would add their own luck to every study alike.

personal: each person answers 20 pairs, and then meets a pool of searches by size and by φ, and
the model of the person before them. As a control, so do people who answered nothing.
"""

import argparse
import os
import random
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import django
import numpy as np

from benchmarks.taste_common import load, print_table
from mlpie.formula import Shown
from mlpie.loop.loop import Loop
from mlpie.preference.numerals import SHOWN_DIGITS
from mlpie.preference.people import KINDS, Person
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.example_tables import read_example
from mlpie.regression.examples import EXAMPLES
from mlpie.regression.settings import SearchSettings
from survey.review.statistics import ALPHA, IntervalEstimate, Shares
from survey.stimuli.matching import Front, Matcher
from tests.loop.playing import play

SCORES = {"left": 1.0, "tie": 0.5, "right": 0.0}
ANSWERS = 20
WEIGHTED = ("W", "LW", "NW")


@dataclass(frozen=True)
class Search:
    front: Front
    shown: list[Shown]  # Both sides of every pair that was answered.


@dataclass(frozen=True)
class Verdict:
    """On one pair. An identical one has no score."""

    rival: str
    score: float | None
    equally_seen: bool
    lead: float  # The own model's quality, less the rival's.


def search(
    train: Data, estimator: str, seed: int, budget: int, person: Person | None, answers: int
) -> Search:
    """A participant's search or, with no person, a baseline's."""
    from survey.models import Condition

    engine = RegressionEngine(train, SearchSettings(), seed)
    pacing = replace(Condition(budget=budget).pacing, mock_answers=0 if person else ANSWERS)
    loop = Loop(engine, EstimatorSettings(estimator), pacing, seed, asking=person is not None)
    front = play(loop, (person or Person("size")).answer, answers if person else 0)
    return Search(front, [side for pair in loop.pairs[:answers] for side in pair])


def verdicts(
    person: Person, own: Search, rivals: Mapping[str, Front], rng: random.Random, fair: bool = True
) -> list[Verdict]:
    found = []
    for rival, _, match in Matcher(own.shown).survey(own.front, rivals, rng, fair):
        sides = [tuple(f.rounded(SHOWN_DIGITS) for f in model.formulas) for model in match[:2]]
        score = None if match.identical else SCORES[person.answer(*sides)]
        lead = match.own.quality - match.other.quality
        found.append(Verdict(rival, score, match.own_seen == match.other_seen, lead))
    return found


def preference(
    people: Sequence[Sequence[Verdict]], seeds: Sequence[int]
) -> IntervalEstimate | None:
    """As on Results: each person's mean score, in clusters by their baselines' seed."""
    scores = [[each.score for each in person if each.score is not None] for person in people]
    asked = [(np.mean(own), seed) for own, seed in zip(scores, seeds, strict=True) if own]
    return Shares(*zip(*asked, strict=True)).estimate() if asked else None


def null(train: Data, arguments: argparse.Namespace) -> None:
    count, budget, people = arguments.searches, arguments.budget or 6000, arguments.people or 50
    own = [search(train, "size", seed, budget, Person("size"), ANSWERS) for seed in range(count)]
    for seed, paced in enumerate(own[:5]):
        if len(paced.shown) == 2 * ANSWERS:  # A tiny search can run out of pairs.
            assert search(train, "size", seed, budget, None, 0).front == paced.front
    from survey.models.study import usual_pool

    rows = []
    for label, pool, fair in (
        ("As now", usual_pool(people), True),
        ("One baseline, as in 0.1", 1, False),
    ):
        rng, pairs = random.Random(0), Counter[str]()
        estimates: list[IntervalEstimate] = []
        for _ in range(arguments.studies if fair else arguments.studies // 5):
            rivals = [{name: rng.choice(own).front for name in "ab"} for _ in range(pool)]
            seeds = [number % pool for number in range(people)]
            given = [
                verdicts(
                    Person(rng.choice(KINDS), rng.randrange(50)), mine, rivals[seed], rng, fair
                )
                for mine, seed in zip(rng.choices(own, k=people), seeds, strict=True)
            ]
            estimates += filter(None, [preference(given, seeds)])
            for each in (each for person in given for each in person):
                pairs.update(all=1, identical=each.score is None, unequal=not each.equally_seen)
        shares = [each.value for each in estimates]
        rejected = np.mean([each.p is not None and each.p < ALPHA for each in estimates])
        counted = (f"{pairs[name] / pairs['all']:.0%}" for name in ("identical", "unequal"))
        spread = "{:.0%} to {:.0%}".format(*np.percentile(shares, [2.5, 97.5]))
        rows.append(
            [label, len(shares), f"{np.mean(shares):.1%}", spread, f"{rejected:.1%}", *counted]
        )
    header = ["Protocol", "Studies", "Mean share", "95% of studies", "5% test rejects"]
    print_table([*header, "Identical pairs", "Unequally seen"], rows)


def personal(tables: Sequence[Data], arguments: argparse.Namespace) -> None:
    from survey.models.parts import USUAL_BUDGETS
    from survey.models.study import usual_pool

    budget, people = arguments.budget or USUAL_BUDGETS["default"], arguments.people or 30
    pool, rng = usual_pool(people), random.Random(0)
    steered, unasked, seeds = [], [], []
    for number, train in enumerate(tables):
        fronts = [
            {name: search(train, name, 1 + seed, budget, None, 0).front for name in ("size", "phi")}
            for seed in range(pool)
        ]
        controls = [
            search(train, "bayes", 500 + seed, budget, Person("size"), 0) for seed in range(pool)
        ]
        yoked: dict[str, Front] = {}
        for turn in range(people):
            person = Person(WEIGHTED[turn % len(WEIGHTED)], number * people + turn)
            own = search(train, "bayes", 1000 + turn, budget, person, ANSWERS)
            steered.append(verdicts(person, own, fronts[turn % pool] | yoked, rng))
            unasked.append(verdicts(person, controls[turn % pool], fronts[turn % pool], rng))
            seeds.append(number * pool + turn % pool)
            yoked = {"yoked": own.front}
    rows = []
    for label, group, rivals in (
        ("Against the baselines", steered, ("size", "phi")),
        ("Against size", steered, ("size",)),
        ("Against φ", steered, ("phi",)),
        ("Against another person's", steered, ("yoked",)),
        ("With no answers, against the baselines", unasked, ("size", "phi")),
    ):
        given = [[each for each in person if each.rival in rivals] for person in group]
        every, found = [each for person in given for each in person], preference(given, seeds)
        assert found
        counts = Counter(each.score for each in every)
        rows.append(
            [
                label,
                " / ".join(str(counts[score]) for score in (1, 0.5, 0, None)),
                f"{found.value:.0%} ({found.low:.0%} to {found.high:.0%})",
                f"{np.mean([not each.equally_seen for each in every]):.0%}",
                f"{np.mean([each.lead for each in every]):+.4f}",
            ]
        )
    header = ["Own model", "Won / tied / lost / identical", "Preference (95% interval)"]
    print_table([*header, "Unequally seen", "Lead in quality"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=["null", "personal"])
    parser.add_argument("tables", nargs="*", metavar="TABLE:TARGET", help="by default Auto MPG")
    parser.add_argument("--people", type=int, help="50 in a null study, else 30 for each table")
    parser.add_argument("--budget", type=int, help="6,000 in a null study, else a study's own")
    parser.add_argument("--searches", type=int, default=200, help="for the null studies")
    parser.add_argument("--studies", type=int, default=1000, help="how many null studies")
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # On a throwaway folder.
    django.setup()
    cars = EXAMPLES["auto-mpg"]
    tables = [load(each)[1] for each in arguments.tables] or [
        read_example(cars).prepare(cars.target, cars.features)
    ]
    trains = [table.split(0)[0] for table in tables]
    null(trains[0], arguments) if arguments.study == "null" else personal(trains, arguments)
    print(f"{time.process_time():.0f} CPU-seconds")


if __name__ == "__main__":
    main()
