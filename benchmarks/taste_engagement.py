"""Experiment 8.5.4 of the thesis: fronts by percentile τ, and hypervolume by engagement.

python -m benchmarks.taste_engagement boston.csv:MEDV heating.csv:heating_load [--plot PNG]

Answers pace the search here, so the thesis's seconds between answers become evaluations: a steady
person answers every 5 units, a lazy one every 8 in one half of the paced search and every 2 in
the other. The oracle is the steady person's final estimator, used from the start.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import kruskal

from benchmarks.taste_common import (
    SPLITS,
    hypervolumes,
    load,
    new_loop,
    pacing_of,
    panels,
    print_table,
    table_arguments,
)
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import Event
from mlpie.preference.people import Person
from mlpie.preference.settings import EstimatorSettings
from mlpie.regression.data import Data
from mlpie.regression.measures import r2
from mlpie.regression.model import Model
from mlpie.search.engine import Candidate
from survey.stimuli.matching import at_percentile
from tests.loop.playing import play

PEOPLE = ("size", "phi", "NW")
TAUS = (0, 25, 50, 75, 100)
INTERVALS = {"steady": (5, 5), "lazy start": (8, 2), "lazy end": (2, 8)}
PROFILES = (*INTERVALS, "oracle")

# By (table, kind): for each seed, an array of shape (training and held-out rows, TAUS or PROFILES).
Results = dict[tuple[str, str], list[list[list[float]]]]


def engage(loop: Loop, person: Person, profile: str, steady_answers: int) -> list[Candidate]:
    pacing = loop.pacing
    paced = pacing.budget - pacing.head_start - pacing.reserve
    loop.step()
    for interval, end in zip(INTERVALS[profile], (paced // 2, paced), strict=True):
        loop.pacing = replace(pacing, per_answer=-(-paced * interval // (5 * steady_answers)))
        while loop.engine.evaluations < pacing.head_start + end:
            number = loop.progress.furthest + 1
            if number > len(loop.pairs):
                break
            loop.step(Event("answer", number, person.answer(*loop.pairs[number - 1])))
    loop.step(Event("finish"))
    while not loop.idle:
        loop.step()
    return loop.front()


def accuracy(candidate: Candidate, rows: Data) -> float:
    """R², or 0 if it is less or undefined."""
    detail = candidate.detail
    model = Model(candidate.formulas[0], detail["intercept"], detail["slope"])
    return float(np.fmax(r2(rows.y, model.predict(rows.columns)), 0))


def experiment(arguments: argparse.Namespace) -> tuple[Results, Results]:
    """R² by τ of the steady runs, and hypervolume by profile."""
    by_tau: Results = defaultdict(list)
    volumes: Results = defaultdict(list)
    pacing = pacing_of(arguments.preset, arguments.evaluations)
    settings = EstimatorSettings(arguments.estimator)
    for table, data in map(load, arguments.tables):
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            parts = data.split(seed % SPLITS)
            for kind in PEOPLE:
                person = Person(kind, seed)
                *loops, oracle = (
                    new_loop(parts[0], arguments.preset, settings, pacing, seed) for _ in PROFILES
                )
                fronts = [
                    engage(loop, person, profile, arguments.answers)
                    for loop, profile in zip(loops, INTERVALS, strict=True)
                ]
                oracle.estimator = loops[0].estimator
                fronts.append(play(oracle, person.answer, 0))
                truth = [person.score([each.formulas for each in front]) for front in fronts]
                chosen = [at_percentile(fronts[0], tau) for tau in TAUS]
                by_tau[table, kind].append([[accuracy(c, rows) for c in chosen] for rows in parts])
                fits = [[np.array([accuracy(c, p) for c in f]) for f in fronts] for p in parts]
                volumes[table, kind].append([hypervolumes(each, truth) for each in fits])
    return by_tau, volumes


def medians(results: list[list[list[float]]]) -> list[str]:
    return [f"{train:.3f} / {test:.3f}" for train, test in np.median(results, axis=0).T]


def plot(by_tau: Results, volumes: Results, path: Path) -> None:
    tables = list(dict.fromkeys(table for table, _ in by_tau))
    figure, axes = panels(len(tables), 1 + len(PEOPLE))
    for row, table in zip(axes, tables, strict=True):
        for place, kind in enumerate(PEOPLE):
            train, test = np.median(by_tau[table, kind], axis=0)
            row[0].plot(TAUS, train, f"C{place}-", label=f"{kind}, training")
            row[0].plot(TAUS, test, f"C{place}--", label=f"{kind}, held out")
            for part, face in enumerate([f"C{place}", "none"]):
                points = np.array(volumes[table, kind])[:, part].T
                at = np.arange(len(PROFILES)) + 0.3 * part - 0.15
                row[1 + place].plot(at, points, f"C{place}o", markerfacecolor=face, markersize=4)
            row[1 + place].set_xticks(
                range(len(PROFILES)), [p.replace(" ", "\n") for p in PROFILES]
            )
            row[1 + place].set(title=f"{kind}, {table}", ylabel="Hypervolume")
        row[0].set(title=table, xlabel="Percentile τ", ylabel="Median R²")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    table_arguments(parser, seeds=5)
    parser.add_argument("--answers", type=int, default=20, help="of the steady person")
    arguments = parser.parse_args()
    by_tau, volumes = experiment(arguments)
    rows = [[f"{kind}, {table}", *medians(each)] for (table, kind), each in by_tau.items()]
    print_table(["Median R², training / held out", *(f"τ = {tau}" for tau in TAUS)], rows)
    rows = []
    for (table, kind), each in volumes.items():
        tests = [kruskal(*part).pvalue for part in np.transpose(each, (1, 2, 0))]
        rows.append([f"{kind}, {table}", *medians(each), "{:.2f} / {:.2f}".format(*tests)])
    print_table(["Median hypervolume, training / held out", *PROFILES, "Kruskal-Wallis p"], rows)
    if arguments.plot:
        plot(by_tau, volumes, arguments.plot)


if __name__ == "__main__":
    main()
