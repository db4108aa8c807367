"""What the experiments with simulated people share: tables, whole runs, hypervolume, plots."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pymoo.indicators.hv import HV

from mlpie.formula import Formula, const
from mlpie.formula.operators import Array
from mlpie.loop.loop import Loop
from mlpie.loop.pacing import Pacing
from mlpie.preference.settings import EstimatorSettings
from mlpie.problems.tables.spec import PACINGS
from mlpie.regression.data import Data
from mlpie.regression.engine import RegressionEngine
from mlpie.regression.settings import SearchSettings
from mlpie.regression.tables.reader import read_table
from mlpie.search.engine import Candidate

SPLITS = 5


def table_arguments(parser: argparse.ArgumentParser, seeds: int) -> None:
    parser.add_argument("tables", nargs="+", metavar="TABLE:TARGET")
    parser.add_argument("--seeds", type=int, default=seeds, help="people of each kind, per table")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--preset", choices=PACINGS, default="default", help="the search")
    parser.add_argument("--evaluations", type=int, help="for each run; by default as in the app")
    parser.add_argument("--estimator", choices=["bayes", "thesis"], default="bayes")
    parser.add_argument("--plot", type=Path, metavar="PNG")


def load(argument: str) -> tuple[str, Data]:
    """The name and the data of TABLE:TARGET, with every other usable column as an input."""
    path, _, target = argument.rpartition(":")
    table = read_table(path)
    return Path(path).stem, table.prepare(target, table.default_features(target))


def pacing_of(preset: str, evaluations: int | None) -> Pacing:
    """The app's pacing, scaled to another budget if one is given."""
    usual = PACINGS[preset]
    budget = evaluations or usual.budget
    shares = (usual.head_start, usual.per_answer, usual.reserve)
    head_start, per_answer, reserve = (share * budget // usual.budget for share in shares)
    return Pacing(budget, head_start, per_answer, reserve, usual.per_slice)


def new_loop(
    train: Data, preset: str, estimator: EstimatorSettings, pacing: Pacing, seed: int
) -> Loop:
    """A run as the app makes it. Nobody is asked if the estimator is fixed."""
    engine = RegressionEngine(train, SearchSettings(preset), seed)
    return Loop(engine, estimator, pacing, seed, asking=estimator.learns)


def with_mixed_numbers(formula: Formula, rng: np.random.Generator) -> Formula:
    """With a third of its leaves made constants, each with 0, 1 or 2 decimal places."""
    if formula.args:
        kept = formula.args[1:] if formula.op == "pow" else ()
        changed = formula.args[: len(formula.args) - len(kept)]
        return formula.with_args([*(with_mixed_numbers(arg, rng) for arg in changed), *kept])
    if formula.op == "const" or rng.random() < 0.2:
        return const(round(rng.uniform(1, 9.4), int(rng.integers(3))))
    return formula


def hypervolumes(r2: Sequence[Array], scores: Sequence[Array]) -> list[float]:
    """Of several fronts: R² from 0, and true scores scaled to [0, 1] over all the fronts."""
    together = np.concatenate(scores)
    low, span = together.min(), np.ptp(together) or 1.0
    volume = HV(ref_point=np.zeros(2))
    return [
        float(volume(-np.column_stack([accuracy, (score - low) / span])))
        for accuracy, score in zip(r2, scores, strict=True)
    ]


def qualities(front: Sequence[Candidate]) -> Array:
    return np.array([candidate.quality for candidate in front])


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)


def panels(rows: int, columns: int, width: float = 10, **sharing: Any) -> tuple[Any, Any]:
    """A figure and its two-dimensional array of axes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, 0.6 + 2.3 * rows), dpi=90, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False, **sharing)
    for each in axes.flat:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes
