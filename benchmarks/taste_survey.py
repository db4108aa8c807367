"""The blind survey of the thesis (8.5.5), with simulated people.

python -m benchmarks.taste_survey boston.csv:MEDV heating.csv:heating_load [--plot PNG]

Each person answers 20 pairs in the app's own loop. Their models at τ = 5 and 25 then meet the
models of closest training R² from a size-driven and a φ-driven search, on the same split and
with the same budget. As a control, so do the models of a run in which nobody answered.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.taste_common import (
    SPLITS,
    hypervolumes,
    load,
    new_loop,
    pacing_of,
    panels,
    print_table,
    qualities,
    table_arguments,
)
from mlpie.preference.people import KINDS, Person
from mlpie.preference.settings import FIXED, EstimatorSettings
from mlpie.regression.data import Data
from mlpie.search.engine import Candidate
from survey.stimuli.matching import at_percentile, closest_in_quality
from tests.loop.playing import play

TAUS = (5, 25)
WEIGHTED = ("W", "LW", "NW")

Front = list[Candidate]


class Ballot(NamedTuple):
    """One person's four pairs."""

    wins: int
    losses: int
    ties: int
    lead: float  # The mean of the personal model's R² less its rival's.


def ballot(person: Person, front: Front, rivals: list[Front]) -> Ballot:
    own = [at_percentile(front, tau) for tau in TAUS]
    pairs = [(mine, closest_in_quality(rival, mine.quality)) for mine in own for rival in rivals]
    answers = [person.answer(mine.formulas, other.formulas) for mine, other in pairs]
    lead = float(np.mean([mine.quality - other.quality for mine, other in pairs]))
    return Ballot(answers.count("left"), answers.count("right"), answers.count("tie"), lead)


def share(ballots: list[Ballot]) -> tuple[float, float, float]:
    """Of the pairs that are not ties, with a 95% interval from resampling whole people."""
    counts = np.array([each[:2] for each in ballots])
    draws = np.random.default_rng(0).choice(counts, (2000, len(counts))).sum(axis=1)
    low, high = np.percentile(draws[:, 0] / np.maximum(draws.sum(axis=1), 1), [2.5, 97.5])
    return counts[:, 0].sum() / max(counts.sum(), 1), low, high


class Survey:
    """Results by (table, kind)."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.personal: dict[tuple[str, str], list[Ballot]] = defaultdict(list)
        self.control: dict[tuple[str, str], list[Ballot]] = defaultdict(list)
        self.lost: dict[tuple[str, str], list[float]] = defaultdict(list)

    def run(self, table: str, train: Data, seeds: range) -> None:
        """Survey the people of these seeds on one split."""
        arguments = self.arguments
        pacing = pacing_of(arguments.preset, arguments.evaluations)

        def front(estimator: str, person: Person, answers: int) -> Front:
            settings = EstimatorSettings(estimator)
            loop = new_loop(train, arguments.preset, settings, pacing, person.seed)
            return play(loop, person.answer, answers)

        nobody = Person("size", seeds[0])
        rivals = [front(name, nobody, 0) for name in FIXED]
        unasked = front(arguments.estimator, nobody, 0)
        for kind in arguments.kinds:
            # Size and φ people are all alike, so one of each is enough for a split.
            for seed in seeds[:1] if kind in FIXED else seeds:
                person = Person(kind, seed, arguments.slips)
                own = front(arguments.estimator, person, arguments.answers)
                person = Person(kind, seed)
                if kind in FIXED:
                    both = [own, rivals[FIXED.index(kind)]]
                    truth = [person.score([each.formulas for each in one]) for one in both]
                    learnt, known = hypervolumes([qualities(one) for one in both], truth)
                    self.lost[table, kind].append(1 - learnt / known)
                else:
                    self.personal[table, kind].append(ballot(person, own, rivals))
                    self.control[table, kind].append(ballot(person, unasked, rivals))

    def groups(self) -> dict[str, list[tuple[str, str]]]:
        keys = list(self.personal)
        groups = {f"{kind}, {table}": [(table, kind)] for table, kind in sorted(keys)}
        for kind in dict.fromkeys(kind for _, kind in keys):
            groups[kind] = [key for key in keys if key[1] == kind]
        groups["W, LW and NW"] = [key for key in keys if key[1] in WEIGHTED]
        return {name: members for name, members in groups.items() if members}

    def report(self) -> None:
        rows = []
        for name, keys in self.groups().items():
            ballots = [each for key in keys for each in self.personal[key]]
            control = share([each for key in keys for each in self.control[key]])[0]
            tally = " / ".join(map(str, np.sum([each[:3] for each in ballots], axis=0)))
            preferred = "{:.0%} ({:.0%} to {:.0%})".format(*share(ballots))
            lead = f"{np.mean([each.lead for each in ballots]):+.4f}"
            rows.append([name, tally, preferred, f"{control:.0%}", lead])
        header = ["People", "Won / lost / tied", "Personal preferred", "With no answers", "R² lead"]
        print_table(header, rows)
        rows = [
            [f"{kind}, {table}", f"{np.mean(lost):.1%}", f"{np.max(lost):.1%}"]
            for (table, kind), lost in self.lost.items()
        ]
        print_table(["People", "Hypervolume lost, mean", "Worst split"], rows)

    def plot(self, path: Path) -> None:
        figure, axes = panels(1, 1, width=8)
        keys = sorted(self.personal)
        places = np.arange(len(keys))
        series = {f"{self.arguments.answers} answers": self.personal, "No answers": self.control}
        for offset, (label, results) in zip((-0.1, 0.1), series.items(), strict=True):
            mean, low, high = np.array([share(results[key]) for key in keys]).T
            axes[0, 0].errorbar(
                places + offset, mean, [mean - low, high - mean], fmt="o", label=label
            )
        axes[0, 0].axhline(0.5, color="grey", linewidth=0.8)
        axes[0, 0].set_xticks(places, [f"{kind}\n{table}" for table, kind in keys])
        axes[0, 0].set(xlabel="Simulated people", ylabel="Personal model preferred", ylim=(0, 1.02))
        figure.legend(loc="outside upper center", ncols=2)
        figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    table_arguments(parser, seeds=10)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=[*FIXED, *WEIGHTED])
    parser.add_argument("--answers", type=int, default=20)
    parser.add_argument("--slips", type=float, default=0.0, help="while answering, not judging")
    arguments = parser.parse_args()
    survey = Survey(arguments)
    for number, (table, data) in enumerate(map(load, arguments.tables)):
        first = arguments.first_seed + number * arguments.seeds  # Each table has its own people.
        seeds = range(first, first + arguments.seeds)
        for split in range(min(SPLITS, len(seeds))):
            survey.run(table, data.split(seeds[split])[0], seeds[split::SPLITS])
    survey.report()
    if arguments.plot:
        survey.plot(arguments.plot)


if __name__ == "__main__":
    main()
