"""What takes too long to work out while a page waits. It holds for every model of a run."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mlpie.errors import InputError
from mlpie.regression.data import Data
from mlpie.regression.explain.leaks import leaks, stand_ins
from mlpie.regression.explain.performance import Result

RESAMPLES = 20
RESAMPLED_SHARE = 2 / 3  # About the distinct rows of a bootstrap, whose repeats would mislead.
RESAMPLED_ROWS = 2000

Search = Callable[[Data, int], Collection[str]]  # The variables suggested for rows and a seed.


@dataclass(frozen=True)
class Comparison:
    """The baselines' results, and what the training rows show before any search."""

    baselines: Sequence[Result] = ()
    leaks: Sequence[str] = ()
    stand_ins: Mapping[str, Sequence[str]] = field(default_factory=dict)
    note: str = ""  # Says so if the baselines were fitted to a sample.

    @staticmethod
    def of(train: Data) -> Comparison:
        """Without baselines, which need rows to be scored on."""
        return Comparison((), [leak.text for leak in leaks(train)], stand_ins(train))

    @staticmethod
    def from_json(data: Mapping[str, Any]) -> Comparison:
        return Comparison(**{**data, "baselines": list(map(Result.from_json, data["baselines"]))})


@dataclass(frozen=True)
class Stability:
    """In how many of the ``done`` searches on resampled rows the suggestion used each column."""

    done: int = 0
    chosen: Mapping[str, int] = field(default_factory=dict)

    def further(self, train: Data, search: Search) -> Iterator[Stability]:
        """Go on resampling until there are RESAMPLES, and yield the counts after each."""
        chosen = dict(self.chosen)
        for seed in range(self.done, RESAMPLES):
            try:
                used = search(resampled(train, seed), seed)
            except InputError:  # These rows allow no formula.
                used = []
            for column in {v.column for v in train.variables if v.name in used}:
                chosen[column] = chosen.get(column, 0) + 1
            yield replace(self, done=seed + 1, chosen=dict(chosen))


def resampled(train: Data, seed: int) -> Data:
    """Two thirds of the rows or, where rows come in groups, of the groups."""
    labels = np.arange(train.rows) if train.groups is None else train.groups
    drawn = np.random.default_rng(seed).permutation(np.unique(labels))
    rows = np.flatnonzero(np.isin(labels, drawn[: max(round(RESAMPLED_SHARE * len(drawn)), 3)]))
    if len(rows) > RESAMPLED_ROWS:
        rows = np.sort(np.random.default_rng(seed).choice(rows, RESAMPLED_ROWS, replace=False))
    return train.take(rows)
