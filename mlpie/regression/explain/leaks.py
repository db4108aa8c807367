"""Columns that nearly give the target away, and columns that could stand in for one another."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata

from mlpie.formula.operators import Array
from mlpie.regression.data import Data
from mlpie.regression.explain.inputs import Input, inputs_of
from mlpie.regression.portable.cells import listed, quoted
from mlpie.regression.tables.defaults import words_of
from mlpie.regression.unit import split_unit

MOST_ROWS = 2000
LEAST_ROWS = 20
# The share of the target's variance that gives a column away. Less is enough for a category as
# target, where it means about 2 wrong rows in 100, and for a column named after the target.
ALONE, TOGETHER, LESS = 0.98, 0.99, 0.9
STAND_IN = 0.85  # A rank correlation.


@dataclass(frozen=True)
class Leak:
    """One or two ``columns`` that account for nearly all of the target's variance."""

    columns: tuple[str, ...]
    text: str


def leaks(data: Data) -> list[Leak]:
    """A law looks just like a leak. So columns that are all of the table's inputs are pointed out
    only if one is named after the target.
    """
    if data.rows < LEAST_ROWS:
        return []
    sample, categorical = data.sample(MOST_ROWS), bool(data.outcome.classes)
    inputs = inputs_of(sample)
    y = 1.0 * (sample.y == np.unique(sample.y)[:, None]) if categorical else _standard(sample.y)
    found = []
    for each in inputs:
        named = _named_after(each.column, data.target)
        explained = _explained(each, np.atleast_2d(y))
        if explained >= (LESS if named or categorical else ALONE) and (named or len(inputs) > 1):
            found.append(_leak([each.column], explained, data.target))
    if found or categorical:
        return found
    numbers = [each for each in inputs if each.kind == "number"]
    pair, explained = _best_pair(numbers, sample.y)
    named = any(_named_after(column, data.target) for column in pair)
    if explained >= TOGETHER and (named or len(inputs) > 2):
        return [_leak(pair, explained, data.target)]
    return []


def stand_ins(data: Data) -> dict[str, list[str]]:
    """For each column, those that order the rows nearly alike or in reverse, closest first."""
    sample = data.sample(MOST_ROWS)
    ranks = _standard(rankdata(sample.x, axis=1))
    alike = np.abs(ranks @ ranks.T) / sample.rows
    columns = [variable.column for variable in data.variables]
    found: dict[str, dict[str, None]] = {}
    for one, other in sorted(np.argwhere(alike >= STAND_IN).tolist(), key=lambda p: -alike[*p]):
        if columns[one] != columns[other]:
            found.setdefault(columns[one], {})[columns[other]] = None
    return {column: list(others) for column, others in found.items()}


def _standard(values: Array) -> Array:
    """Each row with mean 0 and variance 1, or all zero if it is constant."""
    largest = np.abs(values).max(axis=-1, keepdims=True)
    values = values / np.where(largest > 0, largest, 1)
    values = values - values.mean(axis=-1, keepdims=True)
    spread = values.std(axis=-1, keepdims=True)
    return np.divide(values, spread, out=np.zeros_like(values), where=spread > 1e-14)


def _explained(each: Input, y: Array) -> float:
    """By any curve: rows that are neighbours in the column differ by noise alone (Rice, 1984)."""
    if not (total := float(y.var(axis=1).sum())):
        return 0.0
    shuffled = np.random.default_rng(0).permutation(len(each.values))
    order = shuffled[np.argsort(each.values[shuffled], kind="stable")]
    steps = np.square(np.diff(y[:, order], axis=1)).sum(axis=0)
    if len(each.seen) <= len(order) / 4:
        steps = steps[np.diff(each.values[order]) == 0]
    straight = float(np.square(_standard(y) @ _standard(each.values) / len(order)).min())
    return max(1 - float(steps.mean()) / 2 / total, straight)


def _best_pair(numbers: list[Input], y: Array) -> tuple[list[str], float]:
    """The two columns that come nearest to ``y`` as a weighted sum or as a product of powers."""
    best: tuple[list[str], float] = ([], 0.0)
    positive = [each for each in numbers if each.values.min() > 0] if y.min() > 0 else []
    scales: list[tuple[list[Input], Any]] = [(numbers, np.asarray), (positive, np.log)]
    for chosen, scale in scales:
        if len(chosen) < 2:
            continue
        x = _standard(scale([each.values for each in chosen]))
        among, toward = x @ x.T / len(y), x @ _standard(scale(y)) / len(y)
        one, other = toward[:, None], toward[None, :]
        explained = (one**2 + other**2 - 2 * one * other * among) / np.maximum(1 - among**2, 1e-6)
        places = np.unravel_index(explained.argmax(), explained.shape)
        if explained[places] > best[1] and places[0] != places[1]:
            best = [chosen[place].column for place in sorted(places)], float(explained[places])
    return best


def _named_after(column: str, target: str) -> bool:
    own, wanted = (set(words_of(split_unit(name)[0]).split()) for name in (column, target))
    return any(len(word) > 1 for word in wanted) and wanted <= own


def _leak(columns: list[str], explained: float, target: str) -> Leak:
    suspects = [column for column in columns if _named_after(column, target)] or columns
    helpers = [column for column in columns if column not in suspects]
    who = listed([quoted(column) for column in suspects])
    if helpers:
        who += f", with {quoted(helpers[0])},"
    verb, which = ("nearly gives", "it") if len(suspects) == 1 else ("together nearly give", "one")
    text = (
        f"{who} {verb} {quoted(target)} away (R² {min(explained, 1):.3f}). If {which} was "
        f"worked out from {quoted(target)}, or is known only afterwards, leave it out: "
        "the score will not hold on new cases."
    )
    return Leak((*suspects, *helpers), text)
